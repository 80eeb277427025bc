import random
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, pairwise, product

import numpy as np
import pytest
from bishops_oracles import (
    choose_blocked_cells,
    compute_maximum_by_matching,
    draw_sparse_problem,
    format_listing,
    has_attacking_pair,
    iter_by_backtracking,
    list_by_brute_force,
    list_by_subsets,
)
from helpers import capture_output, run_on_both_backends
from hypothesis import given, settings
from hypothesis import strategies as st

import chessbits
from chessbits import bishops
from chessbits._backend import kernels

pytestmark = pytest.mark.kernels

SMALL_BOARDS = [board for board in product(range(1, 17), repeat=2) if board[0] * board[1] <= 16]


@pytest.mark.parametrize("board", SMALL_BOARDS, ids=str)
def test_placements_match_brute_force_on_small_boards(backend, board):
    for k in range(bishops.maximum(board) + 2):
        expected = list_by_subsets(*board, k)
        assert bool(expected) == (k <= bishops.maximum(board))
        assert list(bishops.placements(board, k)) == expected
        assert capture_output(bishops.write, board, k).decode() == format_listing(expected)


@pytest.mark.parametrize(
    ("row_count", "column_count", "k"),
    [(5, 5, 7), (8, 8, 3), (5, 13, 3), (13, 5, 3), (3, 43, 2), (12, 12, 2), (64, 1, 62)],
)
def test_placements_match_backtracking_at_word_boundaries(backend, row_count, column_count, k):
    board = row_count, column_count
    expected = list(iter_by_backtracking(*board, k))
    assert list(bishops.placements(board, k)) == expected
    assert capture_output(bishops.write, board, k).decode() == format_listing(expected)


