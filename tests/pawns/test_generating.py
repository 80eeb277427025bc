import hashlib
from collections import Counter
from io import BytesIO
from itertools import pairwise

import pytest
from helpers import run_on_both_backends
from hypothesis import given
from hypothesis import strategies as st
from pawns_oracles import iter_boards, parse_stream

from chessbits import pawns

pytestmark = pytest.mark.kernels


def hash_streams(streams):
    return hashlib.sha256(b"".join(map(bytes, streams))).hexdigest()[:16]


@pytest.mark.parametrize("shape", pawns.SHAPES)
@given(st.data())
def test_stream_is_valid_and_backends_match(shape, data):
    cell_count = data.draw(st.integers(1, 9) | st.integers(1, 300) | st.integers(1, 10**18))
    max_pawn_count = min(cell_count, 120)
    pawn_count = data.draw(st.integers(0, max_pawn_count) | st.just(max_pawn_count))
    update_count = data.draw(st.integers(0, 200))
    seed = data.draw(st.integers(0, 2**64 - 1))
    rule = data.draw(st.sampled_from(pawns.RULES))
    stream = pawns.Stream(pawn_count, update_count, cell_count, shape, seed, rule)
    kernel_text, fallback_text = run_on_both_backends(lambda: bytes(stream))
    assert kernel_text == fallback_text
    assert kernel_text.startswith(b"%d %d\n" % (cell_count, pawn_count))
    assert sum(1 for _ in iter_boards(kernel_text)) == update_count


def test_stream_bytes_are_stable(backend):
    streams = [pawns.Stream(50, 200, shape=shape, seed=7) for shape in pawns.SHAPES]
    assert hash_streams(streams) == "bdc980f23a0bab05"


@pytest.mark.parametrize(
    ("cell_count", "pawn_count"), [(1, 1), (8, 4), (9, 5), (199_997, 99_999), (200_001, 100_000)]
)
def test_default_pawn_count_is_half_of_cells_rounded_up(cell_count, pawn_count):
    assert pawns.Stream(cells=cell_count).pawns == pawn_count


def test_stream_bytes_are_stable_at_density_thresholds():
    """The digest is that of version 0.2.0."""
    streams = [
        pawns.Stream(pawn_count, 20, cell_count, shape)
        for shape in ("steered", "clustered")
        for pawn_count in range(9)
        for cell_count in range(pawn_count + 1, 90)
    ]
    streams.append(pawns.Stream(4, 20, 4, "clustered"))
    assert hash_streams(streams) == "a94ec48137957a52"


@pytest.mark.parametrize("rule", pawns.RULES)
@pytest.mark.parametrize(
    ("pawn_count", "cell_count"),
    [(0, 10**9), (1, 20), (10, 100), (1000, 2000), (10**5, 10**9), (100, 10**18)],
)
def test_steered_stream_gives_each_player_one_fifth(rule, pawn_count, cell_count):
    stream = pawns.Stream(pawn_count, 5000, cell_count, rule=rule)
    win_counts = Counter(pawns.solve(stream, rule).split())
    assert min(win_counts[b"Alice"], win_counts[b"Bob"]) >= 1000


def test_stream_shapes_match_their_descriptions():
    texts = {shape: bytes(pawns.Stream(2000, 6000, shape=shape)) for shape in pawns.SHAPES}
    boards = {shape: dict(parse_stream(text)[1]) for shape, text in texts.items()}
    positions = {shape: list(board) for shape, board in boards.items()}
    assert positions["sorted"] == sorted(positions["sorted"])
    assert positions["reversed"] == sorted(positions["reversed"], reverse=True)
    assert max(positions["alternating"][::2]) < min(positions["alternating"][1::2])
    assert all(position % 2**17 == 1 for position in positions["strided"])
    assert sum(right - left < 64 for left, right in pairwise(sorted(positions["clustered"]))) > 1600
    assert max(positions["full"]) < 2100
    assert 900 < sum(position < 5 * 10**8 for position in positions["uniform"]) < 1100
    assert list(boards["rare-color"].values()).count(5) < 5
    *_, final_board = iter_boards(texts["sliding"])
    assert min(final_board) > max(positions["sliding"])


def test_stream_is_immutable_value():
    with pytest.raises(AttributeError, match="cannot be changed"):
        pawns.Stream().shape = "unknown"
    assert {pawns.Stream(), pawns.Stream(10**5)} == {eval(repr(pawns.Stream()), vars(pawns))}


def test_stream_write_progress_counts_lines(backend):
    amounts = []
    pawns.Stream(10, 5000).write(BytesIO(), amounts.append)
    assert sum(amounts) == 5010


def test_stream_defaults_to_contest_limits():
    stream = pawns.Stream()
    assert (stream.pawns, stream.updates, stream.cells) == (10**5, 10**5, 10**9)
    assert pawns.Stream(cells=10).pawns == 5


def test_stream_accepts_maximum_arguments():
    stream = pawns.Stream(10**8, 10**18, 10**18, seed=2**64 - 1)
    assert (stream.pawns, stream.updates, stream.cells) == (10**8, 10**18, 10**18)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pawns": 11, "cells": 10}, "11 pawns do not fit on 10 cells"),
        ({"cells": 0}, "cells must be at least 1"),
        ({"pawns": 10**8 + 1}, r"pawns must be at most 10\^8"),
        ({"updates": 10**18 + 1}, r"updates must be at most 10\^18"),
        ({"seed": 2**64}, "seed must be at most"),
        ({"shape": "round"}, "shape must be one of"),
        ({"rule": "nim"}, "rule must be one of"),
    ],
)
def test_stream_rejects_invalid_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        pawns.Stream(**options)
