"""The accounting of time, memory and output, and the limits on them."""

import io
import os
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest
from helpers import linux_only, posix_only
from process_helpers import make_python_command, make_runner_script, run_program

from chessbits._process import (
    MEBIBYTE,
    Limits,
    OutputChecker,
    ProgramRunner,
    create_input_file,
    judge_program,
    limits,
    monitor,
    sampling,
)


def make_spin_code(cpu_seconds):
    return f"while time.process_time() < {cpu_seconds}: pass"


def make_allocation_code(mebibytes):
    return f"allocation = b'x' * ({mebibytes} << 20)"


def make_parent_command(child_code):
    child_command = make_python_command(child_code)
    return make_python_command(f"import subprocess; subprocess.run({child_command!r})")


def make_orphan_command(orphan_code):
    """Return a command that waits for an orphan in a new session, without being its parent."""
    orphan_command = make_python_command(f"os.setsid()\n{orphan_code}")
    return ["sh", "-c", '("$@" &) | cat', "sh", *orphan_command]


@pytest.mark.parametrize(
    ("usage", "expected_kind"),
    [
        ({"cpu_seconds": 2, "wall_seconds": 1000}, None),  # on a loaded machine
        ({"cpu_seconds": 8, "wall_seconds": 2}, None),  # on four cores
        ({"cpu_seconds": 2.01, "wall_seconds": 2.01}, "too slow"),
        ({"idle_seconds": 2}, None),
        ({"idle_seconds": 2.01}, "hung"),
        ({"total_idle_seconds": 40}, None),
        ({"total_idle_seconds": 40.01}, "hung"),
        ({"peak_bytes": 1000}, None),
        ({"peak_bytes": 1001}, "too much memory"),
        ({"output_bytes": 100}, None),
        ({"output_bytes": 101}, "endless output"),
    ],
)
def test_find_exceeded_limit_boundaries(usage, expected_kind):
    fault = limits.find_exceeded_limit(limits.ResourceUsage(**usage), Limits(2, 1000, 100))
    assert (fault and fault.kind) == expected_kind


@pytest.mark.parametrize(
    ("machine_mebibytes", "expected_mebibytes"), [(24576, 18432), (10**5, 28160)]
)
@pytest.mark.parametrize("is_container", [False, True])
def test_default_memory_limit_is_below_physical_memory(
    tmp_path, monkeypatch, is_container, machine_mebibytes, expected_mebibytes
):
    machine_bytes = machine_mebibytes * MEBIBYTE
    host_memory = SimpleNamespace(total=10**15 if is_container else machine_bytes)
    container_path = tmp_path / "memory.max"
    container_path.write_text(f"{machine_bytes if is_container else 'max'}\n")
    monkeypatch.setattr(psutil, "virtual_memory", lambda: host_memory)
    monkeypatch.setattr(limits, "_CONTAINER_MEMORY_PATH", container_path)
    uncached_function = limits.get_max_default_mebibytes.__wrapped__
    monkeypatch.setattr(limits, "get_max_default_mebibytes", uncached_function)
    scale = 55  # for 10^6 pawns and 10^7 updates
    assert limits.compute_limits(None, None, 0, scale).memory_bytes == expected_mebibytes * MEBIBYTE
    assert limits.compute_limits(None, 10**6, 0, scale).memory_bytes == 10**6 * MEBIBYTE


def test_total_memory_is_not_sampled_on_macos(monkeypatch):
    process = psutil.Process()
    monkeypatch.setattr(psutil.Process, "memory_full_info", lambda _: pytest.fail("it may block"))
    monkeypatch.setattr(sampling, "sys", SimpleNamespace(platform="darwin"))
    assert sampling.measure_total_bytes([process]) == 0


@pytest.mark.parametrize("error_type", [OSError, RuntimeError, psutil.AccessDenied])
@pytest.mark.parametrize("method_name", ["cpu_times", "threads", "children", "is_running"])
@pytest.mark.parametrize("expected_kind", ["hung", "too much memory"])
def test_failed_sample_disables_no_limit(monkeypatch, method_name, error_type, expected_kind):
    def raise_error(*_arguments, **_options):
        raise error_type

    monkeypatch.setattr(psutil.Process, method_name, raise_error)
    command = make_python_command("time.sleep(99)")
    limit = {"cpu_seconds": 0.1} if expected_kind == "hung" else {"memory_bytes": MEBIBYTE}
    assert run_program(command, **limit)[0].fault.kind == expected_kind


