"""Compares a program's answers with the expected answers."""

import re

from chessbits._io.decimal_text import format_count, quote_text
from chessbits._io.expected_output import ExpectedOutput
from chessbits._io.reader import WHITESPACE, InputError, Reader
from chessbits._process import NO_OUTPUT_DETAIL, Fault, FaultKind
from chessbits._typing import Chunks, Progress, Source
from chessbits._verdict import Verdict
from chessbits.pawns._formats import StreamSource
from chessbits.pawns._rules import Rule
from chessbits.pawns._solver import iter_answer_chunks

_MIN_ANSWERS_FOR_NOTICE = 10  # fewer answers are often all equal, and nobody relies on so few
_UTF16_ANSWER_PATTERN = "A\0l\0|B\0o\0"


def verify(
    stream: StreamSource, answers: Source, rule: Rule, *, progress: Progress | None = None
) -> Verdict:
    """Check `answers` against `stream` under `rule`, in the time and memory of `write_answers`.

    The verdict's line is a line of `answers`. An invalid line of `stream` raises InputError. If 10
    or more expected answers are all equal, the message of a pass has a second line that says so.

    >>> print(verify(b"9 0\\n2\\n1 5 1\\n1 6 1\\n", b"Alice\\nAlice\\n", "winner"))
    line 2: wrong answer at update 2: expected 'Bob', got 'Alice'
    """
    winners = set[str]()
    expected_chunks = iter_answer_chunks(stream, rule, progress=progress)
    expected = ExpectedOutput(record_winners(expected_chunks, winners))
    if mismatch := _find_first_mismatch(expected, answers):
        fault, line_number = mismatch
        return Verdict(str(fault), line_number)
    answer_count = expected.count_consumed_lines()
    message = f"right: {format_count(answer_count, 'answer')}"
    notice = format_constant_answer_notice(winners, answer_count)
    return Verdict(f"{message}\n{notice}" if notice else message)


def compare_answers(expected_chunks: Chunks, answers: Source) -> Fault | None:
    """Return the first difference between `answers` and `expected_chunks`."""
    mismatch = _find_first_mismatch(ExpectedOutput(expected_chunks), answers)
    return mismatch[0] if mismatch else None


def record_winners(answer_chunks: Chunks, winners: set[str]) -> Chunks:
    """Yield `answer_chunks`, and add each name that occurs in them to `winners`."""
    for chunk, line_count in answer_chunks:
        for name in {"Alice", "Bob"} - winners:
            if name[0].encode() in bytes(chunk):
                winners.add(name)
        yield chunk, line_count


def format_constant_answer_notice(winners: set[str], answer_count: int) -> str | None:
    """Return a notice if `winners` has one name, since a pass then proves almost nothing."""
    if len(winners) != 1 or answer_count < _MIN_ANSWERS_FOR_NOTICE:
        return None
    [name] = winners
    return (
        f"note: every expected answer is {name}, so a constant output passes; "
        "'pawns cases' writes streams with both answers"
    )


def _find_first_mismatch(expected: ExpectedOutput, answers: Source) -> tuple[Fault, int] | None:
    """Return the first fault in `answers`, with its line number."""
    # Like an online judge, ignore whitespace, but no punctuation, comment or header line.
    reader = Reader(answers, separators=WHITESPACE, allow_comments=False)
    try:
        expected.skip_matching_lines(reader)
        actual_line = reader.read_line().decode(errors="replace")
        line_number = reader.line_number
        expected_line = expected.peek_line().decode()
        is_truncated = expected_line.startswith(actual_line) and not reader.has_next_line()
    except InputError as error:
        if not reader.has_failed:  # the error is in the stream
            raise
        detail = f"each answer needs its own line: {error.cause}"
        return Fault(FaultKind.WRONG_FORMAT, detail), error.line
    if expected_line:
        update = expected.count_consumed_lines() + 1
        if is_truncated:
            return _describe_missing_output(expected_line, actual_line, update), line_number
        return _describe_wrong_line(expected_line, actual_line, update), line_number
    if actual_line:
        detail = f"{quote_text(actual_line)} follows the last answer"
        return Fault(FaultKind.EXTRA_OUTPUT, detail), line_number
    return None


def _describe_missing_output(expected_line: str, partial_line: str, update: int) -> Fault:
    if partial_line:
        detail = f"expected {expected_line!r}, but the output ends after {partial_line!r}"
    elif update > 1:
        detail = f"expected {expected_line!r}, but the output ends"
    else:
        detail = NO_OUTPUT_DETAIL
    return Fault(FaultKind.MISSING_OUTPUT, detail, update)


def _describe_wrong_line(expected_line: str, actual_line: str, update: int) -> Fault:
    if actual_line.count("Alice") + actual_line.count("Bob") > 1:
        detail = f"each answer needs its own line: {quote_text(actual_line)}"
        return Fault(FaultKind.WRONG_FORMAT, detail, update)
    if re.search(_UTF16_ANSWER_PATTERN, actual_line):
        detail = "this is not UTF-8 text; save the answers as UTF-8"
        return Fault(FaultKind.WRONG_FORMAT, detail, update)
    is_case_error = actual_line.lower() == expected_line.lower()
    kind = FaultKind.WRONG_CASE if is_case_error else FaultKind.WRONG_ANSWER
    return Fault(kind, f"expected {expected_line!r}, got {quote_text(actual_line)}", update)
