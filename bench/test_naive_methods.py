"""chessbits beside the naive method by which each problem is usually stated, in Python."""

from bishops_oracles import iter_by_backtracking
from pawns_oracles import recompute_values
from queens_oracles import place_queens_by_antidiagonals

from chessbits import bishops, pawns, queens


def test_queens_terms_against_antidiagonal_scan(compare_timings):
    def run_chessbits():
        return queens.terms(2000)

    def run_naive_method():
        return place_queens_by_antidiagonals(2000)

    assert run_chessbits() == run_naive_method()
    compare_timings("`queens.terms(2000)`", run_chessbits, scan=run_naive_method)


def test_bishops_placements_against_backtracking(compare_timings):
    def run_chessbits():
        return list(bishops.placements(5, 4))

    def run_naive_method():
        return list(iter_by_backtracking(5, 5, 4))

    assert run_chessbits() == run_naive_method()
    label = "`list(bishops.placements(5, 4))`"
    compare_timings(label, run_chessbits, backtracking=run_naive_method)


def test_pawns_solve_against_recomputation(compare_timings):
    stream = bytes(pawns.Stream(2000, 2000, rule="gap-xor"))

    def run_chessbits():
        return pawns.solve(stream, "gap-xor", show="values")

    def run_naive_method():
        return recompute_values(stream, "gap-xor")

    assert list(map(int, run_chessbits().split())) == run_naive_method()
    label = "`pawns.solve`, 2000 pawns and updates"
    compare_timings(label, run_chessbits, recomputation=run_naive_method)
