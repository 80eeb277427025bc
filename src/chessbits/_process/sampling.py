"""Reads the CPU time, memory and scheduling state of running processes."""

import ctypes
import re
import sys
from collections.abc import Sequence
from contextlib import suppress

import psutil

if sys.platform == "win32":
    _IS_WINE = hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")
else:
    _IS_WINE = False


def get_cpu_seconds(process: psutil.Process) -> tuple[float, float]:
    """Return the CPU time of `process` and, on Linux only, that of its reaped children."""
    if _IS_WINE:  # it reports the caller's time for every process, but thread times are correct
        return sum(thread.user_time + thread.system_time for thread in process.threads()), 0
    times = process.cpu_times()
    return times.user + times.system, times.children_user + times.children_system


def get_peak_bytes(process: psutil.Process) -> int:
    """Return the kernel's high-water mark of resident memory, or on macOS the current size."""
    if sys.platform == "linux":  # psutil does not expose VmHWM
        try:
            with open(f"/proc/{process.pid}/status", "rb") as file:
                match = re.search(rb"\nVmHWM:\s*(\d+) kB", file.read())
        except FileNotFoundError, ProcessLookupError:
            return 0
        return int(match[1]) * 1024 if match else 0
    memory = process.memory_info()
    return int(getattr(memory, "peak_wset", memory.rss))


def measure_total_bytes(processes: Sequence[psutil.Process]) -> int:
    """Return the resident memory of `processes`, in which no shared page counts twice.

    This is the sum of the proportional set sizes on Linux, and of the unique set sizes elsewhere.
    """
    total_bytes = 0
    for process in processes:
        with suppress(psutil.Error):
            # Between vfork and exec, a child reports the address space of its parent.
            if process.memory_info() != psutil.Process(process.ppid()).memory_info():
                memory = process.memory_full_info()
                total_bytes += getattr(memory, "pss", memory.uss)
    return total_bytes


def is_runnable(process: psutil.Process) -> bool:
    """Return whether a thread is running or waiting for a core. Only Linux reports that."""
    return sys.platform == "linux" and any(
        psutil.Process(thread.id).status() == psutil.STATUS_RUNNING for thread in process.threads()
    )
