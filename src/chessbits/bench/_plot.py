"""Draws time against size on log-log axes."""

from collections.abc import Sequence
from math import ceil

lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure
lazy from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from chessbits.bench._measurement import Measurement
from chessbits.bench._statistics import fit_exponent, group_series

_MAX_COLUMN_COUNT = 3
_PANEL_WIDTH_INCHES = 6.0
_PANEL_HEIGHT_INCHES = 4.2


def plot_measurements(measurements: Sequence[Measurement], title: str) -> Figure:
    """Return a figure with one panel per workload, and one line per backend or program."""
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
        )
    return figure


def _draw_workload(axes: Axes, measurements: Sequence[Measurement]) -> None:
    """Draw the median times, with bars from the fastest run to the slowest."""
    for (_, backend), series in group_series(measurements).items():
        exponent = fit_exponent(series)
        sizes = [measurement.key.size for measurement in series]
        label = backend if exponent is None else f"{backend}, exponent {exponent:.2f}"
        medians = [measurement.median_seconds for measurement in series]
        [line] = axes.loglog(sizes, medians, marker="o", markersize=4, label=label)
        minima = [min(measurement.samples) for measurement in series]
        maxima = [max(measurement.samples) for measurement in series]
        axes.vlines(sizes, minima, maxima, color=line.get_color(), alpha=0.5)
    axes.set(
        title=measurements[0].key.workload,
        xlabel=f"size ({measurements[0].unit})",
        ylabel="median time, and range",
    )
    axes.yaxis.set_major_formatter(EngFormatter(unit="s"))
    for axis in axes.xaxis, axes.yaxis:
        lower_limit, upper_limit = axis.get_view_interval()
        if upper_limit < 30 * lower_limit:  # powers of ten alone would be too few labels
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.3)
    axes.legend()
