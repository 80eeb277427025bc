"""Lists the cases of a run: edge cases, small cases that grow, and each template at full size."""

import secrets
from collections.abc import Iterator, Sequence
from math import ceil, log
from random import Random
from typing import NamedTuple

from chessbits._definitions.pawns_keys import COLOR_COUNT
from chessbits._typing import Integer
from chessbits._validation import validate_choice, validate_integer
from chessbits.pawns._formats import BaseStream
from chessbits.pawns._generator import CONTEST_CELL_COUNT, CONTEST_UPDATE_COUNT, Stream
from chessbits.pawns._rules import Rule
from chessbits.pawns._stress.case_builder import (
    Case,
    CaseShape,
    CaseTemplate,
    compute_peak_pawn_count,
)
from chessbits.pawns._stress.checkable_stream import count_lines
from chessbits.pawns._stress.probes import ALL_COLORS, draw_element, draw_integer

_TEMPLATES = (
    # The typical test.
    CaseTemplate("uniform", "uniform", start=0, width=12, has_end_pawns=True),
    # Each insertion shifts a whole sorted array.
    CaseTemplate("reversed", "reversed", "grow"),
    # Bob wins most often.
    CaseTemplate("steered", "steered", start=0, width=16),
    # The longest input, the longest output, the most removals, and cells that change color.
    CaseTemplate("uniform", "uniform", "grow"),
    CaseTemplate("uniform", "uniform", "grow", start=0, width=15, probe_count=1),
    CaseTemplate("uniform", "uniform", "drain", start=0, width=12),
    CaseTemplate("uniform", "uniform", "cycle", start=0, width=8),
    # Ordered insertions and removals, which unbalance a search tree.
    CaseTemplate("sorted", "sorted", "grow", start=0, width=12),
    CaseTemplate("sorted", "sorted", "drain"),
    CaseTemplate("reversed", "reversed", "drain", start=0),
    CaseTemplate("alternating", "alternating", "grow", start=0, width=1, colors=(2, 3, 4, 5, 5)),
    CaseTemplate("alternating", "alternating", "drain", start=8, width=1, colors=(1, 1, 2, 3, 4)),
    # Very small gaps beside very large ones.
    CaseTemplate("clustered", "clustered", start=0, width=8),
    # Cells with equal low bits.
    CaseTemplate("strided", "strided", start=0, width=12),
    # The leftmost pawn is removed repeatedly.
    CaseTemplate("sliding", "sliding"),
    # The most updates of one cell.
    CaseTemplate("flicker", "flicker"),
    # The rarest and the most frequent colors, which cause long searches and long lists.
    CaseTemplate("rare-color", "rare-color", start=0, width=4),
    CaseTemplate("rare-color", "middle-flicker", colors=(1, 2, 3, 4, 4), update_color=5),
    CaseTemplate("one-color", "uniform", "grow", start=0, width=12, colors=(5, 5, 5, 5, 5)),
    CaseTemplate("one-color", "rare-color", start=0, width=4, colors=(1, 1, 1, 1, 2)),
    # Gaps of 0: at the left edge, after the widest gap, on a full board, and on one that fills.
    CaseTemplate("full", "full", start=0),
    CaseTemplate("full", "full", start=16, width=0),
    CaseTemplate("full", "full", is_packed=True),
    CaseTemplate("full", "full", "grow", colors=(1, 1, 1, 1, 2), is_packed=True),
    # Quicksort's worst cases, which one probe would break: ascending then descending, and reverse.
    CaseTemplate("sorted", "sorted", "drain", probe_count=0),
    CaseTemplate("reversed", "reversed", "drain", probe_count=0),
    # One bucket of a hash table: in libstdc++, in libc++, and in any that uses the low bits.
    CaseTemplate("strided", "full", start=0, stride=42_043, probe_count=100),
    CaseTemplate("strided", "full", start=0, stride=25_717, probe_count=100),
    CaseTemplate("strided", "full", start=0, stride=1 << 16, probe_count=100),
)
CASE_SHAPES = tuple(dict.fromkeys(template.shape for template in _TEMPLATES))
DEFAULT_CASE_COUNT = 120
_MAX_CASE_COUNT = 10**9
_MAX_CASES_FOR_TOTAL = 20_000  # listing that many takes half a second
_CASES_PER_FULL_SIZE_CASE = 4  # so that a default run has each template at full size
_COLLIDING_PAWN_COUNT = 22_000  # with this many keys, the two libraries have those bucket counts
_MAX_SIZE_EXPONENT = 0.9  # of a small case, relative to the full size
_RANDOM_SEED_BOUND = 10**9  # a seed is easy to type


