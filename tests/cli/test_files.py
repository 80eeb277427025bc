"""Output files, standard streams, resource limits and signals."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import (
    COMMAND,
    get_command_error,
    get_command_stdout,
    linux_only,
    posix_only,
    run_subprocess,
    start_command,
)

from chessbits import cli

LONG_RUNNING_COMMANDS = [
    "queens list 1e30",
    "queens list 1e9 --method greedy",
    "bishops list 30 20",
    "pawns generate --updates 1e15",
]


@pytest.fixture
def protected_path(tmp_path):
    """An existing output file, which must remain unchanged and alone in its directory."""
    path = tmp_path / "old.txt"
    path.write_text("old content")
    yield path
    contents = {entry.name: entry.read_text() for entry in tmp_path.iterdir()}
    assert contents == {"old.txt": "old content"}


def make_limit_setter(name, limit):
    """Return a `preexec_fn` that sets the resource limit `name`."""
    import resource

    return lambda: resource.setrlimit(getattr(resource, name), (limit, limit))


def run_with_redirection(arguments, redirection, **options):
    command = ["sh", "-c", f'"$@" {redirection}', "sh", *COMMAND, *arguments.split()]
    return subprocess.run(command, capture_output=True, **options)


@posix_only
def test_output_preserves_mode_and_symbolic_link(tmp_path):
    path = tmp_path / "terms"
    path.write_text("old")
    path.chmod(0o640)
    link = tmp_path / "link"
    link.symlink_to(path)
    assert get_command_stdout("queens", "list", 2, "-o", link) == ""
    assert (link.is_symlink(), path.read_text()) == (True, "0 0\n1 2\n")
    assert path.stat().st_mode & 0o777 == 0o640


@posix_only
def test_output_writes_to_devices_and_pipes(tmp_path):
    assert get_command_stdout("queens", "list", 1, "-o", os.devnull) == ""
    assert (
        get_command_stdout("queens", "list", 1, "-o", "/dev/stdout", run=run_subprocess) == "0 0\n"
    )
    fifo = tmp_path / "fifo"
    os.mkfifo(fifo)
    with start_command("queens", "list", 1, "-o", fifo):
        assert fifo.read_text() == "0 0\n"


@posix_only
@pytest.mark.parametrize("output", ["link", "link-to-link", "descriptors/1"])
def test_output_through_link_to_descriptor_keeps_later_output(tmp_path, output):
    (tmp_path / "link").symlink_to("/dev/stdout")
    (tmp_path / "link-to-link").symlink_to("link")
    (tmp_path / "descriptors").symlink_to("/dev/fd")
    with open(tmp_path / "log", "ab") as log:
        command = [*COMMAND, "queens", "list", "2", "-o", output]
        subprocess.run(command, stdout=log, cwd=tmp_path, check=True)
        log.write(b"later\n")
    assert (tmp_path / "log").read_text() == "0 0\n1 2\nlater\n"


def test_output_may_replace_input(tmp_path):
    path = tmp_path / "stream"
    path.write_text("9 0\n1\n1 5 1\n")
    get_command_stdout("pawns", "winner", path, "-o", path)
    assert path.read_text() == "Alice\n"


def test_output_in_missing_directory_is_named_in_error(tmp_path):
    path = tmp_path / "missing" / "file"
    stderr_text = get_command_error("queens", "list", 1, "-o", path)
    assert stderr_text.startswith(f"chessbits: {path}: No such")


def test_output_is_preserved_on_invalid_input(protected_path):
    stream = b"9 0\n2\n1 5 1\n2 6\n"
    assert "line 4" in get_command_error("pawns", "winner", "-o", protected_path, stdin=stream)


@linux_only
def test_output_is_preserved_on_full_disk(protected_path):
    set_limit = make_limit_setter("RLIMIT_FSIZE", 1000)
    arguments = ["queens", "list", 9999, "-o"]
    assert "File too large" in get_command_error(
        *arguments, protected_path, run=run_subprocess, preexec_fn=set_limit
    )
    assert "/dev/full: No space left" in get_command_error(*arguments, "/dev/full")


@linux_only
@pytest.mark.parametrize(
    "arguments",
    ["queens list 1e10 --method greedy", "pawns generate --pawns 1e8", "bishops count 5000"],
)
def test_output_is_preserved_on_memory_error(protected_path, arguments):
    set_limit = make_limit_setter("RLIMIT_AS", 300 << 20)
    output_option = [] if "count" in arguments else ["-o", protected_path]
    stderr_text = get_command_error(
        *arguments.split(), *output_option, run=run_subprocess, preexec_fn=set_limit
    )
    assert stderr_text == "chessbits: out of memory\n"


@linux_only
def test_numpy_command_runs_in_small_address_space():
    set_limit = make_limit_setter("RLIMIT_AS", 120_000 << 10)
    arguments = ["queens", "list", 5, "--sequence", "A275901"]
    process = run_subprocess(*arguments, preexec_fn=set_limit)
    expected_results = [(0, get_command_stdout(*arguments).encode()), (2, b"")]
    assert (process.returncode, process.stdout) in expected_results


@posix_only
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_output_is_preserved_on_signal(protected_path, signal_number):
    arguments = ["bishops", "list", 64, 126, "-o", protected_path]
    with start_command(*arguments, stderr=subprocess.PIPE) as process:
        while sum(path.stat().st_size for path in protected_path.parent.iterdir()) < 100:
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal_number)
        assert (process.wait(20), process.stderr.read()) == (128 + signal_number, b"")


@pytest.mark.parametrize("arguments", LONG_RUNNING_COMMANDS)
@pytest.mark.parametrize("event", ["closed pipe", pytest.param("SIGINT", marks=posix_only)])
def test_long_output_stops_without_message(arguments, event):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with start_command(*arguments.split(), **pipes) as process:
        assert process.stdout.read(100)
        if event == "SIGINT":
            process.send_signal(signal.SIGINT)
            process.stdout.read()
        process.stdout.close()
        expected_status = 130 if event == "SIGINT" else 0
        assert (process.wait(20), process.stderr.read()) == (expected_status, b"")


def test_failed_check_keeps_status_on_closed_pipe():
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    command = [*COMMAND, "queens", "verify"]
    process = subprocess.run(command, input=b"0 1\n", stdout=write_descriptor)
    os.close(write_descriptor)
    assert process.returncode == 1


@linux_only
@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
@pytest.mark.parametrize("arguments", ["queens verify no-file", "queens list", "rooks"])
def test_error_keeps_status_on_unwritable_stderr(arguments, redirection):
    process = run_with_redirection(arguments, redirection)
    assert (process.returncode, process.stdout) == (2, b"")


@posix_only
@pytest.mark.parametrize("arguments", ["bishops count", "queens verify", "pawns winner"])
@pytest.mark.parametrize(
    ("redirection", "stream_name"),
    [("<&-", "standard input"), ("0>/dev/null", "standard input"), (">&-", "standard output")],
)
def test_error_names_closed_standard_stream(arguments, redirection, stream_name):
    process = run_with_redirection(arguments, redirection, input=b"0 0\n")
    assert process.returncode == 2
    assert process.stderr.decode().startswith(f"chessbits: {stream_name}: ")


def test_main_runs_in_thread_and_restores_signal_handlers(tmp_path):
    arguments = ["queens", "list", "1", "-o"]
    original_handler = signal.getsignal(signal.SIGTERM)
    with ThreadPoolExecutor() as executor:
        assert executor.submit(cli.main, [*arguments, str(tmp_path / "a")]).result() == 0
    assert cli.main([*arguments, str(tmp_path / "b")]) == 0
    assert [path.read_text() for path in tmp_path.iterdir()] == ["0 0\n"] * 2
    assert signal.getsignal(signal.SIGTERM) == original_handler


@pytest.mark.parametrize(
    "call",
    [
        "collections.deque(bishops.placements(30, 20), 0)",
        "bishops.counts((13, 301))",
        "queens.write(open(os.devnull, 'wb'), 10**18)",
        "pawns.Stream(updates=10**15).write(open(os.devnull, 'wb'))",
    ],
)
def test_sigint_interrupts_long_call(backend, call):
    script = (
        "import collections, os, signal, threading; from chessbits import bishops, pawns, queens;"
        f"threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start(); {call}"
    )
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert process.stderr.split()[-1] == b"KeyboardInterrupt"
