"""Bounds the distance of a term from its line, over all n, by interval arithmetic.

The error e = R(n) - n / phi becomes digit - (e + digit) / phi in a child. One interval of errors
per state is widened until a fixed point is reached, which happens because the map is a
contraction. Errors are fixed-point integers that are rounded outward, so no float is involved.
"""

from chessbits._definitions.queens_table import TransitionTable
from chessbits._definitions.zeckendorf import compute_parent

_ERROR_SCALE = 10**12  # the fixed-point value of 1
_RESULT_SCALE = 10**6  # results have six decimal places


def compute_bounds(table: TransitionTable) -> list[tuple[float, float]]:
    """Return the minimum and maximum of a term minus its line, for each side that `table` uses."""
    distances_by_side: dict[int, list[int]] = {}
    for state, interval in _compute_error_intervals(table).items():
        side, offset = table.outputs[state]
        distances = distances_by_side.setdefault(side, [])
        distances += [error + offset * _ERROR_SCALE for error in interval]
    return [
        _round_interval_outward(min(distances), max(distances))
        for _, distances in sorted(distances_by_side.items())
    ]


def _compute_error_intervals(table: TransitionTable) -> dict[int, tuple[int, int]]:
    """Return, by state, an interval that contains the error of every n that reaches it."""
    intervals = {0: (0, 0)}
    changed_states = {0}
    while changed_states:
        current_states = changed_states
        changed_states = set()
        for state in current_states:
            min_error, max_error = intervals[state]
            for digit, child in enumerate(table.children[state]):
                scaled_digit = digit * _ERROR_SCALE
                image_min = scaled_digit + _floor_divide_by_phi(-(max_error + scaled_digit))
                image_max = scaled_digit - _floor_divide_by_phi(min_error + scaled_digit)
                endpoints = (image_min, image_max, *intervals.get(child, ()))
                widened_interval = min(endpoints), max(endpoints)
                if intervals.get(child) != widened_interval:
                    intervals[child] = widened_interval
                    changed_states.add(child)
    return intervals


def _floor_divide_by_phi(number: int) -> int:
    """Return floor(number / phi), exactly."""
    return compute_parent(number - 1)


def _round_interval_outward(minimum: int, maximum: int) -> tuple[float, float]:
    divisor = _ERROR_SCALE // _RESULT_SCALE
    floor_value = minimum // divisor
    ceiling_value = -(-maximum // divisor)
    return floor_value / _RESULT_SCALE, ceiling_value / _RESULT_SCALE
