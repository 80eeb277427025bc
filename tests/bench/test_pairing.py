"""The paired comparison of `--baseline`, on simulated times."""

from collections import Counter
from math import comb, exp
from random import Random

import pytest

from chessbits.bench._measurement import Measurement, RunTime
from chessbits.bench._pairing import compare_pairs, compute_median_interval, repeat_pairs


def simulate_comparison(random, true_ratio=1, seconds=0.15, noise=0.03, pair_count=None):
    """The machine's speed drifts, and the first run of a pair is 2% slower than the second."""

    def add_run(measurement, factor):
        nonlocal drift
        drift *= exp(random.gauss(0, noise / 3))
        is_first = len(baseline.run_times) == len(program.run_times)
        slowdown = (1 + noise * random.expovariate(1)) * (1 + min(noise, 0.02) * is_first)
        measurement.add_run(RunTime(seconds * factor * drift * slowdown, 0), 0)

    drift = 1
    baseline = Measurement(None, "lines")
    program = Measurement(None, "lines")
    run_functions = lambda: add_run(baseline, 1), lambda: add_run(program, true_ratio)
    repeat_pairs(baseline, program, run_functions, pair_count)
    return compare_pairs(baseline, program)


@pytest.mark.parametrize("error_rate", [0.0005, 0.028, 0.05])
@pytest.mark.parametrize("sample_count", [1, 6, 7, 11, 12, 25, 200, 1500])
def test_median_interval_matches_exact_binomial_tail(sample_count, error_rate):
    expected_interval = None
    tail_count = 0
    for rank in range(sample_count):
        tail_count += comb(sample_count, rank)
        if 2 * tail_count / 2**sample_count <= error_rate:
            expected_interval = rank, sample_count - 1 - rank
    samples = Random(0).sample(range(sample_count), sample_count)
    assert compute_median_interval(samples, error_rate) == expected_interval


@pytest.mark.parametrize("noise", [0.01, 0.05])
def test_early_stopping_keeps_false_verdicts_within_three_percent(noise):
    random = Random(0)
    verdicts = Counter(simulate_comparison(random, noise=noise).verdict for _ in range(1500))
    assert verdicts["within noise"] >= 0.97 * 1500


@pytest.mark.parametrize(("true_ratio", "verdict"), [(1.1, "slower"), (1 / 1.1, "faster")])
def test_change_of_ten_percent_gets_verdict(true_ratio, verdict):
    random = Random(0)
    comparisons = [simulate_comparison(random, true_ratio) for _ in range(100)]
    assert sum(comparison.verdict == verdict for comparison in comparisons) >= 95
    assert sum(result.lower_bound < true_ratio < result.upper_bound for result in comparisons) >= 95


@pytest.mark.parametrize(
    ("options", "expected_count"),
    [
        ({"noise": 0.001}, 12),  # the interval is narrow
        ({"noise": 0.001, "pair_count": 30}, 30),
        ({"noise": 0, "seconds": 0.44}, 10),  # the time budget
        ({"noise": 0, "seconds": 2}, 7),  # the minimum for a verdict
        ({"noise": 0, "seconds": 20}, 3),
        ({"noise": 0.2, "seconds": 1e-9}, 200),
    ],
)
def test_repeat_pairs_stops_at_first_bound(options, expected_count):
    comparison = simulate_comparison(Random(0), **options)
    assert comparison.pair_count == expected_count
    assert (comparison.verdict == "too few runs") == (expected_count < 7)
