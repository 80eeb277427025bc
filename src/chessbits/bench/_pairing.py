"""Compares two programs by the ratios of their times in pairs of consecutive runs.

Drift in the machine's speed cancels within a pair. If the programs are equally fast, a ratio is
above 1 with probability 1/2, so two order statistics bound the median without assuming any
distribution (the sign test).
"""

from collections.abc import Callable, Sequence
from math import exp, log
from statistics import median
from typing import Literal, NamedTuple

from chessbits.bench._measurement import Measurement, MeasurementKey

CONFIDENCE = 0.97
# Each inspection of the interval is a chance of a false verdict, so they share the error rate.
_EARLY_PAIR_COUNTS = (12, 24, 48, 96)
_EARLY_ERROR_RATE = 0.0005  # the lowest that 12 pairs can reach
_FINAL_ERROR_RATE = (1 - CONFIDENCE) - len(_EARLY_PAIR_COUNTS) * _EARLY_ERROR_RATE
_NARROW_INTERVAL_RATIO = 1.03  # of its upper bound to its lower bound
MIN_PAIR_COUNT = 7  # the minimum that reaches _FINAL_ERROR_RATE
_MAX_PAIR_COUNT = 200
_BUDGET_SECONDS = 9.0  # of both programs at one size; an invocation then ends within 10 s
_MAX_TOTAL_SECONDS = 120  # this takes precedence over MIN_PAIR_COUNT


class PairedComparison(NamedTuple):
    ratio: float  # the median of the program's time divided by the baseline's
    lower_bound: float | None  # of the confidence interval, or None with too few pairs
    upper_bound: float | None
    pair_count: int
    verdict: Literal["faster", "slower", "within noise", "too few runs"]


def repeat_pairs(
    baseline: Measurement,
    program: Measurement,
    run_functions: tuple[Callable[[], object], Callable[[], object]],
    pair_count: int | None,
) -> None:
    """Call the two `run_functions` in alternating order, up to `pair_count` pairs if that is set.

    They add a run to `baseline` and to `program`. If one does not, the comparison ends.
    """
    while not _is_sampling_complete(baseline, program, pair_count):
        expected_count = len(program.run_times) + 1
        for add_run in run_functions if expected_count % 2 else reversed(run_functions):
            add_run()
        if min(len(baseline.run_times), len(program.run_times)) < expected_count:
            return


def compare_with_baseline(
    measurements: Sequence[Measurement],
) -> dict[MeasurementKey, PairedComparison]:
    """Compare each row of the program with the row of the baseline at the same size."""
    measurement_by_key = {measurement.key: measurement for measurement in measurements}
    return {
        key: compare_pairs(baseline, program)
        for key, program in measurement_by_key.items()
        if key.backend == "program"
        and (baseline := measurement_by_key.get(key._replace(backend="baseline")))
    }


def compare_pairs(baseline: Measurement, program: Measurement) -> PairedComparison:
    ratios = _compute_ratios(baseline, program)
    interval = _find_early_interval(ratios) or compute_median_interval(ratios, _FINAL_ERROR_RATE)
    if interval is None:
        return PairedComparison(median(ratios), None, None, len(ratios), "too few runs")
    lower_bound, upper_bound = interval
    comparison = PairedComparison(median(ratios), *interval, len(ratios), "within noise")
    if lower_bound > 1:
        return comparison._replace(verdict="slower")
    if upper_bound < 1:
        return comparison._replace(verdict="faster")
    return comparison


def compute_median_interval(
    samples: Sequence[float], error_rate: float
) -> tuple[float, float] | None:
    """Return the narrowest two order statistics that miss the true median within `error_rate`."""
    sample_count = len(samples)
    # The bounds of rank r miss if at most r samples are on one side: twice a binomial tail.
    log_probability = -sample_count * log(2)
    tail_probability = exp(log_probability)
    rank = -1
    while 2 * tail_probability <= error_rate:
        rank += 1
        log_probability += log((sample_count - rank) / (rank + 1))
        tail_probability += exp(log_probability)
    if rank < 0:
        return None
    sorted_samples = sorted(samples)
    return sorted_samples[rank], sorted_samples[-1 - rank]


def _is_sampling_complete(
    baseline: Measurement, program: Measurement, pair_count: int | None
) -> bool:
    completed_count = len(program.run_times)
    if pair_count:
        return completed_count >= pair_count
    budget_seconds = _BUDGET_SECONDS if completed_count >= MIN_PAIR_COUNT else _MAX_TOTAL_SECONDS
    total_seconds = sum(baseline.samples + program.samples)
    next_pair_seconds = total_seconds / max(completed_count, 1)
    if completed_count >= _MAX_PAIR_COUNT or total_seconds + next_pair_seconds > budget_seconds:
        return True
    return _find_early_interval(_compute_ratios(baseline, program)) is not None


def _find_early_interval(ratios: Sequence[float]) -> tuple[float, float] | None:
    """Return the interval if sampling may stop early with these `ratios`."""
    if len(ratios) not in _EARLY_PAIR_COUNTS:
        return None
    interval = compute_median_interval(ratios, _EARLY_ERROR_RATE)
    return interval if interval and interval[1] <= _NARROW_INTERVAL_RATIO * interval[0] else None


def _compute_ratios(baseline: Measurement, program: Measurement) -> list[float]:
    """Return the ratio of each complete pair. An interruption can leave one run over."""
    return [new / old for old, new in zip(baseline.samples, program.samples, strict=False)]
