import os
import subprocess
from itertools import chain, combinations, islice

import igraph
import numpy as np
import pytest
from bishops_oracles import (
    choose_blocked_cells,
    compute_count_by_recurrence,
    compute_counts_by_recurrence,
    is_attacking,
)
from commands import (
    CHESSBITS,
    are_outputs_equal,
    format_mebibytes,
    make_chessbits_command,
    make_command,
    measure_peak_bytes,
)
from graphillion import Universe, VertexSetSet
from helpers import INPUT_VARIANTS

import chessbits
from chessbits import bishops
from chessbits._io.decimal_text import parse_decimal

BLOCKED_CELLS = [5, 40, 77, 78, 103, 130]  # of a 12 x 12 board


def format_output_rate(arguments, seconds):
    with subprocess.Popen([CHESSBITS, *arguments.split()], stdout=subprocess.PIPE) as process:
        byte_count = sum(map(len, iter(lambda: process.stdout.read(1 << 20), b"")))
    return f"{byte_count / seconds / 10**9:.2g} GB/s"


@pytest.mark.parametrize(
    ("row_count", "column_count", "k"),
    [
        (1, 64, 6),
        (1, 64, 58),
        (3, 21, 7),
        (3, 21, 19),
        (4, 16, 7),
        (4, 16, 8),
        (4, 16, 15),
        (5, 12, 9),
        (5, 12, 10),
        (12, 5, 10),
        (16, 4, 15),
    ],
)
def test_list_against_bitmask_baseline(
    compare_timings, report_figure, baselines, row_count, column_count, k
):
    def make_commands(bishop_count):
        return (
            make_chessbits_command(f"bishops list {row_count}x{column_count} {bishop_count}"),
            make_command(
                baselines / "bishops_bitmask", f"{row_count} {column_count} {bishop_count}"
            ),
        )

    assert are_outputs_equal(*make_commands(4))
    assert bishops.count((row_count, column_count), k) > 5 * 10**7
    command, baseline_command = make_commands(k)
    arguments = f"bishops list {row_count}x{column_count} {k}"
    seconds = compare_timings(f"`{arguments}`", command, rounds=3, bishops_bitmask=baseline_command)
    if (row_count, k) == (5, 10):
        report_figure("its rate", format_output_rate(arguments, seconds))


@pytest.mark.parametrize(
    "problem", ["12 4", "64 2", "12 5", "30 3", "20 38", "64 125 --limit 1e6", "8 7 --draw"]
)
def test_list_rate_and_memory(compare_timings, report_figure, problem):
    arguments = f"bishops list {problem}"
    seconds = compare_timings(f"`{arguments}`", make_chessbits_command(arguments))
    rate = format_output_rate(arguments, seconds)
    peak_memory = format_mebibytes(measure_peak_bytes(arguments))
    report_figure("its rate and peak memory", f"{rate}, {peak_memory}")


def test_placements_against_igraph(compare_timings):
    edges = [
        (cell - 1, other_cell - 1)
        for cell, other_cell in combinations(range(1, 65), 2)
        if not is_attacking(cell, other_cell, 8)
    ]

    def list_cliques():
        return igraph.Graph(64, edges).cliques(5, 5)

    def list_placements():
        return list(bishops.placements(8, 5))

    cliques = [tuple(sorted(vertex + 1 for vertex in clique)) for clique in list_cliques()]
    assert sorted(cliques) == list_placements()
    label = "`list(bishops.placements(8, 5))`"
    compare_timings(label, list_placements, rounds=3, igraph=list_cliques)


@pytest.mark.parametrize("dtype", ["int64", "int16"])
def test_array_against_fromiter(compare_timings, dtype):
    def convert_rows():
        return np.fromiter(bishops.placements(8, 6), (dtype, 6))

    def convert_cells():
        return np.fromiter(chain.from_iterable(bishops.placements(8, 6)), dtype)

    assert np.array_equal(bishops.array(8, 6, dtype=dtype).ravel(), convert_cells())
    alternatives = {"`np.fromiter`": convert_rows, "`np.fromiter` of single cells": convert_cells}
    label = f"`bishops.array(8, 6)` as {dtype}"
    compare_timings(label, lambda: bishops.array(8, 6, dtype=dtype), rounds=3, **alternatives)


@pytest.mark.parametrize(("k", "divisor"), [(28, 2), (42, 1000)])
def test_list_start_against_enumeration(compare_timings, k, divisor):
    start = bishops.count(28, k) // divisor
    assert bishops.rank(28, next(bishops.placements(28, k, start=start))) == start
    command = make_chessbits_command(f"bishops list 28 {k} --start {start} --limit 1")
    enumeration_command = make_chessbits_command("bishops list 16 5 --limit 1e9")
    label = f"`bishops list 28 {k}`, starting at 1/{divisor} of the count"
    compare_timings(label, command, rounds=3, **{"10⁹ lines of `16 5`": enumeration_command})


