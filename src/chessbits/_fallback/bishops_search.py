"""The fallback of cython/bishops_search.pyx: enumerates placements in lexicographic order.

It backtracks on an explicit stack, and prunes with a maximum matching. Cell c is bit c of a mask.
Each function requires `bishop_count` >= 1, and starts at `first_placement` unless that is empty.
"""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import batched, chain
from threading import synchronized_iterator

from chessbits._definitions.bishops_graph import BoardGraph, compute_matching_size
from chessbits._fallback.bishops_rows import format_rows
from chessbits._typing import Chunks

_MIN_BISHOPS_FOR_MATCHING = 4  # with fewer remaining, a dead end is cheaper than a matching
_UNKNOWN_SLACK = -1  # any negative slack is recomputed
_CELLS_PER_CHUNK = 4096  # amortizes a write, without delaying the first lines


def iter_line_chunks(
    row_count: int,
    column_count: int,
    bishop_count: int,
    blocked: Collection[int],
    first_placement: tuple[int, ...],
) -> Chunks:
    """Yield the placements as lines of text."""
    row_chunks = iter_row_chunks(row_count, column_count, bishop_count, blocked, first_placement)
    for cells, placement_count in row_chunks:
        yield format_rows(cells, placement_count), placement_count


def iter_row_chunks(
    row_count: int,
    column_count: int,
    bishop_count: int,
    blocked: Collection[int],
    first_placement: tuple[int, ...],
) -> Iterator[tuple[memoryview, int]]:
    """Yield flat int16 arrays of cells with their placement counts, each valid until the next."""
    placements = _search_placements(row_count, column_count, bishop_count, blocked, first_placement)
    for batch in batched(placements, 1 + _CELLS_PER_CHUNK // bishop_count, strict=False):
        yield memoryview(array("h", chain.from_iterable(batch))), len(batch)


def _search_placements(
    row_count: int,
    column_count: int,
    bishop_count: int,
    blocked: Collection[int],
    first_placement: tuple[int, ...],
) -> Iterator[tuple[int, ...]]:
    """Yield the placements as tuples of cells."""
    graph = BoardGraph(row_count, column_count, blocked)
    safe_masks = _compute_safe_masks(row_count, column_count)

    def compute_slack(prefix: tuple[int, ...], first_cell: int) -> int:
        """Return how many more bishops than required fit after `prefix`, from `first_cell` on."""
        color_graphs = graph.build_color_graphs(prefix, first_cell)
        return len(prefix) + sum(map(compute_matching_size, color_graphs)) - bishop_count

    open_cells = set(safe_masks).difference(blocked)
    if compute_slack((), 1) == 0:  # most cells are then in no placement
        open_cells = {cell for cell in open_cells if compute_slack((cell,), 1) == 0}
    open_mask = sum(1 << cell for cell in open_cells)

    # Each entry is a prefix, the mask of its open cells, and a lower bound on its slack.
    stack: list[tuple[tuple[int, ...], int, int]] = []
    for index, cell in enumerate(first_placement[:-1]):
        later_mask = _clear_bits_below(open_mask, cell + 1)
        stack.append((first_placement[:index], later_mask, _UNKNOWN_SLACK))
        open_mask &= safe_masks[cell]
    open_mask = _clear_bits_below(open_mask, max(first_placement, default=0))
    stack.append((first_placement[:-1], open_mask, _UNKNOWN_SLACK))

    while stack:
        prefix, open_mask, slack = stack.pop()
        remaining_count = bishop_count - len(prefix)
        if remaining_count == 1:
            for cell in _iter_set_bits(open_mask):
                yield (*prefix, cell)
        elif open_mask.bit_count() >= remaining_count:
            cell_mask = open_mask & -open_mask
            cell = cell_mask.bit_length() - 1
            if slack < 0 and remaining_count >= _MIN_BISHOPS_FOR_MATCHING:
                slack = compute_slack(prefix, cell)
                if slack < 0:
                    continue
            if slack >= 0 and open_mask.bit_count() == remaining_count:
                yield (*prefix, *_iter_set_bits(open_mask))
                continue
            # Either branch reduces the slack by at most 1. The one with a bishop is popped first.
            open_mask ^= cell_mask
            stack.append((prefix, open_mask, slack - 1))
            stack.append(((*prefix, cell), open_mask & safe_masks[cell], slack - 1))


# Threads may share the kernel's iterator, but not a plain generator.
iter_placements = synchronized_iterator(_search_placements)


def _compute_safe_masks(row_count: int, column_count: int) -> dict[int, int]:
    """Map each cell to the mask of the cells that it does not attack."""
    coordinates = {
        index + 1: divmod(index, column_count) for index in range(row_count * column_count)
    }
    diagonal_masks = defaultdict[int, int](int)
    antidiagonal_masks = defaultdict[int, int](int)
    for cell, (row, column) in coordinates.items():
        diagonal_masks[row - column] |= 1 << cell
        antidiagonal_masks[row + column] |= 1 << cell
    return {
        cell: ~(diagonal_masks[row - column] | antidiagonal_masks[row + column])
        for cell, (row, column) in coordinates.items()
    }


def _clear_bits_below(mask: int, bit_index: int) -> int:
    return mask & (-1 << bit_index)


def _iter_set_bits(mask: int) -> Iterator[int]:
    while mask:
        lowest_mask = mask & -mask
        yield lowest_mask.bit_length() - 1
        mask ^= lowest_mask