@pytest.mark.parametrize(
    ("code", "expected_kind", "expected_detail"),
    [
        ("while True: pass", "too slow", "CPU time exceeded 0.2 s (--timeout)"),
        ("time.sleep(99)", "hung", "consecutive idle time exceeded 0.2 s (--timeout)"),
        ("while True: os.write(2, b'y\\n' * 9999)", "too slow", "CPU time exceeded"),
        ("while True: os.write(1, b'y\\n' * 9999)", "endless output", "exceeded 100000 bytes"),
    ],
)
def test_run_program_stops_endless_program(code, expected_kind, expected_detail):
    result, stdout = run_program(make_python_command(code), cpu_seconds=0.2, output_bytes=10**5)
    assert result.fault.kind == expected_kind
    assert expected_detail in result.fault.detail
    assert len(stdout) <= 10**5


def test_total_idle_limit_stops_intermittent_program(monkeypatch):
    monkeypatch.setattr(limits, "_TOTAL_IDLE_FACTOR", 0.05)
    result, _ = run_program(make_python_command("time.sleep(99)"), cpu_seconds=4)
    assert result.fault.detail == "total idle time exceeded 0.05 times 4 s (--timeout)"


def test_cpu_time_excludes_sleep():
    code = f"for step in range(1, 16):\n    {make_spin_code('step * 0.02')}\n    time.sleep(0.06)"
    result, _ = run_program(make_python_command(code), cpu_seconds=1)
    assert result.fault is None
    assert 0.25 < result.usage.cpu_seconds < 1 < result.usage.wall_seconds


@posix_only
def test_usage_excludes_earlier_runs():
    command = make_python_command("exec(sys.stdin.read())")
    with ProgramRunner(command) as runner:
        code = f"{make_allocation_code(100)}\n{make_spin_code(0.5)}"
        first_result, _ = run_program(runner, code.encode())
        second_result, _ = run_program(runner, b"time.sleep(0.1)")
    assert first_result.usage.cpu_seconds > 0.49 > second_result.usage.cpu_seconds
    assert first_result.usage.peak_bytes > 100 * MEBIBYTE > second_result.usage.peak_bytes


@linux_only
@pytest.mark.parametrize("suffix", ["", " &"])
def test_cpu_time_includes_ended_processes(suffix):
    child_command = make_python_command(make_spin_code(0.02))
    command = ["sh", "-c", f'while true; do ("$@"{suffix}) | cat; done', "sh", *child_command]
    result, _ = run_program(command, cpu_seconds=0.5)
    assert result.fault.kind == "too slow"


def test_idle_limit_scans_for_busy_child(monkeypatch):
    monkeypatch.setattr(monitor, "_MIN_SCAN_INTERVAL_SECONDS", 10**9)
    result, _ = run_program(make_parent_command("while True: pass"), cpu_seconds=0.5)
    assert result.fault.kind == "too slow"


@linux_only
def test_idle_time_excludes_runnable_time(monkeypatch):
    """A worker thread is runnable, but appears to get no CPU time, as on an overloaded machine."""
    monkeypatch.setattr(sampling, "get_cpu_seconds", lambda _process: (0, 0))
    code = f"import threading\ndef spin():\n    {make_spin_code(0.8)}\n"
    code += "threading.Thread(target=spin).start()"
    result, _ = run_program(make_python_command(code), cpu_seconds=0.2)
    assert result.fault.kind == "too slow"  # from the exact CPU time, after it has exited
    assert result.usage.cpu_seconds > 0.79


@posix_only
def test_idle_time_excludes_time_while_supervisor_is_runnable(monkeypatch):
    monkeypatch.setattr(sampling, "is_runnable", lambda process: process.ppid() == os.getpid())
    result, _ = run_program(["sleep", "0.5"], cpu_seconds=0.1)
    assert result.fault is None


def test_idle_time_excludes_time_blocked_on_pipe():
    class SlowFile(io.BytesIO):
        def write(self, data):
            time.sleep(0 if self.tell() else 1)
            return super().write(data)

    runner = ProgramRunner(make_python_command("sys.stdout.buffer.write(bytes(10**7))"))
    with create_input_file(lambda _: None) as stdin:
        assert runner.run_program(stdin, SlowFile(), Limits(cpu_seconds=0.5)).fault is None


@posix_only
def test_idle_time_excludes_time_while_caller_is_stopped():
    code = "import signal; caller_pid = int(input()); time.sleep(0.1)\n"
    code += "os.kill(caller_pid, signal.SIGSTOP); time.sleep(1.2)\n"
    code += "os.kill(caller_pid, signal.SIGCONT); time.sleep(0.1)"
    script = make_runner_script(
        make_python_command(code),
        setup_code="import os",
        run_code="print(run_program(command, b'%d' % os.getpid(), cpu_seconds=1)[0].fault)",
    )
    assert subprocess.check_output(script, text=True) == "None\n"


@linux_only
def test_usage_includes_orphan():
    command = make_orphan_command(f"{make_allocation_code(100)}\n{make_spin_code(0.3)}")
    result, _ = run_program(command)
    assert result.usage.cpu_seconds > 0.29
    assert result.usage.peak_bytes > 100 * MEBIBYTE


