"""Converts a placement to its index in the listing and back, by counting a prefix's completions."""

from math import exp, log

from chessbits._backend import backend, kernels
from chessbits._definitions.bishops_graph import BoardGraph
from chessbits._typing import Progress
from chessbits._validation import validate_integer_element
from chessbits.bishops._board import MAX_SIDE, Board, Cells, ValidatedBoard, validate_board
from chessbits.bishops._cost import (
    MAX_COST,
    CostCallback,
    format_cost_limit_error,
    ignore_cost,
    make_progress_reporter,
)
from chessbits.bishops._polynomials import compute_product_coefficient
from chessbits.bishops._sweep_planner import SweepPlan, SweepPlanner

_SWEEPS_PER_BISHOP = 1.25  # in the worst measured case, in units of the most expensive sweep
_NANOSECONDS_PER_SKIPPED_PAIR = 0.0375  # the search spends about k^2 times this on a placement
_FALLBACK_COST_FACTOR = 150  # the fallback's slowdown of the search, relative to that of the sweep
_MAX_ESTIMATED_ROWS = 32  # adjacent rows have similar costs
_MAX_INTERPOLATION_PROBES = 6  # per bishop; bisection then bounds the worst case


def rank(board: Board, placement: Cells, *, blocked: Cells = ()) -> int:
    """Return the 0-based index of `placement` in the listing. Its cells may be in any order.

    This makes one count per bishop, each on a smaller part of `board`. A job over the cost limit
    raises ValueError, as in `count`.

    >>> rank(2, (2, 4)), rank(8, (59, 60, 61, 62, 63, 64))
    (2, 5599887)
    """
    validated_board = validate_board(board, blocked, 1, MAX_SIDE)
    cells = sorted(validate_integer_element(cell, "each cell of placement") for cell in placement)
    if (message := validated_board.find_placement_error(cells)) is not None:
        raise ValueError(f"placement is invalid: {message}")
    k = len(cells)
    counter = _CompletionCounter(validated_board, k)
    if counter.estimate_cost(k) > MAX_COST:
        raise ValueError(
            format_cost_limit_error("ranking", validated_board, k, counter.estimate_cost)
        )
    index = counter.count_completions([], 1) - 1
    for prefix_length, cell in enumerate(cells):
        index -= counter.count_completions(cells[:prefix_length], cell + 1)
    return index


def unrank_placement(
    board: ValidatedBoard, k: int, index: int, progress: Progress | None
) -> tuple[int, ...] | None:
    """Return the placement of `k` > 0 bishops whose rank is `index`, or None if there is none."""
    counter = _CompletionCounter(board, k)
    counting_cost = counter.estimate_cost(k)
    cost_per_placement = _NANOSECONDS_PER_SKIPPED_PAIR * k**2
    if counting_cost > MAX_COST:
        max_skipped_count = int(MAX_COST / cost_per_placement)
        if index > max_skipped_count:
            message = format_cost_limit_error("finding start", board, k, counter.estimate_cost)
            raise ValueError(f"{message}, or start must be at most {max_skipped_count}")
    else:
        slowdown = _FALLBACK_COST_FACTOR if backend() == "pure" else 1
        max_skipped_count = int(counting_cost / (slowdown * cost_per_placement))
    report_fraction = make_progress_reporter(progress, 1, is_setup_phase=True)
    if index <= max_skipped_count:
        placement = _unrank_by_enumeration(board, k, index, report_fraction)
    else:
        placement = _unrank_by_counting(counter, index, report_fraction)
    report_fraction(1)
    return placement


