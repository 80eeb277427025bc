"""Monitors one run of a program: drains its pipes, samples its usage and enforces its limits.

One thread does all of this, and the input is a file, so nothing can deadlock. Only chessbits writes
the output to disk, so a full disk is never mistaken for a fault of the program.
"""

import os
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import IO, NamedTuple

import psutil

from chessbits._process import sampling
from chessbits._process.fault_kind import Fault, FaultKind
from chessbits._process.launcher import PIPE_CAPACITY_BYTES, Launcher
from chessbits._process.limits import Limits, ResourceUsage, find_exceeded_limit
from chessbits._process.sampling import ignore_sample_errors
from chessbits._process.stderr import StderrCollector
from chessbits._typing import Sink

_MIN_SAMPLE_INTERVAL_SECONDS = 0.001
_MAX_SAMPLE_INTERVAL_SECONDS = 0.01
_SAMPLE_INTERVAL_FRACTION = 1 / 16  # of the elapsed time, between those bounds
_MIN_SCAN_INTERVAL_SECONDS = 0.02
_MAX_SCAN_LOAD = 0.05  # of one core; a scan reads every process of the system
_MIN_FULL_PIPE_BYTES = 1 << 13  # a pipe that blocks its writer contains at least this much
_READ_BATCHING_SECONDS = 0.0001  # waking a reader for each small write costs the program CPU time
_FIRST_CHECK_DELAY_SECONDS = 0.02  # in which a busy child, such as tee, can finish its output
_MAX_FINAL_READ_COUNT = 64  # an escaped process could keep a pipe readable forever
_MIN_NEGATIVE_EXIT_STATUS = 0xFFFF0000  # on Windows, above every NTSTATUS of an exception


class ProgramResult(NamedTuple):
    """The result of one run."""

    fault: Fault | None  # None for exit status 0 within the limits
    usage: ResourceUsage  # the wall-clock time ends at the exit, or at a child's later output
    stderr_tail: bytes  # one screen
    stderr_lines: list[bytes]  # the lines of a StderrSummary


