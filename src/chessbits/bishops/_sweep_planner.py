"""Plans the sweep of a color: chooses the order of its diagonals, and estimates its cost.

The sweep itself is in cython/bishops_sweep.pyx. The sizes of its classes of antidiagonals
determine the size of every table, so they give the time and memory before any table is built.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from math import comb, inf, lgamma, log, log2
from operator import and_, mul, or_, sub
from typing import NamedTuple

from chessbits._definitions.bishops_graph import ColorGraph
from chessbits._typing import Progress
from chessbits.bishops._cost import MAX_COST, CostCallback, include_memory_cost

# The time of each part of the kernel, fitted to measurements.
_NANOSECONDS_PER_STAGE = 8000  # including its planning
_NANOSECONDS_PER_ANTIDIAGONAL = 3  # of a stage
_NANOSECONDS_PER_STATE = 8
_NANOSECONDS_PER_CLASS = 6  # of a state that has moves
_NANOSECONDS_PER_MOVE_LIMB = 0.28
_NANOSECONDS_PER_LIMB = 1.1  # of a table
_BYTES_PER_LIMB = 4
_BYTES_PER_CLASS = 16  # of a stage, apart from one limb per layer
_BYTES_PER_CELL = 2

_MAX_TRIVIAL_COEFFICIENTS_PER_STAGE = 1000  # computing these takes about as long as planning
# From left to right, each diagonal of a corner adds a class of two. Past this many, they count as
# singletons, which keeps the analysis linear. The costliest stages have only singletons anyway.
_MAX_TRACKED_PAIRS = 16
_MAX_STATE_COUNT = 1 << 64  # keeps an excessive count within the range of a float
_GROUPS_PER_SWEEP = 64  # by stage index; more stages than this are estimated in groups
_GROUPS_PER_DOUBLING = 32  # of the number of classes


class SweepPlan(NamedTuple):
    is_shortest_first: bool  # the order of the diagonals; otherwise it is left to right
    time_cost: float  # in nanoseconds
    memory_bytes: float  # at the peak
    coefficient_count: float  # in all tables; the unit in which the sweep reports its progress

    @property
    def cost(self) -> float:
        return include_memory_cost(self.time_cost, self.memory_bytes)

    def order_diagonals(self, graph: ColorGraph) -> ColorGraph:
        """Return the non-empty diagonals of `graph`, in the order of the sweep."""
        return [graph[index] for index in order_indices(graph, self.is_shortest_first)]


class _StageProfile(NamedTuple):
    """The properties of a stage that determine its cost."""

    stage_index: int  # the number of earlier diagonals
    remaining_count: int  # diagonals, including this one
    diagonal_length: int  # its open cells
    singleton_count: int  # the classes with one antidiagonal that an earlier diagonal meets
    class_sizes: tuple[int, ...]  # the larger classes, by the same measure
    remaining_cell_count: int  # on this diagonal and the later ones
    remaining_bits: float  # the log2 of the product of length + 1 over those diagonals


type _StageGroups = list[tuple[_StageProfile, int]]
"""For each group of stages of similar cost, its median stage and its number of stages."""


class SweepPlanner:
    """Plans sweeps of `graph`. It analyzes each order once, for any number of plans."""

    def __init__(self, graph: ColorGraph) -> None:
        self.diagonals = list(filter(None, graph))
        self._groups_by_order: dict[bool, _StageGroups] = {}

    def plan_sweep(self, k: int, keep_tables: bool = False) -> SweepPlan:
        """Return the cheaper plan for up to `k` bishops. Above MAX_COST, its cost is inf."""
        max_bishop_count = max(1, min(k, len(self.diagonals)))
        # Decoding is faster with fewer classes, so its order matters even on a small board.
        if not keep_tables and (trivial_plan := self._plan_trivial_sweep(max_bishop_count)):
            return trivial_plan
        # Shortest first is the better order near a square, and left to right on a long board.
        plan = self._estimate_plan(True, max_bishop_count, keep_tables, MAX_COST)
        if plan.time_cost <= 3 * _NANOSECONDS_PER_STAGE * len(self.diagonals):
            return plan  # analyzing the other order would cost more than it could save
        max_cost = min(plan.cost, MAX_COST)
        other_plan = self._estimate_plan(False, max_bishop_count, keep_tables, max_cost)
        return other_plan if other_plan.cost < plan.cost else plan

    def _plan_trivial_sweep(self, max_bishop_count: int) -> SweepPlan | None:
        """Return a left-to-right plan, if that sweep costs less than the analysis of an order."""
        earlier_masks = accumulate(self.diagonals, or_, initial=0)
        later_masks = reversed(list(accumulate(reversed(self.diagonals), or_)))
        capacities = map(int.bit_count, map(and_, earlier_masks, later_masks, strict=False))
        max_state_count = sum(1 << capacity for capacity in capacities)
        coefficient_count = max_state_count * max_bishop_count // 2
        if coefficient_count > _MAX_TRIVIAL_COEFFICIENTS_PER_STAGE * len(self.diagonals):
            return None
        return SweepPlan(
            False, 2 * _NANOSECONDS_PER_STAGE * len(self.diagonals), 0, coefficient_count
        )

    def _estimate_plan(
        self, is_shortest_first: bool, max_bishop_count: int, keep_tables: bool, max_cost: float
    ) -> SweepPlan:
        """Return the plan for one order, with an infinite cost as soon as it exceeds `max_cost`."""
        if is_shortest_first not in self._groups_by_order:
            groups = _group_stages(self.diagonals, is_shortest_first)
            self._groups_by_order[is_shortest_first] = groups
        time_cost = 0.0
        memory_bytes = 0.0
        coefficient_count = 0.0
        for stage, stage_count in self._groups_by_order[is_shortest_first]:
            stage_cost, stage_bytes, stage_coefficient_count = _estimate_stage(
                stage, max_bishop_count
            )
            time_cost += stage_count * stage_cost
            coefficient_count += stage_count * stage_coefficient_count
            if keep_tables:
                memory_bytes += stage_count * stage_bytes
            else:
                memory_bytes = max(memory_bytes, 2 * stage_bytes)
            if include_memory_cost(time_cost, memory_bytes) > max_cost:
                return SweepPlan(is_shortest_first, inf, inf, inf)
        return SweepPlan(is_shortest_first, time_cost, memory_bytes, coefficient_count)


def make_sweep_progress(
    plans: Sequence[SweepPlan], cost: float, report_cost: CostCallback
) -> Progress:
    """Return a `progress` for the sweeps of `plans`, which reports about `cost` in total."""
    cost_per_coefficient = cost / max(1, sum(plan.coefficient_count for plan in plans))
    return lambda coefficient_count: report_cost(cost_per_coefficient * coefficient_count)


def order_indices(graph: ColorGraph, is_shortest_first: bool) -> list[int]:
    """Return the indices of the non-empty diagonals of `graph`, in the order of a sweep."""
    indices = [index for index, diagonal in enumerate(graph) if diagonal]
    if is_shortest_first:
        indices.sort(key=lambda index: graph[index].bit_count())
    return indices


def _group_stages(graph: ColorGraph, is_shortest_first: bool) -> _StageGroups:
    """Compute the class sizes of each stage, from the last to the first, and group the stages."""
    diagonals = [graph[index] for index in order_indices(graph, is_shortest_first)]
    earlier_masks = list(accumulate(diagonals, or_, initial=0))
    later_mask = 0
    class_masks: list[int] = []  # a class with one member cannot split, so it is only counted
    remaining_cell_count = 0
    remaining_bits = 0.0
    stages_by_key: dict[tuple[int, int], list[_StageProfile]] = {}
    for stage_index in reversed(range(len(diagonals))):
        diagonal = diagonals[stage_index]
        met_mask = earlier_masks[stage_index] & diagonal
        missed_mask = earlier_masks[stage_index] ^ met_mask
        parts = [met_mask & ~later_mask]
        for class_mask in class_masks:
            parts += class_mask & met_mask, class_mask & missed_mask
        class_masks = [part for part in parts if part.bit_count() > 1]
        if len(class_masks) > _MAX_TRACKED_PAIRS and not is_shortest_first:
            class_masks = [mask for mask in class_masks if mask.bit_count() > 2]
        later_mask |= diagonal
        class_sizes = tuple(map(int.bit_count, class_masks))
        singleton_count = (earlier_masks[stage_index] & later_mask).bit_count() - sum(class_sizes)
        length = diagonal.bit_count()
        remaining_cell_count += length
        remaining_bits += log2(length + 1)
        key = (
            _GROUPS_PER_SWEEP * stage_index // len(diagonals),
            round(_GROUPS_PER_DOUBLING * log2(1 + singleton_count + len(class_sizes))),
        )
        stage = _StageProfile(
            stage_index,
            len(diagonals) - stage_index,
            length,
            singleton_count,
            class_sizes,
            remaining_cell_count,
            remaining_bits,
        )
        stages_by_key.setdefault(key, []).append(stage)
    return [(stages[len(stages) // 2], len(stages)) for stages in stages_by_key.values()]


def _estimate_stage(stage: _StageProfile, max_bishop_count: int) -> tuple[float, float, float]:
    """Return the time, the bytes and the number of coefficients of `stage`."""
    capacity = stage.singleton_count + sum(stage.class_sizes)
    max_size = min(stage.stage_index, max_bishop_count - 1, capacity)
    state_count, mean_size, last_layer_count = _count_states(
        stage.singleton_count, stage.class_sizes, max_size
    )
    coefficient_count = state_count * min(max_bishop_count - mean_size, stage.remaining_count)

    max_degree = min(max_bishop_count, stage.remaining_count)
    # A coefficient is also at most the number of subsets of the cells.
    subset_bits = (max_degree * log(stage.remaining_cell_count) - lgamma(max_degree + 1)) / log(2)
    limbs_per_coefficient = 1 + min(stage.remaining_bits, subset_bits) // 32
    limb_count = coefficient_count * limbs_per_coefficient

    class_count = 1 + stage.singleton_count + len(stage.class_sizes)
    moves_per_state = min(class_count, stage.diagonal_length * (1 - mean_size / (capacity + 1)))
    # A state with one bishop remaining has no moves.
    moving_count = state_count - (last_layer_count if max_size == max_bishop_count - 1 else 0)
    move_limb_count = (limb_count - state_count * limbs_per_coefficient) * moves_per_state
    time_cost = (
        _NANOSECONDS_PER_STAGE
        + _NANOSECONDS_PER_ANTIDIAGONAL * capacity
        + _NANOSECONDS_PER_STATE * state_count
        + _NANOSECONDS_PER_CLASS * class_count * moving_count
        + _NANOSECONDS_PER_MOVE_LIMB * move_limb_count
        + _NANOSECONDS_PER_LIMB * limb_count
    )
    byte_count = (
        _BYTES_PER_LIMB * (limb_count + class_count * max_size)
        + _BYTES_PER_CLASS * class_count
        + _BYTES_PER_CELL * stage.diagonal_length
    )
    return time_cost, byte_count, coefficient_count


@lru_cache(maxsize=1024)  # the stages of a long board, and the sweeps of a rank, repeat their sizes
def _count_states(
    singleton_count: int, class_sizes: tuple[int, ...], max_size: int
) -> tuple[int, float, int]:
    """Return the number of states up to `max_size`, their mean size, and the last layer's size."""
    counts = [comb(singleton_count, size) for size in range(min(singleton_count, max_size) + 1)]
    counts += [0] * (max_size + 1 - len(counts))
    for class_size in class_sizes:
        prefix_sums = list(accumulate(counts))
        counts = prefix_sums[: class_size + 1]
        counts += map(sub, prefix_sums[class_size + 1 :], prefix_sums, strict=False)
    state_count = sum(counts)
    mean_size = sum(map(mul, counts, range(max_size + 1), strict=True)) / state_count
    return min(state_count, _MAX_STATE_COUNT), mean_size, min(counts[-1], _MAX_STATE_COUNT)
