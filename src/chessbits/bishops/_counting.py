"""Counts placements without enumerating them, by the cheapest applicable method."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import pairwise
from math import comb, inf
from typing import NamedTuple

from chessbits._backend import kernels
from chessbits._definitions.bishops_graph import BoardGraph
from chessbits._typing import Integer, Progress
from chessbits._validation import validate_integer
from chessbits.bishops._board import MAX_SIDE_SUM, Board, Cells, ValidatedBoard, validate_board
from chessbits.bishops._cost import (
    MAX_COST,
    CostCallback,
    format_cost_limit_error,
    include_memory_cost,
    make_progress_reporter,
)
from chessbits.bishops._polynomials import (
    compute_product_coefficients,
    compute_square_polynomials,
    iter_square_counts,
)
lazy from chessbits.bishops._sweep_planner import SweepPlanner, make_sweep_progress

_MAX_SQUARE_SIDE = 5000  # the closed form then needs over a gigabyte
# The cost of arithmetic on Python's ints.
_NANOSECONDS_PER_OPERATION = 150
_BITS_PER_NANOSECOND = 54  # of an addition
_MULTIPLIER_BITS_PER_PASS = 8  # multiplying by this many bits takes about as long as an addition
_KARATSUBA_SPEEDUP = 3  # measured on two factors of a few thousand bits


class _CountingStrategy(NamedTuple):
    cost: float
    compute_counts: Callable[[CostCallback], list[int]]


_INFEASIBLE_STRATEGY = _CountingStrategy(inf, lambda _report_cost: [])


def count(
    board: Board,
    k: Integer,
    mod: Integer | None = None,
    *,
    blocked: Cells = (),
    progress: Progress | None = None,
) -> int:
    """Return the number of placements of `k` bishops, exactly or modulo `mod`.

    A job over the cost limit raises ValueError at once, which names the maximum k for `board`.
    The amounts passed to `progress` add up to 100.

    >>> count(8, 6), count(8, 6, mod=1000), count((2, 4), 2, blocked=[1]), count(10**4, 2)
    (5599888, 888, 16, 4999333383330000)
    """
    counter = _PlacementCounter(validate_board(board, blocked), mod)
    k = validate_integer(k, "k")
    return counter.compute_counts(range(k, k + 1), progress)[0]


def counts(
    board: Board,
    mod: Integer | None = None,
    *,
    blocked: Cells = (),
    progress: Progress | None = None,
) -> list[int]:
    """Return `count(board, k, mod)` for every k from 0 to the maximum.

    This takes little more time than the most expensive of them, and has the same limits.

    >>> counts(3), counts(3, blocked=[5])
    ([1, 9, 26, 26, 8], [1, 8, 22, 24, 8])
    """
    counter = _PlacementCounter(validate_board(board, blocked), mod)
    return counter.compute_counts(range(counter.max_bishop_count + 1), progress)


class _PlacementCounter:
    """Counts on one board. In each method, `bishop_counts` is the range of k to count for."""

    def __init__(self, board: ValidatedBoard, mod: Integer | None) -> None:
        self._board = board
        self._modulus = None if mod is None else validate_integer(mod, "mod", minimum=1)
        self._short_side, self._long_side = sorted((board.row_count, board.column_count))
        self._max_length = MAX_SIDE_SUM - self._short_side  # of a long side that can be swept
        self.max_bishop_count = board.compute_max_bishops()

    def compute_counts(self, bishop_counts: range, progress: Progress | None) -> list[int]:
        strategy = self.choose_strategy(bishop_counts)
        if strategy.cost > MAX_COST:
            operation = "counting" if bishop_counts[0] == bishop_counts[-1] else "counting every k"
            raise ValueError(
                format_cost_limit_error(
                    operation,
                    self._board,
                    bishop_counts[-1],
                    lambda k: self.choose_strategy(range(k, k + 1)).cost,
                )
            )
        report_cost = make_progress_reporter(progress, strategy.cost)
        results = [
            int(result % self._modulus if self._modulus else result)
            for result in strategy.compute_counts(report_cost)
        ]
        report_cost(strategy.cost)
        return results

    def choose_strategy(self, bishop_counts: range) -> _CountingStrategy:
        min_k, max_k = bishop_counts[0], bishop_counts[-1]
        if min_k > self.max_bishop_count:
            return _CountingStrategy(1, lambda _report_cost: [0])
        if self._short_side <= 1 or max_k <= 1:
            open_count = self._board.cell_count - len(self._board.blocked)
            return _plan_binomial_count(open_count, bishop_counts)
        if not self._board.blocked:
            is_square = self._short_side == self._long_side
            if is_square and self._long_side <= _MAX_SQUARE_SIDE:
                return _CountingStrategy(1, partial(self._count_square, bishop_counts))
            if min_k == max_k and is_square:
                return self._plan_square_extrapolation(max_k)
            # The extrapolation sweeps k + 1 boards, each about k times as long as it is wide.
            extrapolation_length = (max_k + 1) * max_k * self._short_side
            if min_k == max_k and self._long_side > min(extrapolation_length, self._max_length):
                return self._plan_rectangle_extrapolation(max_k)
        return self._plan_sweeps(bishop_counts)

    @cached_property
    def _sweep_planners(self) -> list[SweepPlanner]:
        graphs = BoardGraph(*self._board).build_color_graphs()
        if not self._board.blocked and self._board.cell_count % 2 == 0:
            graphs.pop()  # a reflection swaps the colors
        return [SweepPlanner(graph) for graph in graphs]

    def _count_square(self, bishop_counts: range, report_cost: CostCallback) -> list[int]:
        polynomials = compute_square_polynomials(
            self._long_side, bishop_counts, self._modulus, report_cost
        )
        return compute_product_coefficients(*polynomials, bishop_counts)

    def _plan_sweeps(self, bishop_counts: range) -> _CountingStrategy:
        """Return the strategy that sweeps each color's diagonals, and multiplies the results."""
        if self._long_side > self._max_length:
            return _INFEASIBLE_STRATEGY
        max_k = bishop_counts[-1]
        plans = [planner.plan_sweep(max_k) for planner in self._sweep_planners]
        time_cost = sum(plan.time_cost for plan in plans)
        cost = include_memory_cost(time_cost, max(plan.memory_bytes for plan in plans))

        def compute_counts(report_cost: CostCallback) -> list[int]:
            progress = make_sweep_progress(plans, cost, report_cost)
            polynomials = [
                kernels.bishops_sweep.compute_counts(
                    plan.order_diagonals(planner.diagonals), max_k, progress
                )
                for planner, plan in zip(self._sweep_planners, plans, strict=True)
            ]
            return compute_product_coefficients(polynomials[0], polynomials[-1], bishop_counts)

        return _CountingStrategy(cost, compute_counts)

    def _plan_square_extrapolation(self, k: int) -> _CountingStrategy:
        """For a fixed `k`, the count is a polynomial of degree 2k in the sides of one parity."""
        if k > _MAX_SQUARE_SIDE:  # the estimate could overflow a float
            return _INFEASIBLE_STRATEGY
        sides = range(self._long_side % 2, 4 * k + 2, 2)
        color_bits = k * k.bit_length() // 2
        cost_per_board = k * (
            2 * _estimate_addition_cost(color_bits)
            + _estimate_multiplication_cost(color_bits, color_bits) / _KARATSUBA_SPEEDUP
        )
        return self._plan_extrapolation(k, sides, iter_square_counts(sides, k), cost_per_board)

    def _plan_rectangle_extrapolation(self, k: int) -> _CountingStrategy:
        """For a fixed `k`, the count on a long board is a polynomial of degree k in its length."""
        min_length = (k - 1) * (self._short_side - 1)
        lengths = range(min_length, min_length + k + 1)
        if lengths[-1] > self._max_length:
            return _INFEASIBLE_STRATEGY
        longest_counter = _PlacementCounter(ValidatedBoard(self._short_side, lengths[-1]), None)
        cost_per_board = longest_counter.choose_strategy(range(k + 1)).cost
        values = (count((self._short_side, length), k) for length in lengths)
        return self._plan_extrapolation(k, lengths, values, cost_per_board)

    def _plan_extrapolation(
        self, k: int, lengths: range, values: Iterator[int], cost_per_board: float
    ) -> _CountingStrategy:
        """Apply Newton's forward differences to `values`, the lazy counts for `lengths`."""
        side_bits = self._long_side.bit_length()
        cost_per_term = _estimate_multiplication_cost(
            len(lengths) * side_bits, side_bits + k * k.bit_length()
        )

        def compute_counts(report_cost: CostCallback) -> list[int]:
            differences = []
            for value in values:
                differences.append(value)
                report_cost(cost_per_board)
            step_count = (self._long_side - lengths.start) // lengths.step
            total = 0
            binomial = 1
            for order in range(len(lengths)):
                total += binomial * differences[0]
                binomial = binomial * (step_count - order) // (order + 1)
                differences = [right - left for left, right in pairwise(differences)]
                report_cost(cost_per_term)
            return [total]

        return _CountingStrategy(len(lengths) * (cost_per_board + cost_per_term), compute_counts)


