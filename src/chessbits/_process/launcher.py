"""The interface between the monitor and the code for each platform."""

from typing import IO, NamedTuple, Protocol

import psutil

PIPE_CAPACITY_BYTES = 1 << 18


class ExitInfo(NamedTuple):
    """What the operating system reports after a program and its descendants have ended."""

    exit_status: int  # negative for a signal
    wall_seconds: float  # up to the exit of the program itself
    cpu_seconds: float  # of all the processes
    peak_bytes: int  # of the largest process, or 0 if it is unknown


class Launcher(Protocol):
    """Starts, waits for and kills one program at a time."""

    def create_pipe(self) -> tuple[IO[bytes], IO[bytes]]:
        """Return the unbuffered read end and write end of a new pipe."""

    def start_program(
        self, command: list[str], streams: list[IO[bytes]], memory_limit_bytes: float
    ) -> list[psutil.Process]:
        """Start `command` with standard `streams`. Return its process if it still exists."""

    def wait_for_exit(self, pipes: list[IO[bytes]], timeout_seconds: float) -> bool:
        """Return whether the program has exited. Return early if one of `pipes` is readable."""

    def find_processes(self) -> list[psutil.Process]:
        """Return the program's processes, each parent before its children. This is slow."""

    def get_reaped_cpu_seconds(self) -> float:
        """Return the CPU time of ended processes that `find_processes` cannot account for."""

    def is_runnable(self) -> bool:
        """Return whether the report of the program's exit may be waiting for a core."""

    def stop_program(self) -> ExitInfo:
        """Kill the processes that remain, and return the final usage."""

    def close(self) -> None:
        """Kill any running program, and release all resources."""
