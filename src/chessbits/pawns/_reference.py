"""Evaluates a position from the definitions, in NumPy. It shares no algorithm with the kernel."""

lazy import numpy as np

from chessbits._definitions.pawns_keys import COLOR_COUNT, get_cell, get_color
from chessbits._typing import IntArray
from chessbits.pawns._rules import Rule, is_staircase


def view_as_array(keys: memoryview) -> IntArray:
    """Return a kernel's buffer of `keys` as an int64 array, without copying."""
    return np.frombuffer(keys, np.int64)


def view_as_keys(keys: IntArray) -> memoryview:
    """Return an array of `keys` as a kernel's buffer. It is copied only if not contiguous."""
    return np.ascontiguousarray(keys).view("Q").data


def argsort_by_cell(keys: IntArray) -> IntArray:
    """Return the indices that sort `keys` by cell. The updates of one cell keep their order."""
    return np.argsort(get_cell(keys), kind="stable")


def compute_final_pawns(*key_chunks: IntArray) -> IntArray:
    """Return the sorted keys of the pawns that the updates `key_chunks` leave on an empty board."""
    keys = np.concatenate(key_chunks)
    keys = keys[argsort_by_cell(keys)]
    is_last_of_cell = np.diff(get_cell(keys), append=0) != 0
    last_keys = keys[is_last_of_cell]
    pawn_keys: IntArray = last_keys[get_color(last_keys) != 0]
    return pawn_keys


class ReferencePosition:
    """The value under `rule` of the pawns with the sorted `keys`, and one array per quantity."""

    def __init__(self, keys: IntArray, rule: Rule) -> None:
        self.is_staircase = is_staircase(rule)
        self.positions = get_cell(keys)
        self.colors = get_color(keys).astype(np.int8)
        self.gaps = np.diff(self.positions, prepend=0) - 1
        self.ranks = np.empty(len(keys), np.int32)  # within the color, from 1 at the right
        self.is_counted = np.ones(len(keys), bool)  # whether the gap is part of the value
        for color in range(1, COLOR_COUNT + 1):
            indices = np.flatnonzero(self.colors == color)
            self.ranks[indices] = np.arange(len(indices), 0, -1)
            if self.is_staircase:
                self.is_counted[indices] = (self.ranks[indices] % 2) == 1
            else:
                self.gaps[indices[1:]] = np.diff(self.positions[indices]) - 1
                self.is_counted[indices[:1]] = False
        self.prefix_xors = np.bitwise_xor.accumulate(self.gaps * self.is_counted)
        self.value = int(self.prefix_xors[-1]) if len(keys) else 0

    def find_winning_move(self) -> tuple[int, int] | None:
        """Return the (origin, target) of `Game.winning_move`, or None if there is no such move."""
        if not (self.is_staircase and self.value):
            return None
        would_shrink = (self.gaps ^ self.value) < self.gaps
        index = np.flatnonzero(self.is_counted & would_shrink)[-1]
        origin = int(self.positions[index])
        gap = int(self.gaps[index])
        return origin, origin - gap + (gap ^ self.value)
