"""The options and the output of `chessbits pawns stress`."""

import json
import os
import re
import signal
import subprocess

import pytest
from helpers import (
    COMMAND,
    get_command_error,
    linux_only,
    posix_only,
    run_command,
    run_subprocess,
    start_command,
)
from pawn_programs import SOLUTION_COMMAND, STRESS_ARGUMENTS, make_correct_program
from process_helpers import wait_until

from chessbits import pawns
from chessbits.cli import _pawns_stress_command, main

SINGLE_CASE_ARGUMENTS = ("--cases", 1, "--pawns", 1, "--updates", 1)


def split_table_rows(lines):
    return [re.split(" {2,}", line) for line in lines]


def test_stress_command_passes_correct_program_with_defaults():
    process = run_command(*STRESS_ARGUMENTS, "--", *COMMAND, "pawns", "winner")
    assert process.returncode == 0
    [seed] = re.fullmatch(r"seed (\d+)\n", process.stderr.decode()).groups()
    heading, _, *table_lines = process.stdout.decode().splitlines()
    assert heading == f"passed: 120 cases, with seed {seed}"
    headings, *rows = split_table_rows(table_lines)
    assert headings == [
        *("shape", "max pawns", "max updates"),
        *("max CPU time", "time limit", "peak memory", "memory limit"),
    ]
    assert tuple(row[0] for row in rows) == pawns.CASE_SHAPES
    for row in rows:
        pattern = r"100000,100000,\d+\.\d{3} s,2 s,(\d\d? MiB|-),512 MiB"
        assert re.fullmatch(pattern, ",".join(row[1:]))


def test_stress_command_shows_scaled_limits():
    options = "--pawns", 0, "--updates", 500_000, "--cases", 1
    process = run_command(*STRESS_ARGUMENTS, *options, "--", *COMMAND, "pawns", "winner")
    [row] = split_table_rows(process.stdout.decode().splitlines()[3:])
    assert (row[1], row[2], row[4], row[6]) == ("0", "500000", "5 s", "1280 MiB")


def test_stress_command_json_for_pass():
    options = "--json", "--seed", 3, "--timeout", 9, "--memory", 99, *SINGLE_CASE_ARGUMENTS
    process = run_command(*STRESS_ARGUMENTS, *options, "--", *SOLUTION_COMMAND)
    report = json.loads(process.stdout)
    summary = report.pop("shapes")["uniform"]
    assert process.returncode == 0
    assert report == {
        "status": "passed",
        "seed": 3,
        "cases": 1,
        "updates": 1,
        "compared_positions": 1,
        "notes": [],
        "stderr": [],
        "failure": None,
        "repeat_command": None,
        "saved_directory": None,
    }
    assert (summary["pawns"], summary["updates"]) == (1, 1)
    assert (summary["time_limit_seconds"], summary["memory_limit_bytes"]) == (9, 99 << 20)
    assert 0 < summary["cpu_seconds"] < 9


def test_stress_command_json_for_failure_without_shrinking(tmp_path):
    options = "--seed", "1", "--no-shrink"
    command = [*SOLUTION_COMMAND, "editorial"]
    process = run_command(*STRESS_ARGUMENTS, *options, "--json", "--save", tmp_path, "--", *command)
    report = json.loads(process.stdout)
    assert (process.returncode, report["status"], report["cases"]) == (1, "failed", 4)
    assert report["failure"]["smallest"] == {"cells": 2, "pawns": 2, "updates": 50, "text": None}
    assert report["failure"]["matching_rule"] == "gap-xor"
    assert report["repeat_command"] == ["chessbits", *STRESS_ARGUMENTS, *options, "--", *command]
    assert report["saved_directory"] == str(tmp_path)
    assert process.stderr.decode().splitlines() == [
        "seed 1",
        "case 4 failed: wrong answer at update 7: expected 'Alice', got 'Bob'",
        f"saved in {tmp_path}",
    ]


@posix_only
def test_stress_command_prints_partial_report_on_sigint(tmp_path):
    marker_path = tmp_path / "marker"
    code = f"if len(answers) == 9: os.mkdir({str(marker_path)!r}); time.sleep(99)"
    arguments = *STRESS_ARGUMENTS, "--timeout", 99, "--", *make_correct_program(code)
    with start_command(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        seed = int(process.stderr.readline().removeprefix(b"seed "))
        wait_until(marker_path.exists)
        process.send_signal(signal.SIGINT)
        heading, _, _, row = process.stdout.read().decode().splitlines()
    assert process.returncode == 130
    assert heading == f"interrupted: 2 cases passed so far, with seed {seed}"
    assert row.split()[:3] == ["uniform", "1", "1"]


def test_stress_command_progress_counts_lines(monkeypatch):
    class RecordingBar(_pawns_stress_command.ProgressBar):
        def add_progress(self, amount):
            self.completed_count += amount
            updates.append((amount, self.total))

    updates = []
    monkeypatch.setattr(_pawns_stress_command, "ProgressBar", RecordingBar)
    options = ["--seed=1", "--pawns=30", "--updates=70", "--cases=12"]
    assert main([*STRESS_ARGUMENTS, *options]) == 0
    cases = pawns.cases("winner", seed=1, pawns=30, updates=70, cases=12)
    amounts, totals = zip(*updates, strict=True)
    assert amounts == (0, *(case.pawns + case.updates for case in cases))
    assert set(totals) == {sum(amounts)}


def test_stress_command_passes_environment_unchanged(monkeypatch):
    monkeypatch.setenv("SOLVER.MODE", "fast")
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    code = "assert os.environ['SOLVER.MODE'] == 'fast' and 'OPENBLAS_NUM_THREADS' not in os.environ"
    arguments = *STRESS_ARGUMENTS, *SINGLE_CASE_ARGUMENTS, "--", *make_correct_program(code)
    assert run_subprocess(*arguments, env=dict(os.environ)).returncode == 0


@linux_only
def test_stress_command_reports_descriptor_exhaustion(tmp_path):
    for number in range(12):
        (tmp_path / f"{number}.in").write_bytes(b"9 0\n0\n")
    arguments = *STRESS_ARGUMENTS, "--input", tmp_path, "--jobs", "12", "--", "sleep", "1"
    command = ["sh", "-c", 'ulimit -n 32; exec "$@"', "sh", *COMMAND, *arguments]
    process = subprocess.run(command, capture_output=True, timeout=120)
    assert process.returncode == 2
    assert b"Too many open files" in process.stderr


def test_stress_command_accepts_max_job_count():
    process = run_command(*STRESS_ARGUMENTS, *SINGLE_CASE_ARGUMENTS, "--jobs", 1024)
    assert process.stdout.startswith(b"passed")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["./a.out"], "put '--' before the program, as in '-- ./a.out'"),
        (["--jobs", 2, "--", "./s.cpp"], "'-- ./a.out'"),
        (["--"], "the command is empty"),
        (["--input", "s.cpp", "--seed", 1], "--seed is for generated cases"),
        (["--input", "s.cpp"], "s.cpp, line 2: the input ends before the first line"),
        (["--jobs", 0], "--jobs must be at least 1"),
        (["--jobs", 1025], "--jobs must be at most 1024"),
        (["--memory", "1e5000", "--", "missing"], "memory must be at most 10^12"),
    ],
)
def test_stress_command_rejects_invalid_arguments(tmp_path, arguments, message):
    (tmp_path / "s.cpp").write_text("int main() {}\n")
    assert message in get_command_error(*STRESS_ARGUMENTS, *arguments, cwd=tmp_path)
