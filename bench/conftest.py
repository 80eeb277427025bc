"""Builds the baselines, and prints every figure as one Markdown table at the end of the run."""

import subprocess
import time
from pathlib import Path
from statistics import median

import pytest

from chessbits import bench

TABLE_HEADINGS = ("work", "chessbits", "other", "other ÷ chessbits")
TABLE_ROWS = []


@pytest.fixture(scope="session")
def baselines(tmp_path_factory):
    """The directory of the C and C++ baseline executables, compiled for this CPU."""
    output_directory = tmp_path_factory.mktemp("baselines")
    for source in Path(__file__).with_name("baselines").iterdir():
        compiler = "c++" if source.suffix == ".cpp" else "cc"
        executable = output_directory / source.stem
        subprocess.run([compiler, "-O3", "-march=native", source, "-o", executable], check=True)
    return output_directory


@pytest.fixture
def report_figure(benchmark):
    """A function that adds a row to the final table."""

    def add_row(label, chessbits_figure, other_figure="", ratio=""):
        benchmark.extra_info[label] = [chessbits_figure, other_figure, ratio]
        TABLE_ROWS.append((label, chessbits_figure, other_figure, ratio))

    return add_row


@pytest.fixture
def compare_timings(benchmark, report_figure):
    """A function that times chessbits and its alternatives in turn, and reports median times.

    Times are divided by `unit_count`. An alternative is a function, or a (function, unit count)
    pair if it does a different amount of work.
    """

    def run_comparison(label, function, unit_count=1, rounds=5, **alternatives):
        samples = {name: [] for name in alternatives}

        def run_alternatives():
            for name, alternative in alternatives.items():
                is_pair = isinstance(alternative, tuple)
                other_function, other_count = alternative if is_pair else (alternative, unit_count)
                start_time = time.perf_counter()
                other_function()
                samples[name].append((time.perf_counter() - start_time) / other_count)

        benchmark.pedantic(function, setup=run_alternatives, rounds=rounds)
        seconds = benchmark.stats.stats.median / unit_count
        for name in alternatives:
            other_seconds = median(samples[name])
            other_figure = f"{name}: {format_duration(other_seconds)}"
            ratio = f"{other_seconds / seconds:,.2f}"
            report_figure(label, format_duration(seconds), other_figure, ratio)
        if not alternatives:
            report_figure(label, format_duration(seconds))
        return seconds

    return run_comparison


def format_duration(seconds):
    unit_index = sum(seconds < 1000.0**-power for power in range(3))
    unit = ("s", "ms", "µs", "ns")[unit_index]
    return f"{seconds * 1000**unit_index:.3g} {unit}"


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section(", ".join(bench.get_machine_info().values()))
    for row in TABLE_HEADINGS, ("---",) * len(TABLE_HEADINGS), *TABLE_ROWS:
        terminalreporter.line(f"| {' | '.join(row)} |")
