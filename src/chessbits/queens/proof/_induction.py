"""The induction that proves that a table computes the greedy queens (docs/queens-proof.md).

In comprehensions, x is a queen's column and y is its row.
"""

from itertools import count

from chessbits._definitions.queens_table import TransitionTable, ZeckendorfNode
from chessbits._definitions.zeckendorf import compute_parent
from chessbits._typing import Progress
from chessbits.queens.proof._windows import (
    FIRST_WINDOW_CENTER,
    StateWindow,
    build_window_nodes,
    compute_first_child,
    compute_queen_positions,
    compute_window_closure,
    list_first_nodes,
)

_WINDOW_RADIUS = 18  # a window then contains every possible attacker, which each step checks
_BAND_RADIUS = 6  # a safe lower row differs from R(n) by less than this


class NotProved(Exception):
    """A step of the proof failed."""


def check_induction(
    table: TransitionTable, progress: Progress | None = None
) -> tuple[int, int, int]:
    """Return the numbers of base columns, windows and steps checked, or raise NotProved."""
    _check_table_structure(table)
    base_column_count = _check_base_case(table)
    windows = compute_window_closure(table, _WINDOW_RADIUS)
    step_count = 0
    for window in windows:
        step_count += _check_inductive_step(table, window)
        if progress:
            progress(1)
    return base_column_count, len(windows), step_count


def require_condition(condition: bool, message: str) -> None:
    if not condition:
        raise NotProved(message)


def _check_table_structure(table: TransitionTable) -> None:
    require_condition(
        table.has_zeckendorf_transitions(), "a digit 1 must be allowed after a 0, and only then"
    )
    require_condition(table.children[0][0] == 0, "leading zeros change the state")
    max_offset_by_side = {0: _BAND_RADIUS - 2, 1: 1}
    for state, (side, offset) in enumerate(table.outputs):
        require_condition(
            side in max_offset_by_side and abs(offset) <= max_offset_by_side[side],
            f"state {state} has side={side} and offset={offset}, which is out of range",
        )


def _check_base_case(table: TransitionTable) -> int:
    """Check the columns that no window covers against the definition, and return their number."""
    column_count = compute_first_child(compute_first_child(FIRST_WINDOW_CENTER))
    require_condition(
        compute_first_child(FIRST_WINDOW_CENTER + _WINDOW_RADIUS + 1) <= column_count,
        "the three levels of a window can overlap",
    )
    queens = compute_queen_positions(table, list_first_nodes(table, column_count))
    rows: set[int] = set()
    antidiagonals: set[int] = set()
    diagonals: set[int] = set()
    free_row = 0
    for column, row in queens:
        free_row = next(y for y in count(free_row) if y not in rows)
        expected_row = next(
            y
            for y in count(free_row)
            if y not in rows and column + y not in antidiagonals and column - y not in diagonals
        )
        require_condition(
            row == expected_row, f"column {column} has row {row}, expected {expected_row}"
        )
        rows.add(row)
        antidiagonals.add(column + row)
        diagonals.add(column - row)
    _check_invariants(queens)
    return column_count


def _check_invariants(queens: list[tuple[int, int]]) -> None:
    """Check what the inductive step assumes about `queens`, which fill the columns before it."""
    column = len(queens)
    parent = compute_parent(column)
    rows = {y for _, y in queens}
    require_condition(rows.issuperset(range(parent - _BAND_RADIUS)), "a low row stays free")
    diagonals = {x - y for x, y in queens}
    require_condition(
        diagonals.issuperset(range(column - parent - _BAND_RADIUS)), "a diagonal stays free"
    )
    upper_diagonals = [y - x for x, y in queens if y >= x]
    require_condition(
        upper_diagonals == list(range(len(upper_diagonals))), "an upper diagonal is skipped"
    )


def _contains_all_attackers(
    top_level: list[ZeckendorfNode],
    middle_level: list[ZeckendorfNode],
    bottom_level: list[ZeckendorfNode],
    column: int,
    parent: int,
) -> bool:
    """Return whether the levels contain every queen that can attack the band of `column`.

    `parent` is R(column), the center of the band.
    """
    # The band, widened by more than any offset.
    min_row = parent - 2 * _BAND_RADIUS
    max_row = parent + 2 * _BAND_RADIUS
    first_top_column, first_top_parent, _ = top_level[0]
    last_top_column, last_top_parent, _ = top_level[-1]
    first_middle_column, _, _ = middle_level[0]
    last_middle_column, _, _ = middle_level[-1]
    first_bottom_column, first_bottom_parent, _ = bottom_level[0]
    return (
        # Upper queens, along rows
        first_top_column + first_top_parent < min_row
        and last_top_column + last_top_parent > max_row
        # Upper queens, along antidiagonals
        and first_middle_column < min_row
        and last_middle_column > max_row
        # Lower queens, along any line
        and first_bottom_parent < min_row
        and first_bottom_column - first_bottom_parent < column - max_row
    )


def _check_inductive_step(table: TransitionTable, window: StateWindow) -> int:
    """Check the greedy choice at each grandchild of the center of `window`; return their number."""
    top_level = build_window_nodes(table, window)
    middle_level = table.expand_level(top_level)
    bottom_level = table.expand_level(middle_level)
    grandchildren = table.expand_level(table.expand_level([top_level[_WINDOW_RADIUS]]))
    preceding_nodes = bottom_level[: bottom_level.index(grandchildren[0])]
    preceding_queens = compute_queen_positions(table, preceding_nodes)
    earlier_queens = compute_queen_positions(table, top_level + middle_level) + preceding_queens
    rows = {y for _, y in earlier_queens}
    antidiagonals = {x + y for x, y in earlier_queens}
    diagonals = {x - y for x, y in earlier_queens}
    last_upper_diagonal = next((y - x for x, y in reversed(preceding_queens) if y >= x), None)

    new_queens = compute_queen_positions(table, grandchildren)
    for (_, parent, _), (column, row) in zip(grandchildren, new_queens, strict=True):
        require_condition(
            _contains_all_attackers(top_level, middle_level, bottom_level, column, parent),
            "a queen outside the window can attack",
        )
        require_condition(parent - _BAND_RADIUS in rows, "a row below the band is free")
        require_condition(
            column - parent - _BAND_RADIUS in diagonals, "a diagonal above the band is free"
        )
        for y in range(parent - _BAND_RADIUS + 1, parent + _BAND_RADIUS):
            if y not in rows and column + y not in antidiagonals and column - y not in diagonals:
                require_condition(row == y, "a queen is not on the first free row of the band")
                break
        else:
            require_condition(
                row - column - 1 == last_upper_diagonal, "a queen is not on the next upper diagonal"
            )
            last_upper_diagonal = row - column
        rows.add(row)
        antidiagonals.add(column + row)
        diagonals.add(column - row)
    return len(grandchildren)
