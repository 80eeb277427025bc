from itertools import islice

import pytest
from bishops_oracles import choose_blocked_cells, draw_sparse_problem, list_by_brute_force
from helpers import capture_output
from hypothesis import given

import chessbits
from chessbits import bishops
from chessbits.bishops import _ranking
from chessbits.bishops._board import ValidatedBoard, validate_board
from chessbits.bishops._cost import MAX_COST, ignore_cost

pytestmark = pytest.mark.kernels


def test_rank_inverts_start_on_large_boards(backend):
    assert list(bishops.placements(64, 2, start=bishops.count(64, 2) - 1)) == [(4095, 4096)]
    start = bishops.count(13, 14) * 2 // 3
    placements = list(islice(bishops.placements(13, 14, start=start), 1000))
    assert bishops.rank(13, placements[0]) == start
    assert bishops.rank(13, placements[-1]) == start + 999


@pytest.mark.parametrize(("board", "k"), [((24, 24), 24), ((20, 20), 38), ((64, 6), 68)], ids=str)
def test_rank_inverts_start_near_both_ends(board, k):
    count = bishops.count(board, k)
    for start in count // 10**4, count // 2, count - 3, count - 1:
        assert bishops.rank(board, next(bishops.placements(board, k, start=start))) == start
    assert not list(bishops.placements(board, k, start=count))


def test_interpolate_count_bisects_if_counts_round_to_equal_roots():
    assert _ranking._interpolate_count(10**30, 10**30 - 2, 10**30 - 1, degree=9) == 0.5
    assert _ranking._interpolate_count(100, 0, 25, degree=2) == pytest.approx(0.5)
    assert _ranking._interpolate_count(100, 4, 64, degree=2) == pytest.approx(0.25)


@given(draw_sparse_problem())
def test_unrank_methods_match_brute_force(backend, problem):
    sides, blocked, k = problem
    board = ValidatedBoard(*sides, frozenset(blocked))
    placements = list_by_brute_force(sides, k, blocked)
    if not (k and placements):
        return
    for index in {0, len(placements) // 2, len(placements) - 1, len(placements)}:
        expected = [*placements, None][index]
        counter = _ranking._CompletionCounter(board, k)
        assert _ranking._unrank_by_counting(counter, index, ignore_cost) == expected
        assert _ranking._unrank_by_enumeration(board, k, index, ignore_cost) == expected


@pytest.mark.parametrize(
    ("sides", "blocked_count"), [((36, 36), 0), ((22, 22), 200), ((16, 64), 100), ((64, 16), 100)]
)
def test_rank_accepts_any_k_within_documented_limits(sides, blocked_count):
    board = validate_board(sides, choose_blocked_cells(sides, blocked_count))
    k = board.compute_max_bishops()
    assert _ranking._CompletionCounter(board, k).estimate_cost(k) <= MAX_COST


def test_rank_cost_limit_error_reports_max_k():
    last_placement = range(4089, 4097)
    assert bishops.rank(64, last_placement) == bishops.count(64, 8) - 1
    with pytest.raises(ValueError, match=r"ranking on 64 x 64 .* at most 8 on this board, not 9"):
        bishops.rank(64, range(1, 10))


def test_unrank_enumerates_if_counting_exceeds_cost_limit(backend):
    expected = list(islice(bishops.placements(64, 40), 20_000, 20_003))
    assert list(islice(bishops.placements(64, 40, start=20_000), 3)) == expected


def test_unrank_cost_limit_error_reports_max_start(backend, monkeypatch):
    with pytest.raises(ValueError, match=r"start on 64 x 64 .* at most 8 .* start must") as error:
        bishops.placements(64, 126, start=10**30)
    max_start = int(str(error.value).split()[-1])
    assert max_start >= 10**8
    monkeypatch.setattr(_ranking, "_unrank_by_enumeration", lambda *_: None)  # it takes a minute
    assert list(bishops.placements(64, 126, start=max_start)) == []
    with pytest.raises(ValueError, match="exceeds the cost limit"):
        bishops.placements(64, 126, start=max_start + 1)


@pytest.mark.parametrize(
    ("backend_name", "start", "unused_method"),
    [
        ("compiled", 10**5, "_unrank_by_counting"),
        ("compiled", 10**9, "_unrank_by_enumeration"),
        ("pure", 10, "_unrank_by_counting"),
        ("pure", 10**5, "_unrank_by_enumeration"),
    ],
)
def test_unrank_selects_cheaper_method(monkeypatch, backend_name, start, unused_method):
    monkeypatch.delattr(_ranking, unused_method)
    with chessbits.use(backend_name):
        assert bishops.rank(16, next(bishops.placements(16, 16, start=start))) == start


@pytest.mark.parametrize("start", [1, 10**12])
def test_unrank_reports_zero_for_each_percent(backend, start):
    options = {"start": start, "limit": 3}
    line_counts = []
    text = capture_output(bishops.write, 12, 12, **options, progress=line_counts.append)
    assert line_counts == [0] * 100 + [3]
    byte_counts = []
    assert bishops.verify(text, 12, 12, **options, progress=byte_counts.append)
    assert (byte_counts[:100], sum(byte_counts)) == ([0] * 100, len(text))


@pytest.mark.parametrize(
    ("cells", "message"),
    [((1, 5), "share a diagonal"), ((2, 2), "twice"), ((10,), "off the board"), ((3,), "blocked")],
)
def test_rank_rejects_invalid_placement(cells, message):
    with pytest.raises(ValueError, match=message):
        bishops.rank(3, cells, blocked=[3])


def test_rank_side_limit():
    assert bishops.rank((1, 64), [64]) == 63
    with pytest.raises(ValueError, match="at most 64"):
        bishops.rank((1, 65), [64])
