"""A stream as an array of keys, which the shrinker can edit."""

from collections.abc import Iterator
from typing import Self

lazy import numpy as np

from chessbits._definitions.pawns_keys import get_cell, get_color
from chessbits._typing import IntArray
from chessbits.pawns._formats import StreamSource
from chessbits.pawns._reference import argsort_by_cell, compute_final_pawns, view_as_keys
from chessbits.pawns._stream_reader import open_stream
from chessbits.pawns._stress.checkable_stream import CheckableStream


class InMemoryStream(CheckableStream):
    """A valid stream. It omits insertions on occupied cells and removals from empty cells."""

    def __init__(self, cell_count: int, pawn_keys: IntArray, update_keys: IntArray) -> None:
        keys = np.concatenate([pawn_keys, update_keys])
        order = argsort_by_cell(keys)
        is_insertion = get_color(keys[order]) != 0
        has_previous_key = np.diff(get_cell(keys[order]), prepend=0) == 0  # on the same cell
        is_occupied = np.roll(is_insertion, 1) & has_previous_key
        is_valid = np.empty(len(keys), bool)
        is_valid[order] = is_insertion != is_occupied
        self.keys = keys[is_valid]
        self.cells = cell_count
        self.pawns = int(np.count_nonzero(is_valid[: len(pawn_keys)]))
        self.updates = len(self.keys) - self.pawns
        self.pawn_keys = self.keys[: self.pawns]
        self.update_keys = self.keys[self.pawns :]
        self.max_cell = get_cell(int(self.keys.max(initial=0)))

    @classmethod
    def read_stream(cls, source: StreamSource, last_update: int, max_update_count: int) -> Self:
        """Read `source` up to `last_update`, and keep at most `max_update_count` updates.

        The position before the first of those becomes the initial pawns.
        """
        reader = open_stream(source)
        pawn_bytes = b"".join(reader.read_initial_pawns())
        if last_update > max_update_count:
            for _ in reader.read_updates(last_update - max_update_count):
                pass
            pawn_bytes = bytes(reader.board.get_keys())
        update_chunks = reader.read_updates(min(last_update, max_update_count))
        update_bytes = b"".join(keys for keys, _ in update_chunks)
        pawn_keys = np.frombuffer(pawn_bytes, np.int64)
        return cls(reader.cell_count, pawn_keys, np.frombuffer(update_bytes, np.int64))

    def get_size(self) -> tuple[int, int, int]:
        """Return the key by which streams are ordered from the simplest."""
        return len(self.keys), self.max_cell, self.cells

    def compute_pawns_after(self, update_count: int) -> IntArray:
        return compute_final_pawns(self.pawn_keys, self.update_keys[:update_count])

    def _iter_key_chunks(self) -> Iterator[memoryview]:
        yield view_as_keys(self.keys)
