"""Makes both answers occur, on any board.

On a large random board Bob almost never wins, so a program with a corrupt value still prints the
correct answer. A probe is one more pawn, placed so that the value becomes 0. Every fourth probe
instead sets a value that a program could confuse with 0: a single bit, or a common modulus.
"""

from collections.abc import Iterator
from itertools import cycle
from random import Random

from chessbits._backend import kernels
from chessbits._buffers import allocate_uint64_buffer
from chessbits._definitions.pawns_keys import (
    COLOR_COUNT,
    decode_key,
    encode_key,
    get_cell,
    get_color,
    make_removal_key,
)
from chessbits._typing import IntArray
from chessbits.pawns._reference import view_as_keys
from chessbits.pawns._rules import Rule, is_staircase

ALL_COLORS = tuple(range(1, COLOR_COUNT + 1))
MAX_REVERSIBLE_PROBE_LENGTH = 6  # two boundary updates and a probe, and the inverse of each
_MAX_GAP_ATTEMPTS = 3  # a dense board may have no cell for a probe
_MAX_PROBE_ATTEMPTS = 100  # most random boards need fewer, and a run of the program costs more
_COMMON_MODULI = (998_244_353, 10**9 + 7)  # by which contest templates reduce integers


def draw_integer(random: Random, stop: int) -> int:
    """Return an integer in [0, `stop`). Unlike `randrange`, it is stable across Python versions."""
    return random.getrandbits(64) % stop


def draw_element[Element](random: Random, elements: tuple[Element, ...]) -> Element:
    return elements[draw_integer(random, len(elements))]


def find_updates_for_value(
    pawn_keys: IntArray, cell_count: int, rule: Rule, target_value: int
) -> list[int]:
    """Return updates that give the position `pawn_keys` the value `target_value`, or none.

    The last one is a probe. Until a probe fits, the rightmost pawn is replaced by a random one.
    """
    random = Random(0)
    board = kernels.pawns_board.PawnBoard(is_staircase(rule))
    board.apply_updates(view_as_keys(pawn_keys), allocate_uint64_buffer(len(pawn_keys)))
    prober = Prober(board, cell_count, ALL_COLORS, random)
    keys = list[int]()
    for _ in range(_MAX_PROBE_ATTEMPTS):
        if probe_key := prober.add_probe(target_value, cell_count):
            return [*keys, probe_key]
        rightmost_key = max(board.get_neighbor_keys(cell_count))
        # A random cell tends to split the widest gap, which lowers the value.
        random_cell = 1 + draw_integer(random, cell_count)
        insertion_key = encode_key(random_cell, draw_element(random, ALL_COLORS))
        for key in make_removal_key(rightmost_key), insertion_key:
            if key and board.apply_update(*decode_key(key)):
                keys.append(key)
    return []


class Prober:
    """Finds probes in the given `colors` for the current position of `board`."""

    def __init__(
        self,
        board: kernels.pawns_board.PawnBoard,
        cell_count: int,
        colors: tuple[int, ...],
        random: Random,
    ) -> None:
        self._board = board
        self._cell_count = cell_count
        self._colors = colors
        self._random = random
        bit_count = cell_count.bit_length()
        boundary_values = [1 << bit for bit in range(bit_count)]
        boundary_values += [value for value in _COMMON_MODULI if value.bit_length() <= bit_count]
        boundary_values.sort(key=lambda _: random.random())
        self._target_values = cycle(
            value for boundary_value in boundary_values for value in (0, 0, 0, boundary_value)
        )

    def add_probe(self, target_value: int, max_cell: int) -> int | None:
        """Insert a pawn up to `max_cell` that gives `target_value`, and return its key or None."""
        board = self._board
        for cell, color in self._iter_candidates(target_value):
            if 0 < cell <= max_cell and board.apply_update(cell, color):
                if board.value == target_value:
                    return encode_key(cell, color)
                board.apply_update(cell, 0)
        return None

    def build_reversible_probe(self) -> list[int]:
        """Return updates that toggle up to two boundary cells, add a probe, and undo all that.

        The board is left as it was.
        """
        board = self._board
        random = self._random
        keys = []
        inverse_keys = []
        for cell in [self._choose_boundary_cell() for _ in range(draw_integer(random, 3))]:
            _, next_key = board.get_neighbor_keys(cell)
            is_occupied = get_cell(next_key) == cell
            color = 0 if is_occupied else draw_element(random, self._colors)
            board.apply_update(cell, color)
            keys.append(encode_key(cell, color))
            inverse_keys.append(next_key if is_occupied else encode_key(cell, 0))
        if probe_key := self.add_probe(next(self._target_values), self._cell_count):
            keys.append(probe_key)
            inverse_keys.append(make_removal_key(probe_key))
        inverse_keys.reverse()
        for key in inverse_keys:
            board.apply_update(*decode_key(key))
        # Updates of distinct cells commute, so any of them can be the one after which Bob wins.
        if len(set(map(get_cell, keys))) == len(keys) > 1:
            for group in keys, inverse_keys:
                group.append(group.pop(draw_integer(random, len(group))))
        return keys + inverse_keys

    def _choose_boundary_cell(self) -> int:
        """Return an end of the board, a power of two, a random cell or a pawn's, plus -1 to 1."""
        cell_count = self._cell_count
        random = self._random
        power_of_two = 1 << draw_integer(random, cell_count.bit_length())
        random_cell = 1 + draw_integer(random, cell_count)
        cell = draw_element(random, (1, cell_count, power_of_two, random_cell))
        if draw_integer(random, 2):
            left_key, right_key = self._board.get_neighbor_keys(cell)
            cell = get_cell(right_key or left_key) or cell
        cell += draw_element(random, (0, 0, -1, 1))
        return min(max(cell, 1), cell_count)

    def _iter_candidates(self, target_value: int) -> Iterator[tuple[int, int]]:
        """Yield (cell, color) pairs whose insertion may give `target_value`."""
        if draw_integer(self._random, 2):
            yield from self._iter_gap_candidates(target_value)
        first_index = draw_integer(self._random, len(self._colors))
        for color in self._colors[first_index:] + self._colors[:first_index]:
            yield self._board.find_cell_for_value(color, target_value), color
        for _ in range(_MAX_GAP_ATTEMPTS):
            yield from self._iter_gap_candidates(target_value)

    def _iter_gap_candidates(self, target_value: int) -> Iterator[tuple[int, int]]:
        """Yield candidates that split a random gap. If one part counts, its length is free."""
        board = self._board
        random_cell = 1 + draw_integer(self._random, self._cell_count)
        left_key, right_key = board.get_neighbor_keys(random_cell)
        first_cell = get_cell(left_key) + 1
        last_cell = get_cell(right_key) - 1
        color = get_color(right_key)
        if first_cell > last_cell:
            return
        for edge_cell, direction in (first_cell, 1), (last_cell, -1):
            board.apply_update(edge_cell, color)
            distance = board.value ^ target_value
            board.apply_update(edge_cell, 0)
            if distance <= last_cell - first_cell:
                yield edge_cell + direction * distance, color
