"""Tests of the sweep's kernel, its fallback and its planner, on arbitrary bipartite graphs."""

import random
from math import comb, perm

import pytest
from bishops_oracles import choose_blocked_cells, compute_count_by_recurrence, count_matchings
from helpers import run_on_both_backends
from hypothesis import given
from hypothesis import strategies as st

import chessbits
from chessbits._backend import kernels
from chessbits._definitions.bishops_graph import BoardGraph
from chessbits.bishops import _sweep_planner
from chessbits.bishops._cost import ignore_cost
from chessbits.bishops._polynomials import compute_product_coefficient
from chessbits.bishops._sweep_planner import SweepPlanner

pytestmark = pytest.mark.kernels


def run_sweep(graph, k, progress=ignore_cost):
    diagonals = SweepPlanner(graph).plan_sweep(k).order_diagonals(graph)
    return kernels.bishops_sweep.compute_counts(diagonals, k, progress)


def count_square_by_sweep(side, k):
    polynomials = [run_sweep(graph, k) for graph in BoardGraph(side, side, ()).build_color_graphs()]
    return compute_product_coefficient(*polynomials, k)


def test_compute_counts_matches_published_values(backend):
    # OEIS A002465, n bishops on n x n, from n = 14.
    expected = [25705530908501760, 1118038500044633088, 52054862490790200576]
    assert [count_square_by_sweep(side, side) for side in (14, 15, 16)] == expected
    assert count_square_by_sweep(61, 90) == compute_count_by_recurrence(61, 90)


@given(
    st.lists(st.sets(st.sampled_from([0, 1, 2, 7, 8, 31, 63, 64, 500])), max_size=9),
    st.integers(1, 10),
)
def test_compute_counts_matches_brute_force_on_any_graph(backend, adjacency_sets, k):
    diagonals = [sum(1 << index for index in indices) for indices in adjacency_sets]
    expected = (count_matchings(adjacency_sets) + [0] * k)[: min(k, len(diagonals)) + 1]
    assert kernels.bishops_sweep.compute_counts(diagonals, k, ignore_cost) == expected


@pytest.mark.parametrize("length", [1, 3, 15, 16, 255, 256, 257])
def test_compute_counts_at_limb_boundaries(backend, length):
    """With disjoint diagonals, the last count is a power of `length`, such as 2^32 or 2^64."""
    for diagonal_count in range(1, 36):
        diagonals = [((1 << length) - 1) << (length * index) for index in range(diagonal_count)]
        expected = [comb(diagonal_count, k) * length**k for k in range(diagonal_count + 1)]
        assert kernels.bishops_sweep.compute_counts(diagonals, 99, ignore_cost) == expected


def test_compute_counts_on_largest_class(backend):
    length = 1 << 15
    expected = [comb(9, k) * perm(length, k) for k in range(10)]
    assert kernels.bishops_sweep.compute_counts([(1 << length) - 1] * 9, 9, ignore_cost) == expected


