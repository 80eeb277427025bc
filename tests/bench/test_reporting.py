"""The statistics, tables, plots and JSON reader, on synthetic measurements."""

import json
import re
from math import exp
from random import Random

import pytest

from chessbits.bench._json_format import read_results
from chessbits.bench._measurement import Measurement, MeasurementKey, RunTime
from chessbits.bench._plot import plot_measurements
from chessbits.bench._report import format_duration, format_workload_table
from chessbits.bench._statistics import (
    compare_invocations,
    compute_dispersion,
    decide_verdict,
    fit_exponent,
)

VALID_ROW = {
    "workload": "pawns-winner",
    "backend": "pure",
    "size": 10,
    "seconds": 0.5,
    "processor": "",
    "python": "3.15.1",
}


def make_measurement(size, samples, backend="compiled", workload="pawns-winner", peak_bytes=0):
    run_times = [RunTime(seconds, seconds) for seconds in samples]
    return Measurement(MeasurementKey(workload, backend, size), "updates", run_times, peak_bytes)


def read_text_as_results(text, tmp_path):
    path = tmp_path / "old.json"
    path.write_text(text)
    with path.open("rb") as file:
        return read_results(file)


def test_compute_dispersion_ignores_outlier():
    assert compute_dispersion([9, 10, 11, 12, 1000]) == pytest.approx(1 / 11)
    assert compute_dispersion([3]) is None


@pytest.mark.parametrize("exponent", [0, 1, 2, 2.5])
def test_fit_exponent_recovers_power_law_from_medians(exponent):
    series = [make_measurement(size, [1e-9, 3 * size**exponent, 1e20]) for size in (10, 40, 700)]
    assert fit_exponent(series) == pytest.approx(exponent)
    assert fit_exponent(series[:1]) is None


@pytest.mark.parametrize(
    ("max_size", "has_exponent"), [(10_001, False), (39_999, False), (40_000, True)]
)
def test_fit_exponent_requires_sizes_that_span_factor_of_4(max_size, has_exponent):
    series = [make_measurement(10_000, [1]), make_measurement(max_size, [2])]
    assert (fit_exponent(series) is not None) == has_exponent


@pytest.mark.parametrize(
    ("cpu_seconds", "expected_clock"),
    [(1 / 64, "wall"), (19 / 64, "wall"), (20 / 64, "CPU"), (0.01, "CPU")],
)
def test_compare_invocations_uses_coarse_cpu_clock_only_for_long_runs(cpu_seconds, expected_clock):
    key = MeasurementKey("pawns-winner", "compiled", 10)
    comparisons = compare_invocations(
        {key: [RunTime(1, cpu_seconds)]}, {key: [RunTime(1, 2 * cpu_seconds)]}
    )
    assert comparisons[key].clock == expected_clock


@pytest.mark.parametrize(
    ("new_samples", "verdict"),
    [
        ([12.6, 13, 14], "slower"),
        ([12.5, 30, 30], "within noise"),
        ([1, 6.4, 7], "within noise"),
        ([1, 6.3, 90], "faster"),
    ],
)
def test_decide_verdict_thresholds(new_samples, verdict):
    assert decide_verdict([8, 10, 50], new_samples) == verdict


def test_decide_verdict_tolerates_drift_and_detects_doubling():
    random = Random(0)

    def simulate_invocation(seconds):
        drift = exp(random.gauss(0, 0.08))  # far more than the noise within one invocation
        return [seconds * drift * (1 + random.expovariate(50)) for _ in range(5)]

    def count_verdicts(seconds, verdict):
        return sum(
            decide_verdict(simulate_invocation(1), simulate_invocation(seconds)) == verdict
            for _ in range(200)
        )

    assert count_verdicts(1, "within noise") >= 180
    assert count_verdicts(2, "slower") >= 180


