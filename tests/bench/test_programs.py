"""`chessbits bench WORKLOAD -- COMMAND`."""

import json
import sys

import pytest
from helpers import COMMAND, get_command_stdout, run_command

from chessbits import pawns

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
        ("sys.exit('last words')", "standard error:\nlast words"),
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
