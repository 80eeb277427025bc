"""The scheduler, the calibration of the fallback's size, and the workloads, without a clock."""

from functools import partial

import pytest

from chessbits import bench
from chessbits.bench._backends import choose_fallback_size
from chessbits.bench._measurement import Measurement, RunTime
from chessbits.bench._scheduler import RunBudget, repeat_runs


def record_schedule(budget, **seconds_by_name):
    """Return the order in which functions with those names and run times are called."""
    calls = []

    def add_run(name):
        calls.append(name)
        if seconds_by_name[name]:
            measurements[name].add_run(RunTime(seconds_by_name[name], 0), 0)

    measurements = {name: Measurement(None, "lines") for name in seconds_by_name}
    repeat_runs([(measurements[name], partial(add_run, name)) for name in measurements], budget)
    for name, seconds in seconds_by_name.items():
        assert measurements[name].samples == [seconds] * calls.count(name) * bool(seconds)
    return "".join(calls)


def test_repeat_runs_alternates_fixed_run_count():
    assert record_schedule(RunBudget(1, run_count=4), a=0.001, b=50) == "abababab"


def test_repeat_runs_drops_function_that_adds_no_run():
    assert record_schedule(RunBudget(1, run_count=3), a=None, b=1) == "abbb"


def test_repeat_runs_spreads_short_runs_between_long_ones():
    assert record_schedule(RunBudget(3), a=0.25, b=1) == "abaaaabaaaabaaa"


@pytest.mark.parametrize(
    ("seconds", "run_count"), [(2**-20, 100), (0.125, 8), (2, 3), (4.9, 3), (5, 2), (10, 1)]
)
def test_repeat_runs_respects_budget_and_bounds(seconds, run_count):
    assert len(record_schedule(RunBudget(1), a=seconds)) == run_count


@pytest.mark.parametrize(
    ("max_size", "saved_sizes", "timed_sizes", "expected_size"),
    [
        (10**6, [], [10, 30, 90], 90),
        (50, [], [10, 30, 50], 50),
        (3, [], [3], 3),
        (1, [], [], 1),
        (10**6, [9, 900], [10, 30, 90], 900),
        (10**6, [9, 901], [10, 30, 90], 9),
        (10**6, [8], [10, 30, 90], 90),
        (50, [51], [10, 30, 50], 50),
    ],
)
def test_choose_fallback_size_triples_until_run_is_long(
    max_size, saved_sizes, timed_sizes, expected_size
):
    sizes = []

    def time_size(size):
        sizes.append(size)
        return 1000 + size  # a long setup

    workload = bench.WORKLOADS["queens-fill"]._replace(default_size=250)
    size = choose_fallback_size(time_size, workload, max_size, RunBudget(3 * 89), saved_sizes)
    assert (size, sizes) == (expected_size, [1, 1, *timed_sizes])


def test_choose_fallback_size_does_not_cap_nonlinear_workload():
    workload = bench.WORKLOADS["bishops-counts"]
    assert choose_fallback_size(lambda size: size**2, workload, 999, RunBudget(1), []) == 999


@pytest.mark.parametrize("name", bench.WORKLOADS)
def test_job_digest_depends_on_size(name, tmp_path):
    jobs = (bench.WORKLOADS[name].prepare_job(size, tmp_path / "input") for size in (1, 30))
    assert len({bench.compute_job_digest(job)[0] for job in jobs}) == 2
