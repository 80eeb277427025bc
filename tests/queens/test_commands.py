"""Tests of the `chessbits queens` commands."""

import hashlib

import pytest
import queens_published_data
from helpers import (
    capture_output,
    get_command_error,
    get_command_stdout,
    run_command,
    run_subprocess,
)

from chessbits import queens


@pytest.mark.parametrize("method", ["automaton", "greedy"])
def test_list_matches_published_b_file(backend, method):
    text = get_command_stdout("queens", "list", "5e4", "--method", method)
    digest = hashlib.sha256(text.encode()).hexdigest()
    assert ("A275895", 50_000, 0, digest) in queens_published_data.B_FILES


def test_list_accepts_start_and_format(backend):
    assert get_command_stdout("queens", "list", 2, "--start", 5, "--format", "lines") == "8\n10\n"


def test_list_infers_sequence_from_output_name_unless_specified(tmp_path):
    path = tmp_path / "b065188.txt"
    get_command_stdout("queens", "list", 5, "-o", path)
    assert get_command_stdout("queens", "verify", path) == "right: 5 terms of A065188, n = 1 to 5\n"
    get_command_stdout("queens", "list", 1, "--sequence", "A275895", "-o", path)
    assert path.read_bytes() == b"0 0\n"
    stderr_text = get_command_error("queens", "list", 1, "-o", tmp_path / "b000045.txt")
    assert "unknown sequence" in stderr_text


def test_list_greedy_method_accepts_start_zero(backend):
    text = get_command_stdout("queens", "list", 5, "--start", 0, "--method", "greedy")
    assert text.count("\n") == 5


def test_at_prints_one_term_per_index(backend):
    assert get_command_stdout("queens", "at", 3, "--sequence", "a065188", "1_0") == "5\n6\n"
    assert len(get_command_stdout("queens", "at", "10^5000")) in (5001, 5002)


def test_verify_accepts_data_line_with_header(backend):
    options = "--sequence", "A276325", "--start", "1e30"
    text = get_command_stdout("queens", "list", 9, "--format", "data", "--header", *options)
    assert text.startswith("# A276325")
    verdict_text = get_command_stdout("queens", "verify", *options, stdin=text.encode())
    assert verdict_text.startswith("right: 9 terms")


@pytest.mark.parametrize(
    ("options", "stdin", "expected_stdout"),
    [
        ([], b"0 0\n1 2\n2 3\n", b"line 3: A275895(2) is 4, not 3\n"),
        (["--strict"], b"0 0\n1,2\n", b"line 2: the OEIS does not allow commas\n"),
    ],
)
def test_verify_exits_with_1_on_mismatch(options, stdin, expected_stdout):
    process = run_command("queens", "verify", *options, stdin=stdin)
    assert (process.returncode, process.stdout) == (1, expected_stdout)


@pytest.mark.parametrize(
    ("line_count", "exit_status", "expected_stdout"),
    [
        (31_000, 1, b"line 31001: expected 50000 terms, found only 31000\n"),
        (50_000, 0, b"right: 50000 terms of A275895, n = 0 to 49999\n"),
        (50_001, 1, b"line 50001: expected 50000 terms, found more\n"),
    ],
)
def test_verify_count_requires_exact_term_count(backend, line_count, exit_status, expected_stdout):
    text = capture_output(queens.write, line_count)
    process = run_command("queens", "verify", "--count", "5e4", stdin=text)
    assert (process.returncode, process.stdout) == (exit_status, expected_stdout)


def test_export_prints_paths(tmp_path):
    paths = get_command_stdout("queens", "export", tmp_path).splitlines()
    assert sorted(paths) == sorted(map(str, tmp_path.glob("*/*.txt")))
    assert len(paths) == 2


def test_plot_selects_format_by_file_extension(tmp_path):
    get_command_stdout("queens", "plot", 50, "-o", tmp_path / "queens.svg")
    assert b"<svg" in (tmp_path / "queens.svg").read_bytes()


@pytest.mark.parametrize("name", ["module://matplotlib_inline.backend_inline", "not-installed"])
def test_plot_ignores_inherited_matplotlib_backend(tmp_path, monkeypatch, name):
    monkeypatch.setenv("MPLBACKEND", name)
    # matplotlib reads the variable only on its first import.
    get_command_stdout("queens", "plot", 50, "-o", tmp_path / "queens.png", run=run_subprocess)
    assert (tmp_path / "queens.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("file_extension", "message"), [("pgf", "cannot render a .pgf"), ("x", "supported")]
)
def test_plot_rejects_unavailable_format(tmp_path, monkeypatch, file_extension, message):
    monkeypatch.setenv("PATH", str(tmp_path))  # which has no LaTeX
    path = tmp_path / f"plot.{file_extension}"
    assert message in get_command_error("queens", "plot", 10, "-o", path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "name a command"),
        ("count", "invalid choice"),
        ("list 10^10^10", "not a non-negative integer"),
        ("at 9e999999999", "100,000 digits"),
        ("list 2e10 --method greedy", "count must be at most 10^10"),
        ("list 5 --method greedy --start 1", "requires sequence=A275895 and start=0"),
        ("verify --count 0", "count must be at least 1, not 0"),
        ("verify no-such-file", "no-such-file: No such file"),
        ("verify .", "chessbits: .: "),
    ],
)
def test_invalid_arguments_print_error(arguments, message):
    assert message in get_command_error("queens", *arguments.split())
