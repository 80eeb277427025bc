import re

import pytest
from pawns_oracles import compute_gap_xor, compute_staircase_value, find_winning_move, iter_boards

from chessbits import pawns


@pytest.mark.parametrize("shape", ["steered", "full"])
def test_explain_value_and_move_match_oracle(backend, shape):
    stream = bytes(pawns.Stream(12, 25, shape=shape))
    for update, color_by_position in enumerate(iter_boards(stream), 1):
        board = sorted(color_by_position.items())
        *_, value_line, move_line = pawns.explain(stream, update).splitlines()
        assert value_line.endswith(f" {compute_staircase_value(board)}")
        move = tuple(map(int, re.findall(r"\d+", move_line))) or None
        assert move == find_winning_move(board)
        assert pawns.explain(stream, update, rule="gap-xor").endswith(f" {compute_gap_xor(board)}")


def test_explain_large_position_lists_ends_update_and_move():
    stream = bytes(pawns.Stream(3000, 10, shape="uniform", seed=1))
    title, *lines = pawns.explain(stream).splitlines()
    *_, board = iter_boards(stream)
    listed_cells = {int(line.split()[0]) for line in lines if line.split()[0].isdigit()}
    updated_cell = int(re.search(r"cell (\d+)", title)[1])
    nearest_cell = min(board, key=lambda cell: abs(cell - updated_cell))
    origin, _ = find_winning_move(sorted(board.items()))
    assert {min(board), max(board), nearest_cell, origin} <= listed_cells
    assert len(lines) < 32
    assert "..." in map(str.strip, lines)


@pytest.mark.parametrize(("pawn_count", "is_complete"), [(20, True), (21, False)])
def test_explain_lists_up_to_20_pawns(pawn_count, is_complete):
    lines = pawns.explain(pawns.Stream(pawn_count, 0, pawn_count, "sorted")).splitlines()
    assert (len(lines) == pawn_count + 5) == is_complete


@pytest.mark.parametrize(("cell_count", "has_diagram"), [(40, True), (41, False)])
def test_explain_draws_up_to_40_cells(cell_count, has_diagram):
    assert (". . ." in pawns.explain(b"%d 0\n0\n" % cell_count)) == has_diagram
