"""One workload for each feature, through the public API.

Each `_prepare_` function takes a size and a path, builds its input in memory or at that path, and
returns a job. Changing a workload's input would invalidate comparisons with saved results.
"""

from array import array
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

from chessbits import bishops, pawns, queens
from chessbits._typing import Sink

type Job = Callable[[Sink], object]
"""Does the work once. What it writes and what it returns must be equal on both backends."""

_MAX_IN_MEMORY_SIZE = 10**8  # of a workload whose whole input or result is in memory
_MAX_INITIAL_PAWN_COUNT = 10**6  # a longer stream has more updates, so its board fits in memory
_BUFFER_TERM_COUNT = 1 << 18  # 2 MiB, which stays in the cache
_MAX_DISTINCT_INDEX_COUNT = 10**5  # more would take longer to generate than to look up
_BLOCKED_CELLS = range(7, 144, 13)
_COUNTED_BOARD_SIDE = 14


class Workload(NamedTuple):
    name: str  # begins with its problem
    unit: str  # of the size
    description: str  # follows the unit in --help
    prepare_job: Callable[[int, Path], Job]
    default_size: int  # for which the fallback would need seconds
    max_size: int = 10**12
    is_linear: bool = True  # otherwise, rates at different sizes are not comparable
    program_rule: pawns.Rule | None = None  # under which a user's program can be timed instead

    @property
    def problem(self) -> str:
        return self.name.partition("-")[0]


def _prepare_greedy(term_count: int, _: Path) -> Job:
    return lambda sink: queens.write(sink, term_count, format="u64", method="greedy")


def _prepare_term_list(term_count: int, _: Path) -> Job:
    return lambda _: queens.terms(term_count)


def _prepare_fill(term_count: int, _: Path) -> Job:
    buffer = memoryview(array("Q", bytes(8 * min(term_count, _BUFFER_TERM_COUNT))))

    def fill_chunks(sink: Sink) -> None:
        for offset in range(0, term_count, len(buffer)):
            chunk = buffer[: term_count - offset]
            queens.fill(chunk, 10**17 + offset)
            sink.write(chunk)

    return fill_chunks


def _prepare_b_file(line_count: int, _: Path, sequence_id: str, start: int) -> Job:
    return lambda sink: queens.write(sink, line_count, start, sequence_id)


def _prepare_single_terms(term_count: int, _: Path, digit_count: int) -> Job:
    indices = _generate_indices(term_count, digit_count)
    return lambda _: sum(map(queens.term, indices))


def _prepare_index_lookup(term_count: int, _: Path) -> Job:
    indices = memoryview(array("q", _generate_indices(term_count, 18)))
    return lambda sink: sink.write(queens.at(indices).data)


def _generate_indices(index_count: int, digit_count: int) -> list[int]:
    random = Random(digit_count)
    min_index = 10 ** (digit_count - 1)
    indices = (
        random.randrange(min_index, 10 * min_index) for _ in range(_MAX_DISTINCT_INDEX_COUNT)
    )
    return list(islice(cycle(indices), index_count))


def _prepare_b_file_verification(line_count: int, path: Path) -> Job:
    queens.write(path, line_count)
    return lambda _: queens.verify(path)


def _prepare_listing(
    line_count: int, _: Path, side: int, bishop_count: int, blocked: range = range(0)
) -> Job:
    return lambda sink: bishops.write(sink, side, bishop_count, limit=line_count, blocked=blocked)


def _prepare_placements(placement_count: int, _: Path) -> Job:
    return lambda _: deque(islice(bishops.placements(10, 8), placement_count), maxlen=10)


def _prepare_array(row_count: int, _: Path) -> Job:
    return lambda sink: sink.write(bishops.array(10, 8, limit=row_count).data)


def _prepare_sample(line_count: int, _: Path) -> Job:
    return lambda sink: bishops.write_sample(
        sink, 12, 12, line_count, seed=0, blocked=_BLOCKED_CELLS
    )


def _prepare_listing_verification(line_count: int, path: Path) -> Job:
    bishops.write(path, 10, 8, limit=line_count)
    return lambda _: bishops.verify(path, 10, 8, limit=line_count)


def _prepare_counts(side: int, _: Path) -> Job:
    return lambda _: bishops.counts(side)


