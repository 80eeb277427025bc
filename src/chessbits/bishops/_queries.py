"""Parses boards, and the `n k` queries that `bishops list` and `bishops count` read."""

import re
from collections.abc import Collection, Iterator

from chessbits._io.decimal_text import parse_number_expression, quote_text
from chessbits._io.reader import HEADER_HINT, Reader, validate_field_count
from chessbits.bishops._board import MAX_SIDE, validate_board

type BoardQuery = tuple[tuple[int, int], int]
"""The rows and columns of a board, and a number of bishops."""

_TERMINATOR_QUERY = ((0, 0), 0)  # ends the input of UVa 861 and 10237
# In a column's name, a word takes precedence over a letter, as in `n_bishops`.
_COLUMN_NAME_PATTERNS = (
    r"(?P<k>bishop|piece)|(?P<n>board|size|side|dimension|width|length)",
    r"(?<![a-z])(?:(?P<k>k)|(?P<n>n))(?![a-z])",
)


def parse_board(text: str) -> tuple[int, int]:
    """Parse `N` or `ROWSxCOLUMNS`, and return the rows and columns."""
    sides = re.split("[xX\N{MULTIPLICATION SIGN}]", text)
    if len(sides) > 2 or not all(sides):
        raise ValueError(f"{quote_text(text)} is not a board, such as 8 or 3x5")
    return parse_number_expression(sides[0]), parse_number_expression(sides[-1])


def read_queries(reader: Reader, is_interactive: bool = False) -> Iterator[BoardQuery]:
    """Yield the query on each line of `reader`.

    `0 0` is a terminator if `is_interactive`, or as the last line of an input with no header.
    """
    has_header = _read_header(reader, is_interactive)
    for query in _parse_queries(reader):
        may_be_terminator = query == _TERMINATOR_QUERY and not has_header
        if may_be_terminator and (is_interactive or not reader.has_next_line()):
            return
        yield query


def read_listing_query(
    reader: Reader, blocked: Collection[int], is_interactive: bool = False
) -> BoardQuery:
    """Return the only query of `reader`, if its board with `blocked` can be enumerated."""
    _read_header(reader, is_interactive)
    queries = _parse_queries(reader)
    query = next(queries, None)
    if query is None:
        raise reader.make_input_error("expected the line 'n k', found nothing")
    with reader.wrap_value_errors():
        validate_board(query[0], blocked, 1, MAX_SIDE)
    if not is_interactive and next(queries, None):
        raise reader.make_input_error("'list' takes a single 'n k' line")
    return query


def _parse_queries(reader: Reader) -> Iterator[BoardQuery]:
    if not reader.has_next_line() and not reader.is_blank:
        raise reader.make_input_error("the input ends with no line 'n k'")
    hint = HEADER_HINT
    while fields := reader.read_fields():
        with reader.wrap_value_errors(hint):
            validate_field_count(fields, "n k")
            query = parse_board(fields[0]), parse_number_expression(fields[1])
        hint = ""
        yield query


def _read_header(reader: Reader, is_interactive: bool) -> bool:
    """Consume the lines above the queries, and return whether one of them is a header.

    The last line that names both n and k decides their order, and k before n is an InputError.
    """
    if is_interactive:  # on a terminal, a line that resembles a header is a typing error
        return False
    has_header = False
    reversed_line_number = None
    for line_number, source_line in reader.read_preamble():
        text, _, comment = source_line.decode(errors="replace").partition("#")
        if re.search(r"\w", text):
            has_header = True
        elif len(re.findall(r"\w+", comment)) == 2:  # as from numpy.savetxt(header="k n")
            text = comment
        variables = _classify_columns(text)
        if "n" in variables and "k" in variables:
            has_header = True
            is_reversed = "n" in variables[variables.index("k") :]
            reversed_line_number = line_number if is_reversed else None
    if reversed_line_number:
        raise reader.make_input_error(
            "this header names k before n, but the order is 'n k'; "
            "swap the columns or, if this line is a title, put the header 'n k' below it",
            reversed_line_number,
        )
    return has_header


def _classify_columns(header: str) -> list[str | None]:
    """Return the variable that each column of `header` refers to."""
    header = header.strip().lower()
    column_names = re.split(r'[,;|\t]|  |" "', header)
    is_title = " on " in header  # such as "Bishops on a board"
    if len(column_names) == 1 and not is_title:
        column_names = header.split()
    return [_classify_column(name) for name in column_names]


def _classify_column(name: str) -> str | None:
    """Return the variable that a column's `name` refers to: "n", "k" or None."""
    for pattern in _COLUMN_NAME_PATTERNS:
        if match := re.search(pattern, name):
            return match.lastgroup
    return None
