"""The verdicts and reports of `pawns.stress`."""

import json
import shutil
import subprocess
from concurrent.futures import CancelledError
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import COMMAND
from pawn_programs import (
    SMALL_RUN_OPTIONS,
    SOLUTION_COMMAND,
    get_stress_fault,
    make_correct_program,
    make_program,
    make_user_case,
    run_stress,
)
from pawns_oracles import iter_boards
from process_helpers import make_python_command

from chessbits import InputError, pawns
from chessbits._process import ProgramRunner
from chessbits.pawns._stress.checker import CaseChecker

CORRECT_COMMAND = [*COMMAND, "pawns", "winner"]
WRONG_ANSWER_BUGS = ["alice", "editorial", "left edge", "colors", "stale", "old color"]
WRONG_ANSWER_BUGS += ["16-bit", "bit 28", "bit 29", "sentinel"]


@pytest.mark.parametrize(
    ("injected_bug", "expected_kind"),
    [*((bug, "wrong answer") for bug in WRONG_ANSWER_BUGS), ("crash", "crash"), ("hang", "hung")],
)
def test_stress_detects_bug_and_shrinks_stream(injected_bug, expected_kind):
    command = [*SOLUTION_COMMAND, injected_bug]
    timeout = 0.5 if injected_bug == "hang" else None
    failure = pawns.stress("winner", command, seed=5, timeout=timeout).failure
    assert failure.fault.kind == expected_kind
    assert failure.is_reproduced
    assert failure.matching_rule == ("gap-xor" if injected_bug == "editorial" else None)
    assert failure.smallest.count(b"\n") <= 10
    assert not failure.smallest.split(b"\n")[0].endswith(b" 0")
    assert list(iter_boards(failure.smallest))
    assert failure.expected == pawns.solve(failure.smallest, "winner")
    assert failure.original == bytes(failure.case)
    assert ("the position:" in str(failure)) == (expected_kind == "wrong answer")
    if expected_kind == "wrong answer":
        process = subprocess.run(command, input=failure.smallest, capture_output=True)
        assert process.stdout.split() != failure.expected.split()


def test_report_shows_stream_and_stderr_of_crash():
    report = pawns.stress("winner", [*SOLUTION_COMMAND, "crash"], inputs=[b"9 1\n5 2\n1\n2 5\n"])
    assert str(report) == (
        "failed: case 1\ncrash: exit status 3\n\n"
        "the smallest failing stream:\n    1 1\n    1 2\n    1\n    2 1\n\n"
        "the end of its standard error:\n    the board is empty\n\n"
        "the original stream:\n    input 1, with 1 pawn and 1 update"
    )
    assert json.loads(json.dumps(report.to_dict()))["failure"] == {
        "kind": "crash",
        "detail": "exit status 3",
        "update": None,
        "stderr": ["the board is empty"],
        "stdout": [],
        "is_reproduced": True,
        "matching_rule": None,
        "answer_path": None,
        "original": {"shape": "input 1", "cells": 9, "pawns": 1, "updates": 1},
        "smallest": {"cells": 1, "pawns": 1, "updates": 1, "text": "1 1\n1 2\n1\n2 1\n"},
    }


@pytest.mark.parametrize(("line_count", "shown_count"), [(30, 30), (31, 11)])
def test_report_truncates_long_stream_and_stderr(line_count, shown_count):
    command = make_python_command(f"sys.exit('line\\n' * {line_count - 1} + 'line')")
    stream = pawns.Stream(1, line_count - 3)
    failure = pawns.stress("winner", command, inputs=[stream], shrink=False).failure
    _, stream_section, stderr_section, _ = str(failure).split("\n\n")
    assert stream_section.startswith("the failing stream:\n")
    assert (stream_section.count("\n"), stderr_section.count("\n")) == (shown_count, 30)
    assert failure.smallest == bytes(stream)


@pytest.mark.parametrize(
    ("rule", "injected_bug", "matching_rule"),
    [("winner", "editorial", "gap-xor"), ("gap-xor", "none", "winner")],
)
def test_report_names_matching_rule(rule, injected_bug, matching_rule):
    report = pawns.stress(rule, [*SOLUTION_COMMAND, injected_bug], seed=1, shrink=False)
    assert f"the output matches the rule {matching_rule}, not {rule}" in str(report)


def test_report_ignores_coincidental_match_of_other_rule():
    always_bob = make_program("print('Bob\\n' * len(answers))")
    report = pawns.stress("winner", always_bob, inputs=[b"9 0\n1\n1 5 1\n"])
    assert report.failure.fault.kind == "wrong answer"
    assert report.failure.matching_rule is None


@pytest.mark.parametrize("shrink", [False, True])
def test_report_notes_failure_that_does_not_reproduce(tmp_path, shrink):
    marker = str(tmp_path / "marker")
    code = f"if not os.path.exists({marker!r}): os.mkdir({marker!r}); sys.exit(1)"
    report = run_stress(make_correct_program(code), shrink=shrink)
    assert not report
    assert report.failure.is_reproduced is False
    assert "the failure did not reproduce" in str(report)
    assert "smallest failing stream" not in str(report)


@pytest.mark.parametrize(("rule", "has_notice"), [("gap-xor", True), ("winner", False)])
def test_report_notes_constant_answers(rule, has_notice):
    report = pawns.stress(rule, [*COMMAND, "pawns", rule], inputs=[pawns.Stream(100, 100)])
    assert report
    assert ("every expected answer is Alice" in str(report)) == has_notice


