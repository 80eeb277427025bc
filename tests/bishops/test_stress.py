"""`chessbits bishops stress`"""

import sys

import pytest
from helpers import get_command_error, get_command_stdout, run_command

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
        ("lines.pop()", [], "wrong answer: line 4: the listing ends, but the placement 3 4 is"),
        ("lines[0] = '1 4'", [], "wrong answer: line 1: cells 1 and 4 share a diagonal"),
        ("lines[1] = '1,3'", [], "wrong answer: line 2: expected plain digits"),
        ("sys.exit()", [], "wrong answer: line 1: the listing ends"),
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
