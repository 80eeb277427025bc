"""`chessbits bishops stress`"""

import json
import sys

import pytest
from helpers import get_command_error, get_command_stdout, posix_only, run_command

from chessbits import bishops

SOLUTION_CODE = """
import sys, time
from itertools import combinations
n, k = map(int, input().split())
lines = [
    " ".join(str(cell + 1) for cell in cells) or "empty"
    for cells in combinations(range(n * n), k)
    if all(abs(a // n - b // n) != abs(a % n - b % n) for a, b in combinations(cells, 2))
] or ["none"]
if (n, k) >= (2, 2):
    {injected_code}
print(*lines, sep="\\n")
"""


def make_program(injected_code="pass"):
    """Return a solution that runs `injected_code` from the input '2 2' on."""
    return [sys.executable, "-S", "-c", SOLUTION_CODE.format(injected_code=injected_code)]


def test_stress_passes_correct_program(backend):
    stdout = get_command_stdout("bishops", "stress", "--", *make_program())
    assert stdout.startswith("passed 25 inputs: n = 1 to 5, k = 0 to 4\n")


def test_stress_accepts_crlf_and_trailing_spaces():
    program = make_program(r"lines = [line + ' \r' for line in lines]")
    if sys.platform == "win32":  # print adds the CR there
        program = make_program("lines = [line + ' ' for line in lines]")
    assert "passed" in get_command_stdout("bishops", "stress", "--max-side", 3, "--", *program)


@pytest.mark.parametrize(
    ("injected_code", "options", "expected_fault"),
    [
        ("lines.pop()", [], "missing output: line 4: the listing ends, but the placement 3 4 is"),
        ("lines[0] = '1 4'", [], "wrong answer: line 1: cells 1 and 4 share a diagonal"),
        ("lines[1] = '1,3'", [], "wrong layout: line 2: expected plain digits"),
        ("sys.exit()", [], "missing output: line 1: the listing ends"),
        ("lines.append('3 4')", [], "extra output: line 5: the placement 3 4 is repeated"),
        ("lines.append('done')", [], "extra output: line 5: expected plain digits"),
        (r"print(*lines, sep='\n'); sys.exit(3)", [], "crash: exit status 3"),
        ("sum(range(10**12))", ["--timeout", 0.5], "too slow"),
        ("time.sleep(60)", ["--timeout", 0.5], "hung"),
        ("allocation = b'x' * (100 << 20); time.sleep(0.1)", ["--memory", 60], "too much memory"),
        (r"print('1 2\n' * 10**6)", [], "endless output"),
    ],
)
def test_stress_reports_first_failing_input(injected_code, options, expected_fault):
    process = run_command("bishops", "stress", *options, "--", *make_program(injected_code))
    assert process.returncode == 1
    assert process.stdout.decode().startswith(f"failed on the input '2 2': {expected_fault}")


def test_stress_reports_stderr_of_failing_program():
    process = run_command("bishops", "stress", "--", *make_program("1 / 0"))
    assert b"ZeroDivisionError" in process.stdout.partition(b"standard error:")[2]


@pytest.mark.parametrize(
    ("max_side", "max_bishops", "expected_status"), [(1, 9, 0), (2, 1, 0), (2, 2, 1)]
)
def test_stress_includes_both_bounds(max_side, max_bishops, expected_status):
    bounds = ["--max-side", max_side, "--max-bishops", max_bishops]
    process = run_command("bishops", "stress", *bounds, "--", *make_program("sys.exit(1)"))
    assert process.returncode == expected_status


def test_stress_accepts_max_side_and_max_bishops():
    bounds = ["--max-side", 64, "--max-bishops", 4096]
    process = run_command("bishops", "stress", *bounds, "--", sys.executable, "-c", "")
    assert process.stdout.startswith(b"failed on the input '1 0'")


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("", "expected '--' and then the program"),
        ("./solution", "put '--' before the program"),
        ("--", "the command is empty"),
        ("-- ./no-such-program", "./no-such-program: No such file"),
        ("--max-side 0 -- true", "--max-side must be at least 1, not 0"),
        ("--max-side 65 -- true", "--max-side must be at most 64, not 65"),
        ("--max-bishops 4097 -- true", "--max-bishops must be at most 4096, not 4097"),
        ("--timeout 0 -- true", "timeout must be a positive number"),
        ("--memory 0 -- true", "memory must be at least 1"),
    ],
)
def test_stress_rejects_invalid_arguments(arguments, expected_message):
    assert expected_message in get_command_error("bishops", "stress", *arguments.split())


