import os
import signal
import struct
import subprocess
import typing
from argparse import Namespace
from itertools import product
lazy import fcntl
lazy import resource
lazy import termios

import pytest
from bishops_oracles import compute_count_by_recurrence, format_listing, list_by_subsets
from helpers import (
    get_command_error,
    get_command_stdout,
    linux_only,
    posix_only,
    run_command,
    run_subprocess,
    start_command,
)

from chessbits import bishops
from chessbits._io.decimal_text import parse_decimal
from chessbits.cli.bishops import _count_expected_lines


def test_list_matches_brute_force_within_original_limits(backend):
    for side, k in product(range(1, 6), range(5)):
        expected = format_listing(list_by_subsets(side, side, k))
        assert get_command_stdout("bishops", "list", stdin=b"%d %d\n" % (side, k)) == expected


def test_list_ranges_concatenate_and_verify(backend):
    problem = ["4x5", 3, "--blocked", "1,7", "--blocked", "20"]
    listing = get_command_stdout("bishops", "list", *problem)
    assert get_command_stdout("bishops", "count", *problem) == f"{len(listing.splitlines())}\n"
    head = get_command_stdout("bishops", "list", *problem, "--limit", "1e2")
    tail = get_command_stdout("bishops", "list", *problem, "--start", "1e2")
    assert head + tail == listing
    verify_arguments = ["bishops", "verify", *problem, "--start"]
    assert get_command_stdout(*verify_arguments, 100, "-", stdin=tail.encode()).startswith("right")
    assert run_command(*verify_arguments, 99, stdin=tail.encode()).returncode == 1


def test_verify_exit_status():
    assert run_command("bishops", "verify", 2, 2, "-", stdin=b"1 4\n").returncode == 1
    assert get_command_stdout("bishops", "verify", "1x2", 2, stdin=b"1 2\n").startswith("right")


@pytest.mark.parametrize("line", [b"(1, 2)", b"01 +2", b'"1";2'])
def test_verify_strict_rejects_format_that_default_accepts(line):
    assert run_command("bishops", "verify", "1x2", 2, stdin=line).returncode == 0
    assert run_command("bishops", "verify", "1x2", 2, "--strict", stdin=line).returncode == 1


def test_sample_matches_python_api(tmp_path):
    text = get_command_stdout("bishops", "sample", 6, 5, "--seed", 7, "--blocked", 2, 3)
    assert text == format_listing(bishops.sample(6, 5, 3, seed=7, blocked=[2]))
    path = tmp_path / "boards.txt"
    get_command_stdout("bishops", "sample", "1x3", 2, 2, "--blocked", 2, "--draw", "-o", path)
    assert path.read_bytes() == b"B # B\n\nB # B\n"
    assert get_command_stdout("bishops", "sample", 1, 1) == "1\n"


def test_count_with_arguments():
    assert get_command_stdout("bishops", "count", 2) == "0 1\n1 4\n2 4\n"
    assert get_command_stdout("bishops", "count", "2x4", "--mod", 10, 2) == "2\n"
    digits = get_command_stdout("bishops", "count", 1400, 1400).strip()
    assert len(digits) > 4300
    assert parse_decimal(digits) == compute_count_by_recurrence(1400, 1400)


@pytest.mark.parametrize(
    ("stdin", "expected"),
    [
        (b"\xef\xbb\xbf8 6\r\n\r\n4,4\n0 1\n0 0\n", "5599888\n260\n0\n"),
        (
            b'"n","k"\r\n8,6 # a sample\r\n1e4,2\r\n1x8000,8000\r\n',
            "5599888\n4999333383330000\n1\n",
        ),
        (b"0 0\n1 1\n2 2", "1\n1\n4\n"),
    ],
)
def test_count_answers_queries(stdin, expected):
    assert get_command_stdout("bishops", "count", stdin=stdin) == expected


@posix_only
def test_count_ends_at_zeros_on_terminal():
    pty_master, pty_slave = os.openpty()
    with open(pty_master, "wb", 0) as keyboard, open(pty_slave, "rb") as terminal:
        keyboard.write(b"4 4\n0 0\n")
        process = run_subprocess("bishops", "count", stdin=terminal)
    assert (process.returncode, process.stdout) == (0, b"260\n")


