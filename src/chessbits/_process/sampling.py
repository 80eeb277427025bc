"""Reads the CPU time, memory and scheduling state of running processes."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
lazy import ctypes
lazy import resource

lazy import psutil

if sys.platform == "win32":
    _IS_WINE = hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")
else:
    _IS_WINE = False


def ignore_sample_errors() -> suppress:
    """Return a context for one call of psutil, which also raises errors that are not its own."""
    return suppress(psutil.Error, OSError, RuntimeError)


def get_cpu_seconds(process: psutil.Process) -> tuple[float, float]:
    """Return the CPU time of `process` and, on Linux only, that of its reaped children."""
    if _IS_WINE:  # it reports the caller's time for every process, but thread times are correct
        return sum(thread.user_time + thread.system_time for thread in process.threads()), 0
    times = process.cpu_times()
    return times.user + times.system, times.children_user + times.children_system


def get_peak_bytes(process: psutil.Process) -> int:
    """Return the kernel's high-water mark of resident memory, or on macOS the current size."""
    if sys.platform == "linux":
        peak_bytes = _read_high_water_mark(process.pid)
        return peak_bytes or _read_high_water_mark(_find_live_thread(process))
    memory = process.memory_info()
    return int(getattr(memory, "peak_wset", memory.rss))


def get_own_peak_bytes() -> int:
    """Return the peak resident memory of this process. Only on Windows does this import psutil."""
    if sys.platform == "linux":  # there, getrusage would include the parent's peak
        return _read_high_water_mark(os.getpid())
    elif sys.platform == "win32":
        return get_peak_bytes(psutil.Process())
    else:
        unit_bytes = 1 if sys.platform == "darwin" else 1024
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit_bytes


def _read_high_water_mark(thread_id: int) -> int:
    """Return the peak resident bytes on Linux, which psutil lacks, or 0 if the thread has ended."""
    with open(f"/proc/{thread_id}/status", "rb") as file:
        match = re.search(rb"\nVmHWM:\s*(\d+) kB", file.read())
    return int(match[1]) * 1024 if match else 0


def measure_total_bytes(processes: Sequence[psutil.Process]) -> int:
    """Return the resident memory of `processes`, in which no shared page counts twice.

    This is the sum of the proportional set sizes on Linux, and of the unique set sizes on Windows.
    It is 0 on macOS, where `memory_full_info` can block forever (psutil's issue 2885).
    """
    if sys.platform == "darwin":
        return 0
    total_bytes = 0
    for process in processes:
        with ignore_sample_errors():
            parent = psutil.Process(process.ppid())
            if sys.platform == "linux" and process.status() == psutil.STATUS_ZOMBIE:
                process = psutil.Process(_find_live_thread(process))
            # Between vfork and exec, a child reports the address space of its parent.
            if process.memory_info() != parent.memory_info():
                memory = process.memory_full_info()
                total_bytes += getattr(memory, "pss", memory.uss)
    return total_bytes


def _find_live_thread(process: psutil.Process) -> int:
    """Return the ID of another thread, since a main thread has no memory after `pthread_exit`."""
    thread_ids = (thread.id for thread in process.threads() if thread.id != process.pid)
    return next(thread_ids, process.pid)


def is_runnable(process: psutil.Process) -> bool:
    """Return whether a thread is running or waiting for a core. Only Linux reports that."""
    return sys.platform == "linux" and any(
        psutil.Process(thread.id).status() == psutil.STATUS_RUNNING for thread in process.threads()
    )
