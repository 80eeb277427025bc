"""Draws time against size on log-log axes."""

from collections.abc import Sequence
from math import ceil
from typing import Any

lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure
lazy from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter

from chessbits.bench._measurement import Measurement
from chessbits.bench._statistics import RunTimesByKey, fit_exponent, group_series

_MAX_COLUMN_COUNT = 3
_PANEL_WIDTH_INCHES = 6.0
_PANEL_HEIGHT_INCHES = 4.2
_SIZE_MARGIN_FACTOR = 1.4


def plot_measurements(
    measurements: Sequence[Measurement], title: str, old_times: RunTimesByKey | None = None
) -> Figure:
    """Return a figure with one panel per workload, and one line per backend or program.

    Each of those lines has a dashed one beside it, if `old_times` has rows for it.
    """
    old_measurements = [
        Measurement(key, "", run_times) for key, run_times in sorted((old_times or {}).items())
    ]
    workload_names = list(dict.fromkeys(measurement.key.workload for measurement in measurements))
    panel_count = max(len(workload_names), 1)
    column_count = min(panel_count, _MAX_COLUMN_COUNT)
    row_count = ceil(panel_count / column_count)
    figure_size = (_PANEL_WIDTH_INCHES * column_count, _PANEL_HEIGHT_INCHES * row_count)
    try:
        figure = Figure(figsize=figure_size, layout="constrained")
    except ModuleNotFoundError:
        raise ImportError("--plot requires matplotlib: run 'pip install matplotlib'") from None
    figure.suptitle(title, fontsize="small", parse_math=False)
    for panel_number, name in enumerate(workload_names, 1):
        _draw_workload(
            figure.add_subplot(row_count, column_count, panel_number),
            [measurement for measurement in measurements if measurement.key.workload == name],
            old_measurements,
        )
    return figure


def _draw_workload(
    axes: Axes, measurements: Sequence[Measurement], old_measurements: Sequence[Measurement]
) -> None:
    old_series = group_series(old_measurements)
    for index, ((workload_name, backend), series) in enumerate(group_series(measurements).items()):
        color = f"C{index}"
        _draw_series(axes, series, backend, color=color, marker="o")
        if saved_series := old_series.get((workload_name, backend)):
            style = {"color": color, "marker": "s", "fillstyle": "none", "linestyle": "dashed"}
            _draw_series(axes, saved_series, f"old {backend}", **style)
    # The automatic limits of a logarithmic axis fail for a single size.
    min_size, max_size = axes.dataLim.intervalx
    axes.set(
        xscale="log",
        yscale="log",
        xlim=(min_size / _SIZE_MARGIN_FACTOR, max_size * _SIZE_MARGIN_FACTOR),
        title=measurements[0].key.workload,
        xlabel=f"size ({measurements[0].unit})",
        ylabel="median time, and range",
    )
    for axis in axes.xaxis, axes.yaxis:
        lower_limit, upper_limit = axis.get_view_interval()
        # In a narrow range, powers of ten alone would be too few labels.
        if upper_limit < 4 * lower_limit:
            axis.set_major_locator(MaxNLocator(6))
        elif upper_limit < 30 * lower_limit:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(EngFormatter(unit="s"))
    axes.grid(alpha=0.3)
    axes.legend()


def _draw_series(axes: Axes, series: Sequence[Measurement], name: str, **style: Any) -> None:
    """Draw the median times, with bars from the fastest run to the slowest."""
    exponent = fit_exponent(series)
    label = name if exponent is None else f"{name}, exponent {exponent:.2f}"
    sizes = [measurement.key.size for measurement in series]
    medians = [measurement.median_seconds for measurement in series]
    axes.plot(sizes, medians, markersize=5, label=label, **style)
    minima = [min(measurement.samples) for measurement in series]
    maxima = [max(measurement.samples) for measurement in series]
    axes.vlines(sizes, minima, maxima, color=style["color"], alpha=0.5)
