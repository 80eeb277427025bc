"""Validates a command, and runs it on an input file."""

import errno
import os
import sys
from collections.abc import Callable, Sequence
from tempfile import NamedTemporaryFile
from threading import Lock
from typing import IO, Self

from chessbits._process.launch_errors import (
    CRLF_REASON,
    describe_launch_error,
    find_program_file,
    has_crlf_shebang,
)
from chessbits._process.launcher import Launcher
from chessbits._process.limits import Limits
from chessbits._process.monitor import ProcessMonitor, ProgramResult
from chessbits._typing import Sink

if sys.platform == "win32":
    from chessbits._process.windows import WindowsLauncher as PlatformLauncher
else:
    from chessbits._process.posix import PosixLauncher as PlatformLauncher

type Command = Sequence[str | os.PathLike[str]]
"""A program and its arguments. No shell interprets them."""

_NOT_FOUND_DETAIL = "exit status 127"  # of env or a shell that cannot find a command


class ProgramRunner:
    """Runs `command` any number of times. It is thread-safe, and can be pickled.

    Inside a `with` block, runs reuse their helper process, which saves about 20 ms per run.
    """

    def __init__(self, command: Command) -> None:
        if isinstance(command, (str, bytes)):
            raise TypeError(
                f"command must be a list of arguments, such as ['./solution'], not {command!r}"
            )
        self.command = [os.fsdecode(argument) for argument in command]
        if not self.command:
            raise ValueError("the command is empty")
        if any("\0" in argument for argument in self.command):
            raise ValueError(f"command must not contain a NUL character: {self.command!r}")
        self._lock = Lock()
        self._idle_launchers: list[Launcher] = []
        self._is_reusing_launchers = False

    def __enter__(self) -> Self:
        self._is_reusing_launchers = True
        return self

    def __exit__(self, *exception_info: object) -> None:
        with self._lock:
            self._is_reusing_launchers = False
            while self._idle_launchers:
                self._idle_launchers.pop().close()

    def __reduce__(self) -> tuple[type[Self], tuple[list[str]]]:
        return type(self), (self.command,)

    def run_program(
        self,
        stdin: IO[bytes],
        stdout: Sink,
        limits: Limits = Limits(),  # noqa: B008
        poll: Callable[[], object] = lambda: None,
        is_output_conclusive: Callable[[], bool] = lambda: True,
    ) -> ProgramResult:
        """Run the program once with `os.environ`, and kill all its remaining processes.

        `stdin` is a read-only regular file, which the program reads from its start. The program's
        output is written to `stdout`. `poll` is called every 10 ms, and may raise to cancel. If a
        process holds a pipe after the program's exit, the run lasts until `is_output_conclusive`.
        """
        if stdin.writable():
            raise ValueError(f"stdin must be read-only, but its mode is {stdin.mode!r}")
        os.lseek(stdin.fileno(), 0, os.SEEK_SET)
        program = self.command[0]
        with self._lock:
            launcher = self._idle_launchers.pop() if self._idle_launchers else PlatformLauncher()
        try:
            monitor = ProcessMonitor(launcher, stdout, limits, poll)
            result = monitor.run_program(self.command, stdin, is_output_conclusive)
        except BaseException as error:
            launcher.close()
            if isinstance(error, OSError) and error.filename == program:
                raise OSError(error.errno, describe_launch_error(error, program), program) from None
            raise
        self._release_launcher(launcher)
        # With `#!/usr/bin/env python3` and CRLF, env starts, and then finds no interpreter.
        is_not_found = result.fault and result.fault.detail == _NOT_FOUND_DETAIL
        if is_not_found and has_crlf_shebang(find_program_file(program) or program):
            raise OSError(errno.ENOEXEC, CRLF_REASON, program)
        return result

    def _release_launcher(self, launcher: Launcher) -> None:
        with self._lock:
            if self._is_reusing_launchers:
                self._idle_launchers.append(launcher)
                return
        launcher.close()


def create_input_file(write_input: Callable[[IO[bytes]], object]) -> IO[bytes]:
    """Return a read-only temporary file that contains what `write_input` writes to its argument.

    The file is deleted when it is closed, even if chessbits is killed. It is unbuffered, since a
    program shares its position.
    """

    def open_temporary(path: str, flags: int) -> int:
        return os.open(path, flags | getattr(os, "O_TEMPORARY", 0))

    with NamedTemporaryFile(delete=sys.platform == "win32") as writer:
        try:
            reader = open(writer.name, "rb", buffering=0, opener=open_temporary)  # noqa: SIM115
        finally:
            if sys.platform != "win32":
                os.unlink(writer.name)
        try:
            write_input(writer.file)
            writer.flush()
        except BaseException:
            reader.close()
            raise
    return reader
