"""Helpers that the tests of all three problems share."""

import io
import os
import re
import subprocess
import sys
import warnings
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryFile

import pytest

import chessbits
from chessbits import cli

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "chessbits"]

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="requires POSIX")
linux_only = pytest.mark.skipif(
    sys.platform != "linux", reason="requires /dev/full, /proc or RLIMIT_AS"
)


def run_command(*arguments, stdin=b"", cwd="."):
    """Call `cli.main` in this process, and return the result as a CompletedProcess."""
    with ExitStack() as cleanup:
        files = [cleanup.enter_context(TemporaryFile(buffering=0)) for _ in range(3)]
        files[0].write(stdin)
        files[0].seek(0)
        # pytest would hide a warning, such as NumPy's for an overflow, that a user sees on stderr.
        cleanup.enter_context(warnings.catch_warnings(action="error", category=RuntimeWarning))
        with chdir(cwd), _redirect_standard_streams(files):
            try:
                exit_status = cli.main(list(map(str, arguments)))
            except SystemExit as system_exit:
                exit_status = system_exit.code
        outputs = []
        for file in files[1:]:
            file.seek(0)
            outputs.append(file.read())
    return subprocess.CompletedProcess(arguments, exit_status, *outputs)


@contextmanager
def _redirect_standard_streams(files):
    with ExitStack() as cleanup:
        for descriptor, file in enumerate(files):
            saved_descriptor = os.dup(descriptor)
            cleanup.callback(os.close, saved_descriptor)
            cleanup.callback(os.dup2, saved_descriptor, descriptor)
            os.dup2(file.fileno(), descriptor)
        yield


def run_subprocess(*arguments, stdin=b"", **options):
    """Run `chessbits` in a new process, for a test of its environment, limits or streams.

    `stdin` is the bytes of its standard input, or an open file.
    """
    command = [*COMMAND, *map(str, arguments)]
    options["input" if isinstance(stdin, bytes) else "stdin"] = stdin
    return subprocess.run(command, capture_output=True, timeout=120, **options)


@contextmanager
def start_command(*arguments, **options):
    """Yield a running `chessbits` process, and kill it if the test fails."""
    with subprocess.Popen([*COMMAND, *map(str, arguments)], **options) as process:
        try:
            yield process
        except BaseException:
            process.kill()
            raise


def get_command_stdout(*arguments, run=run_command, **options):
    """Assert that the command succeeds with an empty stderr, and return its stdout."""
    process = run(*arguments, **options)
    assert (process.returncode, process.stderr) == (0, b"")
    return process.stdout.decode()


def get_command_error(*arguments, run=run_command, **options):
    """Assert that the command exits with status 2 and no traceback, and return its stderr."""
    process = run(*arguments, **options)
    assert process.returncode == 2
    assert b"Traceback" not in process.stderr
    return process.stderr.decode()


def capture_output(write_function, *arguments, **options):
    """Return the bytes that `write_function` writes to the file in its first argument."""
    file = io.BytesIO()
    write_function(file, *arguments, **options)
    return file.getvalue()


def run_on_both_backends(function):
    """Return the results of `function` on the kernels and on the fallbacks."""
    results = []
    for name in "compiled", "pure":
        with chessbits.use(name):
            results.append(function())
    return results


def find_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


class ShortReadStream(io.RawIOBase):
    """A file of `data` whose reads return at most `read_size` bytes."""

    def __init__(self, data, read_size):
        self._file = io.BytesIO(data)
        self._read_size = read_size

    def read(self, _size=-1):
        return self._file.read(self._read_size)


# Each function converts a normalized file to a form in which users save or type it.
INPUT_VARIANTS = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "tabs": lambda text: text.replace(b" ", b"\t"),
    "commas": lambda text: text.replace(b" ", b","),
    "semicolons": lambda text: text.replace(b" ", b"; "),
    "padded": lambda text: b"  " + text.replace(b" ", b"   ").replace(b"\n", b" \n "),
    "blank lines": lambda text: b"\n" + text.replace(b"\n", b"\n\n", 3) + b"\n" * 60,
    "no final newline": lambda text: text.rstrip(),
}
