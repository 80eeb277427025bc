"""What the generated cases cover, and the `cases` command."""

import io
from functools import cache

import numpy as np
import pytest
from helpers import get_command_error, get_command_stdout, run_on_both_backends
from hypothesis import given
from hypothesis import strategies as st
from pawn_programs import make_user_case
from pawns_oracles import iter_boards

from chessbits import pawns
from chessbits._definitions.pawns_keys import get_cell, get_color
from chessbits.pawns._stress.checkable_stream import write_with_answers
from chessbits.pawns._stress.in_memory_stream import InMemoryStream

N, M, Q = 10**9, 10**5, 10**5  # the contest's limits on cells, pawns and updates
for_both_rules = pytest.mark.parametrize(("rule", "seed"), [("winner", 1), ("gap-xor", 2)])


class CaseStatistics:
    """The cell and color of each line of a case, and the value and pawn count after each update."""

    def __init__(self, case, rule):
        text = bytes(case)
        stream = InMemoryStream.read_stream(text, Q, Q)
        assert (stream.cells, stream.pawns, stream.updates) == (
            case.cells,
            case.pawns,
            case.updates,
        )
        self.case = case
        self.positions = get_cell(stream.keys)
        self.colors = get_color(stream.keys)
        self.values = np.fromstring(pawns.solve(text, rule, show="values"), np.int64, sep="\n")
        self.pawn_counts = np.cumsum(np.where(self.colors, 1, -1))[case.pawns :]
        self.is_full_size = case.pawns + case.updates == M + Q


@cache
def collect_case_statistics(rule, seed):
    return [CaseStatistics(case, rule) for case in pawns.cases(rule, seed=seed)]


def collect_full_size_statistics(rule, seed):
    return [stats for stats in collect_case_statistics(rule, seed) if stats.is_full_size]


def assert_answers_match_solver(stream, rule):
    stream_file = io.BytesIO()
    answers_file = io.BytesIO()
    write_with_answers(stream, rule, stream_file, answers_file)
    assert stream_file.getvalue() == bytes(stream)
    assert answers_file.getvalue() == pawns.solve(stream_file.getvalue(), rule)


@for_both_rules
def test_write_with_answers_matches_solver_on_every_template(rule, seed):
    """The full size spans several chunks, and several cycles of filling and draining."""
    for case in pawns.cases(rule, pawns=9000, updates=50_000, seed=seed):
        assert_answers_match_solver(case, rule)


@pytest.mark.parametrize("rule", pawns.RULES)
def test_write_with_answers_matches_solver_on_other_streams(backend, rule):
    stream = pawns.Stream(30, 90, rule=rule)
    assert_answers_match_solver(make_user_case(stream), rule)
    assert_answers_match_solver(InMemoryStream.read_stream(stream, 90, 90), rule)
    for case in pawns.cases("winner", pawns=30, updates=90, cases=28):
        assert_answers_match_solver(case, rule)


@for_both_rules
def test_cases_reach_both_extremes_of_every_quantity(rule, seed):
    def get_range(quantity):
        values = np.hstack([quantity(stats) for stats in collect_case_statistics(rule, seed)])
        return values.min(), values.max()

    assert get_range(lambda stats: stats.case.cells) == (1, N)
    assert get_range(lambda stats: stats.positions) == (1, N)
    assert get_range(lambda stats: stats.positions[: stats.case.pawns]) == (1, N)
    assert get_range(lambda stats: stats.case.pawns) == (1, M)
    assert get_range(lambda stats: stats.case.updates) == (1, Q)
    assert get_range(lambda stats: stats.pawn_counts) == (0, M + Q)
    assert get_range(lambda stats: np.count_nonzero(stats.colors[stats.case.pawns :])) == (0, Q)
    assert get_range(lambda stats: np.count_nonzero(stats.colors == 0)) == (0, Q)
    assert get_range(lambda stats: np.count_nonzero(stats.colors == 5)) == (0, M + Q)
    max_gap = N - 1 if rule == "winner" else N - 2
    assert get_range(lambda stats: stats.values == 0) == (False, True)
    assert get_range(lambda stats: stats.values == max_gap) == (False, True)
    assert get_range(lambda stats: np.count_nonzero(stats.values))[1] > Q - 20
    full_size = collect_full_size_statistics(rule, seed)
    assert any(stats.pawn_counts.min() == 0 for stats in full_size)
    assert any(stats.pawn_counts.max() == stats.case.cells for stats in full_size)
    assert any(np.unique_counts(stats.positions).counts.max() > 2**16 for stats in full_size)


