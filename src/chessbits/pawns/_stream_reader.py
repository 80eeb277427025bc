"""Parses a stream and applies it to a board. Every error message about a stream comes from here."""

from collections.abc import Iterator

from chessbits._backend import kernels
from chessbits._buffers import allocate_uint64_buffer
from chessbits._definitions.pawns_keys import MAX_CELL_COUNT, decode_key
from chessbits._io.decimal_text import abbreviate_integer, parse_decimal
from chessbits._io.reader import HEADER_HINT, Reader, validate_field_count
from chessbits._typing import Progress
from chessbits._validation import validate_integer
from chessbits.pawns._formats import StreamSource, convert_to_source
from chessbits.pawns._rules import (
    Rule,
    is_staircase,
    make_color_error,
    make_occupancy_error,
    make_position_error,
    validate_cell_count,
)

_UPDATE_LAYOUTS = {1: "1 position color", 2: "2 position"}  # by update type


class StreamReader:
    """Applies `source` to `board` as it arrives. An invalid line raises InputError when reached.

    The constructor reads the line `N M`. Call `read_initial_pawns` or `skip_to_updates` next, and
    then `read_updates`. `progress` counts bytes.
    """

    def __init__(self, source: StreamSource, rule: Rule, progress: Progress | None = None) -> None:
        self.board = kernels.pawns_board.PawnBoard(is_staircase(rule))
        self.cell_count = 0
        self.pawn_count = 0  # at the start
        self.update_count = 0  # known only after the initial pawns
        self._reader = Reader(convert_to_source(source), progress)
        self._text_kernel = kernels.pawns_text
        self._is_update_section = False
        self._remaining_count = 0  # of the lines in the current section
        self._read_first_line()

    def read_initial_pawns(self) -> Iterator[memoryview]:
        """Insert the initial pawns and yield their keys in chunks. Then read `update_count`."""
        for keys, _ in self._apply_lines(self.pawn_count, find_moves=False):
            yield keys
        with self._reader.wrap_value_errors():
            [update_count] = self._parse_numbers(self._read_required_fields(), "Q")
            validate_integer(update_count, "the update count Q", maximum=MAX_CELL_COUNT)
        self.update_count = self._remaining_count = update_count
        self._is_update_section = True

    def skip_to_updates(self) -> None:
        """Insert the initial pawns, and read `update_count`."""
        for _ in self.read_initial_pawns():
            pass

    def read_updates(
        self, max_count: int = MAX_CELL_COUNT, find_moves: bool = False
    ) -> Iterator[tuple[memoryview, memoryview]]:
        """Apply up to `max_count` more updates, and yield chunks of their keys and results.

        The results are those of `PawnBoard.apply_updates`. After the last update, check for EOF.
        """
        yield from self._apply_lines(min(max_count, self._remaining_count), find_moves)
        if not self._remaining_count and self._reader.read_fields():
            message = f"more updates than the {self.update_count} declared"
            raise self._reader.make_input_error(message)

    def _read_first_line(self) -> None:
        reader = self._reader
        reader.skip_header_lines()
        with reader.wrap_value_errors(HEADER_HINT):
            cell_count, pawn_count = self._parse_numbers(self._read_required_fields(), "N M")
        with reader.wrap_value_errors():
            validate_cell_count(cell_count, "the cell count N")
            validate_integer(pawn_count, "the pawn count M")
            if pawn_count > cell_count:
                pawn_text = abbreviate_integer(pawn_count)
                raise ValueError(f"{pawn_text} pawns do not fit on {cell_count} cells")
        self.cell_count = cell_count
        self.pawn_count = self._remaining_count = pawn_count

    def _apply_lines(
        self, line_count: int, find_moves: bool
    ) -> Iterator[tuple[memoryview, memoryview]]:
        """Apply the next `line_count` lines, and yield chunks of their keys and results."""
        results_per_key = 2 if find_moves else 1
        while line_count:
            byte_count, keys = self._peek_keys(line_count)
            results = allocate_uint64_buffer(len(keys) * results_per_key)
            applied_count = self.board.apply_updates(keys, results, find_moves)
            if not applied_count:
                with self._reader.wrap_value_errors():
                    fields = self._read_required_fields()
                    if keys:
                        raise make_occupancy_error(*decode_key(keys[0]))
                    raise self._make_line_error(fields)
            if applied_count < len(keys):  # the next iteration reports the rejected line
                byte_count, keys = self._peek_keys(applied_count)
            self._reader.consume_bytes(byte_count)
            self._remaining_count -= applied_count
            line_count -= applied_count
            yield keys, results[: applied_count * results_per_key]

    def _peek_keys(self, max_count: int) -> tuple[int, memoryview]:
        """Parse up to `max_count` lines of one block. Return their size in bytes, and the keys."""
        block = self._reader.peek_block()
        if not block:
            return 0, allocate_uint64_buffer(0)
        return self._text_kernel.parse_keys(
            block, max_count, self._is_update_section, self.cell_count
        )

    def _make_line_error(self, fields: list[str]) -> ValueError:
        """Return or raise the error for a line that `parse_keys` rejected."""
        if self._is_update_section:
            update_type = parse_decimal(fields[0])
            if update_type not in _UPDATE_LAYOUTS:
                type_text = abbreviate_integer(update_type)
                return ValueError(f"the update type must be 1 or 2, not {type_text}")
            _, *numbers = self._parse_numbers(fields, _UPDATE_LAYOUTS[update_type])
        else:
            numbers = self._parse_numbers(fields, "position color")
        if not 1 <= numbers[0] <= self.cell_count:
            return make_position_error(numbers[0], self.cell_count)
        return make_color_error(numbers[-1])

    def _read_required_fields(self) -> list[str]:
        fields = self._reader.read_fields()
        if not fields:
            raise ValueError(f"the input ends before {self._describe_expected_line()}")
        return fields

    def _parse_numbers(self, fields: list[str], layout: str) -> list[int]:
        try:
            validate_field_count(fields, layout)
        except ValueError as error:
            raise ValueError(f"{error} (reading {self._describe_expected_line()})") from None
        return [parse_decimal(field) for field in fields]

    def _describe_expected_line(self) -> str:
        if not self.cell_count:
            return "the first line, with the cell count N and the pawn count M"
        if not self._remaining_count:
            return f"the update count Q, which follows the {self.pawn_count} declared pawns"
        noun = "update" if self._is_update_section else "pawn"
        total_count = self.update_count if self._is_update_section else self.pawn_count
        return f"{noun} {total_count - self._remaining_count + 1} of the {total_count} declared"


def open_stream(source: StreamSource) -> StreamReader:
    """Return a reader for a caller that needs the keys of `source`, and no values."""
    return StreamReader(source, "gap-xor")  # the cheaper rule; validity is the same under both


def validate_stream(source: StreamSource) -> tuple[int, int, int]:
    """Return the cell, pawn and update counts of `source`, or raise InputError if it is invalid."""
    reader = open_stream(source)
    reader.skip_to_updates()
    for _ in reader.read_updates():
        pass
    return reader.cell_count, reader.pawn_count, reader.update_count
