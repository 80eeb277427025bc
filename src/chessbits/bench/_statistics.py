"""Dispersion, growth exponents, and the test that compares two invocations."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import isclose, log
from statistics import linear_regression, median
from typing import Literal, NamedTuple

from chessbits.bench._measurement import USER_BACKENDS, Measurement, MeasurementKey, RunTime

# A shared machine's speed drifts between invocations, which their own samples cannot show.
DRIFT_FACTOR = 1.25
MIN_EXPONENT_SPAN = 4  # between closer sizes, noise dominates the slope
_COARSE_CLOCK_STEP_SECONDS = 1 / 64  # of CPU time on Windows
_MIN_CLOCK_STEP_COUNT = 20  # an error of one step is then far below DRIFT_FACTOR
_MAX_UNCONTENDED_RATIO = 1.1  # of wall-clock time to CPU time, for code that never blocks

type TimeVerdict = Literal["faster", "slower", "within noise", "control"]
type RunTimesByKey = Mapping[MeasurementKey, Sequence[RunTime]]


class TimeComparison(NamedTuple):
    clock: Literal["wall", "CPU"]
    old_seconds: float  # the best time on that clock
    new_seconds: float
    ratio: float  # new to old, divided by `drift`
    verdict: TimeVerdict
    drift: float  # the control's ratio, or 1 for a row that has no control


def compute_dispersion(samples: Sequence[float]) -> float | None:
    """Return the median absolute deviation relative to the median, or None for one sample."""
    if len(samples) < 2:
        return None
    center = median(samples)
    return median(abs(sample - center) for sample in samples) / center


def group_series(measurements: Iterable[Measurement]) -> dict[tuple[str, str], list[Measurement]]:
    """Return `measurements` by workload and backend. Those of one series differ only in size."""
    series = defaultdict(list)
    for measurement in measurements:
        series[measurement.key.workload, measurement.key.backend].append(measurement)
    return series


def fit_exponent(series: Sequence[Measurement]) -> float | None:
    """Return the least-squares slope of log(median time) over log(size).

    It is None if the sizes span a factor of less than MIN_EXPONENT_SPAN.
    """
    sizes = [measurement.key.size for measurement in series]
    if max(sizes) < MIN_EXPONENT_SPAN * min(sizes):
        return None
    log_sizes = list(map(log, sizes))
    log_times = [log(measurement.median_seconds) for measurement in series]
    return linear_regression(log_sizes, log_times).slope


def compare_invocations(
    old_times: RunTimesByKey, new_times: RunTimesByKey, is_same_version: bool = False
) -> dict[MeasurementKey, TimeComparison]:
    """Compare each row that both sides have: by CPU time if either had to wait for a core.

    With `is_same_version`, the chessbits command is unchanged, so it is a control: its ratio is
    the machine's drift, for which the ratio and the verdict of the user's program are corrected.
    """
    comparisons = {}
    drift_by_job: dict[tuple[str, int], float] = {}  # by workload and size
    # The control of a job sorts before its program.
    for key in sorted(old_times.keys() & new_times.keys()):
        old_wall_samples, old_cpu_samples = zip(*old_times[key], strict=True)
        new_wall_samples, new_cpu_samples = zip(*new_times[key], strict=True)
        is_contended = any(_is_contended(times, key.workload) for times in (old_times, new_times))
        uses_cpu_time = is_contended and _is_precise(old_cpu_samples + new_cpu_samples)
        old_samples = old_cpu_samples if uses_cpu_time else old_wall_samples
        new_samples = new_cpu_samples if uses_cpu_time else new_wall_samples
        job = key.workload, key.size
        verdict: TimeVerdict = "control"
        drift = 1.0
        if is_same_version and key.backend.startswith("cli-"):
            drift_by_job[job] = median(new_samples) / median(old_samples)
        else:
            drift = drift_by_job.get(job, drift)
            verdict = decide_verdict([drift * sample for sample in old_samples], new_samples)
        comparisons[key] = TimeComparison(
            clock="CPU" if uses_cpu_time else "wall",
            old_seconds=min(old_samples),
            new_seconds=min(new_samples),
            ratio=min(new_samples) / min(old_samples) / drift,
            verdict=verdict,
            drift=drift,
        )
    return {key: comparisons[key] for key in new_times if key in comparisons}


def decide_verdict(old_samples: Sequence[float], new_samples: Sequence[float]) -> TimeVerdict:
    """Call one side slower if even its best time exceeds DRIFT_FACTOR times the other's median."""
    if min(new_samples) > DRIFT_FACTOR * median(old_samples):
        return "slower"
    if min(old_samples) > DRIFT_FACTOR * median(new_samples):
        return "faster"
    return "within noise"


def _is_precise(cpu_samples: Sequence[float]) -> bool:
    """Return False for short runs on a coarse clock, whose samples are multiples of its step."""
    step_counts = [sample / _COARSE_CLOCK_STEP_SECONDS for sample in cpu_samples]
    is_coarse = all(isclose(count, round(count), rel_tol=0.002) for count in step_counts)
    return min(step_counts) >= _MIN_CLOCK_STEP_COUNT if is_coarse else min(step_counts) > 0


def _is_contended(times: RunTimesByKey, workload_name: str) -> bool:
    """Return whether chessbits' own runs of a workload waited for a core.

    The user's programs are no evidence, since they may sleep or use several threads.
    """
    own_times = [
        run_time
        for key, run_times in times.items()
        if key.workload == workload_name and key.backend not in USER_BACKENDS
        for run_time in run_times
    ]
    wall_seconds = sum(run_time.wall_seconds for run_time in own_times)
    cpu_seconds = sum(run_time.cpu_seconds for run_time in own_times)
    return wall_seconds > _MAX_UNCONTENDED_RATIO * cpu_seconds
