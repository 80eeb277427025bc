"""Wraps whole commands in functions that can be timed."""

import os
import subprocess
import sys
from pathlib import Path

CHESSBITS = Path(sys.executable).with_name("chessbits")
# Users' installations cache bytecode, so startup is measured with the cache.
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"
}
# A child inherits the peak RSS of its parent, so a small process launches the command.
LAUNCHER_CODE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def make_command(program, arguments, input_path=os.devnull, backend="compiled"):
    """Return a function that runs `program`, by default with its output sent to /dev/null."""
    command = [program, *(arguments.split() if isinstance(arguments, str) else arguments)]
    environment = ENVIRONMENT | {"CHESSBITS_BACKEND": backend}

    def run_command(stdout=subprocess.DEVNULL):
        with open(input_path, "rb") as stdin:
            process = subprocess.run(
                command, stdin=stdin, stdout=stdout, env=environment, check=True
            )
        return process.stdout

    return run_command


def make_chessbits_command(arguments, **options):
    return make_command(CHESSBITS, arguments, **options)


def are_outputs_equal(chessbits_command, baseline_command):
    return chessbits_command(subprocess.PIPE) == baseline_command(subprocess.PIPE)


def measure_peak_bytes(arguments, stdin=subprocess.DEVNULL):
    """Run chessbits with `arguments`, and return its peak resident set size."""
    command = [sys.executable, "-I", "-S", "-c", LAUNCHER_CODE, CHESSBITS, *arguments.split()]
    max_rss = int(subprocess.check_output(command, stdin=stdin, env=ENVIRONMENT))
    return max_rss if sys.platform == "darwin" else 1024 * max_rss


def format_mebibytes(byte_count):
    return f"{byte_count / 2**20:.0f} MiB"
