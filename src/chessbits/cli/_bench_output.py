"""Collects the rows of `chessbits bench`, and presents them as text, JSON and a plot."""

import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from chessbits.bench import _report as report
from chessbits.bench._json_format import SavedResults, format_results, read_results
from chessbits.bench._machine import get_machine_info
from chessbits.bench._measurement import USER_BACKENDS, Measurement, MeasurementKey
from chessbits.bench._pairing import compare_with_baseline
from chessbits.bench._plot import plot_measurements
from chessbits.bench._statistics import TimeComparison, compare_invocations
from chessbits.cli._image import render_image
from chessbits.cli._io import open_cli_input, open_cli_output, print_line, print_to_stderr


class BenchOutput:
    """The constructor checks both files, so that no error in them follows the measurements."""

    def __init__(self, is_json: bool, compare_path: str | None, plot_path: str | None) -> None:
        self.faults: list[str] = []
        self.warnings: list[str] = []
        self.saved_results = SavedResults({}, set(), is_same_version=False)
        self._is_json = is_json
        self._is_comparing = compare_path is not None
        self._plot_path = plot_path
        self._machine_info = get_machine_info()
        self._machine_text = report.format_machine_info(self._machine_info)
        self._start_time = datetime.now(UTC)
        self._measurements: list[Measurement] = []
        if plot_path is not None:
            _validate_plot_path(plot_path)
        if compare_path is not None:
            self._load_saved_results(compare_path)

    def add_rows(self, measurements: Sequence[Measurement]) -> None:
        """Record the rows of one workload, and print them unless the output is JSON."""
        is_first = not self._measurements
        self._measurements += measurements
        if measurements and not self._is_json:
            table = report.format_workload_table(measurements, has_headings=is_first)
            # A program's table is complete, so a closed pipe must not change its exit status.
            ignored_errors = [BrokenPipeError] if self._has_program() else []
            with suppress(*ignored_errors):
                print_line(f"{self._machine_text}\n\n{table}" if is_first else table)

    def print_summary(self) -> None:
        """Print the JSON or the sections below the table, then the faults, and write the plot."""
        with suppress(BrokenPipeError):
            self._print_results()
        for message in self.faults + self.warnings:
            print_to_stderr(f"chessbits: {message}")
        if self._plot_path is not None and self._measurements:
            self._write_plot(self._plot_path)

    def list_verdicts(self) -> list[str]:
        """Return the verdicts of both kinds of comparison, for the rows that have one."""
        verdicts: list[str] = [result.verdict for result in self._compare_with_saved().values()]
        verdicts += [
            result.verdict for result in compare_with_baseline(self._measurements).values()
        ]
        return [verdict for verdict in verdicts if verdict not in ("control", "too few runs")]

    def _load_saved_results(self, path: str) -> None:
        """Read the file of --compare, and warn if it is from another processor or Python."""
        with open_cli_input(path) as file:
            self.saved_results = read_results(file)
        for name, saved_value in sorted(self.saved_results.machine_values):
            if saved_value != self._machine_info[name]:
                print_to_stderr(
                    f"chessbits: warning: {name} is {self._machine_info[name]!r}, "
                    f"but was {saved_value!r} in {file.name}"
                )

    def _compare_with_saved(self) -> dict[MeasurementKey, TimeComparison]:
        new_times = {measurement.key: measurement.run_times for measurement in self._measurements}
        old_times, _, is_same_version = self.saved_results
        return compare_invocations(old_times, new_times, is_same_version)

    def _print_results(self) -> None:
        measurements = self._measurements
        comparisons = self._compare_with_saved()
        unmatched_rows = ""
        if self._is_comparing and measurements:
            old_keys = self.saved_results.run_times_by_key
            unmatched_rows = report.format_unmatched_rows(measurements, old_keys)
        if self._is_json:
            text = format_results(measurements, self._machine_info, self._start_time, comparisons)
            print_line(text)
            if unmatched_rows:
                print_to_stderr(unmatched_rows)
            return
        sections = [
            self._describe_checks(),
            report.format_exponent_table(measurements),
            report.format_baseline_table(compare_with_baseline(measurements)),
            report.format_comparison_table(comparisons),
            unmatched_rows,
        ]
        for section in filter(None, sections):
            print_line(f"\n{section}")

    def _describe_checks(self) -> str:
        if self.faults:
            return ""
        if self._has_program():
            return "Every run gave the expected answers."
        if len({measurement.key.backend for measurement in self._measurements}) > 1:
            return (
                "The backends gave equal results on every workload, at the sizes of the pure one."
            )
        return ""

    def _has_program(self) -> bool:
        backends = {measurement.key.backend for measurement in self._measurements}
        return not backends.isdisjoint(USER_BACKENDS)

    def _write_plot(self, path: str) -> None:
        old_times = self.saved_results.run_times_by_key
        image = render_image(
            lambda: plot_measurements(self._measurements, self._machine_text, old_times), path
        )
        with open_cli_output(path) as file:
            file.write(image)


def _validate_plot_path(path: str) -> None:
    directory = os.path.dirname(os.path.abspath(path))
    is_file_name = path not in ("", "-") and not os.path.isdir(path)
    if not (is_file_name and os.access(directory, os.W_OK)):
        raise ValueError(f"--plot must be a file in a writable directory, not {path!r}")
    render_image(lambda: plot_measurements([], ""), path)
