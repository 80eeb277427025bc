"""The fallback of cython/bishops_sweep.pyx: dynamic programming over the diagonals of a color.

Antidiagonals that meet the same remaining diagonals are interchangeable, and form a class. A state
is the number of used antidiagonals in each class, packed into an int with one field per class. A
table is a dict from a state to a polynomial, packed into an int with one field per coefficient.
Its x^j counts the completions with j more bishops.

`progress` receives numbers of computed coefficients, without the constant terms.
"""

from array import array
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from math import prod
from operator import or_
from typing import NamedTuple

from chessbits._definitions.bishops_graph import ColorGraph
from chessbits._typing import Progress

# Python hashes an int modulo 2^61 - 1, so states that differ in distant fields would collide.
# The low bits of a state therefore hold the sum of the class indices of its bishops.
_CHECKSUM_BITS = 30


class _SweepStage(NamedTuple):
    """A diagonal and its classes. Class 0 is the antidiagonals that no later diagonal meets."""

    diagonal: int
    class_masks: tuple[int, ...]
    state_increments: tuple[int, ...]  # what a bishop in each class adds to the next stage's state
    earlier_mask: int  # the antidiagonals that an earlier diagonal meets
    max_state_size: int  # the maximum number of used antidiagonals
    remaining_count: int  # diagonals, including this one


def compute_counts(diagonals: ColorGraph, max_bishop_count: int, progress: Progress) -> list[int]:
    """Return the counts by number of bishops, up to `max_bishop_count` >= 1 or len(`diagonals`)."""
    return _DictSweep(diagonals, max_bishop_count, keep_tables=False).build_tables(progress)


class PlacementDecoder:
    """A bijection from range(`placement_count`) to the placements of `bishop_count` bishops.

    `diagonals` and `cell_origins` have a list for each color. The cell of a diagonal on
    antidiagonal a is its origin + a * `cell_stride`.
    """

    def __init__(
        self,
        diagonals: Sequence[ColorGraph],
        cell_origins: Sequence[list[int]],
        cell_stride: int,
        bishop_count: int,
        progress: Progress,
    ) -> None:
        self._sweeps = [
            _DictSweep(graph, max(1, bishop_count), keep_tables=True) for graph in diagonals
        ]
        self._cell_origins = cell_origins
        self._cell_stride = cell_stride
        self._bishop_count = bishop_count
        self._first_counts, second_counts = (
            sweep.build_tables(progress) + [0] * bishop_count for sweep in self._sweeps
        )
        # The indices are sorted by the number of bishops on color 0.
        split_counts = (
            self._first_counts[first_count] * second_counts[bishop_count - first_count]
            for first_count in range(bishop_count + 1)
        )
        self._start_indices = list(accumulate(split_counts, initial=0))

    @property
    def placement_count(self) -> int:
        return self._start_indices[-1]

    def decode_indices(self, indices: Iterable[int]) -> memoryview:
        """Return a flat int32 array with the sorted cells of each placement."""
        cells = array("i")
        for index in indices:
            first_bishop_count = bisect(self._start_indices, index) - 1
            second_index, first_index = divmod(
                index - self._start_indices[first_bishop_count],
                self._first_counts[first_bishop_count],
            )
            placement = self._decode_color(0, first_bishop_count, first_index)
            placement += self._decode_color(
                1, self._bishop_count - first_bishop_count, second_index
            )
            cells.extend(sorted(placement))
        return memoryview(cells)

    def _decode_color(self, color: int, bishop_count: int, index: int) -> list[int]:
        return [
            self._cell_origins[color][stage_index] + antidiagonal * self._cell_stride
            for stage_index, antidiagonal in self._sweeps[color].decode_placement(
                bishop_count, index
            )
        ]


