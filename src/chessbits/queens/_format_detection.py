"""Determines from the first line of a file whether it is a b-file or terms without indices."""

from chessbits._frozen_record import FrozenRecord
from chessbits._io.decimal_text import format_count, parse_decimal
from chessbits._io.reader import HEADER_HINT, Reader
from chessbits.queens._sequences import OeisSequence

# A longer line is no header, so its other fields are left to the verifier's faster comparison.
_MAX_PARSED_FIELDS = 64


class TermFileLayout(FrozenRecord):
    has_indices: bool
    start: int | None  # the first index, or None if neither the file nor the caller states it
    hint: str  # a suffix for a verdict, which says how the file was read, and why


def detect_layout(
    reader: Reader, first_fields: list[str], sequence: OeisSequence, start: int | None
) -> TermFileLayout:
    """Return the layout of a file, given the `first_fields` that `reader` has just returned."""
    line_number, source_line = reader.find_source_line()
    with reader.wrap_value_errors(HEADER_HINT):
        numbers = [parse_decimal(field) for field in first_fields[:_MAX_PARSED_FIELDS]]
    if len(first_fields) != 2:
        reason = f"has {format_count(len(first_fields), 'number')}"
    elif start not in (None, numbers[0]):
        reason = "does not begin with the specified start"
    elif _is_two_term_data_line(reader, source_line, numbers, sequence, start):
        reason = "is the first two terms"
    else:
        # An index before the offset is a mismatch, which the verifier reports.
        start = sequence.validate_range(max(numbers[0], sequence.offset), 1, "index")
        hint = f"; it was read as a b-file, because line {line_number} has 2 numbers"
        return TermFileLayout(has_indices=True, start=start, hint=hint)
    hint = f"; it was read as terms without indices, because line {line_number} {reason}"
    return TermFileLayout(has_indices=False, start=start, hint=hint)


def _is_two_term_data_line(
    reader: Reader, line: bytes, numbers: list[int], sequence: OeisSequence, start: int | None
) -> bool:
    """Return whether `line`, which has two `numbers`, is the DATA line of the first two terms."""
    text, _, _comment = line.partition(b"#")
    first_index = sequence.offset if start is None else start
    if b", " not in text or numbers != sequence.compute_list(first_index, 2):
        return False
    # The same line can begin a correct b-file. That reading is preferred if more lines follow.
    index, term = numbers
    is_correct_record = index >= sequence.offset and sequence.compute_term(index) == term
    return not (is_correct_record and start is None and reader.has_next_line())
