"""Generates one case: the generator's updates, with probes between them.

Every update is applied to a board, because probes depend on the value. That also gives the answers.
"""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from random import Random
from typing import Literal, NamedTuple

lazy import numpy as np

from chessbits._backend import kernels
from chessbits._buffers import allocate_uint64_buffer
from chessbits._definitions.pawns_keys import (
    COLOR_COUNT,
    encode_key,
    get_cell,
    get_color,
    make_removal_key,
)
from chessbits.pawns._formats import CHUNK_KEY_COUNT
from chessbits.pawns._generator import (
    CONTEST_PAWN_COUNT,
    GeneratorShape,
    Shape,
    build_generator_config,
)
from chessbits.pawns._reference import view_as_array, view_as_keys
from chessbits.pawns._rules import Rule, is_staircase
from chessbits.pawns._stress.checkable_stream import CheckableStream, EvaluatedChunks, count_lines
from chessbits.pawns._stress.probes import (
    ALL_COLORS,
    MAX_REVERSIBLE_PROBE_LENGTH,
    Prober,
    draw_integer,
)

type CaseShape = Shape | Literal["flicker", "one-color"]
type UpdatePattern = Literal["steady", "grow", "drain", "cycle"]
"""The updates keep the pawn count steady; or insert; or remove the newest pawn; or, starting from
one pawn, repeatedly fill and empty the board, with the same cells in other colors."""


class CaseTemplate(NamedTuple):
    """A kind of case, at any size."""

    shape: CaseShape  # the name that users see
    generator_shape: GeneratorShape  # chooses the cells
    update_pattern: UpdatePattern = "steady"
    start: int = 2  # of the generator's cells, in sixteenths of the board
    width: int = 10  # of those cells, in sixteenths; probes need free cells beside them
    stride: int = 1  # those cells are multiples of this, if the board is that long
    colors: tuple[int, ...] = ALL_COLORS  # the replacement for each of the generator's colors
    update_color: int = 0  # if not 0, the color of every generated insertion among the updates
    has_end_pawns: bool = False  # whether the initial pawns include the last and the first cell
    is_packed: bool = False  # whether the cell count is reduced to the peak pawn count
    probe_count: int = 2000  # probes are found in Python, and one exposes a corrupt value


@dataclass(frozen=True)
class Case(CheckableStream):
    """One stream of a stress run, which is generated on demand. `bytes(case)` returns its text."""

    shape: CaseShape
    cells: int
    pawns: int
    updates: int
    _template: CaseTemplate = field(repr=False)
    _rule: Rule = field(repr=False)
    _seed: int = field(repr=False)

    def _iter_key_chunks(self) -> Iterator[memoryview]:
        return (keys for keys, _ in self._iter_evaluated_chunks(self._rule))

    def _iter_evaluated_chunks(self, rule: Rule) -> EvaluatedChunks:
        if rule != self._rule:
            return super()._iter_evaluated_chunks(rule)
        if self._template.update_pattern == "steady":
            return _CaseBuilder(self).iter_steady_updates()
        return _iter_fill_drain_cycles(_CaseBuilder(self).iter_insertions())


