"""Runs programs on Windows, each in a job object that is closed even if chessbits is killed."""

import _winapi
import ctypes
import msvcrt
import os
import struct
import subprocess
import sys
import time
from contextlib import ExitStack
from ctypes.wintypes import HANDLE
from typing import IO, Any

import psutil

from chessbits._process.launcher import PIPE_CAPACITY_BYTES, ExitInfo
from chessbits._process.sampling import ignore_sample_errors

assert sys.platform == "win32"

_CREATE_SUSPENDED = 0x4
_PROCESS_TERMINATE = 0x1
_PROCESS_SET_QUOTA = 0x100
_JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION = 0x400  # or a crash would wait in a dialog
_JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE = 0x2000
_TICKS_PER_SECOND = 10**7
_MAX_PROCESS_COUNT = 1 << 12
_PIPE_POLL_SECONDS = 0.001  # an anonymous pipe cannot be waited for

# Each JOBOBJECTINFOCLASS value, with the layout of its structure.
_BASIC_ACCOUNTING_CLASS = 1
_BASIC_ACCOUNTING_LAYOUT = struct.Struct("4q4I")  # starts with the user and the kernel time
_PROCESS_ID_LIST_CLASS = 3
_PROCESS_ID_LIST_LAYOUT = struct.Struct(f"2I{_MAX_PROCESS_COUNT}N")  # two counts, then the PIDs
_EXTENDED_LIMIT_CLASS = 9
_EXTENDED_LIMIT_LAYOUT = struct.Struct("2qI2NIN2I6Q4N")  # the third of 19 fields has the flags

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.CreateJobObjectW.restype = HANDLE


class WindowsLauncher:
    """A `Launcher` that creates one job object per run."""

    _job: HANDLE
    _popen: subprocess.Popen[bytes]
    _start_time: float
    _wall_seconds: float  # at the last poll before the exit

    def __init__(self) -> None:
        self._cleanup = ExitStack()

    def create_pipe(self) -> tuple[IO[bytes], IO[bytes]]:
        read_handle, write_handle = _winapi.CreatePipe(None, PIPE_CAPACITY_BYTES)
        read_end = msvcrt.open_osfhandle(read_handle, os.O_RDONLY)
        write_end = msvcrt.open_osfhandle(write_handle, os.O_WRONLY)
        return open(read_end, "rb", buffering=0), open(write_end, "wb", buffering=0)

    def start_program(
        self, command: list[str], streams: list[IO[bytes]], memory_limit_bytes: float
    ) -> list[psutil.Process]:
        self._create_job()
        stdin, stdout, stderr = streams
        try:
            # The program must be in the job before it can start a child.
            self._popen = subprocess.Popen(
                command,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                env=os.environ,
                creationflags=_CREATE_SUSPENDED,
            )
        except OSError as error:
            raise OSError(error.errno, error.strerror, command[0]) from None
        self._cleanup.callback(self._popen.kill)  # in case the job rejects it
        access = _PROCESS_SET_QUOTA | _PROCESS_TERMINATE
        process_handle = _winapi.OpenProcess(access, False, self._popen.pid)
        self._cleanup.callback(_winapi.CloseHandle, process_handle)
        _check_result(_kernel32.AssignProcessToJobObject(self._job, HANDLE(process_handle)))
        process = psutil.Process(self._popen.pid)
        self._start_time = time.perf_counter()
        process.resume()
        return [process]

    def wait_for_exit(self, pipes: list[IO[bytes]], timeout_seconds: float) -> bool:
        if self._popen.returncode is None:
            # A wait on the process has steps of 15.6 ms, but `sleep` uses a high-resolution timer.
            time.sleep(min(timeout_seconds, _PIPE_POLL_SECONDS))
            self._wall_seconds = time.perf_counter() - self._start_time
        return self._popen.poll() is not None

    def find_processes(self) -> list[psutil.Process]:
        _, pid_count, *pids = self._query_job(_PROCESS_ID_LIST_CLASS, _PROCESS_ID_LIST_LAYOUT)
        processes = []
        for pid in pids[:pid_count]:
            with ignore_sample_errors():
                processes.append(psutil.Process(pid))
        return processes

    def get_reaped_cpu_seconds(self) -> float:
        return 0  # the job's total, which includes ended processes, is read in stop_program

    def is_runnable(self) -> bool:
        return False  # no other process is involved

    def stop_program(self) -> ExitInfo:
        user_ticks, kernel_ticks, *_ = self._query_job(
            _BASIC_ACCOUNTING_CLASS, _BASIC_ACCOUNTING_LAYOUT
        )
        self.close()
        cpu_seconds = (user_ticks + kernel_ticks) / _TICKS_PER_SECOND
        return ExitInfo(self._popen.wait(), self._wall_seconds, cpu_seconds, peak_bytes=0)

    def close(self) -> None:
        self._cleanup.close()

    def _create_job(self) -> None:
        self._job = HANDLE(_check_result(_kernel32.CreateJobObjectW(None, None)))
        self._cleanup.callback(_kernel32.CloseHandle, self._job)
        flags = _JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | _JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
        limits = _EXTENDED_LIMIT_LAYOUT.pack(0, 0, flags, *[0] * 16)
        _check_result(
            _kernel32.SetInformationJobObject(self._job, _EXTENDED_LIMIT_CLASS, limits, len(limits))
        )

    def _query_job(self, info_class: int, layout: struct.Struct) -> tuple[Any, ...]:
        buffer = ctypes.create_string_buffer(layout.size)
        _check_result(
            _kernel32.QueryInformationJobObject(self._job, info_class, buffer, layout.size, None)
        )
        return layout.unpack(buffer.raw)


def _check_result(result: int | None) -> int:
    """Return the `result` of a kernel32 function, or raise its error if it is 0 or NULL."""
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result
