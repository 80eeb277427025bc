import random
import re
from itertools import product, zip_longest
from math import comb

import bishops_published_data as published
import pytest
from bishops_oracles import (
    choose_blocked_cells,
    compute_count_by_recurrence,
    compute_counts_by_recurrence,
    compute_counts_by_sets,
    draw_sparse_problem,
    is_attacking,
    list_by_brute_force,
)
from helpers import run_on_both_backends
from hypothesis import given

from chessbits import bishops
from chessbits.bishops import _counting
from chessbits.bishops._board import validate_board
from chessbits.bishops._cost import MAX_COST

SMALL_BOARDS = [board for board in product(range(1, 9), repeat=2) if board[0] * board[1] <= 30]


def estimate_cost(board, bishop_counts, blocked=()):
    counter = _counting._PlacementCounter(validate_board(board, blocked), None)
    return counter.choose_strategy(bishop_counts).cost


def count_two_bishops(short_side, long_side):
    """Subtract the pairs on each diagonal and antidiagonal from all pairs of cells."""
    full_diagonal_count = long_side - short_side + 1
    pairs_on_diagonals = full_diagonal_count * comb(short_side, 2) + 2 * comb(short_side, 3)
    return comb(short_side * long_side, 2) - 2 * pairs_on_diagonals


def test_count_matches_published_values():
    assert [count for side in range(8) for count in bishops.counts(side)] == published.A378590
    assert [bishops.count(side, 2) for side in range(1, 35)] == published.A172123
    assert [bishops.count((3, length), 3) for length in range(1, 33)] == published.A172207
    for side, k, expected in published.JUDGE_SAMPLES:
        assert bishops.count(side, k) == expected


def test_count_edge_cases():
    assert (bishops.count(1, 1), bishops.count(8, 0)) == (1, 1)
    assert (bishops.count(8, 8), bishops.count(8, 14)) == (22522960, 256)
    assert [bishops.count(8, k) for k in range(59, 65)] == [0] * 6
    assert bishops.count(10, 8) == 3209594096
    assert bishops.count(16, 15) == compute_count_by_recurrence(16, 15) > 2**64
    assert bishops.count((2, 4), 2) == 22
    assert bishops.maximum(10**100) == 2 * 10**100 - 2


@pytest.mark.parametrize("board", SMALL_BOARDS, ids=str)
def test_count_matches_listing_length(board):
    lengths = [sum(1 for _ in bishops.placements(board, k)) for k in range(sum(board))]
    assert [bishops.count(board, k) for k in range(sum(board))] == lengths
    assert bishops.counts(board) == [length for length in lengths if length]


@pytest.mark.parametrize("side", [99, 100, 101, 460, 461])
def test_count_matches_recurrence_for_every_square_method(side):
    exact_counts = compute_counts_by_recurrence(side)
    assert bishops.counts(side) == exact_counts
    for modulus in None, 1, 2, 2**32, 10**9 + 7, 2**64 - 1, 2**64, 10**30:
        expected = [count % modulus if modulus else count for count in exact_counts]
        assert bishops.counts(side, modulus) == expected
        for k in 0, 3, *range(side - 1, side + 4), 3 * side // 2, 2 * side - 2:
            count = bishops.count(side, k, modulus)
            assert (count, type(count)) == (expected[k], int)


def test_count_on_largest_square():
    assert bishops.count(5000, 9998) == 2**5000
    assert bishops.count(5000, 60) == compute_count_by_recurrence(5000, 60)


@pytest.mark.parametrize("modulus", [2**64 - 1, 2**64])
def test_count_with_modulus_at_word_boundary(modulus):
    assert bishops.count(600, 600, modulus) == compute_count_by_recurrence(600, 600) % modulus


@pytest.mark.parametrize(
    ("side", "k"), [(450, 450), (452, 448), (452, 449), (1100, 220), (1100, 221)]
)
def test_count_around_closed_form_threshold(side, k):
    assert bishops.count(side, k) == compute_count_by_recurrence(side, k)


