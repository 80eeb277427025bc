"""The limits of a stress run, and its report of resource usage and standard error."""

import errno
import io
import os
from tempfile import gettempdir

import pytest
from pawn_programs import (
    SINGLE_CASE_OPTIONS,
    SOLUTION_COMMAND,
    get_stress_fault,
    make_correct_program,
    make_program,
    make_user_case,
    run_stress,
)

from chessbits import pawns
from chessbits._process import MEBIBYTE, ProgramRunner, judge
from chessbits.pawns._stress import checker


def test_compute_limits_scales_defaults_past_contest_size():
    def compute_limits(line_count, timeout=None, memory=None):
        stream = pawns.Stream(line_count // 4, line_count - line_count // 4)
        limits = checker.CaseChecker("winner", None, timeout, memory).compute_limits(stream)
        return limits.cpu_seconds, limits.memory_bytes / MEBIBYTE

    assert compute_limits(2) == compute_limits(200_000) == (2, 512)
    assert compute_limits(200_001)[0] > 2
    assert compute_limits(700_000) == (7, 1792)
    assert compute_limits(700_000, 1.5, 64) == (1.5, 64)


def test_stress_reports_quadratic_program_as_too_slow():
    failure = pawns.stress("winner", SOLUTION_COMMAND, seed=1, cases=1, timeout=0.5).failure
    assert str(failure.fault) == "too slow: CPU time exceeded 0.5 s (--timeout)"
    assert failure.smallest == failure.original
    assert "... and 199992 more lines" in str(failure)
    assert "the failing stream, which is too long to shrink" in str(failure)
    assert "N = 1000000000, M = 100000 and Q = 100000, and its size is probably" in str(failure)


def test_stress_reports_usage_and_applies_memory_limit():
    code = "allocation = b'x' * (100 << 20); time.sleep(0.1)\nwhile time.process_time() < 0.3: pass"
    high_memory_program = make_correct_program(code)
    seconds, memory, own_seconds = run_stress(high_memory_program).usage["uniform"]
    assert 0.25 < seconds < 2
    assert 100 * MEBIBYTE < memory < 130 * MEBIBYTE
    assert own_seconds > 0
    assert run_stress(make_correct_program("time.sleep(0.1)"), memory=40)
    fault = get_stress_fault(high_memory_program, memory=90, **SINGLE_CASE_OPTIONS)
    assert str(fault) == "too much memory: resident memory exceeded 90 MiB (--memory)"


def test_stress_accepts_extreme_limits():
    assert run_stress(SOLUTION_COMMAND, timeout=1e300, memory=10**12)


@pytest.mark.parametrize(("excess_bytes", "expected_kind"), [(0, None), (1, "endless output")])
def test_output_limit_depends_on_update_count(excess_bytes, expected_kind):
    byte_count = MEBIBYTE + 48 * 7 + excess_bytes
    code = f"sys.stdout.buffer.write('\\n'.join(answers).encode().ljust({byte_count}, b'\\n'))"
    case_checker = checker.CaseChecker("winner", ProgramRunner(make_program(code)))
    fault = case_checker.check_case(make_user_case(pawns.Stream(2, 7))).fault
    assert (fault and fault.kind) == expected_kind


@pytest.mark.parametrize("error_number", [errno.ENOSPC, errno.EDQUOT])
@pytest.mark.parametrize("is_output_file", [False, True])
def test_stress_raises_oserror_on_disk_full(monkeypatch, error_number, is_output_file):
    class FullFile(io.BytesIO):
        def write(self, _data):
            raise OSError(error_number, os.strerror(error_number))

    monkeypatch.setattr(judge if is_output_file else checker, "TemporaryFile", FullFile)
    with pytest.raises(OSError, match="no disk space for a stream and its answers") as error:
        run_stress(SOLUTION_COMMAND, cases=1)
    assert error.value.filename == gettempdir()


def test_report_shows_stderr_of_passing_program():
    code = "sys.stderr.write('.\\n' * 300_000 + 'runtime error: x')"
    report = run_stress(make_correct_program(code))
    assert report
    assert str(report).endswith("as a sanitizer would:\n    .\n    runtime error: x")
    assert "standard error" not in str(run_stress(SOLUTION_COMMAND))


@pytest.mark.parametrize("exit_status", [0, 1])
def test_report_shows_rare_stderr_line_among_frequent_ones(exit_status):
    stderr_writing_program = make_correct_program(
        "if len(answers) == 4: print('overflow', file=sys.stderr)\n"
        "print('took', time.time_ns(), file=sys.stderr)\n"
        f"if len(answers) == 5 and {exit_status}: sys.exit(1)"
    )
    inputs = [pawns.Stream(1, update_count) for update_count in (1, 1, 1, 1, 4, 5)]
    report = pawns.stress("winner", stderr_writing_program, inputs=inputs)
    assert bool(report) == (exit_status == 0)
    assert [line[:4] for line in report.errors.splitlines()] == [b"took"] * 3 + [b"over"]
    assert "\n    overflow" in str(report)
