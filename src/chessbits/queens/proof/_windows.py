"""Enumerates every window that occurs in an automaton's tree, at any depth.

A window is the states of consecutive nodes. It determines the windows that are centered on its
center's children, so the closure of a finite set of windows under that step contains them all.
"""

from itertools import chain

from chessbits._definitions.queens_table import TransitionTable, ZeckendorfNode
from chessbits._definitions.zeckendorf import compute_parent

type StateWindow = tuple[int, ...]

FIRST_WINDOW_CENTER = 1000
"""Windows describe the nodes from this one on. Earlier nodes are handled individually."""

# An arbitrary n and R(n) for a window's first node. Only differences matter, but these values keep
# the lines of different levels, which are unrelated on the board, far apart.
_WINDOW_ORIGIN = 1_000_000
_WINDOW_ORIGIN_PARENT = 600_000


def compute_first_child(number: int) -> int:
    """Return S(number), which is `number` with a digit 0 appended."""
    return number + compute_parent(number)


def list_first_nodes(table: TransitionTable, node_count: int) -> list[ZeckendorfNode]:
    """Return the nodes of the integers from 0 to `node_count` - 1."""
    level = [(0, 0, 0)]
    while len(level) < node_count:
        level = table.expand_level(level)
    return level[:node_count]


def list_seed_windows(table: TransitionTable, radius: int) -> list[StateWindow]:
    """Return the windows from FIRST_WINDOW_CENTER up to its first child, exclusive.

    Every later node is a descendant of one of their centers.
    """
    centers = range(FIRST_WINDOW_CENTER, compute_first_child(FIRST_WINDOW_CENTER))
    states = [state for _, _, state in list_first_nodes(table, centers.stop + radius)]
    return [tuple(states[center - radius : center + radius + 1]) for center in centers]


def compute_window_closure(
    table: TransitionTable, radius: int
) -> dict[StateWindow, list[StateWindow]]:
    """Map each window from FIRST_WINDOW_CENTER on to the windows of its center's children."""
    child_windows: dict[StateWindow, list[StateWindow]] = {}
    pending_windows = list_seed_windows(table, radius)
    while pending_windows:
        window = pending_windows.pop()
        if window in child_windows:
            continue
        children_by_node = [table.children[state] for state in window]
        next_level = tuple(chain.from_iterable(children_by_node))
        first_center = sum(map(len, children_by_node[:radius]))
        centers = range(first_center, first_center + len(children_by_node[radius]))
        child_windows[window] = [
            next_level[center - radius : center + radius + 1] for center in centers
        ]
        pending_windows += child_windows[window]
    return child_windows


def build_window_nodes(table: TransitionTable, window: StateWindow) -> list[ZeckendorfNode]:
    """Return nodes with the states of `window`, and with exact differences in n and in R(n)."""
    nodes = []
    parent = _WINDOW_ORIGIN_PARENT
    for number, state in enumerate(window, _WINDOW_ORIGIN):
        nodes.append((number, parent, state))
        parent += len(table.children[state]) - 1
    return nodes


def compute_queen_positions(
    queens_table: TransitionTable, nodes: list[ZeckendorfNode]
) -> list[tuple[int, int]]:
    """Return the column and the row that `queens_table` gives for each of `nodes`."""
    outputs = queens_table.outputs
    positions = []
    for column, parent, state in nodes:
        side, offset = outputs[state]
        positions.append((column, side * column + parent + offset))
    return positions
