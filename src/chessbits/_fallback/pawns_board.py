"""A board of pawns under either rule: the fallback of cython/pawns_board.pyx.

The positions are in sorted lists. Under the staircase rule, each color's gaps are also in a
square-root decomposition, which gives prefix XORs and ranks. docs/pawns.md defines the rules.
"""

import pickle
from array import array
from bisect import bisect_left, bisect_right
from functools import reduce
from operator import xor
from threading import RLock

from sortedcontainers import SortedList

from chessbits._definitions.pawns_keys import COLOR_COUNT, decode_keys, encode_key

_MIN_SPLIT_SIZE = 32  # pawns; smaller blocks would save less than they cost

type _GapBlock = tuple[list[int], list[int]]  # sorted positions, and their gaps


class PawnBoard:
    """Pawns under the rule "winner" if `is_staircase`, or else "gap-xor". Each method is atomic."""

    def __init__(self, is_staircase: bool) -> None:
        self._value = 0
        self._color_by_position: dict[int, int] = {}
        self._index = _StaircaseIndex(self._color_by_position) if is_staircase else _GapXorIndex()
        self._lock = RLock()

    def __len__(self) -> int:
        with self._lock:
            return len(self._color_by_position)

    @property
    def value(self) -> int:
        with self._lock:
            return self._value

    def apply_update(self, position: int, color: int) -> bool:
        """Insert a pawn or, for `color` 0, remove one. Return False if the cell rejects that."""
        with self._lock:
            is_insertion = color != 0
            if is_insertion == (position in self._color_by_position):
                return False
            if is_insertion:
                self._color_by_position[position] = color
            else:
                color = self._color_by_position.pop(position)
            self._value ^= self._index.toggle_pawn(position, color, is_insertion)
            return True

    def apply_updates(self, keys: memoryview, results: memoryview, find_moves: bool = False) -> int:
        """Apply `keys` until one is rejected, and return the number that were applied.

        `results` gets the value after each or, with `find_moves`, two elements: the origin and the
        target of the winning move, or zeros.
        """
        with self._lock:
            for index, (position, color) in enumerate(decode_keys(keys)):
                if not self.apply_update(position, color):
                    return index
                if find_moves:
                    results[2 * index], results[2 * index + 1] = self.find_winning_move() or (0, 0)
                else:
                    results[index] = self._value
        return len(keys)

    def apply_atomically(self, keys: memoryview, results: memoryview) -> int:
        """Do `apply_updates`, but roll back all of `keys` if one is rejected, or on Ctrl-C."""
        undo_keys = array("Q")
        with self._lock:
            try:
                for index, (position, color) in enumerate(decode_keys(keys)):
                    undo_key = self._get_key(position)
                    if not self.apply_update(position, color):
                        return index
                    undo_keys.append(undo_key)
                    results[index] = self._value
            finally:
                if len(undo_keys) < len(keys):
                    self.apply_updates(memoryview(undo_keys)[::-1], results)
        return len(keys)

    def move_pawn(self, origin: int, target: int) -> bool:
        """Move the pawn on `origin` to `target`, with its followers. Return False if illegal."""
        if not isinstance(self._index, _StaircaseIndex):
            raise ValueError("move_pawn requires is_staircase=True")
        with self._lock:
            previous_position, position = self._find_neighbors(origin)
            if position != origin or not previous_position < target < origin:
                return False
            moved_color = self._color_by_position[origin]
            while True:
                color = self._color_by_position[position]
                self.apply_update(position, 0)
                self.apply_update(position - (origin - target), color)
                _, position = self._find_neighbors(position)
                if not position or self._color_by_position[position] == moved_color:
                    return True

    def get_neighbor_keys(self, position: int) -> tuple[int, int]:
        """Return the keys of the last pawn before `position` and of the next, or 0 for none."""
        with self._lock:
            left, right = self._find_neighbors(position)
            return self._get_key(left), self._get_key(right)

    def get_keys(self) -> memoryview:
        """Return the keys of all pawns, sorted."""
        with self._lock:
            return memoryview(array("Q", map(self._get_key, sorted(self._color_by_position))))

    def copy(self) -> PawnBoard:
        with self._lock:  # pickling is many times faster than deepcopy
            state = pickle.dumps((self._value, self._color_by_position, self._index))
        board = PawnBoard(False)
        board._value, board._color_by_position, board._index = pickle.loads(state)
        return board

    def find_cell_for_value(self, color: int, value: int) -> int:
        """Return the cell on which a new last pawn of `color` gives `value`, or 0 if none does."""
        with self._lock:
            return self._index.find_cell_for_delta(color, value ^ self._value)

    def find_winning_move(self) -> tuple[int, int] | None:
        """Return the (origin, target) of `Game.winning_move`, or None if there is no such move."""
        with self._lock:
            if self._value and isinstance(self._index, _StaircaseIndex):
                return self._index.find_winning_move(self._value)
            return None

    def _get_key(self, position: int) -> int:
        return encode_key(position, self._color_by_position.get(position, 0))

    def _find_neighbors(self, position: int) -> tuple[int, int]:
        """Return the last occupied cell before `position` and the next, or 0 for none."""
        pairs = [
            _find_floor_and_ceiling(positions, position - 1, position)
            for positions in self._index.position_lists
        ]
        left = max(floor for floor, _ in pairs)
        right = min((ceiling for _, ceiling in pairs if ceiling), default=0)
        return left, right


