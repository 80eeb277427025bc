"""Decides how often each timed function runs, and interleaves their runs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from chessbits.bench._measurement import RunTime

MIN_RUN_COUNT = 3
_MAX_RUN_COUNT = 100
_MAX_TOTAL_SECONDS = 10.0  # per function; this takes precedence over MIN_RUN_COUNT


class RunBudget(NamedTuple):
    """How long each function is repeated."""

    seconds: float
    run_count: int | None = None  # a fixed number of runs, which replaces the time budget

    def compute_used_fraction(self, run_count: int, total_seconds: float) -> float:
        """Return the fraction of the budget that `run_count` runs of `total_seconds` have used."""
        if self.run_count:
            return run_count / self.run_count
        return max(
            min(total_seconds / self.seconds, run_count / MIN_RUN_COUNT),
            run_count / _MAX_RUN_COUNT,
            total_seconds / _MAX_TOTAL_SECONDS,
        )


def collect_run_times(
    functions: Sequence[Callable[[], RunTime]], budget: RunBudget
) -> list[list[RunTime]]:
    """Call each of `functions` until it has used `budget`, and return the results of each.

    The next call is always of the function that has used the smallest fraction. The runs of all
    functions therefore span the same period, and drift in the machine's speed affects them equally.
    """
    run_times: list[list[RunTime]] = [[] for _ in functions]
    total_seconds = [0.0] * len(functions)
    fractions = [0.0] * len(functions)
    while min(fractions) < 1:
        index = fractions.index(min(fractions))
        run_time = functions[index]()
        run_times[index].append(run_time)
        total_seconds[index] += run_time.wall_seconds
        fractions[index] = budget.compute_used_fraction(len(run_times[index]), total_seconds[index])
    return run_times
