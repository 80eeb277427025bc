"""Generates valid streams. A seed gives the same bytes on every backend, platform and release."""

from collections.abc import Iterator
from typing import Literal, get_args

from chessbits._backend import kernels
from chessbits._buffers import allocate_uint64_buffer
from chessbits._definitions.pawns_generator_config import GeneratorConfig
from chessbits._definitions.pawns_keys import MAX_CELL_COUNT
from chessbits._frozen_record import FrozenRecord
from chessbits._typing import Integer
from chessbits._validation import validate_choice, validate_integer
from chessbits.pawns._formats import CHUNK_KEY_COUNT, BaseStream
from chessbits.pawns._rules import Rule, is_staircase, validate_cell_count, validate_rule

type Shape = Literal[
    "steered",
    "uniform",
    "sorted",
    "reversed",
    "alternating",
    "clustered",
    "strided",
    "rare-color",
    "sliding",
    "full",
]
type GeneratorShape = Shape | Literal["flicker", "middle-flicker"]
"""The shapes of `Stream`, and two that only the stress cases use."""

SHAPES: tuple[Shape, ...] = get_args(Shape.__value__)
CONTEST_PAWN_COUNT = 10**5
CONTEST_UPDATE_COUNT = 10**5
CONTEST_CELL_COUNT = 10**9
_MAX_INITIAL_PAWN_COUNT = 10**8
_MAX_PEAK_PAWN_COUNT = 2 * _MAX_INITIAL_PAWN_COUNT  # in the shapes that keep inserting pawns
_MAX_SEED = 2**64 - 1
_MAX_CLUSTER_BITS = 8  # a cluster of 256 cells fills several leaves of a typical B-tree


class Stream(FrozenRecord, BaseStream):
    """A valid stream, which is generated whenever it is written or used as a source.

    The sizes default to the contest's limits, with pawns on at most half of the cells. The limits
    are 10^8 `pawns`, and 10^18 `cells` and `updates`. `rule` affects only the shape "steered", in
    which each player wins after at least a fifth of the updates.

    >>> bytes(Stream(pawns=1, updates=2, cells=9, shape="sorted", seed=1))
    b'9 1\\n3 4\\n2\\n1 5 1\\n1 8 3\\n'
    """

    shape: Shape
    seed: int
    rule: Rule

    def __init__(
        self,
        pawns: Integer | None = None,
        updates: Integer = CONTEST_UPDATE_COUNT,
        cells: Integer = CONTEST_CELL_COUNT,
        shape: Shape = "steered",
        seed: Integer = 0,
        rule: Rule = "winner",
    ) -> None:
        cells = validate_cell_count(cells)
        if pawns is None:
            pawns = min(CONTEST_PAWN_COUNT, (cells + 1) // 2)
        pawns = validate_integer(pawns, "pawns", maximum=_MAX_INITIAL_PAWN_COUNT)
        if pawns > cells:
            raise ValueError(f"{pawns} pawns do not fit on {cells} cells")
        super().__init__(
            cells=cells,
            pawns=pawns,
            updates=validate_integer(updates, "updates", maximum=MAX_CELL_COUNT),
            shape=validate_choice(shape, "shape", SHAPES),
            seed=validate_integer(seed, "seed", maximum=_MAX_SEED),
            rule=validate_rule(rule),
        )

    def _iter_key_chunks(self) -> Iterator[memoryview]:
        config = build_generator_config(
            self.shape, self.pawns, self.updates, self.cells, self.seed, self.rule
        )
        generator = kernels.pawns_generator.UpdateGenerator(config)
        for key_count, is_update_section in (self.pawns, False), (self.updates, True):
            for start in range(0, key_count, CHUNK_KEY_COUNT):
                keys = allocate_uint64_buffer(min(CHUNK_KEY_COUNT, key_count - start))
                generator.fill_keys(keys, is_update_section)
                yield keys


def build_generator_config(
    shape: GeneratorShape,
    pawn_count: int,
    update_count: int,
    cell_count: int,
    seed: int,
    rule: Rule,
) -> GeneratorConfig:
    """Return the parameters of `shape`. Changing any of them would change a seed's stream."""
    default_capacity = 2 * pawn_count + 64  # far above the pawn count of a steady board
    config = GeneratorConfig(
        seed=seed,
        cell_count=cell_count,
        initial_pawn_count=pawn_count,
        is_staircase=is_staircase(rule),
        candidate_count=cell_count,
        capacity=default_capacity,
    )
    match shape:
        case "steered":  # the balancing pawn needs free cells to the right of all candidates
            is_sparse = 8 * pawn_count < cell_count - 8
            candidate_count = cell_count // 4 if is_sparse else (cell_count + pawn_count + 1) // 2
            config = config._replace(candidate_count=candidate_count, is_steered=True)
        case "sorted" | "reversed" | "alternating":
            peak_pawn_count = min(pawn_count + update_count, _MAX_PEAK_PAWN_COUNT)
            config = _spread_candidates(config, peak_pawn_count)
            config = config._replace(
                capacity=config.candidate_count,
                insertion_order=shape,
                removal_policy="newest",
                removal_rate=2,
                surplus_removal_rate=2,
            )
        case "clustered":
            group_bits = min(_MAX_CLUSTER_BITS, pawn_count.bit_length() // 2)
            group_count = min(cell_count >> group_bits, ((2 * default_capacity) >> group_bits) + 1)
            candidate_count = group_count << group_bits
            if candidate_count >= max(pawn_count, 1):
                config = config._replace(
                    candidate_count=candidate_count,
                    group_bits=group_bits,
                    group_stride=cell_count // group_count,
                )
        case "strided":
            max_stride = max(cell_count // default_capacity, 1)
            stride = 1 << (max_stride.bit_length() - 1)
            config = config._replace(candidate_count=cell_count // stride, group_stride=stride)
        case "rare-color":
            config = config._replace(has_rare_color=True)
        case "sliding":
            config = _spread_candidates(config, default_capacity + update_count // 2)
            config = config._replace(insertion_order="sorted", removal_policy="oldest")
        case "full":
            candidate_count = min(cell_count, pawn_count + pawn_count // 64 + 2)
            config = config._replace(candidate_count=candidate_count)
        case "flicker" | "middle-flicker":  # one cell is repeatedly filled and emptied
            config = _spread_candidates(config, pawn_count + 1)
            config = config._replace(removal_policy="newest", removal_rate=0)
            if shape == "middle-flicker":  # with half of the pawns on each side of that cell
                config = config._replace(insertion_order="alternating")
    return config._replace(capacity=min(config.capacity, config.candidate_count))


def _spread_candidates(config: GeneratorConfig, max_candidate_count: int) -> GeneratorConfig:
    """Return `config` with the board divided into equal intervals, of one candidate each."""
    candidate_count = max(1, min(max_candidate_count, config.cell_count))
    stride = config.cell_count // candidate_count
    return config._replace(candidate_count=candidate_count, group_stride=stride, jitter=stride)