def _plan_binomial_count(cell_count: int, bishop_counts: range) -> _CountingStrategy:
    """Plan the count on `cell_count` open cells, where no bishop can attack another."""
    min_k, max_k = bishop_counts[0], bishop_counts[-1]
    factor_count = max(1, min(max_k, cell_count - min_k))
    if factor_count > MAX_COST:  # the estimate could overflow a float
        return _INFEASIBLE_STRATEGY
    result_bits = min(factor_count * cell_count.bit_length(), cell_count)
    time_cost = factor_count * _estimate_multiplication_cost(result_bits, cell_count.bit_length())
    cost = include_memory_cost(time_cost, (max_k - min_k) * result_bits / 8)

    def compute_counts(report_cost: CostCallback) -> list[int]:
        binomials = [comb(cell_count, min_k)]
        for k in bishop_counts[1:]:
            binomials.append(binomials[-1] * (cell_count - k + 1) // k)
            report_cost(cost / len(bishop_counts))
        return binomials

    return _CountingStrategy(cost, compute_counts)


def _estimate_addition_cost(bit_count: int) -> float:
    return _NANOSECONDS_PER_OPERATION + bit_count / _BITS_PER_NANOSECOND


def _estimate_multiplication_cost(multiplicand_bits: int, multiplier_bits: int) -> float:
    return _estimate_addition_cost(multiplicand_bits * multiplier_bits // _MULTIPLIER_BITS_PER_PASS)
