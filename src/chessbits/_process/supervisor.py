"""A script that is the parent process of each program on POSIX. It runs one program at a time.

A separate parent is necessary for four reasons:
- As a subreaper on Linux it inherits every orphan, so no process escapes accounting or SIGKILL.
- A child inherits its parent's peak RSS, so the parent must be small for that peak to be usable.
- It kills the program when its socket closes, however chessbits has ended.
- It can change its SIGCHLD handler and its stack limit, which a library must not do to its caller.

Its standard input is a socket. For each run it receives one byte with three file descriptors,
and a request. It replies with three marshaled tuples: at the start, at the program's exit, and with
the usage. Before the last, it waits for one more byte, which is the command to kill every process
of the run. To stay small, it imports only the standard library.
"""

import ctypes
import marshal
import os
import resource
import select
import signal
import socket
import sys
import time
from contextlib import suppress

assert sys.platform != "win32"

_PR_SET_CHILD_SUBREAPER = 36  # from linux/prctl.h
_MAXRSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


class _Supervisor:
    def __init__(self) -> None:
        self._socket = socket.socket(fileno=0)
        self._file = self._socket.makefile("rwb")
        self._peak_bytes = 0  # of the largest process that was reaped in the current run
        self._wakeup_reader, wakeup_writer = os.pipe()
        os.set_blocking(wakeup_writer, False)
        signal.set_wakeup_fd(wakeup_writer, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))

    def serve_requests(self) -> None:
        """Run programs until the socket closes."""
        while True:
            command_byte, descriptors, _, _ = socket.recv_fds(self._socket, 1, 3)
            if not command_byte:
                return
            if descriptors:  # otherwise it is the kill command of the previous run
                self._run_program(descriptors, *marshal.load(self._file))

    def _run_program(
        self, descriptors: list[int], path: str, command: list[str], environment: dict[str, str]
    ) -> None:
        self._peak_bytes = 0
        start_cpu_seconds = _get_reaped_cpu_seconds()
        start_time = time.perf_counter()
        try:
            pid = _spawn_program(descriptors, path, command, environment)
        except OSError as error:
            self._send_message(error.errno, 0, start_cpu_seconds)
            return
        try:
            self._send_message(0, pid, start_cpu_seconds)
            exit_status = self._wait_for_exit(pid)
            self._send_message(exit_status, time.perf_counter() - start_time)
            select.select([0], [], [])  # until the kill command, children may finish the output
        finally:
            self._kill_descendants(pid)
        cpu_seconds = _get_reaped_cpu_seconds() - start_cpu_seconds
        self._send_message(cpu_seconds, self._peak_bytes)

    def _wait_for_exit(self, program_pid: int) -> int:
        """Return the program's exit status, or -SIGKILL as soon as the socket is readable."""
        while True:
            pid, exit_status = self._reap_child(-1, os.WNOHANG)
            if pid == program_pid:
                return exit_status
            if not pid:
                readable, _, _ = select.select([0, self._wakeup_reader], [], [])
                if 0 in readable:
                    return -signal.SIGKILL
                os.read(self._wakeup_reader, 4096)

    def _kill_descendants(self, program_pid: int) -> None:
        """Kill and reap children until none remain. Each one's children are then inherited."""
        with suppress(OSError):
            os.killpg(program_pid, signal.SIGKILL)
        while killed_pids := _kill_children(program_pid):
            for pid in killed_pids:
                self._reap_child(pid, 0)

    def _reap_child(self, pid: int, options: int) -> tuple[int, int]:
        """Return the PID and the exit status from `wait4`. The PID is 0 if no child has exited."""
        pid, wait_status, usage = os.wait4(pid, options)
        if pid:
            self._peak_bytes = max(self._peak_bytes, usage.ru_maxrss * _MAXRSS_UNIT_BYTES)
        return pid, os.waitstatus_to_exitcode(wait_status)

    def _send_message(self, *fields: float | None) -> None:
        marshal.dump(fields, self._file)
        self._file.flush()


def _spawn_program(
    descriptors: list[int], path: str, command: list[str], environment: dict[str, str]
) -> int:
    """Start the program in a new process group, with `descriptors` as its standard streams."""
    try:
        file_actions = []
        for target, descriptor in enumerate(descriptors):
            os.set_inheritable(descriptor, False)
            file_actions.append((os.POSIX_SPAWN_DUP2, descriptor, target))
        return os.posix_spawn(
            path,
            command,
            environment,
            file_actions=file_actions,
            setpgroup=0,
            setsigdef=[signal.SIGPIPE, signal.SIGXFSZ],  # which Python ignores
        )
    finally:
        for descriptor in descriptors:
            os.close(descriptor)


def _kill_children(program_pid: int) -> list[int]:
    """Send SIGKILL to each unreaped child, and return their PIDs."""
    if not _has_child(os.P_ALL, 0):
        return []
    candidate_pids = [program_pid]
    if sys.platform == "linux":
        candidate_pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    killed_pids = []
    for pid in candidate_pids:
        if _has_child(os.P_PID, pid):
            with suppress(PermissionError):  # it has changed its user ID
                os.kill(pid, signal.SIGKILL)
                killed_pids.append(pid)
    return killed_pids


def _has_child(id_type: int, pid: int) -> bool:
    try:
        os.waitid(id_type, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _get_reaped_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    _Supervisor().serve_requests()
