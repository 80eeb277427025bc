"""The two text formats of placements: a line of cell numbers, or a drawn board."""

from collections.abc import Iterator

from chessbits._backend import kernels
from chessbits._typing import Chunks
from chessbits.bishops._board import ValidatedBoard

EMPTY_PLACEMENT = "empty"  # the line of the placement of 0 bishops
NO_PLACEMENT = "none"  # the only line of a listing without placements
_DRAWING_CHUNK_BYTES = 1 << 18  # a chunk then stays in the L2 cache until it is written

type RowChunks = Iterator[tuple[memoryview, int]]
"""Placements as (cells, row count) pairs. `cells` is a flat array with one placement per row."""


def format_lines(row_chunks: RowChunks) -> Chunks:
    """Yield one line for each placement in `row_chunks`."""
    format_rows = kernels.bishops_rows.format_rows
    for cells, row_count in row_chunks:
        if cells:
            yield format_rows(cells, row_count), row_count
        else:
            yield f"{EMPTY_PLACEMENT}\n".encode() * row_count, row_count


def format_boards(row_chunks: RowChunks, board: ValidatedBoard, is_continuation: bool) -> Chunks:
    """Yield a drawing of `board` for each placement, with blank lines between the drawings.

    With `is_continuation`, a blank line also precedes the first.
    """
    draw_boards = kernels.bishops_rows.draw_boards
    template = _draw_empty_board(board)
    boards_per_chunk = 1 + _DRAWING_CHUNK_BYTES // len(template)
    text_offset = 0 if is_continuation else 1
    for cells, row_count in row_chunks:
        bishop_count = len(cells) // row_count
        for start in range(0, row_count, boards_per_chunk):
            stop = min(start + boards_per_chunk, row_count)
            chunk_cells = cells[start * bishop_count : stop * bishop_count]
            text = draw_boards(chunk_cells, stop - start, template)
            yield memoryview(text)[text_offset:], stop - start
            text_offset = 0


def _draw_empty_board(board: ValidatedBoard) -> bytes:
    """Return a blank line and `board` without bishops. Cell c is at offset 2c - 1."""
    row_text = b". " * (board.column_count - 1) + b".\n"
    text = bytearray(b"\n" + row_text * board.row_count)
    for cell in board.blocked:
        text[2 * cell - 1] = ord("#")
    return text.take_bytes()
