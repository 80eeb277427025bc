"""The three commands that run a user's program give it the same verdict."""

import json
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from helpers import linux_only, run_command, start_command
from pawn_programs import SOLUTION_COMMAND
from process_helpers import wait_until

pytestmark = linux_only

ARGUMENTS_BY_COMMAND = {
    "pawns": "pawns stress winner --pawns 3 --updates 3 --cases 2 --seed 1 --no-shrink",
    "bishops": "bishops stress --max-side 1 --max-bishops 2",
    "bench": "bench pawns-winner --size 50 --runs 1",
}
ALL_COMMANDS = tuple(ARGUMENTS_BY_COMMAND)
STRESS_COMMANDS = ("pawns", "bishops")
BISHOPS_SOLUTION = "read n k; case $k in 0) echo empty;; 1) echo 1;; *) echo none;; esac"
THREAD_EXIT_CODE = """
import ctypes, threading, time
def allocate():
    time.sleep(0.1)
    allocation = b"x" * (100 << 20)
    time.sleep(999)
threading.Thread(target=allocate).start()
ctypes.CDLL(None).pthread_exit(None)
"""


class Situation(NamedTuple):
    """The `script` of ./program, in which ./solution is correct, and the expected result."""

    script: str
    exit_status: int
    expected_texts: tuple[str, ...] = ()
    absent_texts: tuple[str, ...] = ()
    options: str = "--timeout 999"  # a wait for the idle limit would then never end
    commands: tuple[str, ...] = ALL_COMMANDS
    first_line: str = "#!/bin/bash\n"
    mode: int = 0o755


def make_launch_error(reason, **fields):
    return Situation("./solution", 2, (reason,), ("crash",), **fields)


SITUATIONS = {
    "endless loop in second run": Situation(
        "mkdir mark 2>&- || while :; do :; done; ./solution",
        1,
        ("too slow",),
        options="--timeout 0.5 --runs 2",
        commands=("bench",),
    ),
    "endless loop that does not reproduce": Situation(
        "mkdir mark 2>&- && while :; do :; done; ./solution",
        1,
        ("too slow", "did not reproduce"),
        options="--timeout 0.5",
        commands=STRESS_COMMANDS,
    ),
    "tee": Situation("exec > >(tee out.log); exec ./solution", 0),
    "slow tee": Situation("exec > >(sleep 0.1; cat); exec ./solution", 0),
    "slow tee and idle child": Situation("sleep 999 & exec > >(sleep 0.1; cat); ./solution", 0),
    "extra line through tee": Situation(
        "exec > >(sleep 0.1; cat); ./solution; echo 7", 1, ("extra output",)
    ),
    "idle child": Situation("sleep 999 & exec ./solution", 0),
    "busy child": Situation("while :; do :; done & exec ./solution", 0),
    "idle child and wrong answer": Situation("sleep 999 & echo 7", 1, ("wrong answer",)),
    "idle child and no output": Situation(
        "sleep 999 &", 1, ("missing output", "named files"), ("hung",), options="--timeout 0.2"
    ),
    "endless child": Situation("while :; do :; done &", 1, ("too slow",), options="--timeout 0.2"),
    "error on standard output": Situation(
        "./solution; echo Error occurred during initialization of VM; exit 1",
        1,
        ("crash: exit status 1", "without answers:\n    Error occurred during initialization"),
    ),
    "crash after answers": Situation("./solution; exit 1", 1, ("crash",), ("standard output",)),
    "error through tee": Situation(
        "exec 2> >(sleep 0.1; cat >&2); echo last words >&2; exit 1", 1, ("    last words",)
    ),
    "sanitizer": Situation(
        "./solution; echo a.c:1: runtime error: overflow >&2",
        0,
        ("as a sanitizer would:\n    a.c:1: runtime error: overflow",),
    ),
    "no execute permission": make_launch_error("lacks execute permission", mode=0o644),
    "no shebang": make_launch_error("has no #! line", first_line=""),
    "CRLF shebang": make_launch_error("ends with CRLF", first_line="#!/bin/sh\r\n"),
    "CRLF after env": make_launch_error("ends with CRLF", first_line="#!/usr/bin/env sh\r\n"),
    "BOM before shebang": make_launch_error("byte-order mark", first_line="\ufeff#!/bin/sh\n"),
    "missing interpreter": make_launch_error("interpreter '/missing'", first_line="#!/missing\n"),
    "main thread exits": Situation(
        f"exec {sys.executable} -S -c '{THREAD_EXIT_CODE}'",
        1,
        ("too much memory",),
        options="--timeout 9 --memory 50",
        commands=STRESS_COMMANDS,
    ),
    "no output": Situation("true", 1, ("missing output", "named files")),
    "wrong layout": Situation("echo Alice Bob", 1, ("wrong layout",), commands=("pawns", "bench")),
    "wrong layout of listing": Situation(
        "./solution | sed s/1/1,/", 1, ("wrong layout",), commands=("bishops",)
    ),
    "blank line for none": Situation(
        "./solution | sed s/none//", 1, ("expected 'none'",), commands=("bishops",)
    ),
    "unusable save directory": Situation(
        "exit 1", 2, ("cannot be saved",), ("case 1",), "--save solution", ("pawns",)
    ),
    "timeout on long stream": Situation(
        "sleep 999",
        1,
        ("too long to shrink",),
        ("stopped short",),
        commands=("long stream",),
        options="--timeout 0.1",
    ),
}