@pytest.mark.parametrize("seed", range(30))
def test_compute_counts_backends_match_with_planned_progress(seed):
    generator = random.Random(seed)
    board, max_k = generator.choice([((7, 90), 60), ((15, 17), 16), ((40, 41), 3), ((2, 300), 150)])
    blocked = choose_blocked_cells(board, generator.choice([0, 5, board[0] * board[1] // 3]), seed)
    graph = BoardGraph(*board, blocked).build_color_graphs()[seed % 2]
    k = generator.randint(1, max_k)

    def sweep_with_progress():
        amounts = []
        return run_sweep(graph, k, amounts.append), sum(amounts)

    kernel_result, fallback_result = run_on_both_backends(sweep_with_progress)
    assert kernel_result == fallback_result


@pytest.mark.parametrize(
    ("board", "blocked_count", "k"),
    [((20, 20), 80, 20), ((13, 150), 90, 40), ((200, 300), 0, 3), ((70, 74), 0, 60)],
    ids=str,
)
def test_plan_sweep_predicts_table_size(board, blocked_count, k):
    graph = BoardGraph(*board, choose_blocked_cells(board, blocked_count)).build_color_graphs()[0]
    amounts = []
    run_sweep(graph, k, amounts.append)
    plan = SweepPlanner(graph).plan_sweep(k)
    assert plan.coefficient_count == pytest.approx(sum(amounts), rel=0.15)


def test_plan_sweep_predicts_table_size_with_many_large_classes():
    generator = random.Random(1)
    graph = [(1 << length) - 1 for length in range(1, 200)]
    graph += [generator.getrandbits(600) for _ in range(5)]
    amounts = []
    run_sweep(graph, 4, amounts.append)
    plan = SweepPlanner(graph).plan_sweep(4)
    assert plan.coefficient_count == pytest.approx(sum(amounts), rel=0.15)


def test_plan_sweep_cost_limit_is_inclusive(monkeypatch):
    planner = SweepPlanner(BoardGraph(19, 22, [40]).build_color_graphs()[0])
    plan = planner.plan_sweep(8)
    monkeypatch.setattr(_sweep_planner, "MAX_COST", plan.cost)
    assert planner.plan_sweep(8) == plan
    monkeypatch.setattr(_sweep_planner, "MAX_COST", plan.cost - 1)
    assert planner.plan_sweep(8).cost == float("inf")


@pytest.mark.parametrize(("board", "expected"), [((60, 62), True), ((14, 200), False)])
def test_plan_sweep_selects_cheaper_order(board, expected):
    graph = BoardGraph(*board, ()).build_color_graphs()[0]
    assert SweepPlanner(graph).plan_sweep(30).is_shortest_first == expected


def test_compute_counts_propagates_exception_from_progress(backend):
    graph = BoardGraph(10, 30, ()).build_color_graphs()[0]
    with pytest.raises(ZeroDivisionError):
        run_sweep(graph, 20, lambda amount: amount // 0)


@pytest.mark.parametrize(
    ("diagonals", "k", "message"),
    [
        ([1], 0, "max_bishop_count must be at least 1, not 0"),
        ([-1], 1, "diagonals must be masks"),
        ([1.0], 1, "diagonals must be masks"),
        ([1 << (1 << 15)], 1, "diagonals must be masks of at most 32768 bits"),
        ([1] * 32769, 1, "diagonals must have at most 32768 masks, not 32769"),
    ],
    ids=range(5),
)
def test_compute_counts_kernel_rejects_invalid_arguments(diagonals, k, message):
    with chessbits.use("compiled"), pytest.raises(ValueError, match=message):
        kernels.bishops_sweep.compute_counts(diagonals, k, ignore_cost)


def test_compute_counts_kernel_raises_memory_error_for_rank_overflow():
    """The last three stages have 1, 3 and 7 classes: 5e5 states, and then over 2^32 in a layer."""
    generator = random.Random(1)
    diagonals = [generator.getrandbits(4000) for _ in range(140)]
    with chessbits.use("compiled"), pytest.raises(MemoryError):
        kernels.bishops_sweep.compute_counts(diagonals, 140, ignore_cost)


@pytest.mark.parametrize("index", [-1, 4, 2**64, 1.0])
def test_decoder_kernel_rejects_invalid_index(index):
    with chessbits.use("compiled"):
        decoder = kernels.bishops_sweep.PlacementDecoder([[3], [3]], [[1], [5]], 1, 1, ignore_cost)
    assert decoder.decode_indices(range(4)).tolist() == [5, 6, 1, 2]
    with pytest.raises(ValueError, match="each of indices must be"):
        decoder.decode_indices([index])


@pytest.mark.parametrize(
    ("cell_origins", "k"), [([[1], [5]], -1), ([[1], [5]], 10**6), ([[1], []], 1), ([[1]], 1)]
)
def test_decoder_kernel_rejects_invalid_arguments(cell_origins, k):
    with chessbits.use("compiled"), pytest.raises(ValueError, match=r"bishop_count|shorter"):
        kernels.bishops_sweep.PlacementDecoder([[3], [3]], cell_origins, 1, k, ignore_cost)
