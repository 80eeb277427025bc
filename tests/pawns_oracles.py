"""Naive implementations of the pawn game, straight from the definitions.

A board is a sorted sequence of (position, color) pairs.
"""

from functools import cache, reduce
from itertools import count, pairwise
from operator import xor


def list_legal_moves(board):
    """Return a dict from each move (origin, target) to the next board. `board` is a tuple."""
    board_by_move = {}
    for index, (origin, color) in enumerate(board):
        later_indices = range(index + 1, len(board))
        stop = next((later for later in later_indices if board[later][1] == color), len(board))
        previous_position = board[index - 1][0] if index else 0
        for target in range(previous_position + 1, origin):
            distance = origin - target
            moved_pawns = tuple((pawn[0] - distance, pawn[1]) for pawn in board[index:stop])
            board_by_move[origin, target] = board[:index] + moved_pawns + board[stop:]
    return board_by_move


@cache
def compute_grundy_value(board):
    """Return the minimum excluded value of the boards that one move reaches."""
    next_values = set(map(compute_grundy_value, list_legal_moves(board).values()))
    return next(value for value in count() if value not in next_values)


def iter_odd_rank_gaps(board):
    """Yield the position and the gap of each pawn of odd rank, from the right."""
    has_odd_rank = [False] * 6
    for (left, _), (position, color) in reversed(list(pairwise([(0, 0), *board]))):
        has_odd_rank[color] = not has_odd_rank[color]
        if has_odd_rank[color]:
            yield position, position - left - 1


def compute_staircase_value(board):
    return reduce(xor, (gap for _, gap in iter_odd_rank_gaps(board)), 0)


def find_winning_move(board):
    """Return the rightmost move that shrinks a gap of odd rank and leaves the value 0, or None."""
    value = compute_staircase_value(board)
    for position, gap in iter_odd_rank_gaps(board):
        if (gap ^ value) < gap:
            return position, position - gap + (gap ^ value)
    return None


def compute_gap_xor(board):
    value = 0
    for selected_color in range(1, 6):
        positions = [position for position, color in board if color == selected_color]
        for left, right in pairwise(positions):
            value ^= right - left - 1
    return value


def parse_stream(stream):
    """Return the cell count, the initial pawns and the updates of a normalized `stream`.

    Both lists contain (position, color) pairs, where color 0 is a removal.
    """
    assert stream.endswith(b"\n")
    (cell_count, pawn_count), *lines = ([*map(int, line.split())] for line in stream.splitlines())
    update_lines = lines[pawn_count + 1 :]
    assert lines[pawn_count] == [len(update_lines)]
    updates = []
    insertion_lines = [[1, *line] for line in lines[:pawn_count]]
    for update_type, position, *colors in insertion_lines + update_lines:
        assert (update_type, len(colors)) in [(1, 1), (2, 0)]
        assert 1 <= position <= cell_count
        assert all(1 <= color <= 5 for color in colors)
        updates.append((position, colors[0] if colors else 0))
    return cell_count, updates[:pawn_count], updates[pawn_count:]


def iter_boards(stream):
    """Assert that `stream` is valid, and yield a dict of color by position after each update."""
    _, initial_pawns, updates = parse_stream(stream)
    color_by_position = dict(initial_pawns)
    assert len(color_by_position) == len(initial_pawns)
    for position, color in updates:
        assert (position in color_by_position) == (color == 0)
        if color:
            color_by_position[position] = color
        else:
            del color_by_position[position]
        yield color_by_position


def recompute_values(stream, rule):
    """Return the value after each update of `stream`, each computed from the whole board."""
    compute_value = compute_staircase_value if rule == "winner" else compute_gap_xor
    return [compute_value(sorted(board.items())) for board in iter_boards(stream)]
