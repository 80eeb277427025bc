"""`chessbits bench WORKLOAD -- COMMAND`."""

import json
import shlex
import sys

import pytest
from helpers import COMMAND, get_command_stdout, posix_only, run_command
from pawn_programs import SOLUTION_COMMAND, make_correct_program

from chessbits import pawns
from chessbits.cli.bench import _split_command

SOLVER_CODE = """
import os, sys
from chessbits import pawns
answers = pawns.solve(sys.stdin.buffer, "winner")
"""


def make_program(code):
    """Return a command that computes the correct `answers`, and then runs `code`."""
    return [sys.executable, "-c", SOLVER_CODE + code]


@pytest.mark.parametrize("rule", pawns.RULES)
def test_program_and_cli_are_timed_at_each_size(backend, rule):
    arguments = [f"pawns-{rule}", "--size", "50,500", "--runs", 2, "--json"]
    rows = json.loads(get_command_stdout("bench", *arguments, "--", *COMMAND, "pawns", rule))
    assert [(row["backend"], row["size"]) for row in rows] == [
        (name, size) for name in (f"cli-{backend}", "program") for size in (50, 500)
    ]
    for row in rows:
        assert len(row["samples"]) == 2
        assert min(row["cpu_samples"]) > 0
        assert isinstance(row["exponent"], float)


def test_program_table_shows_memory_and_supports_compare_and_plot(tmp_path):
    program = make_program("allocation = b'x' * (200 << 20); sys.stdout.buffer.write(answers)")
    arguments = ["bench", "pawns-winner", "--size", 50, "--runs", 1, "--backend", "pure"]
    json_path = tmp_path / "old.json"
    json_path.write_text(get_command_stdout(*arguments, "--json", "--", *program))
    plot_path = tmp_path / "times.png"
    process = run_command(*arguments, "--compare", json_path, "--plot", plot_path, "--", *program)
    assert process.returncode == 0
    _, _, headings, cli_row, program_row, *later_lines = process.stdout.decode().splitlines()
    assert "CPU time" in headings
    assert headings.endswith("speedup over program")
    assert cli_row.split()[:3] == ["pawns-winner", "cli-pure", "50"]
    assert program_row.endswith(" MiB")
    assert int(program_row.split()[-2]) >= 200
    assert [line.split()[1] for line in later_lines[-4:-2]] == ["cli-pure", "program"]
    assert later_lines[-4].endswith(" control")
    assert plot_path.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("print('Alice\\n' * 25)", "wrong answer"),
        ("print('Bob\\n' * 25)", "wrong answer"),
        ("sys.stdout.buffer.write(answers[: answers.index(b'\\n') + 1])", "missing output"),
        ("sys.stdout.buffer.write(answers); sys.exit('last words')", "crash: exit status 1"),
        ("sys.exit('last words')", "standard error:\n    last words"),
        ("while True: print('Alice' * 1000)", "endless output"),
        # Only the second run is wrong.
        (
            "sys.stdout.buffer.write(answers * (1 + os.path.exists('mark'))); open('mark', 'w')",
            "extra output",
        ),
    ],
)
def test_incorrect_program_gives_status_1_and_no_time(code, message, tmp_path):
    arguments = ["pawns-winner", "--size", 50, "--runs", 2, "--", *make_program(code)]
    process = run_command("bench", *arguments, cwd=tmp_path)
    assert (process.returncode, process.stdout) == (1, b"")
    assert process.stderr.startswith(b"chessbits: program failed at size 50: ")
    assert message in process.stderr.decode()


def test_error_message_command_regenerates_program_input(tmp_path):
    program = [
        sys.executable,
        "-c",
        "import sys; open('input', 'wb').write(sys.stdin.buffer.read())",
    ]
    process = run_command("bench", "pawns-gap-xor", "--size", 51, "--", *program, cwd=tmp_path)
    generate_arguments = process.stderr.decode().partition("its input was: chessbits ")[2].split()
    assert get_command_stdout(*generate_arguments).encode() == (tmp_path / "input").read_bytes()