def compute_peak_pawn_count(pattern: UpdatePattern, pawn_count: int, update_count: int) -> int:
    """Return the planned maximum. At any `update_count`, a board at most doubles or gains 10^5."""
    growth = {"grow": update_count, "cycle": update_count // 4}.get(pattern, 0)  # for two cycles
    return max(1, pawn_count + min(growth, max(pawn_count, CONTEST_PAWN_COUNT)))


def _iter_fill_drain_cycles(insertion_chunks: EvaluatedChunks) -> EvaluatedChunks:
    """Insert the pawns, remove them in reverse order, and repeat forever in rotated colors.

    A removal restores an earlier position, and no value depends on the names of the colors.
    """
    stored_chunks = []  # the keys, and the values from before the first key to after the last
    previous_value = 0
    for keys, values in insertion_chunks:
        yield keys, values
        all_values = np.insert(view_as_array(values), 0, previous_value)
        stored_chunks.append((view_as_array(keys), all_values))
        previous_value = int(all_values[-1])
    for color_shift in count(1):
        for stored_keys, all_values in reversed(stored_chunks):
            yield (
                view_as_keys(make_removal_key(stored_keys[::-1])),
                view_as_keys(all_values[-2::-1]),
            )
        for stored_keys, all_values in stored_chunks:
            colors = (get_color(stored_keys) - 1 + color_shift) % COLOR_COUNT + 1
            recolored_keys = encode_key(get_cell(stored_keys), colors)
            yield view_as_keys(recolored_keys), view_as_keys(all_values[1:])


class _CaseBuilder:
    """Appends updates to a board, and collects their keys and values in chunks."""

    def __init__(self, case: Case) -> None:
        template = case._template
        self._case = case
        self._template = template
        peak_count = compute_peak_pawn_count(template.update_pattern, case.pawns, case.updates)
        self._peak_pawn_count = min(case.cells, peak_count)
        # The generator's shape "full" needs this many cells.
        min_width = self._peak_pawn_count + self._peak_pawn_count // 64 + 2
        self._width = min(case.cells, max(case.cells * template.width // 16, min_width))
        self._offset = min(case.cells * template.start // 16, case.cells - self._width)
        self._random = Random(case._seed)
        self._board = kernels.pawns_board.PawnBoard(is_staircase(case._rule))
        self._prober = Prober(self._board, case.cells, template.colors, self._random)
        if template.update_pattern == "steady":
            self._generated_chunks = self._iter_generated_keys(case.pawns, case.updates)
        else:
            self._generated_chunks = self._iter_generated_keys(self._peak_pawn_count, 0)
        self._unused_keys = allocate_uint64_buffer(0)  # the rest of the last generated chunk
        self._scratch_values = allocate_uint64_buffer(CHUNK_KEY_COUNT)
        self._chunk_keys = bytearray()
        self._chunk_values = bytearray()
        self._key_count = 0  # in all chunks so far

    def iter_steady_updates(self) -> EvaluatedChunks:
        """Yield the initial pawns, updates with reversible probes, and one final probe."""
        case = self._case
        template = self._template
        if template.has_end_pawns:
            end_cells = list(dict.fromkeys((case.cells, 1)))[: case.pawns]
            self._append_key_list(list(map(encode_key, end_cells, template.colors, strict=False)))
        yield from self._append_generated_keys(case.pawns - self._key_count)
        mean_spacing = min(case.updates // template.probe_count + 1, CHUNK_KEY_COUNT)
        line_count = count_lines(case)
        while self._key_count < line_count - 1:
            spacing = 1 + draw_integer(self._random, 2 * mean_spacing)
            yield from self._append_generated_keys(min(spacing, line_count - 1 - self._key_count))
            if line_count - self._key_count > MAX_REVERSIBLE_PROBE_LENGTH:
                self._append_key_list(self._prober.build_reversible_probe())
        yield from self._append_probe(case.cells)
        yield self._take_chunk()

    def iter_insertions(self) -> EvaluatedChunks:
        """Yield the insertions that fill the board to its peak. The probes stay on the board."""
        case = self._case
        peak_count = self._peak_pawn_count
        if not self._template.probe_count:
            yield from self._append_generated_keys(peak_count)
        elif count_lines(case) <= peak_count:  # no answer would depend on an initial probe
            yield from self._append_generated_keys(case.pawns)
        probed_count = peak_count - self._key_count
        free_cell_count = case.cells - self._offset - self._width
        while self._key_count < peak_count:
            spacing = probed_count // self._template.probe_count + 1
            yield from self._append_generated_keys(min(spacing, peak_count - self._key_count - 1))
            # Leave a proportional part of the free cells to the later probes.
            later_count = peak_count - self._key_count - 1
            yield from self._append_probe(
                case.cells - free_cell_count * later_count // probed_count
            )
        yield self._take_chunk()

    def _iter_generated_keys(self, pawn_count: int, update_count: int) -> Iterator[memoryview]:
        """Yield the generator's keys forever, mapped to the template's cells and colors."""
        case = self._case
        template = self._template
        stride = template.stride if template.stride <= case.cells else 1
        width = case.cells // stride if stride > 1 else self._width
        config = build_generator_config(
            template.generator_shape, pawn_count, update_count, width, case._seed, case._rule
        )
        generator = kernels.pawns_generator.UpdateGenerator(config)
        color_map = np.array((0, *template.colors))
        remaining_pawn_count = pawn_count
        while True:
            is_update_section = remaining_pawn_count == 0
            key_count = update_count + 1 if is_update_section else remaining_pawn_count
            keys = allocate_uint64_buffer(min(key_count, CHUNK_KEY_COUNT))
            generator.fill_keys(keys, is_update_section)
            if template.update_color and is_update_section:
                color_map[1:] = template.update_color
            cells = get_cell(view_as_array(keys)) * stride + self._offset
            colors = color_map[get_color(view_as_array(keys))]
            yield view_as_keys(encode_key(cells, colors))
            remaining_pawn_count = max(remaining_pawn_count - len(keys), 0)

    def _append_generated_keys(self, key_count: int) -> EvaluatedChunks:
        """Append `key_count` generated updates, and yield each chunk that becomes full.

        An update that a probe or an end pawn has made invalid is skipped.
        """
        stop_count = self._key_count + key_count
        while self._key_count < stop_count:
            self._unused_keys = self._unused_keys or next(self._generated_chunks)
            keys = self._unused_keys[: stop_count - self._key_count]
            applied_count = self._apply_keys(keys)
            self._unused_keys = self._unused_keys[min(applied_count + 1, len(keys)) :]
            if len(self._chunk_keys) >= CHUNK_KEY_COUNT * keys.itemsize:
                yield self._take_chunk()

    def _append_probe(self, max_cell: int) -> EvaluatedChunks:
        """Append one update: a probe for the value 0 if there is one, or else a generated one."""
        if probe_key := self._prober.add_probe(0, max_cell):
            self._record_keys(array("Q", [probe_key]), array("Q", [0]))
        else:
            yield from self._append_generated_keys(1)

    def _append_key_list(self, keys: list[int]) -> None:
        self._apply_keys(memoryview(array("Q", keys)))

    def _apply_keys(self, keys: memoryview) -> int:
        """Apply and record `keys` up to the first invalid one, and return their number."""
        applied_count = self._board.apply_updates(keys, self._scratch_values)
        self._record_keys(keys[:applied_count], self._scratch_values[:applied_count])
        return applied_count

    def _record_keys(self, keys: memoryview | array[int], values: memoryview | array[int]) -> None:
        self._chunk_keys += keys
        self._chunk_values += values
        self._key_count += len(keys)

    def _take_chunk(self) -> tuple[memoryview, memoryview]:
        keys = memoryview(self._chunk_keys.take_bytes()).cast("Q")
        values = memoryview(self._chunk_values.take_bytes()).cast("Q")
        return keys, values
