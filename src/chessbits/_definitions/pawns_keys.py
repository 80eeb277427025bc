"""Encodes an update as one 64-bit key. cython/pawns_keys.pxd has the same encoding.

A key packs a cell and a color, where color 0 means the removal of that cell's pawn. A pawn's key
is the key of its insertion, so keys sort in the order of their cells.
"""

from collections.abc import Iterable, Iterator
from itertools import repeat

from chessbits._typing import IntArray

COLOR_COUNT = 5
MAX_CELL_COUNT = 10**18
_COLOR_BITS = 3
_COLOR_MASK = (1 << _COLOR_BITS) - 1


def encode_key[Key: (int, IntArray)](cell: Key, color: Key | int) -> Key:
    return (cell << _COLOR_BITS) | color


def decode_key(key: int) -> tuple[int, int]:
    """Return the cell and the color of `key`."""
    return divmod(key, 1 << _COLOR_BITS)


def decode_keys(keys: Iterable[int]) -> Iterator[tuple[int, int]]:
    """Apply `decode_key` to each of `keys`, without a Python call per key."""
    return map(divmod, keys, repeat(1 << _COLOR_BITS), strict=False)


def get_cell[Key: (int, IntArray)](key: Key) -> Key:
    return key >> _COLOR_BITS


def get_color[Key: (int, IntArray)](key: Key) -> Key:
    return key & _COLOR_MASK


def make_removal_key[Key: (int, IntArray)](key: Key) -> Key:
    """Return the key that removes the pawn on the cell of `key`."""
    return key & ~_COLOR_MASK