def _prepare_blocked_counts(board_count: int, _: Path) -> Job:
    random = Random(0)
    cells = range(1, _COUNTED_BOARD_SIDE**2 + 1)
    blocked_lists = [random.sample(cells, len(cells) // 5) for _ in range(board_count)]
    return lambda _: [
        tuple(bishops.counts(_COUNTED_BOARD_SIDE, blocked=blocked)) for blocked in blocked_lists
    ]


def make_stream(line_count: int, rule: pawns.Rule = "winner") -> pawns.Stream:
    """Return a stream of `line_count` pawns and updates, which is steered under `rule`."""
    pawn_count = min(line_count // 2, _MAX_INITIAL_PAWN_COUNT)
    return pawns.Stream(pawn_count, line_count - pawn_count, rule=rule)


def _prepare_answers(
    line_count: int, path: Path, rule: pawns.Rule, show: pawns.AnswerFormat
) -> Job:
    make_stream(line_count).write(path)
    return lambda sink: pawns.write_answers(sink, path, rule, show=show)


def _prepare_answer_verification(line_count: int, path: Path) -> Job:
    answer_path = path.with_suffix(".out")
    make_stream(line_count).write(path)
    pawns.write_answers(answer_path, path, "winner")
    return lambda _: pawns.verify(path, answer_path, "winner")


def _prepare_stream_generation(line_count: int, _: Path) -> Job:
    return make_stream(line_count).write


def _prepare_case_generation(line_count: int, _: Path) -> Job:
    stream = make_stream(line_count)
    [case] = pawns.cases("winner", pawns=stream.pawns, updates=stream.updates, cases=1)
    return case.write


def _generate_pawns(update_count: int) -> tuple[memoryview, memoryview]:
    """Return the positions and colors of pawns that take `update_count` to add and to remove."""
    positions = array("q", Random(0).sample(range(1, 10**9), (update_count + 1) // 2))
    colors = array("q", (position % 5 + 1 for position in positions))
    return memoryview(positions), memoryview(colors)


def _prepare_single_updates(
    update_count: int, _: Path, game_class: type[pawns.Game | pawns.GapXor]
) -> Job:
    positions, colors = _generate_pawns(update_count)

    def run_single_updates(_: Sink) -> int:
        game = game_class(10**9, zip(positions, colors, strict=True))
        value = game.value
        for position in positions:
            game.remove(position)
        return value

    return run_single_updates


def _prepare_batch_updates(update_count: int, _: Path) -> Job:
    positions, colors = _generate_pawns(update_count)

    def run_batch_updates(sink: Sink) -> None:
        game = pawns.Game(10**9)
        sink.write(game.update(positions, colors).data)
        sink.write(game.update(positions, 0).data)

    return run_batch_updates


_WORKLOAD_LIST = [
    Workload(
        name="queens-greedy",
        unit="terms",
        description="of A275895 from index 0, by placing the queens, as 64-bit words",
        prepare_job=_prepare_greedy,
        default_size=10**6,
        max_size=10**10,
    ),
    Workload(
        name="queens-terms",
        unit="terms",
        description="of A275895 from index 0, as a list",
        prepare_job=_prepare_term_list,
        default_size=2 * 10**6,
        max_size=_MAX_IN_MEMORY_SIZE,
    ),
    Workload(
        name="queens-fill",
        unit="terms",
        description="of A275895 from index 1e17, into one buffer of 2 MiB",
        prepare_job=_prepare_fill,
        default_size=2 * 10**6,
    ),
    Workload(
        name="queens-list",
        unit="lines",
        description="of a b-file of A275895, from index 1e8",
        prepare_job=partial(_prepare_b_file, sequence_id="A275895", start=10**8),
        default_size=10**6,
    ),
    Workload(
        name="queens-list-far",
        unit="lines",
        description="of a b-file of A065189, from index 1e30",
        prepare_job=partial(_prepare_b_file, sequence_id="A065189", start=10**30),
        default_size=10**6,
    ),
    Workload(
        name="queens-list-derived",
        unit="lines",
        description="of a b-file of A275901, from index 1e8",
        prepare_job=partial(_prepare_b_file, sequence_id="A275901", start=10**8),
        default_size=500_000,
    ),
    Workload(
        name="queens-term",
        unit="terms",
        description="of A275895, one per call, at random indices of 18 digits",
        prepare_job=partial(_prepare_single_terms, digit_count=18),
        default_size=10**5,
        max_size=_MAX_IN_MEMORY_SIZE,
    ),
    Workload(
        name="queens-term-far",
        unit="terms",
        description="of A275895, one per call, at random indices of 1000 digits",
        prepare_job=partial(_prepare_single_terms, digit_count=1000),
        default_size=1000,
        max_size=_MAX_IN_MEMORY_SIZE,
    ),
    Workload(
        name="queens-at",
        unit="terms",
        description="of A275895, at an array of random indices of 18 digits",
        prepare_job=_prepare_index_lookup,
        default_size=10**5,
        max_size=_MAX_IN_MEMORY_SIZE,
    ),
    Workload(
        name="queens-verify",
        unit="lines",
        description="of a b-file of A275895 from index 0, verified",
        prepare_job=_prepare_b_file_verification,
        default_size=10**6,
    ),
    Workload(
        name="bishops-list",
        unit="lines",
        description="of the listing of 8 bishops on 10 x 10",
        prepare_job=partial(_prepare_listing, side=10, bishop_count=8),
        default_size=10**6,
        max_size=10**9,
    ),
    Workload(
        name="bishops-list-sparse",
        unit="lines",
        description="of the listing of 5 bishops on 30 x 30",
        prepare_job=partial(_prepare_listing, side=30, bishop_count=5),
        default_size=10**6,
    ),
    Workload(
        name="bishops-list-dense",
        unit="lines",
        description="of the listing of 126 bishops on 64 x 64",
        prepare_job=partial(_prepare_listing, side=64, bishop_count=126),
        default_size=4000,
    ),
    Workload(
        name="bishops-list-blocked",
        unit="lines",
        description="of the listing of 12 bishops on 12 x 12, with 11 blocked cells",
        prepare_job=partial(_prepare_listing, side=12, bishop_count=12, blocked=_BLOCKED_CELLS),
        default_size=500_000,
    ),
    Workload(
        name="bishops-placements",
        unit="tuples",
        description="of the placements of 8 bishops on 10 x 10",
        prepare_job=_prepare_placements,
        default_size=10**6,
        max_size=10**9,
    ),
    Workload(
        name="bishops-array",
        unit="rows",
        description="of an int64 array of the placements of 8 bishops on 10 x 10",
        prepare_job=_prepare_array,
        default_size=10**6,
        max_size=_MAX_IN_MEMORY_SIZE // 4,
    ),
    Workload(
        name="bishops-sample",
        unit="lines",
        description="of random placements of 12 bishops on 12 x 12, with 11 blocked cells",
        prepare_job=_prepare_sample,
        default_size=10**4,
    ),
    Workload(
        name="bishops-verify",
        unit="lines",
        description="of the listing of 8 bishops on 10 x 10, verified",
        prepare_job=_prepare_listing_verification,
        default_size=10**6,
        max_size=10**9,
    ),
    Workload(
        name="bishops-counts",
        unit="rows",
        description="of a square board, on which the placements are counted for every k",
        prepare_job=_prepare_counts,
        default_size=1000,
        max_size=5000,
        is_linear=False,
    ),
    Workload(
        name="bishops-count-blocked",
        unit="boards",
        description="of 14 x 14 with a random fifth blocked, counted for every k",
        prepare_job=_prepare_blocked_counts,
        default_size=50,
        max_size=10**6,
    ),
    Workload(
        name="pawns-winner",
        unit="lines",
        description="of a steered stream, answered under the rule winner",
        prepare_job=partial(_prepare_answers, rule="winner", show="winners"),
        default_size=10**5,
        program_rule="winner",
    ),
    Workload(
        name="pawns-moves",
        unit="lines",
        description="of a steered stream, answered with winning moves",
        prepare_job=partial(_prepare_answers, rule="winner", show="moves"),
        default_size=6000,
    ),
    Workload(
        name="pawns-gap-xor",
        unit="lines",
        description="of a steered stream, answered with values under the rule gap-xor",
        prepare_job=partial(_prepare_answers, rule="gap-xor", show="values"),
        default_size=10**5,
        program_rule="gap-xor",
    ),
    Workload(
        name="pawns-verify",
        unit="lines",
        description="of a steered stream, whose answers are verified under the rule winner",
        prepare_job=_prepare_answer_verification,
        default_size=10**5,
    ),
    Workload(
        name="pawns-generate",
        unit="lines",
        description="of a steered stream, generated",
        prepare_job=_prepare_stream_generation,
        default_size=50_000,
    ),
    Workload(
        name="pawns-cases",
        unit="lines",
        description="of a uniform case of the stress tester, generated",
        prepare_job=_prepare_case_generation,
        default_size=50_000,
    ),
    Workload(
        name="pawns-game-calls",
        unit="calls",
        description="on a Game: half add pawns on random cells, and half remove them",
        prepare_job=partial(_prepare_single_updates, game_class=pawns.Game),
        default_size=50_000,
        max_size=_MAX_IN_MEMORY_SIZE,
    ),
    Workload(
        name="pawns-gap-xor-calls",
        unit="calls",
        description="on a GapXor: half add pawns on random cells, and half remove them",
        prepare_job=partial(_prepare_single_updates, game_class=pawns.GapXor),
        default_size=10**5,
        max_size=_MAX_IN_MEMORY_SIZE,
    ),
    Workload(
        name="pawns-update",
        unit="updates",
        description="on a Game, as two arrays: one adds pawns, and one removes them",
        prepare_job=_prepare_batch_updates,
        default_size=50_000,
        max_size=_MAX_IN_MEMORY_SIZE,
    ),
]
WORKLOADS = {workload.name: workload for workload in _WORKLOAD_LIST}
PROBLEMS = tuple(dict.fromkeys(workload.problem for workload in _WORKLOAD_LIST))