class _CompletionCounter:
    """Counts the placements of `k` bishops on `board` that have a given prefix."""

    def __init__(self, board: ValidatedBoard, k: int) -> None:
        self.board = board
        self.k = k
        self._graph = BoardGraph(*board)
        self._planners_by_row: dict[int, list[SweepPlanner]] = {}
        self._plans_by_row_and_k: dict[tuple[int, int], list[SweepPlan]] = {}
        # Adjacent probes differ in one cell, and therefore in only one color.
        self._counts_by_graph: dict[tuple[int, ...], list[int]] = {}

    def estimate_cost(self, k: int) -> float:
        """Estimate the cost of a rank or its inverse, from the board without its first rows."""
        max_cost = 0.0
        row_step = 1 + self.board.row_count // _MAX_ESTIMATED_ROWS
        for row in range(0, self.board.row_count, row_step):
            time_cost = sum(plan.time_cost for plan in self._plan_sweeps(row, k))
            max_cost = max(max_cost, _SWEEPS_PER_BISHOP * (k + 1) * time_cost)
            if max_cost > MAX_COST:
                break
        return max_cost

    def count_completions(self, prefix: list[int], first_cell: int) -> int:
        """Count the placements that begin with `prefix`, and continue at `first_cell` or later.

        `prefix` must be no shorter than in the previous call, whose counts may be reused.
        """
        remaining_count = self.k - len(prefix)
        row = min((first_cell - 1) // self.board.column_count, self.board.row_count - 1)
        graphs = self._graph.build_color_graphs(prefix, first_cell)
        polynomials = []
        for graph, plan in zip(graphs, self._plan_sweeps(row, self.k), strict=True):
            key = tuple(graph)
            if key not in self._counts_by_graph:
                self._counts_by_graph[key] = kernels.bishops_sweep.compute_counts(
                    plan.order_diagonals(graph), max(1, remaining_count), ignore_cost
                )
            polynomials.append(self._counts_by_graph[key])
        return compute_product_coefficient(polynomials[0], polynomials[1], remaining_count)

    def _plan_sweeps(self, row: int, k: int) -> list[SweepPlan]:
        """Return the plan of each color, for the part of the board from `row` down."""
        if row not in self._planners_by_row:
            graphs = self._graph.build_color_graphs(first_cell=row * self.board.column_count + 1)
            self._planners_by_row[row] = [SweepPlanner(graph) for graph in graphs]
        if (row, k) not in self._plans_by_row_and_k:
            planners = self._planners_by_row[row]
            self._plans_by_row_and_k[row, k] = [planner.plan_sweep(k) for planner in planners]
        return self._plans_by_row_and_k[row, k]


def _unrank_by_enumeration(
    board: ValidatedBoard, k: int, index: int, report_fraction: CostCallback
) -> tuple[int, ...] | None:
    row_chunks = kernels.bishops_search.iter_row_chunks(
        board.row_count, board.column_count, k, board.blocked, ()
    )
    remaining_count = index
    for cells, row_count in row_chunks:
        if remaining_count < row_count:
            return tuple(cells[remaining_count * k : (remaining_count + 1) * k])
        remaining_count -= row_count
        report_fraction(row_count / index)
    return None


def _unrank_by_counting(
    counter: _CompletionCounter, index: int, report_fraction: CostCallback
) -> tuple[int, ...] | None:
    """Find each bishop's cell by an interpolation search on the counts of completions."""
    board = counter.board
    completion_count = counter.count_completions([], 1)
    later_count = completion_count - 1 - index  # the placements with this prefix after the target
    if later_count < 0:
        return None
    prefix: list[int] = []
    candidates = [cell for cell in range(1, board.cell_count + 1) if cell not in board.blocked]
    for remaining_count in range(counter.k, 0, -1):
        # The bishop is on the last candidate from which more than `later_count` completions remain.
        low, low_count = 0, completion_count
        high, high_count = len(candidates), 0
        probe_count = 0
        while high - low > 1:
            fraction = 0.5
            if probe_count < _MAX_INTERPOLATION_PROBES:
                fraction = _interpolate_count(low_count, high_count, later_count, remaining_count)
            middle = min(max(low + int(fraction * (high - low)), low + 1), high - 1)
            middle_count = counter.count_completions(prefix, candidates[middle])
            probe_count += 1
            if middle_count > later_count:
                low, low_count = middle, middle_count
            else:
                high, high_count = middle, middle_count
        prefix.append(candidates[low])
        later_count -= high_count
        completion_count = low_count - high_count
        candidates = board.select_safe_cells(candidates[low + 1 :], candidates[low])
        report_fraction(1 / counter.k)
    return tuple(prefix)


def _interpolate_count(low_count: int, high_count: int, target_count: int, degree: int) -> float:
    """Return the fraction of an interval at which the count falls to `target_count`.

    The count is roughly the number of remaining candidates to the power `degree`, so its root of
    that degree is roughly linear.
    """
    high_root, target_root = (
        exp((log(count) - log(low_count)) / degree) if count else 0
        for count in (high_count, max(1, target_count))
    )
    if high_root == 1:  # the two counts differ by less than a float's precision
        return 0.5
    return (1 - target_root) / (1 - high_root)
