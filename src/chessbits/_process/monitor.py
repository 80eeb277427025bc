"""Monitors one run of a program: drains its pipes, samples its usage and enforces its limits.

One thread does all of this, and the input is a file, so nothing can deadlock. Only chessbits writes
the output to disk, so a full disk is never mistaken for a fault of the program.
"""

import os
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from math import inf
from typing import IO, NamedTuple

import psutil

from chessbits._process import sampling
from chessbits._process.fault_kind import FaultKind
from chessbits._process.launcher import PIPE_CAPACITY_BYTES, Launcher
from chessbits._process.stderr import StderrCollector
from chessbits._typing import Sink

MEBIBYTE = 1 << 20
_TOTAL_IDLE_FACTOR = 20  # the limit on the total idle time, as a multiple of the CPU time limit
_MIN_SAMPLE_INTERVAL_SECONDS = 0.001
_MAX_SAMPLE_INTERVAL_SECONDS = 0.01
_SAMPLE_INTERVAL_FRACTION = 1 / 16  # of the elapsed time, between those bounds
_MIN_SCAN_INTERVAL_SECONDS = 0.02
_MAX_SCAN_LOAD = 0.05  # of one core; a scan reads every process of the system
_MIN_FULL_PIPE_BYTES = 1 << 13  # a pipe that blocks its writer contains at least this much
_READ_BATCHING_SECONDS = 0.0001  # waking a reader for each small write costs the program CPU time
_MAX_FINAL_READ_COUNT = 64  # an escaped process could keep a pipe readable forever

type _FaultDescription = tuple[FaultKind, str]


class Limits(NamedTuple):
    """The limits of one run. Each is infinite by default."""

    cpu_seconds: float = inf  # also the limit on consecutive idle time
    memory_bytes: float = inf  # also the stack limit, up to 1 GiB
    output_bytes: float = inf  # of standard output


class ProgramResult(NamedTuple):
    """The result of one run. The usage includes every process that the program started."""

    fault_kind: FaultKind | None  # None for exit status 0 within the limits
    fault_detail: str  # the exit status, or the limit with its value
    wall_seconds: float  # from the start of the first process to its exit
    cpu_seconds: float
    peak_bytes: int  # of resident memory; 0 if a small program ended before the first sample
    stderr_tail: bytes  # one screen
    stderr_lines: list[bytes]  # the lines of a StderrSummary


