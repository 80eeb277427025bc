"""Enumerates a range of placements: as tuples, as an array, as lines or as drawn boards."""

from collections.abc import Iterator
from typing import Any

lazy import numpy as np
lazy import numpy.typing as npt

from chessbits._backend import kernels
from chessbits._io.decimal_text import abbreviate_integer
from chessbits._io.output import write_chunks
from chessbits._typing import Chunks, Integer, Progress, Target
from chessbits._validation import validate_integer
from chessbits.bishops._board import MAX_SIDE, Board, Cells, validate_board
from chessbits.bishops._formats import NO_PLACEMENT, RowChunks, format_boards, format_lines
lazy from chessbits.bishops._counting import count
lazy from chessbits.bishops._ranking import unrank_placement

# Up to this size, an array is allocated from `limit` alone, without counting the placements.
_MAX_PREALLOCATED_CELLS = 1 << 27

type CellDType = npt.DTypeLike
type CellArray = npt.NDArray[np.integer[Any]]


def placements(
    board: Board, k: Integer, *, start: Integer = 0, blocked: Cells = ()
) -> Iterator[tuple[int, ...]]:
    """Iterate over the placements of `k` bishops in lexicographic order, from index `start`.

    The search has no long dead ends, and uses constant memory.
    A small `start` is reached by enumeration. A large one is found by counting, which takes a few
    times as long as `rank` and has the same limits.

    >>> list(placements(2, 2)), list(placements(2, 2, start=1, blocked=[1]))
    ([(1, 2), (1, 3), (2, 4), (3, 4)], [(3, 4)])
    """
    return PlacementRange(board, k, start, None, blocked).iter_placements()