def test_stress_reports_silent_program():
    fault = get_stress_fault(make_python_command(""), pawns=10**5, cases=1)
    assert fault.kind == "missing output"
    assert "named files" in fault.detail


def test_stress_input_ends_with_newline():
    code = "sys.stdin.seek(0); assert sys.stdin.read().endswith('\\n')"
    assert run_stress(make_correct_program(code))


def test_stress_input_is_read_only():
    code = "try: os.write(0, b'corrupt')\nexcept OSError: pass\nelse: sys.exit(1)"
    assert run_stress(make_correct_program(code))


def test_stress_reports_thread_exception():
    code = "import threading; threading.Thread(target=lambda: 1 / 0).start()"
    fault = get_stress_fault(make_program(code))
    assert str(fault) == (
        "missing output at update 1: an exception ended a thread; see the traceback below"
    )
    assert b"ZeroDivisionError" in fault.errors


def test_stress_reports_crash_after_correct_answers():
    fault = get_stress_fault(make_program("print(*answers, sep='\\n'); sys.exit(3)"))
    assert str(fault) == "crash: exit status 3"


def test_stress_reports_endless_output():
    fault = get_stress_fault(make_program("while True: print('Alice\\n' * 999)"))
    assert str(fault) == f"endless output: standard output exceeded {2**20 + 48} bytes"


def test_stress_replaces_invalid_utf8():
    report = run_stress(make_program("os.write(1, b'\\xff'); os.write(2, b'\\xfe')"))
    assert "got '\ufffd'" in str(report)


def test_stress_raises_launch_error():
    with pytest.raises(FileNotFoundError, match="missing"):
        run_stress(["missing"])


@pytest.mark.parametrize(
    ("command", "phase"),
    [(None, "writing"), (None, "reading"), (CORRECT_COMMAND, "writing"), (CORRECT_COMMAND, "run")],
)
def test_checker_raises_cancelled_error_in_each_phase(command, phase):
    class CancellingChecker(CaseChecker):
        def handle_poll(self, progress_amount=0):
            self.is_cancelled |= phase == "writing" and progress_amount == 7  # the last updates
            super().handle_poll()

        def check_prepared_case(self, case):
            assert phase != "writing"
            self.is_cancelled = True
            return super().check_prepared_case(case)

    checker = CancellingChecker("winner", command and ProgramRunner(command), 20)
    with pytest.raises(CancelledError):
        checker.check_case(make_user_case(pawns.Stream(60_000, 7)))


def test_stress_validates_all_inputs_before_running():
    with pytest.raises(InputError, match=r"^input 2, line 3: cell 4 holds no pawn"):
        pawns.stress("winner", ["missing"], inputs=[b"9 0\n0\n", b"9 0\n1\n2 4\n"])


def test_stress_progress_counts_cases():
    amounts = []
    assert run_stress(SOLUTION_COMMAND, cases=7, progress=amounts.append).cases == 7
    assert amounts == [1] * 7


def test_stress_calls_on_failure_before_shrinking():
    events = []
    report = pawns.stress(
        "winner",
        [*SOLUTION_COMMAND, "editorial"],
        seed=1,
        progress=events.append,
        on_failure=lambda *arguments: events.append(arguments),
    )
    original_fault = pawns.Fault("wrong answer", "expected 'Alice', got 'Bob'", 7)
    assert events[:4] == [1, 1, 1, (4, report.failure.case, original_fault)]
    assert set(events[4:]) == {0}


def test_stress_passes_report_so_far_to_on_report():
    reports = []
    command = [*SOLUTION_COMMAND, "editorial"]
    final_report = pawns.stress("winner", command, seed=1, on_report=reports.append)
    line_counts = [case.pawns + case.updates for case in pawns.cases("winner", seed=1)]
    assert [(report.seed, report.cases, report.passed_lines) for report in reports[:4]] == [
        (1, count, sum(line_counts[:count])) for count in range(4)
    ]
    assert reports[0].total_lines == sum(line_counts)
    assert not any(reports)
    assert reports[4].failure.smallest == final_report.failure.original
    assert reports[-1].failure.smallest == final_report.failure.smallest


def test_stress_rejects_insufficient_disk_space(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5 * 45))
    assert run_stress(SOLUTION_COMMAND, updates=5, cases=1)
    with pytest.raises(ValueError, match=r"updates=6 exceeds .*\(about 5 updates\)"):
        run_stress(SOLUTION_COMMAND, updates=6)


@pytest.mark.parametrize(
    ("options", "error_type", "message"),
    [
        ({"timeout": 0}, ValueError, "timeout must be a positive number, not 0"),
        ({"memory": 0}, ValueError, "memory must be at least 1"),
        ({"cases": 0}, ValueError, "cases must be at least 1"),
        ({"shape": "round"}, ValueError, "shape must be one of"),
        ({"command": []}, ValueError, "^the command is empty$"),
        ({"inputs": []}, ValueError, "inputs must not be empty"),
        ({"inputs": Path("a.in")}, TypeError, "inputs must be a list"),
        ({"command": "./a.out"}, TypeError, "command must be a list"),
    ],
)
def test_stress_rejects_invalid_options(options, error_type, message):
    with pytest.raises(error_type, match=message):
        pawns.stress("winner", **({"command": CORRECT_COMMAND} | SMALL_RUN_OPTIONS | options))