class ProcessMonitor:
    """The state of one run."""

    def __init__(self, launcher: Launcher, stdout: Sink, limits: Limits) -> None:
        self._launcher = launcher
        self._stdout = stdout
        self._limits = limits
        self._stderr = StderrCollector()
        self._pipe_handlers: dict[IO[bytes], Callable[[bytes], None]] = {}  # until each one's EOF
        self._processes: list[psutil.Process] = []
        self._own_cpu_seconds: dict[psutil.Process, float] = {}  # ended processes included
        self._previous_total_bytes = 0
        self._next_scan_seconds = _MIN_SCAN_INTERVAL_SECONDS
        self._wall_seconds = 0.0
        self._cpu_seconds = 0.0
        self._idle_seconds = 0.0  # since _cpu_seconds last increased
        self._total_idle_seconds = 0.0
        self._peak_bytes = 0
        self._output_bytes = 0

    def run_program(
        self, command: list[str], stdin: IO[bytes], poll: Callable[[], object]
    ) -> ProgramResult:
        """Run `command` until it exits, exceeds a limit, or `poll` raises an exception."""
        with ExitStack() as cleanup:
            cleanup.callback(self._kill_known_processes)
            self._start_program(command, stdin, cleanup)
            fault = self._wait_for_exit(poll)
            exit_info = self._launcher.stop_program()
            for _ in range(_MAX_FINAL_READ_COUNT):
                self._read_pipes()
        self._wall_seconds = exit_info.wall_seconds
        self._cpu_seconds = max(self._cpu_seconds, exit_info.cpu_seconds)
        self._peak_bytes = max(self._peak_bytes, exit_info.peak_bytes)
        fault = fault or self._find_exceeded_limit()
        if exit_info.exit_status and not fault:
            fault = FaultKind.CRASH, _format_exit_status(exit_info.exit_status)
        fault_kind, fault_detail = fault or (None, "")
        return ProgramResult(
            fault_kind=fault_kind,
            fault_detail=fault_detail,
            wall_seconds=self._wall_seconds,
            cpu_seconds=self._cpu_seconds,
            peak_bytes=self._peak_bytes,
            stderr_tail=self._stderr.tail,
            stderr_lines=self._stderr.collect_lines(),
        )

    def _start_program(self, command: list[str], stdin: IO[bytes], cleanup: ExitStack) -> None:
        streams = [stdin]
        with ExitStack() as write_ends:
            for handler in self._write_stdout, self._stderr.add_chunk:
                read_end, write_end = self._launcher.create_pipe()
                self._pipe_handlers[cleanup.enter_context(read_end)] = handler
                streams.append(write_ends.enter_context(write_end))
                os.set_blocking(read_end.fileno(), False)
            memory_limit = self._limits.memory_bytes
            self._processes = self._launcher.start_program(command, streams, memory_limit)

    def _wait_for_exit(self, poll: Callable[[], object]) -> _FaultDescription | None:
        start_time = time.perf_counter()
        while True:
            interval = _MIN_SAMPLE_INTERVAL_SECONDS + _SAMPLE_INTERVAL_FRACTION * self._wall_seconds
            has_exited, waited_seconds = self._drain_pipes(
                min(interval, _MAX_SAMPLE_INTERVAL_SECONDS)
            )
            if has_exited:
                return None
            poll()
            self._wall_seconds = time.perf_counter() - start_time
            # A child that has not been found yet may be active, so scan before reporting idleness.
            is_near_idle_limit = self._idle_seconds + waited_seconds > self._limits.cpu_seconds
            if is_near_idle_limit or self._wall_seconds >= self._next_scan_seconds:
                self._scan_processes()
            self._sample_usage(waited_seconds)
            if fault := self._find_exceeded_limit():
                return fault

    def _drain_pipes(self, duration_seconds: float) -> tuple[bool, float]:
        """Copy output for `duration_seconds`. Return whether the program exited, and the wait time.

        The wait time counts only while the pipes are empty, so the program was not blocked on them.
        """
        deadline = time.perf_counter() + duration_seconds
        waited_seconds = 0.0
        while (now := time.perf_counter()) < deadline:
            byte_count = self._read_pipes()
            if byte_count >= _MIN_FULL_PIPE_BYTES:
                waited_seconds = 0  # the program may have been blocked before this read
            elif byte_count:
                time.sleep(_READ_BATCHING_SECONDS)
            elif self._launcher.wait_for_exit(list(self._pipe_handlers), deadline - now):
                return True, waited_seconds
            else:  # past the deadline, chessbits itself was stopped or waiting for a core
                waited_seconds += min(time.perf_counter(), deadline) - now
        return self._launcher.wait_for_exit([], 0), waited_seconds

    def _read_pipes(self) -> int:
        """Pass one chunk from each readable pipe to its handler, and return their total size."""
        byte_count = 0
        for pipe, handler in list(self._pipe_handlers.items()):
            chunk: bytes | None = pipe.read(PIPE_CAPACITY_BYTES)
            if chunk:
                handler(chunk)
                byte_count += len(chunk)
            elif chunk is not None:
                del self._pipe_handlers[pipe]
        return byte_count

    def _write_stdout(self, chunk: bytes) -> None:
        self._output_bytes += len(chunk)
        if self._output_bytes <= self._limits.output_bytes:
            self._stdout.write(chunk)

    def _scan_processes(self) -> None:
        """Update the list of processes, and measure their total memory."""
        start_cpu_seconds = time.thread_time()
        known_processes = filter(psutil.Process.is_running, self._processes)
        self._processes = list(dict.fromkeys([*known_processes, *self._launcher.find_processes()]))
        has_children = len(self._processes) > 1
        total_bytes = sampling.measure_total_bytes(self._processes) if has_children else 0
        # A fork or an exit during a scan inflates the total, so two scans must both reach it.
        self._peak_bytes = max(self._peak_bytes, min(total_bytes, self._previous_total_bytes))
        self._previous_total_bytes = total_bytes
        interval = (time.thread_time() - start_cpu_seconds) / _MAX_SCAN_LOAD
        self._next_scan_seconds = self._wall_seconds + max(interval, _MIN_SCAN_INTERVAL_SECONDS)

    def _sample_usage(self, waited_seconds: float) -> None:
        """Update the usage. `waited_seconds` is idle time unless the program is runnable."""
        # Parents are read first, so a child that is reaped meanwhile does not count twice.
        cpu_seconds = self._launcher.get_reaped_cpu_seconds()
        is_runnable = False
        for process in self._processes:
            with suppress(psutil.Error):
                own_seconds, reaped_seconds = sampling.get_cpu_seconds(process)
                self._own_cpu_seconds[process] = own_seconds
                cpu_seconds += own_seconds + reaped_seconds
                self._peak_bytes = max(self._peak_bytes, sampling.get_peak_bytes(process))
                is_runnable = is_runnable or sampling.is_runnable(process)
        # In this order, a program that has just exited is never taken to be idle.
        if not (is_runnable or self._launcher.is_runnable() or self._launcher.wait_for_exit([], 0)):
            self._idle_seconds += waited_seconds
            self._total_idle_seconds += waited_seconds
        # Only Linux reports reaped children, so also add up the last sample of each process.
        cpu_seconds = max(cpu_seconds, sum(self._own_cpu_seconds.values()))
        if cpu_seconds > self._cpu_seconds:
            self._cpu_seconds = cpu_seconds
            self._idle_seconds = 0

    def _find_exceeded_limit(self) -> _FaultDescription | None:
        time_limit, memory_limit, output_limit = self._limits
        timeout_text = f"{time_limit:g} s (--timeout)"
        if self._output_bytes > output_limit:
            return FaultKind.OUTPUT_LIMIT, f"standard output exceeded {output_limit} bytes"
        if self._peak_bytes > memory_limit:
            memory_text = f"{memory_limit / MEBIBYTE:.0f} MiB (--memory)"
            return FaultKind.MEMORY_LIMIT, f"resident memory exceeded {memory_text}"
        # Parallel threads, such as a garbage collector's, do not fail a program that ends in time.
        if min(self._cpu_seconds, self._wall_seconds) > time_limit:
            return FaultKind.TIME_LIMIT, f"CPU time exceeded {timeout_text}"
        if self._idle_seconds > time_limit:
            return FaultKind.IDLE_LIMIT, f"consecutive idle time exceeded {timeout_text}"
        if self._total_idle_seconds > _TOTAL_IDLE_FACTOR * time_limit:
            limit_text = f"{_TOTAL_IDLE_FACTOR} times {timeout_text}"
            return FaultKind.IDLE_LIMIT, f"total idle time exceeded {limit_text}"
        return None

    def _kill_known_processes(self) -> None:
        """Kill the processes that the launcher cannot reach, such as orphans on macOS."""
        for process in self._processes:
            with suppress(psutil.Error):
                process.kill()


def _format_exit_status(exit_status: int) -> str:
    if exit_status < 0:
        return f"signal {-exit_status}: {signal.strsignal(-exit_status)}"
    if exit_status >> 31:  # a Windows NTSTATUS error
        return f"exception 0x{exit_status:X}"
    return f"exit status {exit_status}"
