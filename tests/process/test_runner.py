"""Starting a program: its arguments, environment, standard input and launch errors."""

import errno
import io
import os
import pickle
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from helpers import linux_only, posix_only
from process_helpers import make_python_command, make_runner_script, run_program

from chessbits._process import ProgramRunner, create_input_file, validate_limits
from chessbits._process.monitor import format_exit_status


def test_run_program_copies_input_to_output():
    data = bytes(range(256)) * 20_000
    command = make_python_command("sys.stdout.buffer.write(sys.stdin.buffer.read())")
    result, stdout = run_program(command, data)
    assert (result.fault, result.stderr_tail) == (None, b"")
    assert stdout == data


def test_run_program_passes_arguments_verbatim():
    arguments = ["", "a  b", "$HOME", "`true`", "*", "; exit 1", "'", '"', "\\", "-c", "\xe9"]
    _, stdout = run_program([*make_python_command("print(ascii(sys.argv[1:]))"), *arguments])
    assert stdout.decode().strip() == ascii(arguments)


@posix_only
def test_run_program_passes_os_environ_unchanged(monkeypatch):
    monkeypatch.setenv("solver.mode", "fast")
    monkeypatch.setenv("BASH_FUNC_solve%%", "() { true; }")
    monkeypatch.setenv("NOT_UTF8", os.fsdecode(b"\xff"))
    os.putenv("CHESSBITS_TEST_PUTENV", "1")
    try:
        _, stdout = run_program(["env", "-0"])
    finally:
        os.unsetenv("CHESSBITS_TEST_PUTENV")
    assert dict(entry.split(b"=", 1) for entry in stdout.split(b"\0")[:-1]) == dict(os.environb)


@linux_only
def test_run_program_passes_only_standard_descriptors():
    _, stdout = run_program(["sh", "-c", "ls /proc/$$/fd; true"])
    assert stdout.split() == [b"0", b"1", b"2"]


@posix_only
def test_run_program_restores_sigpipe():
    result, _ = run_program(["sh", "-c", "kill -PIPE $$"])
    assert result.fault.detail.startswith(f"signal {signal.SIGPIPE:d}: ")


def test_run_program_stdin_is_read_only():
    result, _ = run_program(make_python_command("os.write(0, b'corrupt')"), b"input")
    assert b"Bad file descriptor" in result.stderr_tail


def test_run_program_rejects_writable_stdin(tmp_path):
    with open(tmp_path / "input", "w+b") as stdin, pytest.raises(ValueError, match="read-only"):
        ProgramRunner(["missing"]).run_program(stdin, io.BytesIO())


def test_run_program_reports_exit_status():
    result, _ = run_program(make_python_command("sys.exit(3)"))
    assert (result.fault.kind, result.fault.detail) == ("crash", "exit status 3")


@pytest.mark.parametrize(
    ("exit_status", "expected_detail"),
    [
        (0xFFFFFFFF, "exit status -1"),
        (0xC0000005, "exception 0xC0000005"),
        (255, "exit status 255"),
    ],
)
def test_format_exit_status_of_windows(exit_status, expected_detail):
    assert format_exit_status(exit_status) == expected_detail


@posix_only
def test_run_program_reports_signal():
    result, _ = run_program(make_python_command("os.kill(os.getpid(), 11)"))
    assert result.fault.detail.startswith("signal 11: Seg")


@posix_only
def test_run_program_reports_exit_status_of_script(tmp_path):
    script_path = tmp_path / "script"
    script_path.write_text("#!/bin/sh\nexec /missing/program\n")
    script_path.chmod(0o755)
    result, _ = run_program([script_path])
    assert (result.fault.kind, result.fault.detail) == ("crash", "exit status 127")


@pytest.mark.parametrize(
    ("program", "message_pattern"),
    [
        ("s.cpp", r"this name is not on PATH, .*'-- \./a\.out'.*'-- python3 .*"),
        ("echo Alice; true", "[^;]+; there is no shell, so pass each argument unquoted"),
        ("missing", "(No such file|File not found|The system cannot find)[^;:]*"),
    ],
)
def test_run_program_raises_launch_error(tmp_path, monkeypatch, program, message_pattern):
    monkeypatch.chdir(tmp_path)
    Path("s.cpp").write_text("int main() {}\n")
    with pytest.raises(OSError, match=program) as error:
        run_program([program])
    assert re.fullmatch(message_pattern, error.value.strerror)
    assert error.value.filename == program
    assert error.value.errno
    assert pickle.loads(pickle.dumps(error.value)).strerror == error.value.strerror


