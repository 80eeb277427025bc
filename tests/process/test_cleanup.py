"""No process of a program outlives its run."""

import io
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from helpers import linux_only, posix_only
from process_helpers import (
    has_exited,
    make_process_tree_code,
    make_python_command,
    make_runner_script,
    run_program,
    wait_until,
)

from chessbits._process import ProgramRunner, create_input_file


@pytest.fixture
def pid_path(tmp_path):
    """A file for the PIDs of a process tree. All three must exit by the end of the test."""
    path = tmp_path / "pids"
    path.touch()
    yield path
    pids = path.read_text().split()
    assert len(pids) == 3
    wait_until(lambda: all(map(has_exited, pids)))


def make_process_tree_command(pid_path, final_code="time.sleep(99)"):
    return make_python_command(make_process_tree_code(pid_path) + final_code)


def test_timeout_kills_process_tree(pid_path):
    result, _ = run_program(make_process_tree_command(pid_path), cpu_seconds=1)
    assert result.fault.kind == "hung"


@pytest.mark.parametrize("final_code", ["time.sleep(0.5)", pytest.param("", marks=linux_only)])
def test_normal_exit_kills_remaining_children(pid_path, final_code):
    result, _ = run_program(make_process_tree_command(pid_path, final_code), cpu_seconds=5)
    assert result.fault is None


@linux_only
def test_poll_exception_kills_process_tree(pid_path):
    def interrupt_when_started():
        if pid_path.read_text():
            raise KeyboardInterrupt

    runner = ProgramRunner(make_process_tree_command(pid_path))
    with create_input_file(lambda _: None) as stdin, pytest.raises(KeyboardInterrupt):
        runner.run_program(stdin, io.BytesIO(), poll=interrupt_when_started)


@linux_only
@pytest.mark.parametrize("signal_name", ["SIGQUIT", "SIGKILL"])
def test_death_of_caller_kills_process_tree(pid_path, signal_name):
    script = make_runner_script(
        make_process_tree_command(pid_path),
        setup_code="import resource, signal; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        "signal.signal(signal.SIGQUIT, signal.SIG_DFL)",
        run_code="run_program(command)",
    )
    with subprocess.Popen(script) as caller:
        wait_until(pid_path.read_text)
        caller.send_signal(getattr(signal, signal_name))


@posix_only
@pytest.mark.parametrize("signal_number", [9, 15])
def test_death_of_supervisor_raises_oserror(pid_path, signal_number):
    final_code = f"time.sleep(1); os.kill(os.getppid(), {signal_number}); time.sleep(99)"
    with pytest.raises(OSError, match="supervisor process"):
        run_program(make_process_tree_command(pid_path, final_code))


@pytest.mark.skipif(sys.platform != "win32", reason="requires job objects")
def test_program_is_suspended_until_assigned_to_job(pid_path, monkeypatch):
    class SlowPopen(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            with suppress(subprocess.TimeoutExpired):
                self.wait(3)

    monkeypatch.setattr(subprocess, "Popen", SlowPopen)
    result, _ = run_program(make_process_tree_command(pid_path, ""))
    assert result.fault is None
