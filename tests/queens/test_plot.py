"""Tests of `plot`."""

import subprocess
import sys
from math import sqrt

import numpy as np
import pytest

from chessbits import queens

PHI = (1 + sqrt(5)) / 2


def get_points(axes):
    """Return the coordinates of all markers on `axes`, sorted by x."""
    return sorted(tuple(point) for scatter in axes.collections for point in scatter.get_offsets())


def get_y_values(axes):
    return [y for _, y in get_points(axes)]


@pytest.mark.parametrize("count", [200, 50_000])
def test_plot_shows_all_rows_and_distances(count):
    row_axes, distance_axes = queens.plot(count).axes
    rows = queens.terms(count)
    assert get_y_values(row_axes) == pytest.approx(rows, abs=1e-6)
    distances = [row - n * (PHI if row >= n else 1 / PHI) for n, row in enumerate(rows)]
    assert get_y_values(distance_axes) == pytest.approx(distances, abs=1e-6)


@pytest.mark.parametrize(
    ("count", "start"), [(10**6, 0), (500, 10**40), (10**400, 0)], ids=range(3)
)
def test_plot_keeps_precision_on_large_ranges(count, start):
    distances = get_y_values(queens.plot(count, start).axes[1])
    assert 500 <= len(distances) <= 10_000
    assert -4 < min(distances) < -1 < 1 < max(distances) < 5


@pytest.mark.parametrize(("count", "start"), [(5, 0), (40, 0), (10, 20)])
def test_plot_draws_board_with_integer_ticks(count, start):
    row_axes, distance_axes = queens.plot(count, start).axes
    rows = queens.terms(count, start)
    assert np.allclose(get_points(row_axes), list(enumerate(rows, start)))
    [board_image] = row_axes.images
    assert board_image.get_array().shape == (max(rows) + 1, count)
    assert row_axes.get_xlim() == (start - 0.5, start + count - 0.5)
    assert all(tick % 1 == 0 for axes in (row_axes, distance_axes) for tick in axes.get_xticks())


def test_plot_draws_board_up_to_60_columns():
    assert [len(queens.plot(1, start).axes[0].images) for start in (59, 60)] == [1, 0]


def test_plot_samples_only_past_limit():
    titles = [queens.plot(count).get_suptitle() for count in (100_000, 100_001)]
    assert ["sampled" in title for title in titles] == [False, True]


def test_plot_scales_axes_past_million_columns():
    labels = [queens.plot(count).axes[0].get_xlabel() for count in (10**6, 10**6 + 1)]
    assert labels == ["column n", "column n, in units of 10^6"]


def test_plot_title_abbreviates_ten_digit_numbers():
    titles = [queens.plot(1, start).get_suptitle() for start in (10**9 - 1, 10**9)]
    assert [title.split()[-1] for title in titles] == ["999,999,999", "1.000e9"]


def test_plot_rejects_zero_count():
    with pytest.raises(ValueError, match="count must be at least 1"):
        queens.plot(0)


def test_plot_classifies_first_queen_as_upper():
    lower_scatter, upper_scatter = queens.plot(3).axes[0].collections
    assert len(lower_scatter.get_offsets()) == 0
    assert len(upper_scatter.get_offsets()) == 3


def test_plot_reports_missing_matplotlib():
    # A new process, because this one may have resolved the lazy import already.
    script = (
        "import sys; sys.modules['matplotlib'] = None; from chessbits import queens; queens.plot(5)"
    )
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    last_line = process.stderr.splitlines()[-1]
    assert last_line == "ImportError: plot requires matplotlib: run 'pip install matplotlib'"