@posix_only
@pytest.mark.parametrize(
    "text", ["touch ran\n", "#!/missing/interpreter\ntouch ran\n", "\0\ntouch ran\n"]
)
def test_run_program_never_falls_back_to_shell(tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    Path("script").write_text(text)
    Path("script").chmod(0o755)
    with pytest.raises(OSError, match="#! line"):
        run_program(["./script"])
    assert not Path("ran").exists()


@linux_only
def test_run_program_reports_cause_of_other_launch_error():
    with pytest.raises(OSError, match=os.strerror(errno.E2BIG)):
        run_program([sys.executable, "x" * (1 << 20)])


@linux_only
def test_run_program_reports_descriptor_exhaustion():
    script = make_runner_script(
        ["true"],
        setup_code="import resource",
        run_code="for limit in range(4, 20):\n"
        "    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, 20))\n"
        "    try: print(run_program(command)[0].fault)\n"
        "    except OSError as error: print(error.strerror)",
    )
    outputs = subprocess.check_output(script, text=True).splitlines()
    assert set(outputs) == {os.strerror(errno.EMFILE), "None"}


def test_run_program_propagates_output_error():
    class FullFile(io.BytesIO):
        def write(self, _data):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    runner = ProgramRunner(make_python_command("print(1)"))
    with create_input_file(lambda _: None) as stdin, pytest.raises(OSError, match="No space left"):
        runner.run_program(stdin, FullFile())


@posix_only
def test_run_program_works_with_sigchld_ignored():
    script = make_runner_script(
        make_python_command("sys.exit(3)"),
        setup_code="import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN)",
        run_code="print(run_program(command)[0].fault.detail, signal.getsignal(signal.SIGCHLD))",
    )
    assert subprocess.check_output(script, text=True) == f"exit status 3 {signal.SIG_IGN}\n"


def test_run_program_ignores_modules_in_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ".")
    Path("socket.py").write_text("open('imported', 'w')")
    result, _ = run_program(make_python_command(""))
    assert result.fault is None
    assert not Path("imported").exists()


@posix_only
def test_runner_reuses_supervisor_only_inside_with_block():
    def get_supervisor_pid(runner):
        return int(run_program(runner)[1])

    with ProgramRunner(["sh", "-c", "echo $PPID"]) as runner:
        [reused_pid] = {get_supervisor_pid(runner) for _ in range(50)}
        unpickled_pid = get_supervisor_pid(pickle.loads(pickle.dumps(runner)))
        assert not psutil.pid_exists(unpickled_pid)
    assert not psutil.pid_exists(reused_pid)
    assert not psutil.pid_exists(get_supervisor_pid(runner))


@posix_only
def test_runner_is_thread_safe():
    inputs = [b"%d" % number for number in range(100)]
    with ProgramRunner(["cat"]) as runner, ThreadPoolExecutor(4) as executor:
        assert list(executor.map(lambda data: run_program(runner, data)[1], inputs)) == inputs


@pytest.mark.parametrize(
    ("command", "error_type", "message"),
    [
        ("./a.out", TypeError, "command must be a list"),
        ([], ValueError, "^the command is empty$"),
        (["a\0"], ValueError, "NUL"),
    ],
)
def test_runner_rejects_invalid_command(command, error_type, message):
    with pytest.raises(error_type, match=message):
        ProgramRunner(command)


@pytest.mark.parametrize(
    ("timeout", "memory", "message"),
    [
        (0, None, "timeout must be a positive number, not 0"),
        (float("nan"), None, "timeout must be a positive number"),
        (float("inf"), None, "timeout must be a positive number"),
        (None, 0, "memory must be at least 1"),
        (None, 10**12 + 1, r"memory must be at most 10\^12"),
    ],
)
def test_validate_limits_rejects_invalid_value(timeout, memory, message):
    with pytest.raises(ValueError, match=message):
        validate_limits(timeout, memory)


@pytest.mark.parametrize("limits", [(None, None), (1e-9, 1), (1e300, 10**12)])
def test_validate_limits_accepts_valid_values(limits):
    assert validate_limits(*limits) == limits
