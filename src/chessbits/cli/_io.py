"""The input files, output files and messages of the commands."""

import errno
import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import IO
lazy import fcntl

from chessbits._io.output import open_output
from chessbits._typing import Sink
lazy from chessbits._io.reader import InputError
lazy from chessbits._io.signals import TERMINATION_SIGNALS, handle_signals

_PIPE_CAPACITY_BYTES = 1 << 20


@contextmanager
def open_cli_input(path: str) -> Iterator[IO[bytes]]:
    """Open `path`, or standard input for "-", and add its name to any InputError."""
    is_stdin = path == "-"
    name = "standard input" if is_stdin else path
    try:
        with _set_error_filename(name):
            raw_file = io.FileIO(0 if is_stdin else path, closefd=not is_stdin)
        raw_file.name = name
        with io.BufferedReader(raw_file) as file:
            yield file
    except InputError as error:
        error.file = error.file or name
        raise


def get_input_size(path: str) -> int | None:
    """Return the size of an input in bytes, or None if it is unknown."""
    return os.stat(0 if path == "-" else path).st_size or None


@contextmanager
def open_cli_output(path: str | None = None) -> Iterator[Sink]:
    """Open `path`, or standard output for None or "-". The latter is unbuffered."""
    if path is not None and path != "-":
        with _set_error_filename(path), handle_termination_signals(), open_output(path) as file:
            yield file
        return
    with (
        _set_error_filename("standard output"),
        open(1, "wb", buffering=0, closefd=False) as raw_file,
        open_output(raw_file) as file,
    ):
        _increase_pipe_capacity(1)
        try:
            yield file
        except OSError as error:
            if sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename:
                raise BrokenPipeError from None  # Windows reports a closed pipe as EINVAL
            raise


def print_line(text: str) -> None:
    with open_cli_output() as file:
        file.write(f"{text}\n".encode(errors="surrogateescape"))


def print_check_result(has_passed: object, text: str) -> int:
    """Print the result of a check, and return its exit status even if the pipe is closed."""
    with suppress(BrokenPipeError):
        print_line(text)
    return 0 if has_passed else 1


def print_to_stderr(text: str) -> None:
    """Print `text` to standard error. A write error is ignored, to preserve the exit status."""
    if sys.__stderr__:
        with suppress(OSError):
            os.write(2, f"{text}\n".encode(errors="surrogateescape"))


class TerminationSignal(KeyboardInterrupt):
    """SIGTERM or SIGHUP, which has the same effect as Ctrl-C, except for the exit status."""

    def __init__(self, signal_number: int) -> None:
        self.exit_status = 128 + signal_number


def handle_termination_signals() -> AbstractContextManager[None]:
    """Raise TerminationSignal on the first SIGTERM or SIGHUP in the block."""
    has_raised = False

    def raise_once(signal_number: int, _frame: object) -> None:
        nonlocal has_raised
        # `timeout` signals both the process and its group, and a repeat would end the report.
        if not has_raised:
            has_raised = True
            raise TerminationSignal(signal_number)

    return handle_signals(TERMINATION_SIGNALS, raise_once)


@contextmanager
def _set_error_filename(name: str) -> Iterator[None]:
    """Give an OSError the filename `name`, if it has none or only a descriptor."""
    try:
        yield
    except OSError as error:
        if not isinstance(error.filename, str):
            error.filename = name
        raise


def _increase_pipe_capacity(descriptor: int) -> None:
    """At Linux's default of 64 KiB, context switches to the reader dominate the run time."""
    if sys.platform == "linux" and stat.S_ISFIFO(os.fstat(descriptor).st_mode):
        with suppress(OSError):  # over the user's quota
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _PIPE_CAPACITY_BYTES)