class _GapXorIndex:
    def __init__(self) -> None:
        self.position_lists: list[SortedList[int]] = [SortedList() for _ in range(COLOR_COUNT + 1)]

    def find_cell_for_delta(self, color: int, delta: int) -> int:
        positions = self.position_lists[color]
        return (positions[-1] + 1 + delta) if positions else 0

    def toggle_pawn(self, position: int, color: int, is_insertion: bool) -> int:
        """Insert or remove a pawn, and return the XOR of the old and the new value."""
        left, right = _toggle_position(self.position_lists[color], position, is_insertion)
        delta = 0
        if left:
            delta ^= position - left - 1
        if right:
            delta ^= right - position - 1
        if left and right:
            delta ^= right - left - 1
        return delta


class _StaircaseIndex:
    def __init__(self, color_by_position: dict[int, int]) -> None:
        self._color_by_position = color_by_position
        self._positions: SortedList[int] = SortedList()
        self._gap_lists = [_BlockedGapList() for _ in range(COLOR_COUNT + 1)]  # by color
        self.position_lists = [self._positions]

    def find_cell_for_delta(self, color: int, delta: int) -> int:
        next_cell = (self._positions[-1] + 1) if self._positions else 1
        return next_cell + (delta ^ self._gap_lists[color].compute_prefix_xor(next_cell))

    def find_winning_move(self, value: int) -> tuple[int, int]:
        """Scan the pawns from the right. `value` must not be 0."""
        has_odd_rank = [False] * (COLOR_COUNT + 1)  # by color, for its last scanned pawn
        descending_positions = reversed(self._positions)
        position = next(descending_positions)
        while True:
            left = next(descending_positions, 0)
            color = self._color_by_position[position]
            gap = position - left - 1
            has_odd_rank[color] = not has_odd_rank[color]
            if has_odd_rank[color] and (gap ^ value) < gap:
                return position, position - gap + (gap ^ value)
            position = left

    def toggle_pawn(self, position: int, color: int, is_insertion: bool) -> int:
        """Insert or remove a pawn, and return the XOR of the old and the new value."""
        left, right = _toggle_position(self._positions, position, is_insertion)
        gap_list = self._gap_lists[color]
        gap = position - left - 1
        delta = gap_list.compute_prefix_xor(position)  # the rank parity of those pawns flips
        rank = gap_list.update_gap(position, gap, count_change=1 if is_insertion else -1)
        if rank % 2:
            delta ^= gap
        if right:
            gap_delta = (right - left - 1) ^ (right - position - 1)
            rank = self._gap_lists[self._color_by_position[right]].update_gap(right, gap_delta)
            if rank % 2:
                delta ^= gap_delta
        return delta


class _BlockedGapList:
    """The pawns of one color with their gaps, in about as many blocks as a block has pawns."""

    def __init__(self) -> None:
        self._blocks: list[_GapBlock] = [([], [])]
        self._block_starts = [0]  # a lower bound on each block's positions
        self._block_sizes = [0]
        self._block_xors = [0]

    def compute_prefix_xor(self, position: int) -> int:
        """Return the XOR of the gaps of the pawns before `position`."""
        block_index = bisect_right(self._block_starts, position) - 1
        positions, gaps = self._blocks[block_index]
        terms = self._block_xors[:block_index] + gaps[: bisect_left(positions, position)]
        return reduce(xor, terms, 0)

    def update_gap(self, position: int, gap_delta: int, count_change: int = 0) -> int:
        """XOR `gap_delta` into the gap of the pawn on `position`, and return that pawn's rank.

        A `count_change` of 1 first inserts the pawn, and one of -1 then removes it.
        """
        block_index = bisect_right(self._block_starts, position) - 1
        positions, gaps = self._blocks[block_index]
        offset = bisect_left(positions, position)
        if count_change > 0:
            positions.insert(offset, position)
            gaps.insert(offset, 0)
        gaps[offset] ^= gap_delta
        self._block_xors[block_index] ^= gap_delta
        self._block_sizes[block_index] += count_change
        rank = len(gaps) - offset + sum(self._block_sizes[block_index + 1 :])
        if count_change < 0:
            del positions[offset], gaps[offset]
        if block_index and not gaps:
            self._replace_block(block_index, [])
        elif len(gaps) > len(self._blocks) + _MIN_SPLIT_SIZE:
            middle = len(gaps) // 2
            halves = [(positions[:middle], gaps[:middle]), (positions[middle:], gaps[middle:])]
            self._replace_block(block_index, halves)
        return rank

    def _replace_block(self, block_index: int, new_blocks: list[_GapBlock]) -> None:
        span = slice(block_index, block_index + 1)
        self._blocks[span] = new_blocks
        self._block_starts[span] = [positions[0] for positions, _ in new_blocks]
        self._block_starts[0] = 0
        self._block_sizes[span] = [len(gaps) for _, gaps in new_blocks]
        self._block_xors[span] = [reduce(xor, gaps) for _, gaps in new_blocks]


def _toggle_position(
    positions: SortedList[int], position: int, is_insertion: bool
) -> tuple[int, int]:
    """Insert or remove `position`, and return its two neighbors, or 0 for none."""
    if is_insertion:
        positions.add(position)
    else:
        positions.remove(position)
    return _find_floor_and_ceiling(positions, position - 1, position + 1)


def _find_floor_and_ceiling(
    positions: SortedList[int], max_floor: int, min_ceiling: int
) -> tuple[int, int]:
    """Return the last position <= `max_floor` and the first >= `min_ceiling`, or 0 for none."""
    floor = next(positions.irange(maximum=max_floor, reverse=True), 0)
    ceiling = next(positions.irange(min_ceiling), 0)
    return floor, ceiling