@for_both_rules
def test_cases_use_cell_counts_near_powers_of_two(rule, seed):
    small_cases = [stats for stats in collect_case_statistics(rule, seed) if not stats.is_full_size]
    used_cell_counts = {len(set(stats.positions)) for stats in small_cases}
    for offset in -1, 0, 1:
        assert used_cell_counts & {2**exponent + offset for exponent in range(7, 17)}


@for_both_rules
def test_cases_reach_each_single_bit_value_on_large_board(rule, seed):
    all_stats = collect_case_statistics(rule, seed)
    values = np.hstack([stats.values[stats.pawn_counts > M // 2] for stats in all_stats])
    assert np.isin(1 << np.arange(30), values[np.bitwise_count(values) == 1]).all()


@for_both_rules
def test_cases_have_both_answers_throughout_in_every_shape(rule, seed):
    shapes = {
        stats.case.shape
        for stats in collect_full_size_statistics(rule, seed)
        if all(part.any() and not part.all() for part in np.split(stats.values, 10))
    }
    assert shapes == set(pawns.CASE_SHAPES)


@for_both_rules
def test_cases_have_bob_win_after_updates_at_both_ends(rule, seed):
    winning_updates = set()
    for stats in collect_full_size_statistics(rule, seed):
        is_bob_win = stats.values == 0
        cells = stats.positions[M:][is_bob_win].tolist()
        is_insertion = (stats.colors[M:][is_bob_win] > 0).tolist()
        winning_updates.update(zip(cells, is_insertion, strict=True))
    assert winning_updates >= {(1, False), (1, True), (N, False), (N, True)}


@for_both_rules
def test_cases_have_every_insertion_order_at_full_size(rule, seed):
    ascent_masks = [
        np.diff(stats.positions) > 0
        for stats in collect_case_statistics(rule, seed)
        if stats.pawn_counts.max() == M + Q
    ]
    assert max(map(np.mean, ascent_masks)) > 0.95
    assert min(map(np.mean, ascent_masks)) < 0.05
    assert max(np.mean(np.diff(is_ascent)) for is_ascent in ascent_masks) > 0.95


@for_both_rules
def test_cases_toggle_rare_color_in_middle_of_board(rule, seed):
    all_stats = collect_case_statistics(rule, seed)
    *_, last_stats = (stats for stats in all_stats if stats.case.shape == "rare-color")
    cell = np.median(last_stats.positions[last_stats.colors == 5])
    assert np.count_nonzero(last_stats.positions[:M] < cell) == M // 2


@for_both_rules
def test_cases_use_last_cells_of_board_past_power_of_two(rule, seed):
    cell_counts = {
        stats.case.cells
        for stats in collect_case_statistics(rule, seed)
        if stats.case.cells - 1 in stats.positions and stats.case.cells in stats.positions
    }
    assert {2**28 + 1, 2**29 + 1} <= cell_counts


@pytest.mark.parametrize(("cells", "expected_cells"), [(2**20, 2**19 + 1), (2**20 + 1, 2**20 + 1)])
def test_cases_choose_largest_board_past_power_of_two(cells, expected_cells):
    assert list(pawns.cases("winner", cells=cells))[6].cells == expected_cells


@for_both_rules
def test_cases_include_monotonic_orders_without_probes(rule, seed):
    last_two = collect_full_size_statistics(rule, seed)[-2:]
    orders = {tuple(np.sign(np.diff(stats.positions)).tolist()) for stats in last_two}
    ascending = (1,) * (M - 1)
    descending = (-1,) * (M - 1)
    assert orders == {(*ascending, 0, *descending), (*descending, 0, *ascending)}


@for_both_rules
@pytest.mark.parametrize(
    ("bucket_count", "min_key_count", "max_key_count"),
    [(42_043, 20_754, 42_043), (25_717, 12_854, 25_717), (2**16, 15_000, 2**16)],
)
def test_cases_collide_in_hash_table(rule, seed, bucket_count, min_key_count, max_key_count):
    """A hash table has `bucket_count` buckets while its key count is between the two bounds."""
    [stats] = [
        stats
        for stats in collect_case_statistics(rule, seed)
        if np.mean(stats.positions % bucket_count == 0) > 0.99
    ]
    assert stats.case.updates == Q
    assert min_key_count <= stats.pawn_counts.min() <= len(set(stats.positions)) <= max_key_count


@pytest.mark.parametrize(("cells", "expected_pawns"), [(2**16 - 1, 9), (2**16, 1)])
def test_cases_collide_only_if_board_contains_stride(cells, expected_pawns):
    *_, case = pawns.cases("winner", pawns=9, updates=0, cells=cells)
    assert case.pawns == expected_pawns
    assert (b"\n65536 " in bytes(case)) == (expected_pawns == 1)


@pytest.mark.parametrize(
    ("case_count", "full_size_count"), [(4, 1), (5, 2), (112, 28), (113, 29), (200, 29)]
)
def test_cases_full_size_count(case_count, full_size_count):
    cases = pawns.cases("winner", cases=case_count)
    assert sum(case.updates == Q for case in cases) == full_size_count


def test_cases_limits_case_count():
    assert next(pawns.cases("winner", cases=10**9)).cells == 1
    with pytest.raises(ValueError, match=r"at most 10\^9"):
        pawns.cases("winner", cases=10**9 + 1)


@pytest.mark.kernels
@given(st.data())
def test_cases_are_valid_bounded_and_equal_on_both_backends(data):
    cells = data.draw(st.one_of(st.integers(1, 9), st.integers(1, 300), st.integers(1, 10**18)))
    bounds = {
        "cells": cells,
        "pawns": data.draw(st.integers(0, min(cells, 40))),
        "updates": data.draw(st.integers(0, 60)),
    }
    rule = data.draw(st.sampled_from(pawns.RULES))
    seed = data.draw(st.integers(0, 2**64 - 1))
    case = data.draw(st.sampled_from(list(pawns.cases(rule, seed=seed, **bounds))[::-1]))
    kernel_text, fallback_text = run_on_both_backends(case.__bytes__)
    assert kernel_text == fallback_text
    assert sum(1 for _ in iter_boards(kernel_text)) == case.updates
    assert all(min(bound, 1) <= getattr(case, name) <= bound for name, bound in bounds.items())
    assert_answers_match_solver(case, rule)


@pytest.mark.parametrize(("pawn_count", "peak_count"), [(10, Q + 10), (M + 10, 2 * M + 20)])
def test_cases_limit_board_growth(pawn_count, peak_count):
    [case] = pawns.cases("winner", shape="reversed", pawns=pawn_count, updates=5 * Q, cases=1)
    keys = InMemoryStream.read_stream(case, 5 * Q, 5 * Q).keys
    pawn_counts = np.cumsum(np.where(get_color(keys), 1, -1))
    assert (len(keys), pawn_counts.max()) == (pawn_count + 5 * Q, peak_count)


def test_cases_command_writes_cases_and_answers(tmp_path):
    options = {"pawns": 9, "updates": 30, "cases": 12, "seed": 7, "shape": "sliding"}
    arguments = [f"--{name}={value}" for name, value in options.items()]
    output_directory = tmp_path / "new"
    stdout = get_command_stdout("pawns", "cases", "gap-xor", output_directory, *arguments)
    assert stdout == f"wrote 12 cases to {output_directory}, with seed 7\n"
    expected_files = {}
    for number, case in enumerate(pawns.cases("gap-xor", **options), 1):
        expected_files[f"{number:03}.in"] = bytes(case)
        expected_files[f"{number:03}.out"] = pawns.solve(bytes(case), "gap-xor")
    assert {path.name: path.read_bytes() for path in output_directory.iterdir()} == expected_files


@pytest.mark.parametrize("name", ["001.in", "sample.in", "200.out"])
def test_cases_command_rejects_directory_with_cases(tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert f"already contains {name}" in get_command_error("pawns", "cases", "winner", tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}


def test_cases_command_ignores_unrelated_files(tmp_path):
    (tmp_path / "a.out").touch()
    options = "--cases", 1, "--pawns", 1, "--updates", 1
    assert get_command_stdout("pawns", "cases", "winner", tmp_path, *options)
