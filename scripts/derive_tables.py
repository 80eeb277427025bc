"""Rebuilds the stored tables from the greedy algorithm: `make tables`.

The queens' table is inferred from data, and is a conjecture until `chessbits queens prove` passes.
"""

from collections.abc import Hashable
from pathlib import Path

import numpy as np

from chessbits._definitions.queens_table import STATE_RECORD, TransitionTable
from chessbits._definitions.zeckendorf import compute_fibonacci
from chessbits.queens._sequences import split_range
from chessbits.queens._tables import QUEENS, GreedySequence, StoredTable
from chessbits.queens.proof._derived_tables import build_derived_tables
from chessbits.queens.proof._windows import compute_first_child

_TERM_COUNT = 120_000_000  # 100 million terms give an incorrect table of the same size
_COMPARED_LEVEL_COUNT = 24  # two nodes merge if this many levels of descendants have equal labels
# A column's label is one byte: _LABEL_SIDE_WEIGHT * side + _LABEL_OFFSET_BIAS + offset.
_LABEL_SIDE_WEIGHT = 16
_LABEL_OFFSET_BIAS = 8


def derive_tables() -> dict[StoredTable, bytes]:
    """Return the expected contents of each stored table."""
    queens_table = _infer_table(_compute_greedy_labels())
    records_by_table = {QUEENS: _encode_records(queens_table)}
    for stored_table, table in build_derived_tables(queens_table).items():
        records_by_table[stored_table] = _encode_records(_minimize_table(table))
    return records_by_table


def _encode_records(table: TransitionTable) -> bytes:
    records = []
    for children, (side, offset) in zip(table.children, table.outputs, strict=True):
        one_child = children[1] if len(children) == 2 else 0
        records.append(STATE_RECORD.pack(children[0], one_child, side, offset))
    return b"".join(records)


def _compute_greedy_labels() -> bytes:
    """Return the label of each of the first _TERM_COUNT columns."""
    # This convergent of 1 / phi gives R(n) exactly for those columns, without overflowing int64.
    numerator = compute_fibonacci(42)
    denominator = compute_fibonacci(43)
    greedy_sequence = GreedySequence(_TERM_COUNT)
    labels = bytearray()
    for chunk_start, chunk_size in split_range(0, _TERM_COUNT):
        rows = np.empty(chunk_size, np.int64)
        greedy_sequence.fill_buffer(rows.view(np.uint64).data, chunk_start)
        columns = np.arange(chunk_start, chunk_start + chunk_size)
        sides = rows >= columns
        parents = (columns + 1) * numerator // denominator
        offsets = rows - sides * columns - parents
        chunk_labels = _LABEL_SIDE_WEIGHT * sides + _LABEL_OFFSET_BIAS + offsets
        labels += chunk_labels.astype(np.uint8).tobytes()
    return bytes(labels)


def _infer_table(labels: bytes) -> TransitionTable:
    """Return a table in which nodes share a state if their descendants have equal `labels`."""
    representatives: list[int] = []  # the first node of each state
    states_by_signature: dict[tuple[int, bytes], list[int]] = {}

    def find_state(node: int) -> int:
        """Return the state of `node`, which is new if no earlier node is equivalent."""
        child_labels = labels[compute_first_child(node) : compute_first_child(node + 1)]
        candidate_states = states_by_signature.setdefault((labels[node], child_labels), [])
        for state in candidate_states:
            if _have_equal_descendants(labels, representatives[state], node):
                return state
        candidate_states.append(len(representatives))
        representatives.append(node)
        return candidate_states[-1]

    find_state(0)
    table = TransitionTable([], [])
    for node in representatives:  # a breadth-first search: find_state extends the list
        child_nodes = range(compute_first_child(node), compute_first_child(node + 1))
        table.children.append(tuple(map(find_state, child_nodes)))
        side, biased_offset = divmod(labels[node], _LABEL_SIDE_WEIGHT)
        table.outputs.append((side, biased_offset - _LABEL_OFFSET_BIAS))
    return table


def _have_equal_descendants(labels: bytes, earlier_node: int, later_node: int) -> bool:
    """Compare the labels of two nodes' descendants, level by level, as far as `labels` extends."""
    bounds = [earlier_node, earlier_node + 1, later_node, later_node + 1]
    for _ in range(_COMPARED_LEVEL_COUNT):
        earlier_start, earlier_stop, later_start, later_stop = bounds
        if later_stop > len(labels):
            break
        if labels[earlier_start:earlier_stop] != labels[later_start:later_stop]:
            return False
        bounds = list(map(compute_first_child, bounds))
    return True


def _minimize_table(table: TransitionTable) -> TransitionTable:
    """Merge equivalent states with Moore's algorithm, and number the result breadth first."""
    zero_children = [children[0] for children in table.children]
    last_children = [children[-1] for children in table.children]
    child_counts = map(len, table.children)
    classes = _assign_class_ids(list(zip(table.outputs, child_counts, strict=True)))
    while True:
        zero_classes = map(classes.__getitem__, zero_children)
        last_classes = map(classes.__getitem__, last_children)
        signatures = zip(classes, zero_classes, last_classes, strict=True)
        refined_classes = _assign_class_ids(list(signatures))
        if refined_classes == classes:
            break
        classes = refined_classes

    representatives = [0]  # an old state for each new state
    new_states = {classes[0]: 0}  # by class
    minimal_table = TransitionTable([], [])
    for state in representatives:  # the loop extends this list
        for child in table.children[state]:
            if classes[child] not in new_states:
                new_states[classes[child]] = len(representatives)
                representatives.append(child)
        children = tuple(new_states[classes[child]] for child in table.children[state])
        minimal_table.children.append(children)
        minimal_table.outputs.append(table.outputs[state])
    return minimal_table


def _assign_class_ids(signatures: list[Hashable]) -> list[int]:
    """Return an ID for each of `signatures`: equal ones share it, and new ones count up from 0."""
    class_ids: dict[Hashable, int] = {}
    return [class_ids.setdefault(signature, len(class_ids)) for signature in signatures]


def main() -> None:
    for stored_table, records in derive_tables().items():
        Path(stored_table.path).write_bytes(records)
        print(f"{stored_table.name}: {len(records) // STATE_RECORD.size} states")


if __name__ == "__main__":
    main()
