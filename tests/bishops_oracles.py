"""Naive implementations of the bishops' problem, and generators of test boards."""

import random
from collections import Counter
from functools import cache
from itertools import combinations

from hypothesis import strategies as st


def is_attacking(cell, other_cell, column_count):
    row, column = divmod(cell - 1, column_count)
    other_row, other_column = divmod(other_cell - 1, column_count)
    return abs(row - other_row) == abs(column - other_column)


def has_attacking_pair(cells, column_count):
    return any(is_attacking(*pair, column_count) for pair in combinations(cells, 2))


@cache
def list_by_subsets(row_count, column_count, k):
    cells = range(1, row_count * column_count + 1)
    attacking_pairs = {pair for pair in combinations(cells, 2) if is_attacking(*pair, column_count)}
    subsets = combinations(cells, k)
    return [subset for subset in subsets if attacking_pairs.isdisjoint(combinations(subset, 2))]


def iter_by_backtracking(row_count, column_count, k, prefix=()):
    if len(prefix) == k:
        yield prefix
        return
    first_cell = prefix[-1] + 1 if prefix else 1
    last_cell = row_count * column_count + 1 - (k - len(prefix))
    for cell in range(first_cell, last_cell + 1):
        if not any(is_attacking(cell, other_cell, column_count) for other_cell in prefix):
            yield from iter_by_backtracking(row_count, column_count, k, (*prefix, cell))


def list_by_brute_force(board, k, blocked):
    """Return the placements in lexicographic order, by extending all prefixes by one cell."""
    row_count, column_count = board
    cells = [cell for cell in range(1, row_count * column_count + 1) if cell not in blocked]
    candidates_by_prefix = {(): cells}
    for _ in range(k):
        candidates_by_prefix = {
            (*prefix, cell): [
                other
                for other in candidates
                if other > cell and not is_attacking(cell, other, column_count)
            ]
            for prefix, candidates in candidates_by_prefix.items()
            for cell in candidates
        }
    return list(candidates_by_prefix)


def format_listing(placements):
    lines = [" ".join(map(str, cells)) or "empty" for cells in placements]
    return "\n".join(lines or ["none"]) + "\n"


def multiply_polynomials(left, right):
    """Return the coefficients of the product, without the zeros."""
    product = [0] * (len(left) + len(right) - 1)
    for left_degree, left_coefficient in enumerate(left):
        for right_degree, right_coefficient in enumerate(right):
            product[left_degree + right_degree] += left_coefficient * right_coefficient
    return [coefficient for coefficient in product if coefficient]


def build_adjacency_sets(board, blocked):
    """Map each diagonal to the set of antidiagonals that it meets in open cells."""
    row_count, column_count = board
    adjacency = {}
    for index in range(row_count * column_count):
        if index + 1 not in blocked:
            row, column = divmod(index, column_count)
            adjacency.setdefault(row - column, set()).add(row + column)
    return adjacency


def count_matchings(adjacency_sets):
    """Return the counts by size, with the set of matched antidiagonals as the state."""
    counts_by_state = Counter({frozenset(): 1})
    for antidiagonals in adjacency_sets:
        for state, count in list(counts_by_state.items()):
            for antidiagonal in antidiagonals - state:
                counts_by_state[state | {antidiagonal}] += count
    counts_by_size = Counter()
    for state, count in counts_by_state.items():
        counts_by_size[len(state)] += count
    return [counts_by_size[size] for size in range(len(counts_by_size))]


def compute_counts_by_sets(board, blocked):
    """Return the count for every k, from `count_matchings` on each color."""
    adjacency = build_adjacency_sets(board, blocked)
    polynomials = [
        count_matchings(adjacency[diagonal] for diagonal in adjacency if diagonal % 2 == color)
        for color in (0, 1)
    ]
    return multiply_polynomials(*polynomials)


def compute_maximum_by_matching(board, blocked):
    """Return the size of a maximum matching, by Kuhn's algorithm."""
    adjacency = build_adjacency_sets(board, blocked)
    matched_diagonals = {}

    def find_augmenting_path(diagonal, visited):
        for antidiagonal in adjacency[diagonal]:
            if antidiagonal not in visited:
                visited.add(antidiagonal)
                displaced = matched_diagonals.get(antidiagonal)
                if displaced is None or find_augmenting_path(displaced, visited):
                    matched_diagonals[antidiagonal] = diagonal
                    return True
        return False

    return sum(find_augmenting_path(diagonal, set()) for diagonal in adjacency)


def compute_color_by_recurrence(side, parity, max_degree):
    """Return the counts on one color of a square, by the rook recurrence of a Ferrers board."""
    offsets = [offset for offset in range(1 - side, side) if offset % 2 == parity]
    counts = [1]
    for length in sorted(side - abs(offset) for offset in offsets):
        counts = [*counts, 0][: max_degree + 1]
        counts[1:] = [
            counts[degree] + counts[degree - 1] * (length - degree + 1)
            for degree in range(1, len(counts))
        ]
    return counts


def compute_count_by_recurrence(side, k):
    left, right = (compute_color_by_recurrence(side, parity, k) for parity in (0, 1))
    return sum(
        count * right[k - degree] for degree, count in enumerate(left) if k - degree < len(right)
    )


def compute_counts_by_recurrence(side):
    polynomials = [compute_color_by_recurrence(side, parity, side) for parity in (0, 1)]
    return multiply_polynomials(*polynomials)


def choose_blocked_cells(board, blocked_count, seed=1):
    return random.Random(seed).sample(range(1, board[0] * board[1] + 1), blocked_count)


@st.composite
def draw_sparse_problem(draw):
    """Draw a board, blocked cells that leave at most 12 open, and a k up to the maximum + 1."""
    sides = st.one_of(st.integers(1, 5), st.integers(1, 12))
    board = draw(st.tuples(sides, sides))
    generator = draw(st.randoms(use_true_random=True))
    cells = range(1, board[0] * board[1] + 1)
    open_count = min(len(cells), generator.randint(0, 12))
    blocked = generator.sample(cells, len(cells) - open_count)
    k = generator.randint(0, compute_maximum_by_matching(board, blocked) + 1)
    return board, blocked, k