@pytest.mark.parametrize(
    ("replacement", "expected_fault"),
    [
        ("", "missing output: line 1: expected 'none', not ''"),
        ("None", "wrong case: line 1: expected 'none', not 'None'"),
        ("-1", "wrong answer: line 1: expected 'none', not '-1'"),
        (" none", "wrong layout: line 1: expected 'none', not ' none'"),
    ],
)
def test_stress_names_expected_keyword(replacement, expected_fault):
    program = make_program(f"lines = [line.replace('none', {replacement!r}) for line in lines]")
    failure = bishops.stress(program).failure
    assert (failure.n, failure.k, str(failure.fault)) == (2, 3, expected_fault)


def test_stress_passes_counting_program_only_with_count():
    program = make_program()
    program[-1] = program[-1].replace("print(*lines,", "print(len(set(lines) - {'none'}),")
    assert "passed 25 inputs" in get_command_stdout("bishops", "stress", "--count", "--", *program)
    assert run_command("bishops", "stress", "--", *program).stdout.rstrip().endswith(b"add --count")
    assert "--count" not in str(bishops.stress(make_program("lines = [len(lines)]")))


@posix_only
@pytest.mark.parametrize(
    ("output", "expected_fault"),
    [
        (" 1 \r\n\n", None),
        ("1", None),
        ("", "missing output: nothing was printed"),
        ("2\n", "wrong answer: expected '1', got '2'"),
        ("1.0\n", "wrong layout: expected one integer, got '1.0'"),
        ("1 1\n", "wrong layout: expected one integer, got '1 1'"),
        ("1\n1\n", "extra output: '1' follows the count"),
    ],
)
def test_stress_checks_count(output, expected_fault):
    report = bishops.stress(["printf", "%s", output], count=True, max_side=1, max_bishops=0)
    assert bool(report) == (expected_fault is None)
    assert report or str(report.failure.fault).startswith(expected_fault)


@posix_only
def test_stress_recognizes_count_modulo_prime():
    counts = [(n, k, bishops.count(n, k, 10**9 + 7)) for n in range(1, 17) for k in range(6)]
    branches = " ".join(f"'{n} {k}') echo {count};;" for n, k, count in counts)
    program = ["sh", "-c", f"read query; case $query in {branches} esac"]
    report = bishops.stress(program, count=True, max_side=16, max_bishops=5)
    assert bishops.count(report.failure.n, report.failure.k) > 10**9 + 7
    assert "which is the count modulo 1e9+7" in report.failure.fault.detail


def test_stress_json_for_pass_and_failure():
    arguments = ["bishops", "stress", "--json", "--timeout", "9", "--max-side"]
    report = json.loads(get_command_stdout(*arguments, 1, "--", *make_program()))
    assert 0 < report.pop("cpu_seconds") < 9
    assert report.pop("peak_bytes") < 100 << 20
    assert report == {
        "status": "passed",
        "cases": 5,
        "time_limit_seconds": 9,
        "memory_limit_bytes": 512 << 20,
        "stderr": [],
        "failure": None,
        "repeat_command": None,
    }
    arguments += ["2", "--", *make_program("print('no file'); sys.exit('last words')")]
    process = run_command(*arguments)
    report = json.loads(process.stdout)
    assert (process.returncode, report["status"], report["cases"]) == (1, "failed", 8)
    assert report["repeat_command"] == ["chessbits", *arguments]
    assert report["failure"] == {
        "kind": "crash",
        "detail": "exit status 1",
        "stderr": ["last words"],
        "stdout": ["no file"],
        "is_reproduced": True,
        "n": 2,
        "k": 2,
    }
