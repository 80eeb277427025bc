"""Helpers for the tests that run external programs."""

import io
import sys
import time
from pathlib import Path

import psutil

from chessbits._process import Limits, ProgramRunner, create_input_file


def make_python_command(code):
    return [sys.executable, "-S", "-c", f"import os, sys, time\n{code}"]


def run_program(command_or_runner, input_bytes=b"", **limits):
    """Return the ProgramResult and the standard output of one run."""
    runner = command_or_runner
    if not isinstance(runner, ProgramRunner):
        runner = ProgramRunner(command_or_runner)
    stdout = io.BytesIO()
    with create_input_file(lambda file: file.write(input_bytes)) as stdin:
        result = runner.run_program(stdin, stdout, Limits(**limits))
    return result, stdout.getvalue()


def make_runner_script(command, run_code, setup_code=""):
    """Return a Python command in whose `run_code` the names `run_program` and `command` exist."""
    lines = [
        f"import sys; sys.path.append({str(Path(__file__).parent)!r})",
        "from process_helpers import ProgramRunner, run_program",
        f"command = {command!r}",
        "ProgramRunner(command)  # resolves the lazy imports",
        setup_code,
        run_code,
    ]
    return [sys.executable, "-c", "\n".join(lines)]


def wait_until(condition, timeout_seconds=20):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_exited(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def make_process_tree_code(pid_path):
    """Return code that starts two children, one in a new session, and records all three PIDs."""
    return (
        "from subprocess import Popen\n"
        "sleep = [sys.executable, '-S', '-c', 'import time; time.sleep(99)']\n"
        "child_pids = [Popen(sleep, start_new_session=is_new).pid for is_new in (False, True)]\n"
        f"with open({str(pid_path)!r}, 'a') as file: print(os.getpid(), *child_pids, file=file)\n"
    )
