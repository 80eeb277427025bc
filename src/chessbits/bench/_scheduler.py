"""Decides how often each timed function runs, and interleaves their runs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from chessbits.bench._measurement import Measurement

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


def repeat_runs(
    jobs: Sequence[tuple[Measurement, Callable[[], object]]], budget: RunBudget
) -> None:
    """Call each function, which adds a run to its measurement, until that has used `budget`.

    A function that adds no run is not called again. The next call is always for the measurement
    that has used the smallest fraction. The runs of all measurements therefore span the same
    period, and drift in the machine's speed affects them equally.
    """
    total_seconds = [sum(measurement.samples) for measurement, _ in jobs]
    fractions = [
        budget.compute_used_fraction(len(measurement.run_times), seconds)
        for (measurement, _), seconds in zip(jobs, total_seconds, strict=True)
    ]
    while min(fractions, default=1) < 1:
        index = fractions.index(min(fractions))
        measurement, add_run = jobs[index]
        run_count = len(measurement.run_times)
        add_run()
        if len(measurement.run_times) > run_count:
            total_seconds[index] += measurement.run_times[-1].wall_seconds
            fractions[index] = budget.compute_used_fraction(run_count + 1, total_seconds[index])
        else:
            fractions[index] = 1
