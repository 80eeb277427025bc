"""Progress bars, on a pseudo-terminal."""

import os
import re
import select
import signal
import subprocess
import sys
import time

import pytest
from helpers import COMMAND, posix_only, start_command

pytestmark = posix_only


@pytest.fixture
def terminal():
    """The master and slave descriptors of a pseudo-terminal with 100 columns."""
    import termios

    pty_master, pty_slave = os.openpty()
    termios.tcsetwinsize(pty_slave, (24, 100))
    yield pty_master, pty_slave
    os.close(pty_master)
    os.close(pty_slave)


def read_terminal(pty_master, timeout, until=None):
    """Return the output of the next `timeout` seconds, or return early once it contains `until`."""
    text = b""
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline and not (until and until in text):
        readable, _, _ = select.select([pty_master], [], [], 0.05)
        if readable:
            text += os.read(pty_master, 1 << 16)
    return text


@pytest.mark.parametrize(
    ("arguments", "unit"),
    [
        ("queens list 1e15", b"term/s"),
        ("bishops list 30 20", b"line/s"),
        ("pawns generate --updates 1e15", b"line/s"),
        ("pawns stress winner --cases 1e6", b"line/s"),
    ],
)
def test_progress_bar_appears_for_long_job(terminal, arguments, unit):
    pty_master, pty_slave = terminal
    with start_command(*arguments.split(), stdout=subprocess.DEVNULL, stderr=pty_slave) as process:
        text = read_terminal(pty_master, 20, until=unit)
        process.send_signal(signal.SIGINT)
        assert (unit in text, process.wait(20)) == (True, 130)


def test_progress_bar_names_fallback(terminal, backend):
    pty_master, pty_slave = terminal
    with start_command(
        "queens", "list", "1e15", stdout=subprocess.DEVNULL, stderr=pty_slave
    ) as process:
        text = read_terminal(pty_master, 20, until=b"term/s")
        process.kill()
    assert b"term/s" in text
    assert (b"pure-Python fallback" in text) == (backend == "pure")


@pytest.mark.parametrize(
    ("arguments", "label"),
    [
        (
            "pawns stress winner --cases 1 --timeout 99",
            rb"shrinking, at M = \d+, Q = \d+: \d+ runs",
        ),
        ("bench pawns-winner --size 1e3 --runs 99", rb"program at size 1,000: \d+ runs"),
    ],
)
def test_progress_bar_of_program_is_labelled(terminal, arguments, label):
    pty_master, pty_slave = terminal
    script = "sleep 0.2; exit 1" if "stress" in arguments else "sleep 99"
    arguments = [*arguments.split(), "--", "sh", "-c", script]
    with start_command(*arguments, stdout=pty_slave, stderr=pty_slave) as process:
        text = read_terminal(pty_master, 20, until=b" runs [")
        process.kill()
    assert re.search(label, text)


def test_progress_bar_shows_fraction_and_is_erased(terminal):
    pty_master, pty_slave = terminal
    script = (
        "import time; from chessbits.cli._progress import open_progress_bar\n"
        "with open_progress_bar(8, 'step') as progress:\n"
        "    progress(1); time.sleep(0.6); progress(1); time.sleep(0.2); progress(4)"
    )
    subprocess.run([sys.executable, "-c", script], stderr=pty_slave, check=True)
    frames = read_terminal(pty_master, 0.2).split(b"\r")
    assert re.findall(rb"\d/8", b"".join(frames)) == [b"2/8", b"6/8"]
    assert not frames[-2].strip()


def test_progress_bar_leaks_no_semaphore_on_sigterm(terminal):
    pty_master, pty_slave = terminal
    arguments = ["queens", "list", "1e15"]
    with start_command(*arguments, stdout=subprocess.DEVNULL, stderr=pty_slave) as process:
        assert b"term/s" in read_terminal(pty_master, 20, until=b"term/s")
        process.terminate()
    assert b"leaked" not in read_terminal(pty_master, 1)


def test_progress_bar_is_absent_for_short_job(terminal):
    pty_master, pty_slave = terminal
    subprocess.run([*COMMAND, "queens", "list", "9"], stdout=subprocess.DEVNULL, stderr=pty_slave)
    assert read_terminal(pty_master, 0.1) == b""


def test_progress_bar_is_absent_when_results_go_to_terminal(terminal):
    pty_master, pty_slave = terminal
    with start_command("queens", "list", "1e15", stdout=pty_slave, stderr=pty_slave) as process:
        text = read_terminal(pty_master, 20, until=b"\n") + read_terminal(pty_master, 1.5)
        process.kill()
    assert text.startswith(b"0 0")
    assert b"term" not in text