def list_rows(process):
    return [(row["backend"], row["size"]) for row in json.loads(process.stdout)]


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("sum(range(10**12))", "too slow"),
        ("time.sleep(99)", "hung"),
        ("answers[0] = 'Eve'", "wrong answer"),
    ],
)
def test_fault_ends_series_and_keeps_smaller_sizes(tmp_path, code, kind):
    program = make_correct_program(f"open(str(len(answers)), 'w')\nif len(answers) > 200: {code}")
    arguments = "--size", "900,50,500,200", "--runs", 2, "--timeout", 0.5, "--json", "--", *program
    process = run_command("bench", "pawns-winner", *arguments, cwd=tmp_path)
    assert process.returncode == 1
    assert list_rows(process) == [
        (name, size) for name in ("cli-compiled", "program") for size in (50, 200)
    ]
    assert all(row["exponent"] is not None for row in json.loads(process.stdout))
    assert process.stderr.decode().startswith(f"chessbits: program failed at size 500: {kind}")
    assert {path.name for path in tmp_path.iterdir()} == {"25", "100", "250"}


def test_program_has_default_size_and_timeout(monkeypatch):
    monkeypatch.setattr("chessbits._process.limits.DEFAULT_TIMEOUT_SECONDS", 0.02)
    process = run_command("bench", "pawns-winner", "--", *SOLUTION_COMMAND)
    assert b"program failed at size 200000: too slow: CPU time exceeded 0.1 s" in process.stderr


@posix_only
@pytest.mark.parametrize(("slow_name", "verdict"), [("program", "slower"), ("baseline", "faster")])
def test_baseline_runs_in_alternating_pairs(tmp_path, slow_name, verdict):
    def make_logging_command(name):
        delay = 0.15 if name == slow_name else 0
        return ["sh", "-c", f"printf {name[0]} >> log; sleep {delay}; cat answers"]

    (tmp_path / "answers").write_bytes(pawns.solve(pawns.Stream(25, 25), "winner"))
    options = "--size", 50, "--runs", 8, "--json", "--fail-if-slower"
    baseline_text = shlex.join(make_logging_command("baseline"))
    arguments = *options, "--baseline", baseline_text, "--", *make_logging_command("program")
    process = run_command("bench", "pawns-winner", *arguments, cwd=tmp_path)
    assert process.returncode == (verdict == "slower")
    assert (tmp_path / "log").read_text() == "bppb" * 4
    baseline_row, program_row = json.loads(process.stdout)
    assert (baseline_row["backend"], baseline_row["baseline_comparison"]) == ("baseline", None)
    comparison = program_row["baseline_comparison"]
    assert (comparison["verdict"], comparison["pair_count"]) == (verdict, 8)
    assert comparison["lower_bound"] <= comparison["ratio"] <= comparison["upper_bound"]


@posix_only
def test_baseline_is_verified_and_its_fault_ends_only_its_series(tmp_path):
    baseline = make_correct_program("if len(answers) > 25: answers.pop()")
    options = "--size", "50,200", "--runs", 2, "--plot", tmp_path / "times.svg"
    arguments = *options, "--baseline", shlex.join(baseline), "--", *SOLUTION_COMMAND
    process = run_command("bench", "pawns-winner", *arguments)
    rows = [line.split() for line in process.stdout.decode().splitlines()]
    assert process.returncode == 1
    assert [row[1:3] for row in rows[3:6]] == [
        ["baseline", "50"],
        ["program", "50"],
        ["program", "200"],
    ]
    assert rows[-3][:2] + rows[-3][3:] == ["50", "2", "-", "too", "few", "runs"]
    assert process.stderr.startswith(b"chessbits: baseline failed at size 200: missing output")
    assert "baseline" in (tmp_path / "times.svg").read_text()


@posix_only
def test_fail_if_slower_rejects_too_few_pairs():
    options = "--size", 50, "--runs", 6, "--fail-if-slower"
    arguments = *options, "--baseline", shlex.join(SOLUTION_COMMAND), "--", *SOLUTION_COMMAND
    process = run_command("bench", "pawns-winner", *arguments)
    assert (process.returncode, b"no row was compared" in process.stderr) == (2, True)


@pytest.mark.parametrize(
    ("text", "expected_command"),
    [
        ("./old 'a b' $HOME; #1 *", ["./old", "a b", "$HOME;", "#1", "*"]),
        (r"./my\ old \"", ["./my old", '"']),
        (r'"C:\my tools\old.exe" \\host\a.in', [r"C:\my tools\old.exe", r"\\host\a.in"]),
        (r"..\old.exe", [r"..\old.exe"]),
    ],
)
def test_split_command_keeps_backslashes_of_windows_path(text, expected_command):
    assert _split_command(text) == expected_command