def create_programs(directory, command, situation):
    solution = BISHOPS_SOLUTION if command == "bishops" else f"exec {' '.join(SOLUTION_COMMAND)}"
    for name, text, mode in (
        ("solution", f"#!/bin/sh\n{solution}\n", 0o755),
        ("program", f"{situation.first_line}{situation.script}\n", situation.mode),
    ):
        Path(directory, name).write_text(text)
        Path(directory, name).chmod(mode)


@pytest.mark.parametrize(
    ("name", "command"),
    [(name, command) for name, situation in SITUATIONS.items() for command in situation.commands],
)
def test_command_gives_true_verdict(tmp_path, name, command):
    situation = SITUATIONS[name]
    create_programs(tmp_path, command, situation)
    long_stream_arguments = "pawns stress winner --pawns 4000 --updates 4000 --cases 1"
    arguments = f"{ARGUMENTS_BY_COMMAND.get(command, long_stream_arguments)} {situation.options}"
    process = run_command(*arguments.split(), "--", "./program", cwd=tmp_path)
    output = (process.stdout + process.stderr).decode()
    assert process.returncode == situation.exit_status, output
    assert [text for text in situation.expected_texts if text not in output] == [], output
    assert [text for text in situation.absent_texts if text in output] == [], output


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("has_failure", [False, True])
@pytest.mark.parametrize("command", ALL_COMMANDS)
def test_signal_gives_report_so_far(tmp_path, command, has_failure, signal_number):
    """The first run passes or fails, and the next one waits for the signal."""
    first_run = "exit 1" if has_failure else "exec ./solution"
    script = f"mkdir first 2>&- && {first_run}; mkdir second; sleep 999"
    create_programs(tmp_path, command, Situation(script, 0))
    options = ARGUMENTS_BY_COMMAND[command].replace("--no-shrink", "").split()
    if command == "bench":
        options += ["--baseline", "./program"] if has_failure else ["--runs", "2"]
    arguments = *options, "--json", "--timeout", 999, "--", "./program"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with start_command(*arguments, cwd=tmp_path, **pipes) as process:
        wait_until((tmp_path / "second").exists)
        process.send_signal(signal_number)
        stdout, stderr = process.communicate()
    report = json.loads(stdout)
    if command == "bench":
        assert process.returncode == 128 + signal_number
        assert ("program" in [row["backend"] for row in report]) != has_failure
        assert (b"baseline failed at size 50: crash" in stderr) == has_failure
    else:
        expected = (1, "failed") if has_failure else (128 + signal_number, "interrupted")
        assert (process.returncode, report["status"], report["cases"]) == (*expected, 1)