def array(
    board: Board,
    k: Integer,
    *,
    start: Integer = 0,
    limit: Integer | None = None,
    blocked: Cells = (),
    dtype: CellDType = "int64",
) -> CellArray:
    """Return the placements, or `limit` of them, as a NumPy array with one in each row.

    `dtype` is any integer type that holds the last cell of `board`, as int16 always does. Time and
    memory are proportional to the array's size in bytes. The limits are those of `placements`,
    and also those of `count` unless `limit` keeps the array within 2^27 elements.

    >>> array(2, 2, start=1, dtype="uint8").tolist()
    [[1, 3], [2, 4], [3, 4]]
    """
    cell_dtype = _validate_dtype(dtype, validate_board(board, (), 1, MAX_SIDE).cell_count)
    placement_range = PlacementRange(board, k, start, limit, blocked)
    rows = _allocate_rows(placement_range.compute_max_length(), placement_range.k, cell_dtype)
    flat_rows = rows.reshape(-1)
    offset = 0
    for cells, _ in placement_range.iter_row_chunks():
        flat_rows[offset : offset + len(cells)] = cells
        offset += len(cells)
    if offset < flat_rows.size:
        return rows[: offset // placement_range.k].copy()
    return rows


def write(
    file: Target,
    board: Board,
    k: Integer,
    *,
    start: Integer = 0,
    limit: Integer | None = None,
    blocked: Cells = (),
    draw: bool = False,
    progress: Progress | None = None,
) -> None:
    """Write the placements, or `limit` of them, to `file`: one per line, or as boards with `draw`.

    The placement of 0 bishops is the line `empty`. If there is no placement, the whole listing is
    the line `none`. Consecutive ranges concatenate to the whole listing, byte for byte. The cost
    and limits are those of `placements`. `progress` receives a 0 for each percent of the search
    for `start`, and then numbers of placements.

    >>> import io
    >>> write(file := io.BytesIO(), 2, 2, start=1, limit=2)
    >>> file.getvalue()
    b'1 3\\n2 4\\n'
    """
    placement_range = PlacementRange(board, k, start, limit, blocked, progress)
    chunks = placement_range.iter_board_chunks() if draw else placement_range.iter_line_chunks()
    write_chunks(file, chunks, progress)


class PlacementRange:
    """Up to `limit` placements from index `start`. The constructor finds the first of them."""

    def __init__(
        self,
        board: Board,
        k: Integer,
        start: Integer,
        limit: Integer | None,
        blocked: Cells,
        progress: Progress | None = None,
    ) -> None:
        self.board = validate_board(board, blocked, 1, MAX_SIDE)
        self.k = validate_integer(k, "k")
        self.start = validate_integer(start, "start")
        self.limit = None if limit is None else validate_integer(limit, "limit")
        self._is_feasible = self.k <= self.board.compute_max_bishops()
        first_placement = self._find_first_placement(progress)
        self._is_empty = first_placement is None
        self._needs_search = self.k > 0 and not self._is_empty
        self._search_arguments = (
            self.board.row_count,
            self.board.column_count,
            self.k,
            self.board.blocked,
            first_placement or (),
        )

    def compute_max_length(self) -> int:
        """Return the number of placements, or `limit` if an array of that size is small."""
        if self._is_empty or self.limit == 0:
            return 0
        if self.limit is not None and 0 < self.limit * self.k <= _MAX_PREALLOCATED_CELLS:
            return self.limit
        sides = self.board.row_count, self.board.column_count
        remaining_count = count(sides, self.k, blocked=self.board.blocked) - self.start
        return remaining_count if self.limit is None else min(self.limit, remaining_count)

    def iter_placements(self) -> Iterator[tuple[int, ...]]:
        """Return an iterator over the placements from `start`. It ignores `limit`."""
        if self._needs_search:
            return kernels.bishops_search.iter_placements(*self._search_arguments)
        return iter([] if self._is_empty else [()])

    def iter_row_chunks(self) -> RowChunks:
        if self._needs_search:
            chunks = kernels.bishops_search.iter_row_chunks(*self._search_arguments)
        else:
            chunks = iter([] if self._is_empty else [(memoryview(b"").cast("h"), 1)])
        return chunks if self.limit is None else _limit_row_count(chunks, self.limit)

    def iter_line_chunks(self) -> Chunks:
        if self._needs_search:
            chunks = kernels.bishops_search.iter_line_chunks(*self._search_arguments)
        elif self._is_feasible:
            chunks = format_lines(self.iter_row_chunks())
        else:
            chunks = iter([] if self.start else [(f"{NO_PLACEMENT}\n".encode(), 1)])
        return chunks if self.limit is None else _limit_line_count(chunks, self.limit)

    def iter_board_chunks(self) -> Chunks:
        if not self._is_feasible:
            return self.iter_line_chunks()
        return format_boards(self.iter_row_chunks(), self.board, is_continuation=self.start > 0)

    def _find_first_placement(self, progress: Progress | None) -> tuple[int, ...] | None:
        """Return the placement at `start`, or () if `start` is 0, or None if there is none."""
        if not self._is_feasible:
            return None
        if self.start == 0:
            return ()
        if self.k == 0:
            return None
        return unrank_placement(self.board, self.k, self.start, progress)


def _limit_row_count(chunks: RowChunks, max_row_count: int) -> RowChunks:
    """Yield `chunks` up to `max_row_count` rows, truncating the last chunk if necessary."""
    remaining_count = max_row_count
    while remaining_count and (chunk := next(chunks, None)):
        cells, row_count = chunk
        if row_count > remaining_count:
            cells = cells[: len(cells) // row_count * remaining_count]
            row_count = remaining_count
        remaining_count -= row_count
        yield cells, row_count


def _limit_line_count(chunks: Chunks, max_line_count: int) -> Chunks:
    """Yield `chunks` up to `max_line_count` lines, truncating the last chunk if necessary."""
    remaining_count = max_line_count
    while remaining_count and (chunk := next(chunks, None)):
        text, line_count = chunk
        if line_count > remaining_count:
            excess_text = bytes(text).split(b"\n", remaining_count)[-1]
            text = text[: -len(excess_text)]
            line_count = remaining_count
        remaining_count -= line_count
        yield text, line_count


def _validate_dtype(dtype: CellDType, max_cell: int) -> np.dtype[np.integer[Any]]:
    cell_dtype: np.dtype[Any] = np.dtype(dtype)
    if cell_dtype.kind not in "iu":
        raise TypeError(f"dtype must be an integer type, not {cell_dtype}")
    if np.iinfo(cell_dtype).max < max_cell:
        raise ValueError(f"dtype must hold the cells 1 to {max_cell}, and {cell_dtype} does not")
    return cell_dtype


def _allocate_rows(row_count: int, k: int, dtype: np.dtype[np.integer[Any]]) -> CellArray:
    try:
        return np.empty((row_count, k), dtype)
    except MemoryError, ValueError:
        if row_count == 0:
            raise ValueError(
                f"k={abbreviate_integer(k)} exceeds the maximum dimension of a NumPy array"
            ) from None
        raise MemoryError(
            f"cannot allocate {abbreviate_integer(row_count)} rows of {k} cells; "
            "pass a smaller limit"
        ) from None
