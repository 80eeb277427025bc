"""The transition table of an automaton on Zeckendorf digits, and its file format."""

from struct import Struct
from typing import Self

type ZeckendorfNode = tuple[int, int, int]
"""An integer n, its parent R(n), and the state after its digits."""

# One per state: its children for the digits 0 and 1, its side and its offset. State 0 never
# follows a digit 1, so a second child of 0 means that there is none.
STATE_RECORD = Struct("<HHBb")


class TransitionTable:
    """By state: `children` for the digit 0 and, if it is allowed, 1; `outputs` (side, offset)."""

    def __init__(self, children: list[tuple[int, ...]], outputs: list[tuple[int, int]]) -> None:
        self.children = children
        self.outputs = outputs

    @classmethod
    def from_bytes(cls, records: bytes) -> Self:
        if len(records) % STATE_RECORD.size:
            raise ValueError(f"records ({len(records)} bytes) is a malformed table")
        table = cls([], [])
        for zero_child, one_child, side, offset in STATE_RECORD.iter_unpack(records):
            table.children.append((zero_child, one_child) if one_child else (zero_child,))
            table.outputs.append((side, offset))
        return table

    def has_zeckendorf_transitions(self) -> bool:
        """Return whether a digit 1 is allowed at the start and after a 0, and never after a 1."""
        # A state has 2 children if it allows a digit 1, and otherwise 1. A missing state has None.
        child_counts = dict(enumerate(map(len, self.children)))
        grandchild_counts = {tuple(map(child_counts.get, children)) for children in self.children}
        # The child for a 0 must have 2 children, and that for a 1, if it exists, must have 1.
        valid_counts = {(2,), (2, 1)}
        return child_counts.get(0) == 2 and grandchild_counts <= valid_counts

    def expand_level(self, level: list[ZeckendorfNode]) -> list[ZeckendorfNode]:
        """Return the children of the nodes in `level`, in increasing order."""
        children = self.children
        return [
            (number + parent + digit, number + digit, child)
            for number, parent, state in level
            for digit, child in enumerate(children[state])
        ]
