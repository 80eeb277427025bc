"""Proves that the installed tables are correct for every index (docs/queens-proof.md)."""

from typing import NamedTuple

from chessbits._typing import Progress
from chessbits.queens._tables import QUEENS
from chessbits.queens.proof._bounds import compute_bounds
from chessbits.queens.proof._derived_tables import are_tables_equivalent, build_derived_tables
from chessbits.queens.proof._induction import NotProved, check_induction, require_condition

__all__ = ["NotProved", "Proof", "prove"]


class Proof(NamedTuple):
    """The counts of what was checked, and the bounds on q(n) - n / phi and on q(n) - n phi.

    >>> Proof._fields
    ('states', 'base_columns', 'windows', 'columns', 'lower_bounds', 'upper_bounds')
    """

    states: int
    base_columns: int
    windows: int
    columns: int
    lower_bounds: tuple[float, float]
    upper_bounds: tuple[float, float]


def prove(progress: Progress | None = None) -> Proof:
    """Prove that the installed tables are correct for every index, or raise NotProved.

    It takes a few seconds on either backend, and calls `progress` once per window. The bounds
    hold for every lower or upper queen, and are rounded outward to six decimal places.

    >>> prove().upper_bounds  # doctest: +SKIP
    (-0.762212, 1.232557)
    """
    queens_table = QUEENS.load_table()
    base_column_count, window_count, step_count = check_induction(queens_table, progress)
    for stored_table, derived_table in build_derived_tables(queens_table).items():
        require_condition(
            are_tables_equivalent(stored_table.load_table(), derived_table),
            f"the stored table {stored_table.name!r} differs from the derived one",
        )
    lower_bounds, upper_bounds = compute_bounds(queens_table)
    return Proof(
        states=len(queens_table.children),
        base_columns=base_column_count,
        windows=window_count,
        columns=step_count,
        lower_bounds=lower_bounds,
        upper_bounds=upper_bounds,
    )
