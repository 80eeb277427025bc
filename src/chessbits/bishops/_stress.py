"""Runs a user's program on every `n k` input up to given bounds, and checks each output."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from typing import IO

from chessbits._io.decimal_text import format_decimal, quote_text
from chessbits._io.reader import WHITESPACE, InputError, Reader
from chessbits._process import (
    NO_OUTPUT_DETAIL,
    Command,
    Fault,
    FaultKind,
    Judgement,
    OutputChecker,
    ProgramRunner,
    StderrSummary,
    compute_limits,
    create_input_file,
    judge_program,
    validate_limits,
)
from chessbits._typing import Integer
from chessbits._validation import validate_integer
from chessbits.bishops import _counting
from chessbits.bishops._board import MAX_SIDE
from chessbits.bishops._enumeration import PlacementRange
from chessbits.bishops._stress_report import StressFailure, StressReport
from chessbits.bishops._verify import check_listing

DEFAULT_MAX_SIDE = 5
DEFAULT_MAX_BISHOPS = 4
_MAX_BYTES_PER_CELL = 6  # four digits and a space, and one byte toward the line terminator
_ANSWER_PATTERN = rb"(?i)[-0-9 \t,;()\[\]]*|none|empty"
_NUMBER_PATTERN = "-?[0-9]+"
_PREVIEW_BYTES = 100  # of a listing, to recognize a count instead
_CSES_MODULUS = 10**9 + 7


def stress(
    command: Command,
    *,
    max_side: Integer = DEFAULT_MAX_SIDE,
    max_bishops: Integer = DEFAULT_MAX_BISHOPS,
    count: bool = False,
    timeout: float | None = None,
    memory: Integer | None = None,
    on_report: Callable[[StressReport], object] | None = None,
) -> StressReport:
    """Run `command` on `n k` for each n from 1 and each k from 0, and stop at the first failure.

    The program must print the listing of `write` or, with `count`, the number of placements.
    `command`, `timeout`, `memory` and OSError are as in `pawns.stress`. `on_report` receives the
    report so far: at the start, and after each input that passes.

    >>> print(stress(["echo", "1"], count=True))
    failed on the input '1 2': wrong answer: expected '0', got '1'
    """
    max_side = validate_integer(max_side, "max_side", 1, MAX_SIDE)
    max_bishops = validate_integer(max_bishops, "max_bishops", 0, MAX_SIDE**2)
    timeout, memory = validate_limits(timeout, memory)
    limits = compute_limits(timeout, memory, answer_bytes=0)
    report = StressReport(max_side, max_bishops, limits.cpu_seconds, limits.memory_bytes)
    stderr_summary = StderrSummary()

    def judge_input(n: int, k: int) -> Judgement:
        placement_count = _counting.count(n, k)
        listing_bytes = 0 if count else placement_count * k * _MAX_BYTES_PER_CELL
        find_fault = partial(_check_count, placement_count) if count else partial(_check_list, n, k)
        with create_input_file(lambda file: file.write(b"%d %d\n" % (n, k))) as input_file:
            input_limits = compute_limits(timeout, memory, listing_bytes)
            checker = OutputChecker(find_fault, _ANSWER_PATTERN)
            return judge_program(runner, input_file, input_limits, checker)

    with ProgramRunner(command) as runner:
        for n, k in product(range(1, max_side + 1), range(max_bishops + 1)):
            if on_report:
                on_report(report)
            judgement = judge_input(n, k)
            stderr_summary.add_lines(judgement.stderr_lines)
            report = replace(
                report, cases=report.cases + 1, errors=b"\n".join(stderr_summary.lines)
            )
            if judgement.fault:
                failure = StressFailure(judgement.fault, n, k, judgement.stdout_tail)
                with suppress(KeyboardInterrupt, OSError):  # the failure is already known
                    fault = judge_input(n, k).fault
                    is_reproduced = fault is not None and fault.kind is failure.fault.kind
                    failure = replace(failure, is_reproduced=is_reproduced)
                return replace(report, failure=failure)
            cpu_seconds = max(report.cpu_seconds, judgement.usage.cpu_seconds)
            peak_bytes = max(report.peak_bytes, judgement.usage.peak_bytes)
            report = replace(report, cpu_seconds=cpu_seconds, peak_bytes=peak_bytes)
    return report


def _check_list(n: int, k: int, output_file: IO[bytes]) -> Fault | None:
    preview = output_file.read(_PREVIEW_BYTES).decode(errors="replace")
    output_file.seek(0)
    kind, verdict = check_listing(output_file, PlacementRange(n, k, 0, None, ()), strict=True)
    if not kind:
        return None
    if not preview:
        return Fault(kind, f"{verdict}; {NO_OUTPUT_DETAIL}")
    # Only the listing of the first input has no number, so a program that counts fails there.
    if (n, k) == (1, 0) and re.fullmatch(_NUMBER_PATTERN, preview.strip()):
        return Fault(kind, f"{verdict}; for a program that counts the placements, add --count")
    return Fault(kind, str(verdict))


def _check_count(expected_count: int, output_file: IO[bytes]) -> Fault | None:
    expected = format_decimal(expected_count)
    reader = Reader(output_file, separators=WHITESPACE, allow_comments=False)
    try:
        actual = reader.read_line().decode(errors="replace")
        extra_line = reader.read_line().decode(errors="replace")
    except InputError as error:  # the line is too long
        return Fault(FaultKind.WRONG_FORMAT, error.cause)
    if not actual:
        return Fault(FaultKind.MISSING_OUTPUT, NO_OUTPUT_DETAIL)
    if not re.fullmatch(_NUMBER_PATTERN, actual):
        return Fault(FaultKind.WRONG_FORMAT, f"expected one integer, got {quote_text(actual)}")
    if actual != expected:
        detail = f"expected {quote_text(expected)}, got {quote_text(actual)}"
        if actual == str(expected_count % _CSES_MODULUS):
            detail += ", which is the count modulo 1e9+7; reduce --max-side for such a program"
        return Fault(FaultKind.WRONG_ANSWER, detail)
    if extra_line:
        return Fault(FaultKind.EXTRA_OUTPUT, f"{quote_text(extra_line)} follows the count")
    return None