@pytest.mark.parametrize(
    ("cli_time", "program_time", "expected"),
    [
        (RunTime(1.1, 1), RunTime(8, 4), ("wall", 4, 8, 2, "slower")),  # the program sleeps
        (RunTime(1.2, 1), RunTime(8, 4), ("CPU", 4, 4, 1, "within noise")),  # the machine is busy
        (RunTime(2, 1), RunTime(16, 8), ("CPU", 4, 8, 2, "slower")),
        (RunTime(2, 1), RunTime(4, 0), ("wall", 4, 4, 1, "within noise")),  # a coarse CPU clock
    ],
)
def test_compare_invocations_uses_cpu_time_under_contention(cli_time, program_time, expected):
    cli_key = MeasurementKey("pawns-winner", "cli-compiled", 10)
    program_key = cli_key._replace(backend="program")
    other_key = cli_key._replace(workload="pawns-moves")
    old_times = {cli_key: [RunTime(1, 1)], program_key: [RunTime(4, 4)], other_key: [RunTime(9, 1)]}
    new_times = {cli_key: [cli_time], program_key: [program_time]}
    comparisons = compare_invocations(old_times, new_times)
    assert list(comparisons) == [cli_key, program_key]
    assert comparisons[program_key] == (*expected, 1)
    assert compare_invocations(new_times, old_times)[program_key].clock == expected[0]


def test_compare_invocations_does_not_take_sleeping_baseline_for_contention():
    baseline_key = MeasurementKey("pawns-winner", "baseline", 10)
    program_key = baseline_key._replace(backend="program")
    old_times = {baseline_key: [RunTime(2, 1)], program_key: [RunTime(1, 1)]}
    new_times = old_times | {program_key: [RunTime(3, 1)]}
    comparison = compare_invocations(old_times, new_times)[program_key]
    assert (comparison.clock, comparison.verdict) == ("wall", "slower")


def test_format_workload_table_has_statistics_and_fits_100_columns():
    name = "bishops-count-blocked"
    measurements = [
        make_measurement(10**12, [900, 1000, 1200], "compiled", name, peak_bytes=3 << 30),
        make_measurement(10**8, [10], "pure", name, peak_bytes=999 << 20),
    ]
    lines = format_workload_table(measurements, has_headings=True).splitlines()
    assert [re.split("  +", line)[1:] for line in lines] == [
        ["backend", "size", "median", "MAD", "runs", "rate", "memory", "speedup"],
        ["compiled", "1e+12", "1000 s", "10%", "3", "1.00G updates/s", "3.0 GiB", "100x"],
        ["pure", "100,000,000", "10.0 s", "-", "1", "10.0M updates/s", "999 MiB"],
    ]
    assert max(map(len, lines)) <= 100
    assert format_workload_table(measurements, has_headings=False).splitlines() == lines[1:]


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0, "0.00 ns"), (999.4e-6, "999 us"), (999.6e-6, "1.00 ms"), (9.999, "10.0 s")],
)
def test_format_duration_has_three_digits(seconds, text):
    assert format_duration(seconds) == text


def test_plot_measurements_has_panel_per_workload_and_line_per_backend():
    measurements = [
        *(make_measurement(size, [size]) for size in (10, 100)),
        *(make_measurement(size, [1, size**2, 1e9], "pure") for size in (10, 100)),
        make_measurement(5, [1], workload="queens-fill"),
    ]
    pawns_axes, queens_axes = plot_measurements(measurements, "title").get_axes()
    assert (pawns_axes.get_xscale(), pawns_axes.get_yscale()) == ("log", "log")
    assert {line.get_label(): line.get_xydata().tolist() for line in pawns_axes.get_lines()} == {
        "compiled, exponent 1.00": [[10, 10], [100, 100]],
        "pure, exponent 2.00": [[10, 100], [100, 10_000]],
    }
    assert queens_axes.get_title() == "queens-fill"


