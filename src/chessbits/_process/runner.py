"""The entry points: validates a command and its limits, and runs it."""

import errno
import os
import re
import sys
from collections.abc import Callable, Sequence
from math import inf
from tempfile import NamedTemporaryFile
from threading import Lock
from typing import IO, Self

from chessbits._process.fault_kind import FaultKind
from chessbits._process.launcher import Launcher
from chessbits._process.monitor import Limits, ProcessMonitor, ProgramResult
from chessbits._typing import Integer, Sink
from chessbits._validation import validate_integer

if sys.platform == "win32":
    from chessbits._process.windows import WindowsLauncher as PlatformLauncher
else:
    from chessbits._process.posix import PosixLauncher as PlatformLauncher

type Command = Sequence[str | os.PathLike[str]]
"""A program and its arguments. No shell interprets them."""

_MAX_MEMORY_MEBIBYTES = 10**12
_NOT_EXECUTABLE_ERRNOS = (errno.ENOENT, errno.EACCES, errno.ENOEXEC)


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
    ) -> ProgramResult:
        """Run the program once with `os.environ`, and kill all its remaining processes.

        `stdin` is a read-only regular file, which the program reads from its start. The program's
        output is written to `stdout`. `poll` is called every 10 ms, and may raise to cancel.
        """
        if stdin.writable():
            raise ValueError(f"stdin must be read-only, but its mode is {stdin.mode!r}")
        os.lseek(stdin.fileno(), 0, os.SEEK_SET)
        with self._lock:
            launcher = self._idle_launchers.pop() if self._idle_launchers else PlatformLauncher()
        try:
            result = ProcessMonitor(launcher, stdout, limits).run_program(self.command, stdin, poll)
        except BaseException as error:
            launcher.close()
            if isinstance(error, OSError) and error.filename == self.command[0]:
                reason = _describe_launch_error(error, self.command[0])
                raise OSError(error.errno, reason, self.command[0]) from None
            raise
        self._release_launcher(launcher)
        return self._add_java_hint(result)

    def _release_launcher(self, launcher: Launcher) -> None:
        with self._lock:
            if self._is_reusing_launchers:
                self._idle_launchers.append(launcher)
                return
        launcher.close()

    def _add_java_hint(self, result: ProgramResult) -> ProgramResult:
        command_line = " ".join(self.command)
        has_default_heap = re.search(r"\bjava\b", command_line) and "-Xmx" not in command_line
        if result.fault_kind is FaultKind.MEMORY_LIMIT and has_default_heap:
            hint = "limit Java's heap with -Xmx, as online judges do"
            return result._replace(fault_detail=f"{result.fault_detail}; {hint}")
        return result


def validate_limits(
    timeout: float | None, memory: Integer | None
) -> tuple[float | None, int | None]:
    """Return the arguments `timeout` (seconds) and `memory` (MiB), if each is valid or None."""
    if timeout is not None and not 0 < timeout < inf:
        raise ValueError(f"timeout must be a positive number, not {timeout}")
    if memory is not None:
        memory = validate_integer(memory, "memory", 1, _MAX_MEMORY_MEBIBYTES)
    return timeout, memory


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


def _describe_launch_error(error: OSError, program: str) -> str | None:
    """Return the reason why `program` did not start, with a hint if the command is at fault."""
    if error.errno not in _NOT_EXECUTABLE_ERRNOS:
        return error.strerror
    if os.path.isfile(program):
        return (
            "this file cannot be run by that name; specify a compiled program with its directory, "
            "as in '-- ./a.out', or a script with its interpreter, as in '-- python3 solution.py'"
        )
    if " " in program:
        return f"{error.strerror}; there is no shell, so pass each argument unquoted"
    return error.strerror