@pytest.mark.parametrize(("side", "k"), [(8, 6), (20, 20), (28, 28)])
def test_rank_time(compare_timings, side, k):
    [cells] = bishops.sample(side, k, seed=1)
    compare_timings(
        f"`bishops.rank` of {k} bishops, side {side}", lambda: bishops.rank(side, cells)
    )


@pytest.mark.parametrize(
    ("board", "blocked_count"), [((24, 24), 115), ((16, 40), 0), ((12, 200), 0)], ids=str
)
def test_counts_against_fallback(compare_timings, board, blocked_count):
    blocked = choose_blocked_cells(board, blocked_count)

    def compute_counts(backend="compiled"):
        with chessbits.use(backend):
            return bishops.counts(board, blocked=blocked)

    assert compute_counts() == compute_counts("pure")
    label = f"`bishops.counts({board})` with {blocked_count} blocked cells"
    compare_timings(label, compute_counts, rounds=3, fallback=lambda: compute_counts("pure"))


@pytest.mark.parametrize(("side", "k", "count"), [(8, 6, 10**6), (100, 120, 10**4)])
def test_write_sample_time(compare_timings, side, k, count):
    label = f"`bishops.write_sample` of {k} bishops, side {side}, per sample"
    compare_timings(label, lambda: bishops.write_sample(os.devnull, side, k, count), count)


def build_decision_diagram(side, k, blocked):
    """Return Graphillion's set of the placements. This order of edges keeps its diagram small."""

    def get_sort_key(cell):
        row, column = divmod(cell - 1, side)
        return (row + column) % 2, column - row, row

    cells = sorted(set(range(1, side**2 + 1)).difference(blocked), key=get_sort_key)
    edges = [pair for pair in combinations(cells, 2) if is_attacking(*pair, side)]
    Universe.set_universe(edges, traversal="as-is")
    return VertexSetSet.independent_sets(edges).graph_size(k)


def test_count_against_graphillion(compare_timings):
    counts = set()
    compare_timings(
        "`bishops.count(12, 12)` with 6 blocked cells",
        lambda: counts.add(bishops.count(12, 12, blocked=BLOCKED_CELLS)),
        rounds=3,
        Graphillion=lambda: counts.add(build_decision_diagram(12, 12, BLOCKED_CELLS).len()),
    )
    assert len(counts) == 1


def test_sample_against_graphillion(compare_timings):
    """Graphillion's time excludes building its diagram. That of chessbits includes its tables."""
    diagram = build_decision_diagram(12, 12, BLOCKED_CELLS)
    samples = bishops.sample(12, 12, 100, blocked=BLOCKED_CELLS)
    assert all(list(cells) in diagram for cells in samples)
    compare_timings(
        "`bishops.sample` on that board, per sample of 10⁴",
        lambda: bishops.sample(12, 12, 10**4, blocked=BLOCKED_CELLS),
        unit_count=10**4,
        rounds=1,
        Graphillion=lambda: list(islice(diagram.rand_iter(), 10**4)),
    )


def test_count_against_recurrence(compare_timings):
    def run_recurrence():
        return compute_count_by_recurrence(2000, 2000)

    command = make_chessbits_command("bishops count 2000 2000")
    assert parse_decimal(command(subprocess.PIPE).decode().strip()) == run_recurrence()
    compare_timings("`bishops count 2000 2000`", command, rounds=3, recurrence=run_recurrence)


def test_counts_against_recurrence(compare_timings):
    expected = []
    compare_timings(
        "`bishops count 1000`",
        make_chessbits_command("bishops count 1000"),
        rounds=1,
        recurrence=lambda: expected.extend(compute_counts_by_recurrence(1000)),
    )
    assert bishops.counts(1000) == expected


@pytest.mark.parametrize(
    "job",
    [
        "count 5000 5000",
        "count 5000 5000 --mod 1000000007",
        "count 12x200",
        "count 100 --blocked 777,2345,4321,5050,6789,9001",
        "count 100x104",
        "count 30x40 20",
        "count 4000x5000 2",
        "count 1e9 300",
        "sample 200 300",
        "list 16x64 40 --start 1e60 --limit 1",
    ],
)
def test_large_job_time_and_memory(compare_timings, report_figure, job):
    arguments = f"bishops {job}"
    compare_timings(f"`{arguments}`", make_chessbits_command(arguments), rounds=1)
    report_figure("its peak memory", format_mebibytes(measure_peak_bytes(arguments)))


@pytest.mark.parametrize("variant", ["crlf", "commas", "padded"])
def test_verify_input_variant(compare_timings, tmp_path, variant):
    normalized_path = tmp_path / "normalized"
    variant_path = tmp_path / "variant"
    bishops.write(normalized_path, 8, 6)
    variant_path.write_bytes(INPUT_VARIANTS[variant](normalized_path.read_bytes()))
    assert bishops.verify(variant_path, 8, 6)
    compare_timings(
        f"`verify` of the listing `8 6`, {variant}",
        lambda: bishops.verify(variant_path, 8, 6),
        normalized=lambda: bishops.verify(normalized_path, 8, 6),
    )