class StreamSizes(NamedTuple):
    """The N, M and Q of a stream, or upper bounds on them."""

    cells: int
    pawns: int
    updates: int


def cases(
    rule: Rule,
    *,
    pawns: Integer | None = None,
    updates: Integer = CONTEST_UPDATE_COUNT,
    cells: Integer = CONTEST_CELL_COUNT,
    shape: CaseShape | None = None,
    seed: Integer = 0,
    cases: Integer = DEFAULT_CASE_COUNT,
) -> Iterator[Case]:
    """Iterate over the cases that `stress` runs, from the smallest up to the given sizes.

    `pawns`, `updates` and `cells` have the limits of `Stream`, and `cases` is at most 10^9.

    >>> next(cases("winner"))
    Case(shape='uniform', cells=1, pawns=1, updates=1)
    """
    return iter(CaseSuite(rule, pawns, updates, cells, shape, seed, cases))


class CaseSuite:
    """The validated arguments of `cases`, as an iterable. A `seed` of None is chosen at random."""

    def __init__(
        self,
        rule: Rule,
        pawns: Integer | None = None,
        updates: Integer = CONTEST_UPDATE_COUNT,
        cells: Integer = CONTEST_CELL_COUNT,
        shape: CaseShape | None = None,
        seed: Integer | None = None,
        cases: Integer = DEFAULT_CASE_COUNT,
    ) -> None:
        if seed is None:
            seed = secrets.randbelow(_RANDOM_SEED_BOUND)
        full_size_stream = Stream(pawns, updates, cells, seed=seed, rule=rule)
        self.rule = full_size_stream.rule
        self.seed = full_size_stream.seed
        self.bounds = StreamSizes(
            full_size_stream.cells, full_size_stream.pawns, full_size_stream.updates
        )
        self._case_count = validate_integer(cases, "cases", 1, _MAX_CASE_COUNT)
        shapes = CASE_SHAPES if shape is None else [validate_choice(shape, "shape", CASE_SHAPES)]
        self._templates = [template for template in _TEMPLATES if template.shape in shapes]

    def __len__(self) -> int:
        return self._case_count

    def __iter__(self) -> Iterator[Case]:
        bounds = self.bounds
        templates = self._templates
        full_size_count = min(len(templates), ceil(len(self) / _CASES_PER_FULL_SIZE_CASE))
        small_count = len(self) - full_size_count
        # The other templates test only speed, which needs the full size.
        scalable_templates = [
            template for template in templates if template.probe_count and template.stride == 1
        ]
        edge_case_sizes = _get_edge_case_sizes(bounds.cells)
        for index in range(len(self)):
            random = Random((self.seed << 32) | index)
            template = templates[0]
            if index >= small_count:
                template = templates[index - small_count]
                sizes = bounds
            elif index < len(edge_case_sizes):
                sizes = edge_case_sizes[index]
            elif index == small_count - 1:  # the most pawns, and a single answer
                sizes = bounds._replace(updates=1)
            else:
                round_index, template_index = divmod(
                    index - len(edge_case_sizes), len(scalable_templates)
                )
                template = _randomize_template(scalable_templates[template_index], random)
                # Trees have bugs at sizes near powers of two. Only in a steady case do the sizes
                # not determine the number of cells in use, so it has free sizes in even rounds.
                has_free_sizes = template.update_pattern == "steady" and round_index % 2 == 0
                power_offset = None if has_free_sizes else index % 3 - 1
                pawn_count, update_count = _choose_small_counts(
                    bounds, index / small_count, power_offset, random
                )
                cell_count = _choose_cell_count(bounds.cells, pawn_count, round_index, random)
                sizes = StreamSizes(cell_count, pawn_count, update_count)
            sizes = _clamp_sizes(template, sizes, bounds)
            yield Case(template.shape, *sizes, template, self.rule, random.getrandbits(48))