class ProcessMonitor:
    """The state of one run. `poll` is called for each sample, and may raise to cancel."""

    def __init__(
        self, launcher: Launcher, stdout: Sink, limits: Limits, poll: Callable[[], object]
    ) -> None:
        self._launcher = launcher
        self._stdout = stdout
        self._limits = limits
        self._poll = poll
        self._usage = ResourceUsage()
        self._stderr = StderrCollector()
        self._pipe_handlers: dict[IO[bytes], Callable[[bytes], None]] = {}  # until each one's EOF
        self._processes: list[psutil.Process] = []
        self._own_cpu_seconds: dict[psutil.Process, float] = {}  # ended processes included
        self._previous_total_bytes = 0
        self._next_scan_seconds = _MIN_SCAN_INTERVAL_SECONDS
        self._start_time = 0.0
        self._has_exited = False  # the program itself; its children may remain
        self._late_output_seconds = 0.0  # the wall-clock time of the last output from such a child

    def run_program(
        self, command: list[str], stdin: IO[bytes], is_output_conclusive: Callable[[], bool]
    ) -> ProgramResult:
        """Run `command` until it and its output have ended, or until it exceeds a limit."""
        with ExitStack() as cleanup:
            cleanup.callback(self._kill_known_processes)
            self._start_program(command, stdin, cleanup)
            fault = self._wait_for_exit() or self._wait_for_late_output(is_output_conclusive)
            exit_info = self._launcher.stop_program()
            self._read_remaining_output()
        usage = ResourceUsage(
            wall_seconds=max(exit_info.wall_seconds, self._late_output_seconds),
            cpu_seconds=max(exit_info.cpu_seconds, self._usage.cpu_seconds),
            peak_bytes=max(exit_info.peak_bytes, self._usage.peak_bytes),
            output_bytes=self._usage.output_bytes,
        )
        fault = fault or find_exceeded_limit(usage, self._limits)
        if exit_info.exit_status and not fault:
            fault = Fault(FaultKind.CRASH, format_exit_status(exit_info.exit_status))
        return ProgramResult(fault, usage, self._stderr.tail, self._stderr.collect_lines())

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
        self._start_time = time.perf_counter()

    def _wait_for_exit(self) -> Fault | None:
        while True:
            waited_seconds = self._drain_pipes()
            if self._has_exited:
                return None
            if fault := self._check_limits(waited_seconds):
                return fault

    def _wait_for_late_output(self, is_output_conclusive: Callable[[], bool]) -> Fault | None:
        """Keep reading while a child, such as tee, holds a pipe and may yet change the verdict.

        A child that only holds the pipe is no fault, so the idle limit merely ends the wait.
        """
        self._read_remaining_output()
        exit_time = time.perf_counter()
        check_delay_seconds = _FIRST_CHECK_DELAY_SECONDS
        self._next_scan_seconds = 0
        self._usage.idle_seconds = 0
        while self._pipe_handlers:
            if not self._read_pipes():
                time.sleep(_MIN_SAMPLE_INTERVAL_SECONDS)
                waited_seconds = _MIN_SAMPLE_INTERVAL_SECONDS
            else:
                self._late_output_seconds = time.perf_counter() - self._start_time
                waited_seconds = self._usage.idle_seconds = 0
            fault = self._check_limits(waited_seconds)
            # A check reads all the output, so for busy children the intervals double.
            is_check_due = time.perf_counter() - exit_time > check_delay_seconds
            if is_check_due:
                check_delay_seconds *= 2
            is_idle = self._usage.idle_seconds > _MIN_SAMPLE_INTERVAL_SECONDS  # in two samples
            if (fault or is_idle or is_check_due) and is_output_conclusive():
                return None
            if fault:
                return None if fault.kind is FaultKind.IDLE_LIMIT else fault
        return None

    def _check_limits(self, waited_seconds: float) -> Fault | None:
        """Take one sample, `waited_seconds` after the last output, and return an exceeded limit."""
        self._poll()
        usage = self._usage
        usage.wall_seconds = time.perf_counter() - self._start_time
        # A child that has not been found yet may be active, so scan before reporting idleness.
        is_near_idle_limit = usage.idle_seconds + waited_seconds > self._limits.cpu_seconds
        if is_near_idle_limit or usage.wall_seconds >= self._next_scan_seconds:
            self._scan_processes()
        self._sample_usage(waited_seconds)
        return find_exceeded_limit(usage, self._limits)

    def _drain_pipes(self) -> float:
        """Copy output until the next sample or the program's exit, and return the wait time.

        The wait time counts only while the pipes are empty, so the program was not blocked on them.
        """
        interval = _SAMPLE_INTERVAL_FRACTION * self._usage.wall_seconds
        interval = min(_MIN_SAMPLE_INTERVAL_SECONDS + interval, _MAX_SAMPLE_INTERVAL_SECONDS)
        deadline = time.perf_counter() + interval
        waited_seconds = 0.0
        while (now := time.perf_counter()) < deadline:
            byte_count = self._read_pipes()
            if byte_count >= _MIN_FULL_PIPE_BYTES:
                waited_seconds = 0  # the program may have been blocked before this read
            elif byte_count:
                time.sleep(_READ_BATCHING_SECONDS)
            elif self._launcher.wait_for_exit(list(self._pipe_handlers), deadline - now):
                break
            else:  # past the deadline, chessbits itself was stopped or waiting for a core
                waited_seconds += min(time.perf_counter(), deadline) - now
        self._has_exited = self._launcher.wait_for_exit([], 0)
        return waited_seconds

    def _read_remaining_output(self) -> None:
        for _ in range(_MAX_FINAL_READ_COUNT):
            if not self._read_pipes():
                return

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
        self._usage.output_bytes += len(chunk)
        if self._usage.output_bytes <= self._limits.output_bytes:
            self._stdout.write(chunk)

    def _scan_processes(self) -> None:
        """Update the list of processes, and measure their total memory."""
        start_cpu_seconds = time.thread_time()
        with ignore_sample_errors():
            known_processes = filter(psutil.Process.is_running, self._processes)
            found_processes = self._launcher.find_processes()
            self._processes = list(dict.fromkeys([*known_processes, *found_processes]))
        has_children = len(self._processes) > 1
        total_bytes = sampling.measure_total_bytes(self._processes) if has_children else 0
        # A fork or an exit during a scan inflates the total, so two scans must both reach it.
        confirmed_bytes = min(total_bytes, self._previous_total_bytes)
        self._usage.peak_bytes = max(self._usage.peak_bytes, confirmed_bytes)
        self._previous_total_bytes = total_bytes
        interval = (time.thread_time() - start_cpu_seconds) / _MAX_SCAN_LOAD
        interval = max(interval, _MIN_SCAN_INTERVAL_SECONDS)
        self._next_scan_seconds = self._usage.wall_seconds + interval

    def _sample_usage(self, waited_seconds: float) -> None:
        """Update the usage. `waited_seconds` is idle time unless the program is runnable."""
        usage = self._usage
        # Parents are read first, so a child that is reaped meanwhile does not count twice.
        cpu_seconds = self._launcher.get_reaped_cpu_seconds()
        is_runnable = False
        for process in self._processes:
            with ignore_sample_errors():
                usage.peak_bytes = max(usage.peak_bytes, sampling.get_peak_bytes(process))
            # If its CPU time is unknown, a process counts as idle, so that a limit still applies.
            with ignore_sample_errors():
                own_seconds, reaped_seconds = sampling.get_cpu_seconds(process)
                self._own_cpu_seconds[process] = own_seconds
                cpu_seconds += own_seconds + reaped_seconds
                is_runnable = is_runnable or sampling.is_runnable(process)
        if not (is_runnable or self._is_exiting()):
            usage.idle_seconds += waited_seconds
            usage.total_idle_seconds += waited_seconds
        # Only Linux reports reaped children, so also add up the last sample of each process.
        cpu_seconds = max(cpu_seconds, sum(self._own_cpu_seconds.values()))
        if cpu_seconds > usage.cpu_seconds:
            usage.cpu_seconds = cpu_seconds
            usage.idle_seconds = 0

    def _is_exiting(self) -> bool:
        """Return whether the program may have exited since the last wait, and so is not idle."""
        if self._has_exited:
            return False
        return self._launcher.is_runnable() or self._launcher.wait_for_exit([], 0)  # in this order

    def _kill_known_processes(self) -> None:
        """Kill the processes that the launcher cannot reach, such as orphans on macOS."""
        for process in self._processes:
            with ignore_sample_errors():
                process.kill()


def format_exit_status(exit_status: int) -> str:
    if exit_status < 0:
        return f"signal {-exit_status}: {signal.strsignal(-exit_status)}"
    if exit_status >= _MIN_NEGATIVE_EXIT_STATUS:  # Windows reports exit(-1) as unsigned
        return f"exit status {exit_status - 2**32}"
    if exit_status >> 31:  # a Windows NTSTATUS error
        return f"exception 0x{exit_status:X}"
    return f"exit status {exit_status}"