def test_list_skips_header():
    assert get_command_stdout("bishops", "list", stdin=b"n k\n1 1\n") == "1\n"


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        ("list 5", b"", "BOARD requires K"),
        ("list 3x 1", b"", "'3x' is not a board"),
        ("list 65 1", b"", "each side of board must be at most 64, not 65"),
        ("list 3 2 --blocked 10", b"", "each cell of blocked must be at most 9, not 10"),
        ("list 3 2 --blocked a1", b"", "'a1' is not a non-negative integer"),
        ("list", b"", "line 1: expected the line 'n k'"),
        ("list", b"\n0 1\n", "line 2: each side of board must be at least 1"),
        ("list", b"n k\n65 1\n", "standard input, line 2: each side of board must be at most 64"),
        ("list --blocked 5", b"2 1\n", "line 1: each cell of blocked must be at most 4"),
        ("list", b"2 1\n3 1\n", "line 2: 'list' takes a single"),
        ("sample 3 5", b"", "at most 4"),
        ("count", b"2 1\n5001 5001\n", "line 2: counting"),
        ("count", b"2 1\n40x80 20\n", "line 2: counting on 40 x 80"),
        ("count", b"2 1\nn k\n", "line 2: 'n' is not a non-negative integer"),
        ("count", b"2 x\n", "line 1: 'x' is not a non-negative integer"),
        ("count", b"Number of bishops,Board size\n6,8", "line 1: this header names k before n"),
        ("count 1e3000 1 --blocked 1e7000", b"", "must be at most 10^6000, not 1000"),
        ("count 3e3000 1 --blocked 1e7000", b"", "(6001 digits), not 1000"),
        ("count 2 1 --mod 0", b"", "--mod must be at least 1"),
    ],
)
def test_invalid_arguments_print_error(arguments, stdin, message):
    assert message in get_command_error("bishops", *arguments.split(), stdin=stdin)


@posix_only
@pytest.mark.parametrize(
    "arguments",
    ["count 16x300", "sample 12x280 200", "list 64 20 --start 3e9", "verify 64x16 78 --start 1e20"],
)
def test_long_setup_shows_percentage_and_stops_on_sigint(arguments):
    """Standard output is the terminal too, which hides the bar of a listing's lines."""
    pty_master, pty_slave = os.openpty()
    fcntl.ioctl(pty_slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))
    streams = {"stdin": subprocess.DEVNULL, "stdout": pty_slave, "stderr": pty_slave}
    with start_command("bishops", *arguments.split(), **streams) as process:
        os.close(pty_slave)
        with open(pty_master, "rb", 0) as terminal:
            text = b""
            while b"/100" not in text:  # the read fails if the command ends without a bar
                text += terminal.read(100) or pytest.fail("no progress bar was shown")
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 130


@pytest.mark.parametrize(
    ("board", "blocked", "has_total"),
    [((8, 64), [1], True), ((9, 64), [], False), ((64, 64), [], True), ((8, 65), [], False)],
)
def test_count_expected_lines_counts_only_if_cheap(monkeypatch, board, blocked, has_total):
    monkeypatch.setattr(os, "isatty", lambda _descriptor: True)
    args = Namespace(board=board, k=1, start=5, limit=None, blocked=blocked)
    expected = board[0] * board[1] - len(blocked) - 5 if has_total else None
    assert _count_expected_lines(args) == expected


@linux_only
@pytest.mark.parametrize(
    ("arguments", "limit_kib"),
    [
        ("count 5000 5000", 70_000),
        ("count 5000 5000", 110_000),
        ("count 20x100", 70_000),
        ("sample 300 400", 70_000),
    ],
)
def test_command_reports_out_of_memory(arguments, limit_kib):
    def limit_address_space():
        resource.setrlimit(resource.RLIMIT_AS, (limit_kib << 10, limit_kib << 10))

    stderr_text = get_command_error(
        "bishops", *arguments.split(), run=run_subprocess, preexec_fn=limit_address_space
    )
    assert stderr_text == "chessbits: out of memory\n"


STRESS_NAMES = ["stress", "StressFailure", "StressReport"]  # these take no board


@pytest.mark.parametrize("name", sorted(set(bishops.__all__) - {"Board", *STRESS_NAMES}))
def test_annotations_resolve(name):
    assert typing.get_type_hints(getattr(bishops, name))["board"] == bishops.Board
