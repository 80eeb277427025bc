"""A board as a bipartite graph, in which a placement of bishops is a matching.

Each open cell is an edge between its diagonal and its antidiagonal. The two colors are separate
components. Color 0 contains cell 1.
"""

from collections.abc import Iterable

type ColorGraph = list[int]
"""For each diagonal of one color, the bit mask of the antidiagonals that it meets in open cells."""


class BoardGraph:
    """The graphs of both colors, each with its diagonals from left to right.

    A diagonal's offset is column - row. Its cell in row r is on antidiagonal r + offset // 2.
    """

    def __init__(self, row_count: int, column_count: int, blocked: Iterable[int]) -> None:
        self._column_count = column_count
        self._masks_by_offset = {}
        for offset in range(1 - row_count, column_count):
            first_bit = max(0, -offset) + offset // 2
            stop_bit = min(row_count, column_count - offset) + offset // 2
            self._masks_by_offset[offset] = (1 << stop_bit) - (1 << first_bit)
        for offset, antidiagonal_mask in map(self._locate_cell, blocked):
            self._masks_by_offset[offset] &= ~antidiagonal_mask

    def build_color_graphs(
        self, occupied: Iterable[int] = (), first_cell: int = 1
    ) -> list[ColorGraph]:
        """Return both graphs, without the cells before `first_cell` or attacked from `occupied`."""
        masks_by_offset = self._masks_by_offset.copy()
        free_masks = [-1, -1]
        for offset, antidiagonal_mask in map(self._locate_cell, occupied):
            masks_by_offset[offset] = 0
            free_masks[offset % 2] &= ~antidiagonal_mask
        row, column = divmod(first_cell - 1, self._column_count)
        graphs: list[ColorGraph] = [[], []]
        for offset, mask in masks_by_offset.items():
            first_row = row if row + offset >= column else row + 1
            first_bit = first_row + offset // 2
            if first_bit > 0:
                mask &= -1 << first_bit
            graphs[offset % 2].append(mask & free_masks[offset % 2])
        return graphs

    def compute_cell_origins(self, color: int) -> list[int]:
        """Return the origin of each diagonal of `color`.

        The number of its cell on antidiagonal a is origin + a * (column_count + 1).
        """
        return [
            offset + 1 - (offset // 2) * (self._column_count + 1)
            for offset in self._masks_by_offset
            if offset % 2 == color
        ]

    def _locate_cell(self, cell: int) -> tuple[int, int]:
        """Return the offset of the diagonal of `cell`, and the mask of its antidiagonal."""
        row, column = divmod(cell - 1, self._column_count)
        return column - row, 1 << ((row + column) // 2)


def compute_matching_size(graph: ColorGraph) -> int:
    """Return the size of a maximum matching, by a depth-first search for augmenting paths."""
    matched_diagonals: dict[int, int] = {}  # by the mask of the antidiagonal
    matched_mask = 0
    visited_mask = 0
    # In the order of their last bits, diagonals without blocked cells never displace each other.
    for diagonal in sorted(filter(None, graph)):
        path_diagonals = [diagonal]
        path_antidiagonals: list[int] = []
        while path_diagonals:
            if free_mask := path_diagonals[-1] & ~matched_mask:
                antidiagonal = free_mask & -free_mask
                path_antidiagonals.append(antidiagonal)
                matched_diagonals.update(zip(path_antidiagonals, path_diagonals, strict=True))
                matched_mask |= antidiagonal
                visited_mask = 0
                break
            if unvisited_mask := path_diagonals[-1] & ~visited_mask:
                antidiagonal = unvisited_mask & -unvisited_mask
                path_antidiagonals.append(antidiagonal)
                path_diagonals.append(matched_diagonals[antidiagonal])
                visited_mask |= antidiagonal
            else:
                del path_diagonals[-1], path_antidiagonals[-1:]
    return len(matched_diagonals)
