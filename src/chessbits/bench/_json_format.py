"""Writes and reads the format of `bench --json`: a list with one object per measurement.

Keys are only ever added, so every result from version 0.2.0 on can be read.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import IO, Any, NamedTuple

import chessbits
from chessbits._io.decimal_text import quote_text
from chessbits.bench._measurement import Measurement, MeasurementKey, RunTime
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
    rows = []
    for measurement in measurements:
        key = measurement.key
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
            }
        )
    return json.dumps(rows, indent=1)


def read_results(file: IO[bytes]) -> SavedResults:
    """Parse `file`. A row without `samples` counts as one run, of its best time."""
    try:
        return _parse_results(file.read(_MAX_FILE_BYTES + 1))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{file.name} is not a result of 'bench --json': {error}") from None


def _parse_results(text: bytes) -> SavedResults:
    if len(text) > _MAX_FILE_BYTES:
        raise ValueError(f"it is larger than {_MAX_FILE_BYTES >> 20} MiB")
    rows = json.loads(text)
    if not (isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows)):
        raise ValueError("expected a non-empty list of objects")
    is_same_version = all(row.get("version") == chessbits.__version__ for row in rows)
    results = SavedResults({}, set(), is_same_version)
    for row_number, row in enumerate(rows, 1):
        try:
            _add_row(results, row)
        except ValueError as error:
            raise ValueError(f"in object {row_number}, {error}") from None
    return results


def _add_row(results: SavedResults, row: dict[str, Any]) -> None:
    def get_field(name: str, is_valid: Callable[[Any], bool], description: str) -> Any:
        if not is_valid(row.get(name)):
            actual = quote_text(json.dumps(row[name])) if name in row else "missing"
            raise ValueError(f"{name!r} is {actual}, not {description}")
        return row[name]

    key = MeasurementKey(
        workload=get_field("workload", _is_text, "a string"),
        backend=get_field("backend", _is_text, "a string"),
        size=get_field("size", _is_size, "a positive integer"),
    )
    if key in results.run_times_by_key:
        raise ValueError("the workload, backend and size repeat an earlier object")
    for name in _MACHINE_KEYS:
        results.machine_values.add((name, get_field(name, _is_text, "a string")))
    # Version 0.3.0 stored only the best time, of code that never blocks.
    samples = cpu_samples = [get_field("seconds", _is_duration, "a positive number")]
    if "samples" in row:
        samples = get_field("samples", _is_sample_list, "a list of positive numbers")
        cpu_samples = get_field(
            "cpu_samples",
            lambda value: _is_sample_list(value, allows_zero=True) and len(value) == len(samples),
            "a non-negative number for each sample",
        )
    results.run_times_by_key[key] = list(map(RunTime, samples, cpu_samples, strict=True))


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and value.isprintable()


def _is_size(value: Any) -> bool:
    return type(value) is int and 0 < value < 2**63


def _is_duration(value: Any) -> bool:
    return type(value) in (int, float) and _MIN_SECONDS <= value <= _MAX_SECONDS


def _is_sample_list(value: Any, allows_zero: bool = False) -> bool:
    if not (isinstance(value, list) and value):
        return False
    return all(_is_duration(sample) or (allows_zero and sample == 0) for sample in value)
