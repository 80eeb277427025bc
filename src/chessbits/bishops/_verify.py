"""Verifies a listing: compares it with the expected text, and parses only the first mismatch."""

from contextlib import suppress

from chessbits._io.decimal_text import abbreviate_integer, format_count, parse_decimal, quote_text
from chessbits._io.expected_output import ExpectedOutput
from chessbits._io.reader import InputError, Reader
from chessbits._io.syntax import is_header_line
from chessbits._process import FaultKind
from chessbits._typing import Integer, Progress, Source
from chessbits._verdict import Verdict
from chessbits.bishops._board import Board, Cells
from chessbits.bishops._enumeration import PlacementRange
from chessbits.bishops._formats import EMPTY_PLACEMENT, NO_PLACEMENT
from chessbits.bishops._strict_reader import StrictListingReader

_KEYWORDS = (EMPTY_PLACEMENT, NO_PLACEMENT)
_LOOKAHEAD_BYTES = 1 << 24  # searched for an expected line, before it is reported as missing


def verify(
    source: Source,
    board: Board,
    k: Integer,
    *,
    start: Integer = 0,
    limit: Integer | None = None,
    blocked: Cells = (),
    strict: bool = False,
    progress: Progress | None = None,
) -> Verdict:
    """Check that `source` contains the lines that `write` produces for the same arguments.

    With `strict`, it must also have their format: plain digits, single spaces and no blank lines.
    CRLF, trailing spaces and a missing final newline are allowed. Without `strict`, a line that
    cannot be parsed raises InputError.

    It takes constant memory, and time proportional to the text before the first mismatch. The
    limits are those of `placements`. `progress` receives a 0 for each percent of the search for
    `start`, and then numbers of bytes.

    >>> print(verify(b"1 2\\n1 4\\n", 2, 2))
    line 2: cells 1 and 4 share a diagonal
    >>> print(verify(b"1,2\\n", 2, 2, strict=True))
    line 1: expected plain digits separated by single spaces, not '1,2'
    """
    placement_range = PlacementRange(board, k, start, limit, blocked, progress)
    _, verdict = check_listing(source, placement_range, strict, progress)
    return verdict


def check_listing(
    source: Source, placement_range: PlacementRange, strict: bool, progress: Progress | None = None
) -> tuple[FaultKind | None, Verdict]:
    """Return the verdict of `verify`, after the kind of its fault."""
    expected_output = ExpectedOutput(placement_range.iter_line_chunks())
    if not strict:
        reader = Reader(source, progress, allow_comments=False)
        return _compare_listing(reader, expected_output, placement_range)
    reader = StrictListingReader(source, progress)
    try:
        kind, verdict = _compare_listing(reader, expected_output, placement_range)
    except InputError as error:  # the line is too long
        return FaultKind.WRONG_FORMAT, Verdict(error.cause, error.line)
    line_number = reader.valid_line_count + 1
    if reader.malformed_line is None or verdict.line not in (None, line_number):
        return kind, verdict
    expected_line = expected_output.peek_line().decode()
    kind = _classify_malformed_line(reader.malformed_line, expected_line)
    expected = "plain digits separated by single spaces"
    if expected_line in _KEYWORDS:
        expected = repr(expected_line)
    message = f"expected {expected}, not {quote_text(reader.malformed_line)}"
    return kind, Verdict(message, line_number)


def _classify_malformed_line(line: str, expected_line: str) -> FaultKind:
    if not expected_line:
        return FaultKind.EXTRA_OUTPUT
    if expected_line not in _KEYWORDS or line.strip() == expected_line:
        return FaultKind.WRONG_FORMAT
    if line.strip().lower() == expected_line:
        return FaultKind.WRONG_CASE
    return FaultKind.WRONG_ANSWER if line.strip() else FaultKind.MISSING_OUTPUT


