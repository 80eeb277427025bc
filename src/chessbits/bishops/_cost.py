"""The unit and the limit of estimated cost, and the conversion of cost to progress.

A cost is in nanoseconds of CPU time, on the kernels and an AMD Zen 3 core.
"""

from bisect import bisect
from collections.abc import Callable

from chessbits._io.decimal_text import abbreviate_integer
from chessbits._typing import Progress
from chessbits.bishops._board import ValidatedBoard

MAX_COST = 60e9
_MAX_MEMORY_BYTES = 2e9

type CostCallback = Callable[[float], None]
"""Receives the cost of each completed part of a computation."""


def ignore_cost(_cost: float) -> None:
    """The CostCallback of a computation that reports no progress."""


def include_memory_cost(time_cost: float, memory_bytes: float) -> float:
    """Return a cost that exceeds MAX_COST if either the time or the memory exceeds its limit."""
    return max(time_cost, MAX_COST * memory_bytes / _MAX_MEMORY_BYTES)


def format_cost_limit_error(
    operation: str, board: ValidatedBoard, k: int, estimate_cost: Callable[[int], float]
) -> str:
    """Return the message for an `operation` over the limit, with the maximum k that is not."""
    rejected_k = 2
    while rejected_k <= k and estimate_cost(rejected_k) <= MAX_COST:
        rejected_k *= 2
    candidates = range(1, min(rejected_k, k + 1))
    max_k = bisect(candidates, MAX_COST, lo=rejected_k // 2 - 1, key=estimate_cost)
    return (
        f"{operation} on {abbreviate_integer(board.row_count)} x "
        f"{abbreviate_integer(board.column_count)} exceeds the cost limit: "
        f"k must be at most {max_k} on this board, not {abbreviate_integer(k)}"
    )


def make_progress_reporter(
    progress: Progress | None, total_cost: float, *, is_setup_phase: bool = False
) -> CostCallback:
    """Return a callback that passes whole percents of `total_cost` to `progress`, up to 100.

    In a setup phase, where `progress` counts something else, each percent is an amount of 0.
    """
    if progress is None:
        return ignore_cost
    percent = 0.0

    def report_cost(cost: float) -> None:
        nonlocal percent
        previous_percent = percent
        percent = min(100, percent + 100 * (cost / total_cost if total_cost else 1))
        if increment := int(percent) - int(previous_percent):
            for amount in [0] * increment if is_setup_phase else [increment]:
                progress(amount)

    return report_cost