class _DictSweep:
    """The sweep of one color. With `keep_tables`, it can decode indices after `build_tables`."""

    def __init__(self, diagonals: ColorGraph, max_bishop_count: int, keep_tables: bool) -> None:
        self._diagonals = diagonals
        self._max_bishop_count = min(max_bishop_count, len(diagonals))
        self._keep_tables = keep_tables
        self._bits_per_class = max(1, (self._max_bishop_count - 1).bit_length())
        lengths = [diagonal.bit_count() for diagonal in diagonals]
        bound_by_diagonals = prod(length + 1 for length in lengths)
        bound_by_cells = (sum(lengths) + 1) ** self._max_bishop_count
        self._bits_per_coefficient: int = min(bound_by_diagonals, bound_by_cells).bit_length()
        self._class_units: list[int] = []  # what a bishop in each class adds to a state
        self._stages: list[tuple[_SweepStage, dict[int, int]]] = []  # each with the next table

    def build_tables(self, progress: Progress) -> list[int]:
        """Return the counts by number of bishops."""
        table = {0: 1}
        for stage in self._iter_stages_reversed():
            if self._keep_tables:
                self._stages.append((stage, table))
            table = self._build_table(stage, table, progress)
        self._stages.reverse()
        degrees = range(self._max_bishop_count + 1)
        return [self._get_coefficient(table[0], degree) for degree in degrees]

    def decode_placement(self, bishop_count: int, index: int) -> Iterator[tuple[int, int]]:
        """Yield the index of the stage, and the antidiagonal, of each bishop."""
        state = 0
        free_mask = -1
        for stage_index, (stage, next_table) in enumerate(self._stages):
            if not bishop_count:
                return
            state = self._propagate_state(state, stage.state_increments)
            completion_count = self._get_coefficient(next_table[state], bishop_count)
            if index < completion_count:  # the diagonal stays empty
                continue
            index -= completion_count
            bishop_count -= 1
            for class_mask, increment in zip(
                stage.class_masks, stage.state_increments, strict=True
            ):
                if choice_mask := class_mask & stage.diagonal & free_mask:
                    polynomial = next_table[state + increment] if bishop_count else 1
                    completion_count = self._get_coefficient(polynomial, bishop_count)
                    if index < completion_count * choice_mask.bit_count():
                        break
                    index -= completion_count * choice_mask.bit_count()
            choice_index, index = divmod(index, completion_count)
            for _ in range(choice_index):
                choice_mask &= choice_mask - 1
            antidiagonal_mask = choice_mask & -choice_mask
            yield stage_index, antidiagonal_mask.bit_length() - 1
            free_mask ^= antidiagonal_mask
            state += increment

    def _get_coefficient(self, polynomial: int, degree: int) -> int:
        bit_count = self._bits_per_coefficient
        return (polynomial >> (bit_count * degree)) & ((1 << bit_count) - 1)

    def _get_bit_offset(self, class_index: int) -> int:
        return _CHECKSUM_BITS + class_index * self._bits_per_class

    def _propagate_state(self, state: int, state_increments: tuple[int, ...]) -> int:
        """Return the next stage's state, if the diagonal stays empty."""
        next_state = 0
        fields = state >> _CHECKSUM_BITS
        while fields:
            class_index = (fields.bit_length() - 1) // self._bits_per_class
            bit_offset = class_index * self._bits_per_class
            used_count = fields >> bit_offset
            fields -= used_count << bit_offset
            next_state += used_count * state_increments[class_index]
        return next_state

    def _iter_stages_reversed(self) -> Iterator[_SweepStage]:
        """Find each stage's classes, by splitting those of the next stage on its diagonal."""
        earlier_masks = list(accumulate(self._diagonals, or_, initial=0))
        class_masks: tuple[int, ...] = ()
        later_mask = 0
        for stage_index, diagonal in reversed(list(enumerate(self._diagonals))):
            earlier_mask = earlier_masks[stage_index]
            side_masks = diagonal, earlier_mask & ~diagonal
            classes = [(diagonal & ~later_mask, 0)]
            classes += [
                (part if part != class_mask else class_mask, unit)  # sharing an int saves memory
                for class_mask, unit in zip(class_masks, self._class_units, strict=False)
                for side_mask in side_masks
                if (part := class_mask & side_mask)
            ]
            class_masks, state_increments = zip(*classes, strict=True)
            for class_index in range(len(self._class_units), len(classes)):
                self._class_units.append((1 << self._get_bit_offset(class_index)) + class_index)
            later_mask |= diagonal
            capacity = (later_mask & earlier_mask).bit_count()
            yield _SweepStage(
                diagonal,
                class_masks,
                state_increments,
                earlier_mask,
                max_state_size=min(stage_index, self._max_bishop_count - 1, capacity),
                remaining_count=len(self._diagonals) - stage_index,
            )

    def _build_table(
        self, stage: _SweepStage, next_table: dict[int, int], progress: Progress
    ) -> dict[int, int]:
        coefficient_bits = self._bits_per_coefficient
        field_mask = (1 << self._bits_per_class) - 1
        moves = [
            (self._get_bit_offset(index), class_mask.bit_count(), stage.state_increments[index])
            for index, class_mask in enumerate(stage.class_masks)
            if class_mask & stage.diagonal
        ]
        diagonal_length = stage.diagonal.bit_count()
        table = {}
        layers = self._enumerate_states(stage)
        while layers:
            layer = layers.pop()  # the lists are freed as the table grows
            degree = min(self._max_bishop_count - len(layers), stage.remaining_count)
            polynomial_mask = (1 << (coefficient_bits * (degree + 1))) - 1
            for state, next_state, attacked_count in layer:
                if degree == 1:  # only the constant terms of the moves matter
                    move_sum = diagonal_length - attacked_count
                else:
                    move_sum = 0
                    for bit_offset, member_count, increment in moves:
                        if free_count := member_count - ((state >> bit_offset) & field_mask):
                            polynomial = next_table[next_state + increment]
                            move_sum += polynomial if free_count == 1 else polynomial * free_count
                polynomial = next_table[next_state] + (move_sum << coefficient_bits)
                table[state] = polynomial & polynomial_mask
            progress(degree * len(layer))
        return table

    def _enumerate_states(self, stage: _SweepStage) -> list[list[tuple[int, int, int]]]:
        """List the states by size, each with its next state and its attacked cells' number."""
        layers = [[(0, 0, 0)]] + [[] for _ in range(stage.max_state_size)]
        for class_index, class_mask in enumerate(stage.class_masks):
            capacity = (class_mask & stage.earlier_mask).bit_count()
            unit = self._class_units[class_index]
            increment = stage.state_increments[class_index]
            is_on_diagonal = bool(class_mask & stage.diagonal)
            for size in reversed(range(stage.max_state_size)):
                if not layers[size]:
                    continue
                for used_count in range(1, min(capacity, stage.max_state_size - size) + 1):
                    layers[size + used_count] += [
                        (
                            state + used_count * unit,
                            next_state + used_count * increment,
                            attacked_count + used_count * is_on_diagonal,
                        )
                        for state, next_state, attacked_count in layers[size]
                    ]
        return layers