def _compare_listing(
    reader: Reader, expected_output: ExpectedOutput, placement_range: PlacementRange
) -> tuple[FaultKind | None, Verdict]:
    """Skip the lines that match `expected_output`, and explain the first one that does not."""
    first_line = expected_output.peek_line().decode()
    expected_output.skip_matching_lines(reader)
    expected_line = expected_output.peek_line().decode()
    matching_count = expected_output.count_consumed_lines()
    if not reader.has_next_line():
        if expected_line:
            message = f"the listing ends, but {_describe_line(expected_line)} is missing"
            return FaultKind.MISSING_OUTPUT, Verdict(message, reader.line_number)
        return None, Verdict(f"right: {format_count(matching_count, 'line')}, in order")

    kind = FaultKind.WRONG_ANSWER if expected_line else FaultKind.EXTRA_OUTPUT
    is_header = matching_count == 0 and is_header_line(reader.peek_line())
    line = " ".join(reader.read_fields())
    line_number = reader.line_number
    if is_header and line.lower() not in _KEYWORDS:
        message = f"{quote_text(line)} is a header line, and a listing has none"
        return kind, Verdict(message, line_number)
    with reader.wrap_value_errors():
        validity_error = _find_validity_error(line, placement_range)
    if validity_error is not None:
        return kind, Verdict(validity_error, line_number)
    order_error = _describe_order_error(line, expected_line, first_line, placement_range, reader)
    return kind, Verdict(order_error, line_number)


def _find_validity_error(line: str, placement_range: PlacementRange) -> str | None:
    """Return why `line` cannot occur anywhere in the listing, or None if it can."""
    if line not in _KEYWORDS and line.lower() in _KEYWORDS:
        return f"'{line}' must be in lower case"
    if line == NO_PLACEMENT:
        return None
    cells = _parse_cells(line)
    if len(cells) != placement_range.k:
        actual_count = format_count(len(cells), "bishop")
        return f"this placement has {actual_count}, not {abbreviate_integer(placement_range.k)}"
    return placement_range.board.find_placement_error(cells)


def _describe_order_error(
    line: str, expected_line: str, first_line: str, placement_range: PlacementRange, reader: Reader
) -> str:
    """Describe the first mismatch, where `line` is valid. `expected_line` is "" at the end."""
    actual = _describe_line(line)
    expected = _describe_line(expected_line)
    is_partial_range = placement_range.start > 0 or placement_range.limit is not None
    if not expected_line and (line == NO_PLACEMENT or is_partial_range):
        return f"{actual} comes after the end"
    if line == NO_PLACEMENT:
        return f"expected {expected}, not {actual}"
    if _parse_cells(line) < _parse_cells(first_line):
        return f"{actual} belongs before the start, which is {_describe_line(first_line)}"
    if not expected_line or _parse_cells(line) < _parse_cells(expected_line):
        return f"{actual} is repeated"
    if line_number := _find_line_number(expected_line, reader):
        return f"{actual} is out of order: {expected}, on line {line_number}, comes first"
    return f"{expected} is missing before this line"


def _find_line_number(line: str, reader: Reader) -> int | None:
    """Return the number of `line`, if it occurs in the next _LOOKAHEAD_BYTES of `reader`."""
    delimited_line = f"\n{line}\n".encode()
    searched_bytes = 0
    with suppress(InputError):  # the earlier mismatch takes precedence
        while searched_bytes < _LOOKAHEAD_BYTES and (block := reader.peek_block()):
            line_offset = (b"\n" + block).find(delimited_line)
            if line_offset >= 0:
                reader.consume_bytes(line_offset + len(line) + 1)
                return reader.line_number
            reader.consume_bytes(len(block))
            searched_bytes += len(block)
    return None


def _describe_line(line: str) -> str:
    return f"the word '{line}'" if line in _KEYWORDS else f"the placement {line}"


def _parse_cells(line: str) -> list[int]:
    return [] if line == EMPTY_PLACEMENT else [parse_decimal(field) for field in line.split()]