def test_plot_measurements_draws_old_times_within_figure():
    new = make_measurement(200_000, [0.10, 0.11])
    old_times = {new.key: [RunTime(0.2, 0.2)], new.key._replace(backend="pure"): [RunTime(9, 9)]}
    figure = plot_measurements([new], "title", old_times)
    figure.draw_without_rendering()
    [axes] = figure.get_axes()
    assert {line.get_label(): list(line.get_ydata()) for line in axes.get_lines()} == {
        "compiled": [pytest.approx(0.105)],
        "old compiled": [0.2],
    }
    assert 0 <= axes.get_tightbbox().x0 < axes.get_tightbbox().x1 <= figure.bbox.x1


def test_read_results_accepts_list_without_rows(tmp_path):
    assert read_text_as_results("[]", tmp_path).run_times_by_key == {}


def test_list_fallback_sizes_omits_other_requested_sizes(tmp_path):
    sizes_by_backend = {"compiled": [10, 1000], "pure": [10, 90]}
    rows = [
        VALID_ROW | {"backend": backend, "size": size}
        for backend, sizes in sizes_by_backend.items()
        for size in sizes
    ]
    results = read_text_as_results(json.dumps(rows), tmp_path)
    assert results.list_fallback_sizes("pawns-winner", 1000) == [90]
    assert results.list_fallback_sizes("pawns-winner", 10) == [10, 90]
    assert results.list_fallback_sizes("pawns-moves", 10) == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("workload  backend", "line 1 column 1"),
        pytest.param("[" * 10**6, "", id="deep nesting"),
        ({"results": []}, "expected a list of objects"),
        ([VALID_ROW, 1], "object 2 has a missing or invalid value"),
        ([VALID_ROW, {}], "object 2 has a missing or invalid value"),
        ([VALID_ROW, VALID_ROW], "object 2 repeats a workload, backend and size"),
    ],
)
def test_read_results_rejects_invalid_file(content, message, tmp_path):
    text = content if isinstance(content, str) else json.dumps(content)
    with pytest.raises(ValueError, match=rf"old\.json is not a result of .*{message}"):
        read_text_as_results(text, tmp_path)


@pytest.mark.parametrize(
    "fields",
    [
        {"backend": ["pure"]},
        {"python": "\x1b[2J"},
        {"size": True},
        {"size": 10**400},
        {"seconds": 0},
        {"seconds": float("nan")},
        {"samples": [1]},
        {"samples": [1], "cpu_samples": [0, 0]},
        {"samples": [1], "cpu_samples": [-1]},
        {"samples": [], "cpu_samples": []},
        {"samples": [1, "2"], "cpu_samples": [1, 2]},
    ],
)
def test_read_results_rejects_invalid_value(fields, tmp_path):
    with pytest.raises(ValueError, match=r"old\.json .* object 1 has a missing or invalid value"):
        read_text_as_results(json.dumps([VALID_ROW | fields]), tmp_path)


@pytest.mark.parametrize(
    ("control_seconds", "program_seconds", "is_same_version", "expected_verdicts"),
    [
        (0.6, 0.6, True, ["control", "within noise"]),
        (0.6, 1.2, True, ["control", "slower"]),
        (1.7, 1.7, True, ["control", "within noise"]),
        (1.7, 1.0, True, ["control", "faster"]),
        (0.6, 0.6, False, ["faster", "faster"]),
        (0.6, 1.0, False, ["faster", "within noise"]),
    ],
)
def test_compare_invocations_corrects_program_for_drift_of_control(
    control_seconds, program_seconds, is_same_version, expected_verdicts
):
    def make_run_times(seconds_by_backend):
        return {
            MeasurementKey("pawns-winner", backend, 100): [RunTime(seconds, seconds)] * 3
            for backend, seconds in seconds_by_backend.items()
        }

    old_times = make_run_times({"cli-compiled": 1.0, "program": 1.0})
    new_times = make_run_times({"cli-compiled": control_seconds, "program": program_seconds})
    comparisons = compare_invocations(old_times, new_times, is_same_version)
    assert [comparison.verdict for comparison in comparisons.values()] == expected_verdicts
    program_comparison = list(comparisons.values())[1]
    assert program_comparison.drift == (control_seconds if is_same_version else 1)
    assert program_comparison.ratio == pytest.approx(program_seconds / program_comparison.drift)
