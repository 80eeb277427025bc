"""Runs programs on POSIX, through the process of `supervisor.py`."""

import errno
import fcntl
import marshal
import os
import resource
import select
import socket
import subprocess
import sys
from contextlib import suppress
from typing import IO, Any

import psutil

from chessbits._process import sampling
from chessbits._process.launch_errors import find_program_file
from chessbits._process.launcher import PIPE_CAPACITY_BYTES, ExitInfo
from chessbits._process.sampling import ignore_sample_errors

assert sys.platform != "win32"

_SUPERVISOR_PATH = os.path.join(os.path.dirname(__file__), "supervisor.py")
_MAX_STACK_BYTES = 1 << 30  # each thread of the program reserves this much address space
_RSS_TOLERANCE_BYTES = 1 << 20  # Linux's RSS counters are approximate
# On macOS a Python process cannot change its stack limit, so sh sets it for the supervisor. The
# program's command and environment do not pass through sh.
_SET_STACK_SCRIPT = 'ulimit -S -s "$0" || ulimit -S -s "$(ulimit -H -s)"; exec "$@"'


class PosixLauncher:
    """A `Launcher` that reuses its supervisor, which takes longer to start than a small run."""

    def __init__(self) -> None:
        self._supervisor: _SupervisorConnection | None = None
        self._start_cpu_seconds = 0.0  # of the processes that the supervisor reaped earlier

    def create_pipe(self) -> tuple[IO[bytes], IO[bytes]]:
        read_end, write_end = os.pipe()
        if sys.platform == "linux":
            with suppress(OSError):  # over the user's quota
                fcntl.fcntl(write_end, fcntl.F_SETPIPE_SZ, PIPE_CAPACITY_BYTES)
        return open(read_end, "rb", buffering=0), open(write_end, "wb", buffering=0)

    def start_program(
        self, command: list[str], streams: list[IO[bytes]], memory_limit_bytes: float
    ) -> list[psutil.Process]:
        path = find_program_file(command[0])
        if not path:
            raise OSError(errno.ENOENT, os.strerror(errno.ENOENT), command[0])
        stack_limit = _choose_stack_limit(memory_limit_bytes)
        if not self._supervisor or self._supervisor.stack_limit != stack_limit:
            self.close()
            self._supervisor = _SupervisorConnection(stack_limit)
        request = marshal.dumps((path, command, dict(os.environ)))
        self._supervisor.send_command(streams, request)
        error_number, pid, self._start_cpu_seconds = self._supervisor.read_message()
        if error_number:
            raise OSError(error_number, os.strerror(error_number), command[0])
        with ignore_sample_errors():
            return [psutil.Process(pid)]
        return []

    def wait_for_exit(self, pipes: list[IO[bytes]], timeout_seconds: float) -> bool:
        assert self._supervisor
        poller = select.poll()
        poller.register(self._supervisor.socket, select.POLLIN)
        for pipe in pipes:
            poller.register(pipe, select.POLLIN)
        return self._supervisor.socket.fileno() in dict(poller.poll(1000 * timeout_seconds))

    def find_processes(self) -> list[psutil.Process]:
        assert self._supervisor
        processes = []
        with ignore_sample_errors():
            processes += self._supervisor.process.children(recursive=True)
        if sys.platform != "linux":  # without a subreaper, only its session identifies an orphan
            for pid in psutil.pids():
                with ignore_sample_errors():
                    if os.getsid(pid) == self._supervisor.process.pid != pid:
                        processes.append(psutil.Process(pid))
        return processes

    def get_reaped_cpu_seconds(self) -> float:
        assert self._supervisor
        with ignore_sample_errors():
            _, reaped_cpu_seconds = sampling.get_cpu_seconds(self._supervisor.process)
            return max(reaped_cpu_seconds - self._start_cpu_seconds, 0)
        return 0

    def is_runnable(self) -> bool:
        assert self._supervisor
        with ignore_sample_errors():
            return sampling.is_runnable(self._supervisor.process)
        return False

    def stop_program(self) -> ExitInfo:
        assert self._supervisor
        self._supervisor.send_command([], b"")
        exit_status, wall_seconds = self._supervisor.read_message()
        cpu_seconds, peak_bytes = self._supervisor.read_message()
        # A child inherits the peak of its parent, so only a higher peak is the program's own.
        with ignore_sample_errors():
            inherited_bytes = sampling.get_peak_bytes(self._supervisor.process)
            if peak_bytes <= inherited_bytes + _RSS_TOLERANCE_BYTES:
                peak_bytes = 0
        return ExitInfo(exit_status, wall_seconds, cpu_seconds, peak_bytes)

    def close(self) -> None:
        if self._supervisor:
            self._supervisor.close()
            self._supervisor = None


class _SupervisorConnection:
    """A supervisor process, and the socket to it."""

    def __init__(self, stack_limit: str) -> None:
        self.stack_limit = stack_limit
        self.socket, supervisor_socket = socket.socketpair()
        # -I keeps the working directory and PYTHONPATH off the import path.
        python_command = [sys.executable, "-I", "-S", _SUPERVISOR_PATH]
        try:
            with supervisor_socket:
                self._popen = subprocess.Popen(
                    ["/bin/sh", "-c", _SET_STACK_SCRIPT, stack_limit, *python_command],
                    stdin=supervisor_socket.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,  # out of reach of the terminal's signals
                )
            self.process = psutil.Process(self._popen.pid)
        except BaseException:
            self.socket.close()
            raise

    def send_command(self, streams: list[IO[bytes]], request: bytes) -> None:
        """Send `request` to start a program with `streams`, or with neither, kill the program."""
        with suppress(ConnectionError):  # read_message reports that the supervisor has ended
            if streams:
                socket.send_fds(self.socket, [b"S"], [stream.fileno() for stream in streams])
            self.socket.sendall(request or b"K")

    def read_message(self) -> Any:
        # A buffer could take in the exit message too, and `poll` would then never report it.
        with self.socket.makefile("rb", buffering=0) as file:
            try:
                return marshal.load(file)
            except EOFError, ConnectionError:
                raise OSError("the supervisor process of the program ended unexpectedly") from None

    def close(self) -> None:
        """Wait until the supervisor has killed any running program and exited."""
        with self.socket, suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)  # effective even if a fork shares the socket
        self._popen.wait()


def _choose_stack_limit(memory_limit_bytes: float) -> str:
    """Return the argument of `ulimit -s` that lets the stack grow to `memory_limit_bytes`."""
    # glibc reserves a finite stack limit for every thread, which would exhaust a limited address
    # space. With an unlimited stack, it reserves a few MiB.
    for limit_type in resource.RLIMIT_AS, resource.RLIMIT_DATA:
        soft_limit, _ = resource.getrlimit(limit_type)
        if soft_limit != resource.RLIM_INFINITY:
            return "unlimited"
    return str(int(min(memory_limit_bytes, _MAX_STACK_BYTES)) // 1024)