def count_total_lines(cases: CaseSuite | Sequence[BaseStream]) -> int | None:
    """Return the total for a progress bar, or None if there are too many `cases` to list."""
    return sum(map(count_lines, cases)) if len(cases) <= _MAX_CASES_FOR_TOTAL else None


def _get_edge_case_sizes(max_cell_count: int) -> list[StreamSizes]:
    """Return the minimum sizes, on the smallest and the largest boards."""
    power_of_two = 1 << (max(max_cell_count - 1, 1).bit_length() - 1)  # below max_cell_count
    return [
        StreamSizes(cells=1, pawns=1, updates=1),
        StreamSizes(cells=max_cell_count, pawns=1, updates=1),
        StreamSizes(cells=1, pawns=1, updates=9),
        StreamSizes(cells=2, pawns=2, updates=50),
        # The widest gaps.
        StreamSizes(cells=max_cell_count, pawns=1, updates=2000),
        StreamSizes(cells=max_cell_count, pawns=2, updates=2000),
        # With a floating-point logarithm, a tree over 2^k + 1 cells is one level too low.
        StreamSizes(cells=power_of_two + 1, pawns=2, updates=2000),
        StreamSizes(cells=power_of_two // 2 + 1, pawns=20, updates=2000),
    ]


def _randomize_template(template: CaseTemplate, random: Random) -> CaseTemplate:
    """Return `template` with fewer colors, and with end pawns, each with probability 1/2."""
    if draw_integer(random, 2):
        palette = [draw_element(random, ALL_COLORS) for _ in range(1 + draw_integer(random, 4))]
        template = template._replace(colors=tuple((palette * COLOR_COUNT)[:COLOR_COUNT]))
    return template._replace(has_end_pawns=(draw_integer(random, 2) == 1))


def _choose_small_counts(
    bounds: StreamSizes, fraction: float, power_offset: int | None, random: Random
) -> tuple[int, int]:
    """Return a pawn and an update count that grow geometrically as `fraction` goes from 0 to 1.

    Unless `power_offset` is None, the pawn and line counts are a power of two plus that offset.
    """

    def round_size(size: float) -> int:
        max_size = int(size)
        if power_offset is None:
            return max_size - draw_integer(random, max_size // 2 + 1)
        return (1 << (max_size.bit_length() - 1)) + power_offset

    update_exponent = _MAX_SIZE_EXPONENT * fraction
    pawn_exponent = update_exponent**1.5  # lower, so that the updates replace each pawn many times
    # Below about 4 pawns and 20 updates, a case would duplicate the edge cases.
    pawn_count = round_size(bounds.pawns**pawn_exponent + 4)
    line_count = round_size(pawn_count + bounds.updates**update_exponent + 20)
    return pawn_count, max(line_count - pawn_count, 1)


def _choose_cell_count(
    max_cell_count: int, pawn_count: int, round_index: int, random: Random
) -> int:
    """Return a dense, round or maximal cell count. With few pawns, an overflow shrinks well."""
    dense_count = pawn_count + 1 + draw_integer(random, 4 * pawn_count + 8)  # many gaps of 0 or 1
    base = draw_element(random, (2, 10))
    power: int = base ** draw_integer(random, int(log(max_cell_count, base)) + 1)
    return (dense_count, max_cell_count, max(dense_count, power), max_cell_count)[round_index % 4]


def _clamp_sizes(template: CaseTemplate, sizes: StreamSizes, bounds: StreamSizes) -> StreamSizes:
    """Return `sizes` reduced to `bounds`, and to what `template` allows."""
    cell_count, pawn_count, update_count = map(min, sizes, bounds, strict=True)
    if template.update_pattern == "cycle":
        pawn_count = min(pawn_count, 1)
    if 1 < template.stride <= cell_count:
        pawn_count = min(pawn_count, cell_count // template.stride, _COLLIDING_PAWN_COUNT)
    if template.is_packed:
        peak_count = compute_peak_pawn_count(template.update_pattern, pawn_count, update_count)
        cell_count = min(cell_count, peak_count)
    return StreamSizes(cell_count, min(pawn_count, cell_count), update_count)
