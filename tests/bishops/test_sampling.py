import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import batched

import pytest
from bishops_oracles import (
    choose_blocked_cells,
    draw_sparse_problem,
    format_listing,
    has_attacking_pair,
    list_by_brute_force,
)
from helpers import capture_output, run_on_both_backends
from hypothesis import given

from chessbits import bishops
from chessbits._definitions.bishops_graph import BoardGraph
from chessbits.bishops._board import validate_board
from chessbits.bishops._cost import MAX_COST
from chessbits.bishops._sampling import build_decoder, estimate_sampling_cost
from chessbits.bishops._sweep_planner import SweepPlanner

pytestmark = pytest.mark.kernels


def decode_all_indices(board, k, blocked):
    decoder = build_decoder(validate_board(board, blocked), k, None)
    indices = range(decoder.placement_count)
    return sorted(tuple(decoder.decode_indices([index])) for index in indices)


@given(draw_sparse_problem())
def test_decoder_is_bijection(backend, problem):
    board, blocked, k = problem
    if expected := list_by_brute_force(board, k, blocked):
        assert decode_all_indices(board, k, blocked) == expected
    else:
        with pytest.raises(ValueError, match=f"k must be at most {k - 1} on this board, not {k}"):
            bishops.sample(board, k, blocked=blocked)


@pytest.mark.parametrize("board", [(4, 4), (5, 5), (4, 6), (7, 3)], ids=str)
@pytest.mark.parametrize("blocked", [[], [8], [2, 7, 13]], ids=str)
def test_decoder_is_bijection_with_large_classes(backend, board, blocked):
    for k in range(bishops.maximum(board, blocked=blocked) + 1):
        assert decode_all_indices(board, k, blocked) == list_by_brute_force(board, k, blocked)


@pytest.mark.parametrize(
    ("board", "k", "blocked_count"),
    [((16, 16), 16, 0), ((30, 30), 33, 2), ((5, 70), 40, 30), ((2, 150), 90, 0), ((90, 90), 99, 0)],
    ids=str,
)
def test_decoder_backends_match_at_limb_boundaries(board, k, blocked_count):
    validated_board = validate_board(board, choose_blocked_cells(board, blocked_count))
    kernel, fallback = run_on_both_backends(lambda: build_decoder(validated_board, k, None))
    count = kernel.placement_count
    assert count == fallback.placement_count > 2**64
    boundaries = [1 << bit_index for bit_index in range(32, count.bit_length(), 32)]
    indices = {0, count - 1, *boundaries, *(boundary - 1 for boundary in boundaries)}
    indices = sorted(indices | {count - boundary for boundary in boundaries})
    cells = kernel.decode_indices(indices)
    assert cells == fallback.decode_indices(indices)
    assert len(set(batched(cells, k, strict=True))) == len(indices)


def test_decoder_is_thread_safe():
    decoder = build_decoder(validate_board(12, [5]), 12, None)
    indices = range(0, decoder.placement_count, decoder.placement_count // 5000)
    with ThreadPoolExecutor(3) as executor:
        results = list(executor.map(decoder.decode_indices, [indices] * 6))
    assert results == [decoder.decode_indices(indices)] * 6


@pytest.mark.parametrize(("board", "k", "blocked"), [((4, 4), 4, [6]), ((3, 5), 5, [1, 8, 9])])
def test_sample_passes_chi_squared_test(board, k, blocked):
    placements = list_by_brute_force(board, k, blocked)
    frequencies = Counter(bishops.sample(board, k, 100 * len(placements), seed=1, blocked=blocked))
    assert sorted(frequencies) == placements
    statistic = sum((frequency - 100) ** 2 / 100 for frequency in frequencies.values())
    degrees_of_freedom = len(placements) - 1
    assert abs(statistic - degrees_of_freedom) < 3 * (2 * degrees_of_freedom) ** 0.5


@pytest.mark.parametrize(
    ("board", "k", "blocked_count"),
    [
        ((12, 12), 12, 1),
        ((13, 13), 20, 40),
        ((7, 60), 45, 50),
        ((40, 70), 3, 99),
        ((70, 70), 99, 2),
    ],
    ids=str,
)
def test_sample_seed_gives_same_result_on_both_backends(board, k, blocked_count):
    blocked = choose_blocked_cells(board, blocked_count)
    kernel_result, fallback_result = run_on_both_backends(
        lambda: bishops.sample(board, k, 200, seed=5, blocked=blocked)
    )
    assert (
        kernel_result == fallback_result != bishops.sample(board, k, 200, seed=6, blocked=blocked)
    )


def test_sample_without_seed_varies():
    assert bishops.sample(12, 12) != bishops.sample(12, 12)


@pytest.mark.parametrize(
    ("board", "k"), [((60, 60), 118), ((64, 6), 50), ((100, 120), 2), ((2000, 2000), 1)], ids=str
)
def test_sample_returns_placements_on_large_boards(backend, board, k):
    for cells in bishops.sample(board, k, 20, seed=1):
        assert list(cells) == sorted(set(cells))
        assert len(cells) == k
        assert 1 <= cells[0] <= cells[-1] <= board[0] * board[1]
        assert not has_attacking_pair(cells, board[1])


@pytest.mark.parametrize("k", [0, 4])
def test_write_sample_matches_sample(backend, k):
    amounts = []
    text = capture_output(bishops.write_sample, 5, k, 9000, seed=2, progress=amounts.append)
    assert text.decode() == format_listing(bishops.sample(5, k, 9000, seed=2))
    assert amounts[:100] == [0] * 100
    assert sum(amounts) == 9000
    assert min(amounts[100:]) > 0


def test_write_sample_formats_cells_above_16_bits(backend):
    placements = bishops.sample(400, 2, 9, seed=1)
    assert max(map(max, placements)) > 2**16
    assert capture_output(bishops.write_sample, 400, 2, 9, seed=1).decode() == format_listing(
        placements
    )
    drawings = capture_output(bishops.write_sample, 400, 2, 9, seed=1, draw=True).split(b"\n\n")
    assert [drawing.rindex(b"B") // 2 + 1 for drawing in drawings] == [
        last for _, last in placements
    ]


@pytest.mark.parametrize(("side", "blocked_count"), [(300, 0), (24, 250)])
def test_sample_accepts_any_k_within_documented_limits(side, blocked_count):
    graph = BoardGraph(side, side, choose_blocked_cells((side, side), blocked_count))
    planners = [SweepPlanner(color_graph) for color_graph in graph.build_color_graphs()]
    assert estimate_sampling_cost(planners, 2 * side) <= MAX_COST


def test_sample_cost_limit_error_reports_max_k(monkeypatch):
    monkeypatch.setattr("chessbits.bishops._cost._MAX_MEMORY_BYTES", 10**7)  # keeps the test fast
    with pytest.raises(ValueError, match="sampling on 20 x 64") as error:
        bishops.sample((20, 64), 64)
    max_k = int(re.search(r"at most (\d+)", str(error.value))[1])
    assert len(bishops.sample((20, 64), max_k)[0]) == max_k
    with pytest.raises(ValueError, match="exceeds the cost limit"):
        bishops.sample((20, 64), max_k + 1)


def test_sample_side_limit():
    assert len(bishops.sample((1, 5000), 2)[0]) == 2
    with pytest.raises(ValueError, match="at most 5000"):
        bishops.sample((1, 5001), 2)
