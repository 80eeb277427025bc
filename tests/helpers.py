"""Helpers that the tests of all three problems share."""

import io
import subprocess
import sys
from contextlib import contextmanager

import pytest

import chessbits

COMMAND = [sys.executable, "-m", "chessbits"]

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="requires POSIX")
linux_only = pytest.mark.skipif(
    sys.platform != "linux", reason="requires /dev/full, /proc or RLIMIT_AS"
)


def run_command(*arguments, stdin=b"", **options):
    """Run `chessbits` in a subprocess and return the CompletedProcess.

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


def get_command_stdout(*arguments, stdin=b""):
    """Assert that the command succeeds with an empty stderr, and return its stdout."""
    process = run_command(*arguments, stdin=stdin)
    assert (process.returncode, process.stderr) == (0, b"")
    return process.stdout.decode()


def get_command_error(*arguments, stdin=b"", **options):
    """Assert that the command exits with status 2 and no traceback, and return its stderr."""
    process = run_command(*arguments, stdin=stdin, **options)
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
