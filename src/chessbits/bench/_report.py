"""Formats measurements as text, within 100 columns."""

from collections.abc import Collection, Mapping, Sequence
from statistics import median

from chessbits._io.decimal_text import format_count
from chessbits._io.table import format_table
from chessbits._process import format_memory
from chessbits.bench._measurement import USER_BACKENDS, Measurement, MeasurementKey
from chessbits.bench._pairing import CONFIDENCE, MIN_PAIR_COUNT, PairedComparison
from chessbits.bench._statistics import (
    DRIFT_FACTOR,
    TimeComparison,
    compute_dispersion,
    fit_exponent,
    group_series,
)

_REFERENCE_BACKENDS = ("pure", "program")  # the column "speedup" is relative to these
_MAX_PLAIN_SIZE = 10**9 - 1  # a larger size would widen its column


def format_machine_info(machine_info: Mapping[str, str]) -> str:
    return "{processor}, Python {python}, vector path: {vector_path}".format_map(machine_info)


def format_workload_table(measurements: Sequence[Measurement], has_headings: bool) -> str:
    """Return the rows of one workload. Minimum widths align them with other workloads' rows."""
    backends = {measurement.key.backend for measurement in measurements}
    has_program = not backends <= {"compiled", "pure"}
    speedup_heading = "speedup over program" if has_program else "speedup"
    headings = [
        "workload".ljust(0 if has_program else 21),
        "backend".ljust(8),
        "size".rjust(11),
        "median".rjust(7),
        "MAD".rjust(4),
        "runs",
        "CPU time" if has_program else "rate".rjust(15),
        "memory".rjust(7),
        speedup_heading,
    ]
    rows = [headings]
    for measurement in measurements:
        rate = _format_with_unit(measurement.units_per_second, ["", "k", "M", "G"])
        cpu_time = format_duration(median(measurement.cpu_samples))
        rows.append(
            [
                *_format_key(measurement.key),
                format_duration(measurement.median_seconds),
                _format_dispersion(compute_dispersion(measurement.samples)),
                str(len(measurement.samples)),
                cpu_time if has_program else f"{rate} {measurement.unit}/s",
                format_memory(measurement.peak_bytes, max_mebibytes=999),
                _format_rate_ratio(measurement, measurements),
            ]
        )
    if backends <= USER_BACKENDS:  # the paired comparison has the ratio
        rows = [row[:-1] for row in rows]
    table = format_table(rows, left_column_count=2)
    return table if has_headings else table.partition("\n")[2]


def format_exponent_table(measurements: Sequence[Measurement]) -> str:
    """Return the exponent of each series of several sizes, or "" if there is none."""
    rows = []
    for (workload_name, backend), series in group_series(measurements).items():
        if (exponent := fit_exponent(series)) is not None:
            sizes = [_format_size(series[0].key.size), _format_size(series[-1].key.size)]
            rows.append([workload_name, backend, *sizes, f"{exponent:.2f}"])
    headings = ["workload", "backend", "from size", "to size", "growth exponent"]
    return format_table([headings, *rows], left_column_count=2) if rows else ""


def format_comparison_table(comparisons: Mapping[MeasurementKey, TimeComparison]) -> str:
    """Return a row for each of `comparisons`, or "" if there are none."""
    if not comparisons:
        return ""
    rows = [["workload", "backend", "size", "clock", "old best", "new best", "new/old", "verdict"]]
    for key, comparison in comparisons.items():
        times = map(format_duration, [comparison.old_seconds, comparison.new_seconds])
        ratio = f"{comparison.ratio:.2f}"
        rows.append([*_format_key(key), comparison.clock, *times, ratio, comparison.verdict])
    legend = f"A side is slower if its best time is over {DRIFT_FACTOR} times the other's median."
    if any(comparison.verdict == "control" for comparison in comparisons.values()):
        legend += "\nThe program's new/old is divided by the drift, which the control measures."
        drifts = [
            "" if comparison.verdict == "control" else f"{comparison.drift:.2f}"
            for comparison in comparisons.values()
        ]
        for row, cell in zip(rows, ["drift", *drifts], strict=True):
            row.insert(-2, cell)
    return f"{format_table(rows, left_column_count=2)}\n{legend}"


def format_baseline_table(comparisons: Mapping[MeasurementKey, PairedComparison]) -> str:
    """Return a row for each of `comparisons`, or "" if there are none."""
    if not comparisons:
        return ""
    rows = [["size", "pairs", "program/baseline", f"{CONFIDENCE:.0%} interval", "verdict"]]
    for key, (ratio, lower_bound, upper_bound, pair_count, verdict) in comparisons.items():
        interval = "-" if lower_bound is None else f"{lower_bound:.3f} to {upper_bound:.3f}"
        rows.append([_format_size(key.size), str(pair_count), f"{ratio:.3f}", interval, verdict])
    legend = "The program is slower or faster if the interval of its ratio of times excludes 1."
    if any(comparison.lower_bound is None for comparison in comparisons.values()):
        legend += f"\nAn interval needs --runs {MIN_PAIR_COUNT} or more."
    return f"{format_table(rows)}\n{legend}"


def format_unmatched_rows(
    measurements: Sequence[Measurement], old_keys: Collection[MeasurementKey]
) -> str:
    """Return the rows that only one side has, or "". Workloads that were not run are counted."""
    new_keys = [measurement.key for measurement in measurements]
    workload_names = {key.workload for key in new_keys}
    rows = [["only new:", *_format_key(key)] for key in new_keys if key not in old_keys]
    rows += [
        ["only old:", *_format_key(key)]
        for key in old_keys
        if key.workload in workload_names and key not in new_keys
    ]
    lines = [format_table(rows, left_column_count=3)] if rows else []
    if other_names := {key.workload for key in old_keys} - workload_names:
        lines.append(f"only old: {format_count(len(other_names), 'other workload')}")
    return "\n".join(lines)


def format_duration(seconds: float) -> str:
    return _format_with_unit(seconds * 10**9, [" ns", " us", " ms", " s"])


def _format_key(key: MeasurementKey) -> list[str]:
    return [key.workload, key.backend, _format_size(key.size)]


def _format_size(size: int) -> str:
    return f"{size:,}" if size <= _MAX_PLAIN_SIZE else f"{size:.4g}"


def _format_dispersion(dispersion: float | None) -> str:
    if dispersion is None:
        return "-"
    return f"{dispersion:.1%}" if dispersion < 0.0995 else f"{dispersion:.0%}"


def _format_rate_ratio(measurement: Measurement, measurements: Sequence[Measurement]) -> str:
    """Return the rate of `measurement` relative to that of the reference nearest in size."""
    references = [other for other in measurements if other.key.backend in _REFERENCE_BACKENDS]
    if not references or measurement in references:
        return ""
    reference = min(references, key=lambda other: abs(other.key.size - measurement.key.size))
    return _format_with_unit(measurement.units_per_second / reference.units_per_second, ["x"])


def _format_with_unit(number: float, units: Sequence[str]) -> str:
    """Return `number` to three digits, in the largest of `units`. Each is 1000 times the last."""
    if number >= 999.5 and len(units) > 1:
        return _format_with_unit(number / 1000, units[1:])
    decimal_count = (number < 9.995) + (number < 99.95)
    return f"{number:.{decimal_count}f}{units[0]}"