@pytest.mark.parametrize("side", [198, 200])
def test_counts_around_flint_product_threshold(side):
    assert bishops.counts(side) == compute_counts_by_recurrence(side)


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(40))
def test_count_matches_sweep_without_classes(backend, seed):
    generator = random.Random(seed)
    board = generator.randint(2, 10), generator.randint(2, 12)
    cell_count = board[0] * board[1]
    blocked_count = generator.choice([0, 1, 3, cell_count // 4, cell_count // 2])
    blocked = choose_blocked_cells(board, blocked_count, seed)
    expected = compute_counts_by_sets(board, blocked)
    assert bishops.counts(board, blocked=blocked) == expected
    assert [bishops.count(board, k, blocked=blocked) for k in range(len(expected))] == expected


@pytest.mark.kernels
@pytest.mark.parametrize("modulus", [1, 10**9 + 7, 2**32, 2**64 - 1, 2**64, 10**30])
def test_counts_backends_match_with_modulus(modulus):
    blocked = choose_blocked_cells((6, 70), 30)
    expected = [count % modulus for count in bishops.counts((6, 70), blocked=blocked)]
    results = run_on_both_backends(lambda: bishops.counts((6, 70), modulus, blocked=blocked))
    assert results == [expected, expected]


@pytest.mark.kernels
@given(draw_sparse_problem())
def test_count_matches_brute_force_with_blocked_cells(backend, problem):
    board, blocked, k = problem
    lengths = [len(list_by_brute_force(board, size, blocked)) for size in range(sum(board) + 1)]
    assert bishops.count(board, k, blocked=blocked) == lengths[k]
    assert bishops.counts(board, blocked=blocked) == [length for length in lengths if length]


def test_counts_satisfy_deletion_contraction():
    """A placement either avoids a cell, or has it and avoids the cells that it attacks."""
    board, cell = (13, 14), 77
    attacked = [other for other in range(1, 13 * 14 + 1) if is_attacking(cell, other, 14)]
    without_cell = bishops.counts(board, blocked=[cell])
    with_cell = [0, *bishops.counts(board, blocked=attacked)]
    sums = list(map(sum, zip_longest(without_cell, with_cell, fillvalue=0)))
    assert sums == bishops.counts(board)


def test_count_cost_limit_is_inclusive(monkeypatch):
    cost = estimate_cost((9, 12), range(8, 9))
    monkeypatch.setattr(_counting, "MAX_COST", cost)
    assert bishops.count((9, 12), 8) == compute_counts_by_sets((9, 12), ())[8]
    monkeypatch.setattr(_counting, "MAX_COST", cost - 1)
    with pytest.raises(ValueError, match="exceeds the cost limit"):
        bishops.count((9, 12), 8)


@pytest.mark.parametrize(
    ("board", "blocked"),
    [
        ((100, 114), []),
        ((100, 100), range(4041, 6000, 204)),
        ((25, 25), choose_blocked_cells((25, 25), 250)),
        ((30, 30), choose_blocked_cells((30, 30), 180)),
        ((16, 300), choose_blocked_cells((16, 300), 200)),
        ((12, 900), choose_blocked_cells((12, 900), 200)),
    ],
    ids=range(6),
)
def test_counts_accept_documented_limits(board, blocked):
    bishop_counts = range(bishops.maximum(board, blocked=blocked) + 1)
    assert estimate_cost(board, bishop_counts, blocked) <= MAX_COST


def test_count_accepts_documented_k_on_huge_square():
    assert estimate_cost(10**9, range(1000, 1001)) <= MAX_COST


def test_count_side_sum_limit():
    assert bishops.count((2, 9998), 2, blocked=[1]) == comb(19995, 2) - 2 * 9997 + 1
    with pytest.raises(ValueError, match="must add up to at most 10000, not 10001"):
        bishops.count((2, 9999), 2, blocked=[1])
    assert estimate_cost((2, 9998), range(3)) <= MAX_COST
    assert estimate_cost((2, 9999), range(3)) > MAX_COST


def test_count_on_long_and_wide_rectangles():
    assert bishops.counts((1, 500)) == [comb(500, k) for k in range(501)]
    for board in (40, 70), (4000, 5000), (3000, 7001):
        assert bishops.count(board, 2) == count_two_bishops(*board)
    counts = bishops.counts((12, 200))
    assert (len(counts), counts[3]) == (211, bishops.count((200, 12), 3))
    assert counts[-1] > 0


def test_count_on_boards_without_cells():
    assert (bishops.counts(0), bishops.counts((0, 9)), bishops.count((9, 0), 1)) == ([1], [1], 0)


def test_count_is_zero_for_excessive_k_on_any_board():
    assert bishops.count(10**100, 2 * 10**100) == bishops.count((10**50, 10**60), 10**70) == 0


def test_count_with_small_k_has_no_side_limit():
    assert bishops.count(10000, 2) == 4999333383330000
    assert (bishops.count(5001, 0), bishops.count((1, 8000), 8000)) == (1, 1)
    assert bishops.count((10**40, 10**50), 1) == 10**90
    assert bishops.count((10**30, 1), 10**30 - 7) == comb(10**30, 7)
    assert bishops.count((1, 9000), 4000, blocked=[1, 7]) == comb(8998, 4000)
    for side in 10**9, 10**9 + 1, 10**500:  # the formula of OEIS A172123
        assert bishops.count(side, 2) == side * (side - 1) * (3 * side**2 - side + 2) // 6


@pytest.mark.parametrize("side", [5001, 5002])
@pytest.mark.parametrize("k", [2, 3, 20, 70])
def test_count_square_extrapolation_matches_recurrence(side, k):
    expected = compute_count_by_recurrence(side, k)
    assert bishops.count(side, k) == expected
    assert bishops.count(side, k, 1000) == expected % 1000


@pytest.mark.parametrize("row_count", [2, 3, 4, 5, 6, 9])
def test_count_rectangle_extrapolation_matches_sweep(row_count):
    length = 73 * row_count  # above the threshold of extrapolation for each k up to 8
    counter = _counting._PlacementCounter(validate_board((row_count, length), ()), None)
    expected = counter.compute_counts(range(9), None)  # only a single k is extrapolated
    assert [bishops.count((length, row_count), k) for k in range(9)] == expected
    assert bishops.count((row_count, 10**20), 2) == count_two_bishops(row_count, 10**20)


@pytest.mark.parametrize(
    "board",
    [
        5001,
        10**400,
        (30, 60),
        (64, 90),
        (2, 10**100),
        (10**8, 10**8 + 1),
        (1, 10**100),
        (1, 10**400),
    ],
    ids=range(8),
)
def test_count_cost_limit_error_reports_max_k(board, monkeypatch):
    for module in "_counting", "_cost":
        monkeypatch.setattr(f"chessbits.bishops.{module}.MAX_COST", 10**8)  # keeps the test fast
    with pytest.raises(ValueError, match="counting every k") as error:
        bishops.counts(board)
    max_k = int(re.search(r"at most (\d+)", str(error.value))[1])
    assert bishops.count(board, max_k) > 0
    with pytest.raises(ValueError, match=f"at most {max_k} on this board, not {max_k + 1}"):
        bishops.count(board, max_k + 1)


@pytest.mark.parametrize("board", [10**400, (1, 10**400), (2, 10**400)], ids=range(3))
def test_count_rejects_k_beyond_float_range(board):
    with pytest.raises(ValueError, match="exceeds the cost limit"):
        bishops.count(board, 10**399)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (bishops.count, (8, 99)),
        (bishops.count, (300, 50)),
        (bishops.count, (600, 600)),
        (bishops.count, (600, 600, 7)),
        (bishops.count, (10**9, 9)),
        (bishops.count, ((5, 10**9), 9)),
        (bishops.counts, ((9, 11),)),
        (bishops.counts, ((12, 40),)),
        (bishops.counts, ((1, 500),)),
    ],
)
def test_count_progress_sums_to_100(function, arguments):
    amounts = []
    result = function(*arguments, progress=amounts.append)
    assert sum(amounts) == 100
    assert min(amounts) >= 0
    assert not result or max(amounts) < 75


def test_count_requires_positive_modulus():
    assert bishops.count(3, 2, mod=1) == 0
    with pytest.raises(ValueError, match="mod must be at least 1, not 0"):
        bishops.count(3, 9, mod=0)
