"""Writes and reads the format of `bench --json`: a list with one object per measurement.

Keys are only ever added, so every result from version 0.2.0 on can be read.
"""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import IO, Any, NamedTuple

import chessbits
from chessbits.bench._measurement import Measurement, MeasurementKey, RunTime
from chessbits.bench._pairing import compare_with_baseline
from chessbits.bench._statistics import TimeComparison, fit_exponent, group_series

_MAX_FILE_BYTES = 1 << 28
_MIN_SECONDS = 1e-12  # within these bounds, no ratio overflows
_MAX_SECONDS = 1e12
_MACHINE_KEYS = ("processor", "python")


class SavedResults(NamedTuple):
    """What a comparison needs from an earlier result."""

    run_times_by_key: dict[MeasurementKey, list[RunTime]]
    machine_values: set[tuple[str, str]]  # every pair of a key of _MACHINE_KEYS and its value
    is_same_version: bool  # whether this version of chessbits wrote every row

    def list_fallback_sizes(self, workload_name: str, requested_size: int) -> list[int]:
        """Return the fallback's sizes, except those that only another --size explains."""
        return [
            key.size
            for key in self.run_times_by_key
            if (key.workload, key.backend) == (workload_name, "pure")
            and (
                key.size == requested_size
                or key._replace(backend="compiled") not in self.run_times_by_key
            )
        ]


def format_results(
    measurements: Sequence[Measurement],
    machine_info: Mapping[str, str],
    start_time: datetime,
    comparisons: Mapping[MeasurementKey, TimeComparison],
) -> str:
    """Return `measurements` as JSON, each with its entry of `comparisons` if it has one."""
    series = group_series(measurements)
    paired_comparisons = compare_with_baseline(measurements)
    rows = []
    for measurement in measurements:
        key = measurement.key
        paired_comparison = paired_comparisons.get(key)
        rows.append(
            {
                "problem": key.workload.partition("-")[0],
                **key._asdict(),
                "unit": measurement.unit,
                "seconds": min(measurement.samples),
                "peak_bytes": measurement.peak_bytes,
                **machine_info,
                "samples": measurement.samples,
                "cpu_samples": measurement.cpu_samples,
                "exponent": fit_exponent(series[key.workload, key.backend]),
                "comparison": comparisons[key]._asdict() if key in comparisons else None,
                "version": chessbits.__version__,
                "timestamp": start_time.isoformat(timespec="seconds"),
                "baseline_comparison": paired_comparison._asdict() if paired_comparison else None,
            }
        )
    return json.dumps(rows, indent=1)


def read_results(file: IO[bytes]) -> SavedResults:
    """Parse `file`. A row without `samples` counts as one run, of its best time."""
    try:
        text = file.read(_MAX_FILE_BYTES + 1)
        if len(text) > _MAX_FILE_BYTES:
            raise ValueError(f"it is larger than {_MAX_FILE_BYTES >> 20} MiB")
        return _parse_rows(json.loads(text))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{file.name} is not a result of 'bench --json': {error}") from None


def _parse_rows(rows: Any) -> SavedResults:
    if not isinstance(rows, list):
        raise ValueError("expected a list of objects")
    run_times_by_key: dict[MeasurementKey, list[RunTime]] = {}
    for row_number, row in enumerate(rows, 1):
        try:
            key, run_times = _parse_row(row)
        except AttributeError, KeyError, TypeError, ValueError:
            raise ValueError(f"object {row_number} has a missing or invalid value") from None
        if key in run_times_by_key:
            raise ValueError(f"object {row_number} repeats a workload, backend and size")
        run_times_by_key[key] = run_times
    machine_values = {(name, row[name]) for row in rows for name in _MACHINE_KEYS}
    is_same_version = all(row.get("version") == chessbits.__version__ for row in rows)
    return SavedResults(run_times_by_key, machine_values, is_same_version)


def _parse_row(row: Any) -> tuple[MeasurementKey, list[RunTime]]:
    key = MeasurementKey(row["workload"], row["backend"], row["size"])
    # Up to version 0.3.0, a row had only the best time, of code that never blocks.
    samples = row.get("samples", [row["seconds"]])
    cpu_samples = row["cpu_samples"] if "samples" in row else samples
    texts = [key.workload, key.backend, *(row[name] for name in _MACHINE_KEYS)]
    durations = [*samples, *filter(None, cpu_samples)]  # a coarse CPU clock may show 0
    has_valid_size = type(key.size) is int and 0 < key.size < 2**63
    has_valid_times = samples and all(_MIN_SECONDS <= time <= _MAX_SECONDS for time in durations)
    if not ("".join(texts).isprintable() and has_valid_size and has_valid_times):
        raise ValueError
    return key, list(map(RunTime, samples, map(float, cpu_samples), strict=True))