def test_peak_memory_excludes_caller():
    caller_allocation = b"x" * (200 * MEBIBYTE)
    command = make_python_command(f"{make_allocation_code(100)}; time.sleep(0.1)")
    result, _ = run_program(command)
    assert 100 * MEBIBYTE < result.usage.peak_bytes < 130 * MEBIBYTE < len(caller_allocation)
    result, _ = run_program(command, memory_bytes=90 * MEBIBYTE)
    assert result.fault.kind == "too much memory"
    assert result.fault.detail == "resident memory exceeded 90 MiB (--memory)"


@linux_only
def test_peak_memory_excludes_supervisor():
    result, _ = run_program(["sleep", "0.1"])
    assert result.usage.peak_bytes < 6 * MEBIBYTE


@posix_only
def test_peak_memory_needs_no_sample(monkeypatch):
    monkeypatch.setattr(monitor.ProcessMonitor, "_sample_usage", lambda *_: None)
    command = make_python_command("b'x' * (10 << 20)")
    result, _ = run_program(command, memory_bytes=16 * MEBIBYTE)
    assert result.fault.kind == "too much memory"


def test_memory_limit_includes_child_process():
    command = make_parent_command(f"{make_allocation_code(100)}; time.sleep(1)")
    result, _ = run_program(command, memory_bytes=90 * MEBIBYTE)
    assert result.fault.kind == "too much memory"


@linux_only
def test_memory_limit_applies_to_total_of_processes():
    code = f"os.fork(); os.fork(); {make_allocation_code(40)}; time.sleep(99)"
    result, _ = run_program(make_python_command(code), memory_bytes=128 * MEBIBYTE, cpu_seconds=30)
    assert result.fault.kind == "too much memory"


@linux_only
def test_memory_limit_counts_shared_pages_once():
    code = f"{make_allocation_code(80)}; os.fork(); os.fork(); time.sleep(1)"
    result, _ = run_program(make_python_command(code), memory_bytes=128 * MEBIBYTE)
    assert result.fault is None


@linux_only
def test_memory_limit_counts_vfork_child_once(tmp_path):
    """The child blocks before exec, while it opens a FIFO."""
    fifo_path = tmp_path / "fifo"
    os.mkfifo(fifo_path)
    open_action = f"(os.POSIX_SPAWN_OPEN, 0, {str(fifo_path)!r}, os.O_RDONLY, 0)"
    spawn_code = f"os.posix_spawnp('true', ['true'], os.environ, file_actions=[{open_action}])"
    command = make_python_command(f"{make_allocation_code(80)}; {spawn_code}")
    with subprocess.Popen(["sh", "-c", 'sleep 1; : > "$0"', fifo_path]) as writer:
        try:
            result, _ = run_program(command, memory_bytes=128 * MEBIBYTE)
        finally:
            writer.kill()
    assert result.fault is None


@pytest.mark.parametrize(
    ("arguments", "has_hint"),
    [(["java"], True), (["java", "-Xmx1g"], False), (["javascript"], False)],
)
def test_memory_limit_hints_at_java_heap_option(arguments, has_hint):
    runner = ProgramRunner([*make_python_command("time.sleep(9)"), *arguments])
    checker = OutputChecker(lambda _: None, b"")
    with create_input_file(lambda _: None) as stdin:
        fault = judge_program(runner, stdin, Limits(memory_bytes=MEBIBYTE), checker).fault
    assert fault.kind == "too much memory"
    assert ("-Xmx" in fault.detail) == has_hint


@posix_only
def test_stack_limit_follows_memory_limit():
    import resource

    caller_limits = resource.getrlimit(resource.RLIMIT_STACK)
    hard_limit = sys.maxsize if caller_limits[1] == resource.RLIM_INFINITY else caller_limits[1]
    with ProgramRunner(["sh", "-c", "ulimit -s"]) as runner:
        for memory_mebibytes, stack_mebibytes in (50, 50), (1024, 1024), (1025, 1024):
            _, stdout = run_program(runner, memory_bytes=memory_mebibytes * MEBIBYTE)
            assert int(stdout) * 1024 == min(stack_mebibytes * MEBIBYTE, hard_limit)
    assert resource.getrlimit(resource.RLIMIT_STACK) == caller_limits


@linux_only
@pytest.mark.parametrize("limit_name", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_stack_limit_allows_threads_in_limited_address_space(limit_name):
    code = "import threading\n"
    code += "for _ in range(8): threading.Thread(target=time.sleep, args=[0.3]).start()"
    script = make_runner_script(
        make_python_command(code),
        setup_code=f"import resource; resource.setrlimit(resource.{limit_name}, (4 << 30,) * 2)",
        run_code="print(run_program(command, memory_bytes=512 << 20)[0].fault)",
    )
    assert subprocess.check_output(script, text=True) == "None\n"
