"""Constructs the tables of the other stored sequences, exactly, from the table of the queens.

The queen that determines the term at index n is a descendant of a node near n's parent. The window
around that parent, together with n's last digit, is therefore a state of the derived automaton.
"""

from collections.abc import Hashable

from chessbits._definitions.queens_table import TransitionTable, ZeckendorfNode
from chessbits.queens._tables import INVERSE, LOWER_COLUMNS, UPPER_COLUMNS, WYTHOFF, StoredTable
from chessbits.queens.proof._windows import (
    FIRST_WINDOW_CENTER,
    build_window_nodes,
    compute_first_child,
    compute_queen_positions,
    compute_window_closure,
    list_first_nodes,
    list_seed_windows,
)

type _TermsByTable = dict[StoredTable, dict[int, int]]  # each table's known terms, by index
type _OutputsByTable = dict[StoredTable, tuple[int, int]]  # each table's side and offset

_WINDOW_RADIUS = 6  # if a window lacked the determining queen, _compute_outputs would raise

# Wythoff pairs: n maps to S(n) if its digits end in an even number of zeros, and else to R(n).
_WYTHOFF_TABLE = TransitionTable(
    children=[(0, 1), (2,), (3, 1), (2, 1)], outputs=[(1, 0), (1, 0), (0, 0), (1, 0)]
)


def build_derived_tables(queens_table: TransitionTable) -> dict[StoredTable, TransitionTable]:
    """Return a table, not minimized, for each stored sequence other than the queens."""
    # A state is an integer before the first window's children, and else a (window, digit) pair.
    children: dict[Hashable, list[Hashable]] = {}
    outputs: dict[Hashable, _OutputsByTable] = {}

    seed_windows = list_seed_windows(queens_table, _WINDOW_RADIUS)
    early_node_count = compute_first_child(FIRST_WINDOW_CENTER)
    first_nodes = list_first_nodes(queens_table, 4 * early_node_count)  # 4 > any slope, phi^2
    terms = _collect_derived_terms(queens_table, [first_nodes])
    for node in first_nodes[:early_node_count]:
        number = node[0]
        child_numbers = range(compute_first_child(number), compute_first_child(number + 1))
        if number < FIRST_WINDOW_CENTER:
            children[number] = list(child_numbers)
        else:
            window = seed_windows[number - FIRST_WINDOW_CENTER]
            children[number] = [(window, digit) for digit in range(len(child_numbers))]
        outputs[number] = _compute_outputs(node, terms)

    closure = compute_window_closure(queens_table, _WINDOW_RADIUS)
    for window, child_windows in closure.items():
        levels = [build_window_nodes(queens_table, window)]
        for _ in range(3):
            levels.append(queens_table.expand_level(levels[-1]))
        terms = _collect_derived_terms(queens_table, levels)
        center = levels[0][_WINDOW_RADIUS]
        for digit, node in enumerate(queens_table.expand_level([center])):
            child_window = child_windows[digit]
            next_digits = range(len(closure[child_window]))
            children[window, digit] = [(child_window, next_digit) for next_digit in next_digits]
            outputs[window, digit] = _compute_outputs(node, terms)

    state_indices = {state: index for index, state in enumerate(children)}
    transitions = [tuple(state_indices[child] for child in row) for row in children.values()]
    state_outputs = [outputs[state] for state in children]
    tables = {
        stored_table: TransitionTable(transitions, [row[stored_table] for row in state_outputs])
        for stored_table in terms
    }
    return tables | {WYTHOFF: _WYTHOFF_TABLE}


def _collect_derived_terms(
    queens_table: TransitionTable, levels: list[list[ZeckendorfNode]]
) -> _TermsByTable:
    """Return the terms of each derived table that the queens in `levels` determine."""
    inverse = {}
    lower_columns = {}
    upper_columns = {}
    for level in levels:
        upper_count = None  # up to this column; known once there has been an upper queen
        for column, row in compute_queen_positions(queens_table, level):
            inverse[row] = column
            if row >= column:  # the k-th upper queen is on diagonal k
                upper_columns[row - column] = column
                upper_count = row - column + 1
            elif upper_count is not None:
                lower_columns[column - upper_count] = column
    return {INVERSE: inverse, LOWER_COLUMNS: lower_columns, UPPER_COLUMNS: upper_columns}


def _compute_outputs(node: ZeckendorfNode, terms: _TermsByTable) -> _OutputsByTable:
    """Return each table's output at `node`: the side whose line is closer, and the offset."""
    index, parent, _ = node
    outputs = {}
    for stored_table, known_terms in terms.items():
        offsets = [known_terms[index] - slope * index - parent for slope in stored_table.slopes]
        side = 1 if abs(offsets[1]) < abs(offsets[0]) else 0
        outputs[stored_table] = side, offsets[side]
    return outputs


def are_tables_equivalent(first_table: TransitionTable, second_table: TransitionTable) -> bool:
    """Return whether the tables accept the same digit strings, and give equal outputs on each."""
    queue = [(0, 0)]
    visited_pairs = {(0, 0)}
    for first_state, second_state in queue:  # breadth-first search of the product automaton
        first_children = first_table.children[first_state]
        second_children = second_table.children[second_state]
        if first_table.outputs[first_state] != second_table.outputs[second_state]:
            return False
        if len(first_children) != len(second_children):
            return False
        new_pairs = set(zip(first_children, second_children, strict=True)) - visited_pairs
        queue += new_pairs
        visited_pairs |= new_pairs
    return True