@settings(max_examples=settings.default.max_examples // 2)
@given(st.data())
def test_placements_backends_match(data):
    sides = st.one_of(st.integers(1, 12), st.integers(1, 40))
    board = data.draw(st.tuples(sides, sides))
    blocked_count = int(data.draw(st.sampled_from([0, 0.05, 0.5, 0.9])) * board[0] * board[1])
    blocked = choose_blocked_cells(board, blocked_count, seed=data.draw(st.integers()))
    max_k = bishops.maximum(board, blocked=blocked)
    k = data.draw(st.one_of(st.integers(1, max_k), st.integers(max(1, max_k - 3), max_k)))
    kernel_result, fallback_result = run_on_both_backends(
        lambda: list(islice(bishops.placements(board, k, blocked=blocked), 40))
    )
    assert kernel_result == fallback_result
    text = capture_output(bishops.write, board, k, limit=40, blocked=blocked)
    assert text.decode() == format_listing(fallback_result)


@pytest.mark.parametrize(
    ("board", "k"),
    [
        ((8, 8), 12),
        ((9, 9), 15),
        ((12, 12), 22),
        ((14, 14), 26),
        ((10, 10), 17),
        ((7, 10), 15),
        ((17, 4), 20),
        ((2, 20), 19),
        ((4, 9), 6),
    ],
    ids=str,
)
def test_placements_are_valid_sorted_and_complete(board, k):
    with chessbits.use("compiled"):
        placements = list(bishops.placements(board, k))
    assert len(placements) == bishops.count(board, k)
    assert all(left < right for left, right in pairwise(placements))
    for cells in placements[:: len(placements) // 300 + 1]:
        assert not has_attacking_pair(cells, board[1])


def test_placements_prune_dead_ends_on_largest_board(backend):
    placements = list(islice(bishops.placements(64, 126), 3))
    assert [len(set(cells)) for cells in placements] == [126] * 3
    assert not has_attacking_pair(placements[2], 64)


@pytest.mark.parametrize("limit", [0, 1, 30_000, 10**30])
def test_write_stops_at_limit(backend, limit):
    lines = capture_output(bishops.write, 6, 5).splitlines(keepends=True)
    assert capture_output(bishops.write, 6, 5, limit=limit) == b"".join(lines[:limit])


@given(draw_sparse_problem(), st.data())
def test_placements_write_and_array_match_brute_force_on_any_range(backend, problem, data):
    board, blocked, k = problem
    placements = list_by_brute_force(board, k, blocked)
    start = data.draw(st.integers(0, len(placements) + 1))
    limit = data.draw(st.integers(0, len(placements) + 1))
    options = {"start": start, "blocked": blocked}
    assert list(bishops.placements(board, k, blocked=blocked)) == placements
    assert list(bishops.placements(board, k, **options)) == placements[start:]
    lines = format_listing(placements).encode().splitlines(keepends=True)[start:][:limit]
    assert capture_output(bishops.write, board, k, limit=limit, **options) == b"".join(lines)
    for array_limit in limit, None, 10**30:
        expected = placements[start:][:array_limit]
        rows = bishops.array(board, k, limit=array_limit, **options)
        assert (rows.shape, rows.dtype) == ((len(expected), k), np.int64)
        assert list(map(tuple, rows.tolist())) == expected
    if start < len(placements):
        assert bishops.rank(board, placements[start][::-1], blocked=blocked) == start


@given(draw_sparse_problem(), st.lists(st.integers(0, 40), max_size=4), st.booleans())
def test_write_ranges_concatenate_to_whole_listing(backend, problem, limits, draw):
    board, blocked, k = problem
    options = {"blocked": blocked, "draw": draw}
    texts = [
        capture_output(bishops.write, board, k, start=sum(limits[:index]), limit=limit, **options)
        for index, limit in enumerate([*limits, None])
    ]
    assert b"".join(texts) == capture_output(bishops.write, board, k, **options)


@pytest.mark.parametrize("seed", range(8))
def test_array_matches_count_and_rank_on_multiword_boards(seed):
    """Checks the BFS, the pruning and the pair groups against the sweep, which is independent."""
    generator = random.Random(seed)
    board = generator.choice([(9, 9), (10, 10), (12, 12), (5, 27), (30, 4), (3, 64), (8, 8)])
    cells = range(1, board[0] * board[1] + 1)
    blocked = generator.sample(cells, int(len(cells) * generator.uniform(0.3, 0.8)))
    for k, count in enumerate(bishops.counts(board, blocked=blocked)):
        start = max(0, count - 30_000) if k % 2 else generator.randrange(count)
        options = {"start": start, "limit": 30_001, "blocked": blocked}
        with chessbits.use("compiled"):
            rows = list(map(tuple, bishops.array(board, k, **options).tolist()))
            lines = capture_output(bishops.write, board, k, **options).splitlines()
        assert len(rows) == min(30_001, count - start)
        assert bishops.rank(board, rows[-1], blocked=blocked) == start + len(rows) - 1
        assert all(left < right for left, right in pairwise(rows))
        assert lines[::499] == format_listing(rows[::499]).encode().splitlines()
        for placement in rows[::4999]:
            assert set(placement).isdisjoint(blocked)
            assert not has_attacking_pair(placement, board[1])


@pytest.mark.parametrize("seed", range(20))
def test_maximum_matches_kuhn_algorithm_and_is_attained(backend, seed):
    blocked = choose_blocked_cells((10, 10), 4 * seed + 5, seed)
    max_k = bishops.maximum(10, blocked=blocked)
    assert max_k == compute_maximum_by_matching((10, 10), blocked)
    first_placement = next(bishops.placements(10, max_k, blocked=blocked))
    assert bishops.rank(10, first_placement, blocked=blocked) == 0
    assert not list(bishops.placements(10, max_k + 1, blocked=blocked))


def test_array_default_dtype_does_not_overflow_in_arithmetic(backend):
    assert (bishops.array(14, 2)[-1] ** 2).tolist() == [38025, 38416]


@pytest.mark.parametrize(
    ("board", "dtype"),
    [((2, 63), np.int8), ((5, 51), "uint8"), ((64, 64), np.int16), ((64, 64), ">u4"), (3, int)],
)
def test_array_accepts_dtype_that_holds_last_cell(backend, board, dtype):
    rows = bishops.array(board, 1, dtype=dtype)
    assert rows.dtype == dtype
    assert rows.ravel().tolist() == list(range(1, bishops.count(board, 1) + 1))


@pytest.mark.parametrize(("board", "dtype"), [((2, 64), np.int8), (16, np.uint8)])
def test_array_rejects_narrow_dtype(board, dtype):
    with pytest.raises(ValueError, match=r"dtype must hold the cells 1 to (128|256), and u?int8"):
        bishops.array(board, 1, dtype=dtype)


@pytest.mark.parametrize("dtype", [bool, float, object, str, None, "m8[s]"])
def test_array_rejects_non_integer_dtype(dtype):
    with pytest.raises(TypeError, match="dtype must be an integer type"):
        bishops.array(3, 1, dtype=dtype)


def test_array_raises_memory_error_for_huge_result():
    with pytest.raises(MemoryError, match="pass a smaller limit"):
        bishops.array(30, 20)


def test_array_is_empty_for_excessive_k():
    assert bishops.array(3, 10**6).shape == (0, 10**6)
    with pytest.raises(ValueError, match="exceeds the maximum dimension of a NumPy array"):
        bishops.array(3, 10**30)


def test_array_counts_only_above_preallocation_limit():
    max_limit = (1 << 27) // 32
    options = {"blocked": choose_blocked_cells((64, 64), 200), "dtype": "int16"}
    assert bishops.array(64, 32, limit=max_limit, **options).shape == (max_limit, 32)
    with pytest.raises(ValueError, match="counting on 64 x 64"):
        bishops.array(64, 32, limit=max_limit + 1, **options)


@pytest.mark.parametrize("draw", [False, True])
@pytest.mark.parametrize(("limit", "total"), [(None, 2728), (100, 100), (0, 0), (9999, 2728)])
def test_write_progress_sums_to_placement_count(backend, tmp_path, draw, limit, total):
    path = tmp_path / "listing.txt"
    amounts = []
    bishops.write(path, 5, 4, limit=limit, draw=draw, progress=amounts.append)
    text = path.read_bytes()
    assert sum(amounts) == total == (text.count(b"B") / 4 if draw else text.count(b"\n"))


def test_write_draws_boards(backend):
    text = capture_output(bishops.write, (2, 3), 2, draw=True, limit=2)
    assert text == b"B B .\n. . .\n\nB . B\n. . .\n"
    assert capture_output(bishops.write, (1, 3), 2, draw=True, blocked=[2]) == b"B # B\n"
    assert capture_output(bishops.write, 1, 0, draw=True) == b".\n"
    assert capture_output(bishops.write, 2, 10**100, draw=True) == b"none\n"


def test_write_draws_every_placement_across_chunks(backend):
    drawings = capture_output(bishops.write, (9, 30), 2, draw=True).split(b"\n\n")
    placements = [
        (drawing.index(b"B") // 2 + 1, drawing.rindex(b"B") // 2 + 1) for drawing in drawings
    ]
    assert placements == list(iter_by_backtracking(9, 30, 2))


def test_placements_iterator_shared_by_threads_loses_nothing(backend):
    iterator = bishops.placements(6, 5)
    with ThreadPoolExecutor(2) as executor:
        first_result, second_result = executor.map(list, [iterator] * 2)
    assert sorted(first_result + second_result) == list(bishops.placements(6, 5))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((65, 1, 1, (), ()), "row_count and column_count must be 1 to 64, not 65 and 1"),
        ((8, 8, 0, (), ()), "bishop_count must be 1 to 127, not 0"),
        ((8, 8, 128, (), ()), "bishop_count must be 1 to 127, not 128"),
        ((3, 3, 1, (0,), ()), "each cell must be 1 to 9, not 0"),
        ((3, 3, 1, (10,), ()), "each cell must be 1 to 9, not 10"),
        ((3, 3, 1, (), (10,)), "each cell must be 1 to 9, not 10"),
        ((3, 3, 1, (), (1, 2)), "first_placement must be"),
        ((3, 3, 2, (), (1, 5)), "first_placement must be"),
        ((3, 3, 2, (), (2, 2)), "first_placement must be"),
        ((20, 20, 2, (), (400, 1)), "first_placement must be"),
        ((3, 3, 2, (2,), (1, 2)), "first_placement must be"),
    ],
)
def test_search_kernel_rejects_invalid_arguments(arguments, message):
    with chessbits.use("compiled"), pytest.raises(ValueError, match=message):
        kernels.bishops_search.iter_line_chunks(*arguments)


@pytest.mark.parametrize(
    ("cells", "row_count", "message"),
    [
        (np.int16([1, 2]), 0, "row_count must be a divisor of 2, not 0"),
        (np.int16([1, 2, 1]), 2, "row_count must be a divisor of 3, not 2"),
        (np.int64([1]), 1, "itemsize of 2 or 4, not 8"),
        (np.int16([0]), 1, "cell must be 1 to 2, not 0"),
        (np.int32([3]), 1, "cell must be 1 to 2, not 3"),
        (np.int32([-1]), 1, "cell must be 1 to 2"),
    ],
)
def test_draw_boards_kernel_rejects_invalid_arguments(cells, row_count, message):
    with chessbits.use("compiled"), pytest.raises(ValueError, match=message):
        kernels.bishops_rows.draw_boards(cells.data, row_count, b"\n. .\n")


def test_format_rows_kernel_rejects_empty_rows():
    with chessbits.use("compiled"), pytest.raises(ValueError, match="cells must not be empty"):
        kernels.bishops_rows.format_rows(np.int16([]).data, 1)


@pytest.mark.parametrize("cells", [[True], [2, False], np.array([True])], ids=str)
def test_count_and_rank_reject_bool_cells(cells):
    with pytest.raises(TypeError, match="each cell of blocked must be an integer, not bool"):
        bishops.count(3, 2, blocked=cells)
    with pytest.raises(TypeError, match="each cell of placement must be an integer, not bool"):
        bishops.rank(3, cells)


@pytest.mark.parametrize(
    ("board", "blocked", "error_type"),
    [
        (3, [0], ValueError),
        (3, [10], ValueError),
        ((2, 9999), [1], ValueError),
        (3, 5, TypeError),
        (3, b"\1", TypeError),
        (3, [(1, 1)], TypeError),
    ],
)
def test_maximum_rejects_invalid_blocked_cells(board, blocked, error_type):
    with pytest.raises(error_type, match="blocked"):
        bishops.maximum(board, blocked=blocked)


@pytest.mark.parametrize(
    ("board", "k", "error_type"),
    [
        (0, 1, ValueError),
        (65, 1, ValueError),
        ((1, 65), 0, ValueError),
        (3, -1, ValueError),
        (3.0, 1, TypeError),
        ((1, 2, 3), 1, TypeError),
        ((True, 2), 1, TypeError),
    ],
)
def test_placements_rejects_invalid_arguments_before_iteration(board, k, error_type):
    with pytest.raises(error_type):
        bishops.placements(board, k)
