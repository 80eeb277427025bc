"""Tests of the proof: it accepts the installed tables, and rejects each kind of corruption."""

from copy import deepcopy
from decimal import Context, Decimal, localcontext
from functools import cache
from math import ceil, floor, sqrt
from random import Random

import numpy as np
import pytest
from derive_tables import derive_tables
from queens_oracles import floor_divide_by_phi

import chessbits
from chessbits import cli, queens
from chessbits.queens import _tables, proof
from chessbits.queens._registry import MAX_ANTIDIAGONAL_LAG, MAX_LOWER_RUN_LENGTH
from chessbits.queens._tables import LOWER_COLUMNS, QUEENS, UPPER_COLUMNS, WYTHOFF, StoredTable
from chessbits.queens.proof import NotProved, _induction
from chessbits.queens.proof._bounds import _floor_divide_by_phi, compute_bounds
from chessbits.queens.proof._derived_tables import are_tables_equivalent
from chessbits.queens.proof._induction import check_induction
from chessbits.queens.proof._windows import (
    build_window_nodes,
    compute_first_child,
    compute_window_closure,
    list_first_nodes,
    list_seed_windows,
)

PHI = (1 + sqrt(5)) / 2
STATE_COUNT = 1632
BASE_COLUMN_COUNT = 2618
WINDOW_RADIUS = 18


def compute_first_grandchild(number):
    return compute_first_child(compute_first_child(number))


def test_prove_accepts_installed_tables(capfd):
    assert cli.main(["queens", "prove"]) == 0
    stdout_text = capfd.readouterr().out
    assert stdout_text.startswith("proved: the automaton of 1632 states")
    assert "2618 first columns, and the greedy's step at 96689 columns in 36983 windows" in (
        stdout_text
    )
    assert "-0.762212 <= q(n) - n*phi <= 1.232557" in stdout_text
    assert "-2.887917 <= q(n) - n/phi <= 3.977939" in stdout_text


def test_derive_tables_reproduces_installed_tables():
    with chessbits.use("compiled"):
        records_by_table = derive_tables()
    stored_tables = [value for value in vars(_tables).values() if isinstance(value, StoredTable)]
    assert records_by_table == {table: table.read_records() for table in stored_tables}


@pytest.fixture
def truncated_closure(monkeypatch):
    """Restricts the induction to the first 300 windows, for speed."""
    monkeypatch.setattr(
        _induction,
        "compute_window_closure",
        lambda table, radius: list_seed_windows(table, radius)[:300],
    )


@pytest.mark.usefixtures("truncated_closure")
def test_prove_reports_counts_and_progress(monkeypatch):
    monkeypatch.setattr(proof, "build_derived_tables", lambda _: {WYTHOFF: WYTHOFF.load_table()})
    amounts = []
    result = proof.prove(amounts.append)
    step_count = compute_first_grandchild(1300) - BASE_COLUMN_COUNT
    bounds = compute_bounds(QUEENS.load_table())
    assert result == (STATE_COUNT, BASE_COLUMN_COUNT, sum(amounts), step_count, *bounds)
    assert len(amounts) == 300


@pytest.mark.usefixtures("truncated_closure")
def test_prove_rejects_mismatched_derived_table(monkeypatch, capfd):
    monkeypatch.setattr(proof, "build_derived_tables", lambda table: {WYTHOFF: table})
    assert cli.main(["queens", "prove"]) == 1
    message = "the stored table 'wythoff' differs from the derived one"
    assert capfd.readouterr() == ("", f"chessbits: not proved: {message}\n")


def test_are_tables_equivalent_compares_behavior():
    table = WYTHOFF.load_table()
    redundant_table = WYTHOFF.load_table()  # its state 4 will duplicate state 2
    redundant_table.children.append(table.children[2])
    redundant_table.outputs.append(table.outputs[2])
    redundant_table.children[3] = (4, 1)
    assert are_tables_equivalent(table, redundant_table)
    for attribute, entry in ("outputs", (0, 1)), ("children", (3,)), ("children", (2, 1)):
        corrupt_table = deepcopy(redundant_table)
        getattr(corrupt_table, attribute)[4] = entry
        assert not are_tables_equivalent(table, corrupt_table)


@cache
def list_states_outside_base_case():
    base_nodes = list_first_nodes(QUEENS.load_table(), BASE_COLUMN_COUNT)
    return sorted(set(range(STATE_COUNT)) - {state for _, _, state in base_nodes})


@pytest.mark.parametrize("seed", [1, 3])
def test_check_induction_rejects_corrupt_offset_outside_base_case(seed):
    table = QUEENS.load_table()
    state = Random(seed).choice(list_states_outside_base_case())
    side, offset = table.outputs[state]
    table.outputs[state] = (side, offset - 1 if offset > 0 else offset + 1)
    with pytest.raises(NotProved):
        check_induction(table)


@pytest.mark.parametrize("seed", [0, 2])
def test_check_induction_rejects_corrupt_transition_outside_base_case(seed):
    table = QUEENS.load_table()
    random = Random(seed)
    state = random.choice(list_states_outside_base_case())
    zero_child, *other_children = table.children[state]
    # These states differ from zero_child only in their descendants.
    similar_states = [
        other_state
        for other_state, children in enumerate(table.children)
        if other_state != zero_child
        and len(children) == 2
        and table.outputs[other_state] == table.outputs[zero_child]
    ]
    table.children[state] = (random.choice(similar_states), *other_children)
    with pytest.raises(NotProved):
        check_induction(table)


def test_check_inductive_step_rejects_every_other_output():
    table = QUEENS.load_table()
    all_outputs = {(0, offset) for offset in range(-4, 5)} | {(1, -1), (1, 0), (1, 1)}
    location_by_side = ["first free row of the band", "next upper diagonal"]
    tested_sides = set()
    for window in list_seed_windows(table, WINDOW_RADIUS)[:40]:
        top_level = build_window_nodes(table, window)
        middle_level = table.expand_level(top_level)
        bottom_level = table.expand_level(middle_level)
        states = [state for _, _, state in top_level + middle_level + bottom_level]
        for _, _, state in table.expand_level(table.expand_level([top_level[WINDOW_RADIUS]])):
            if states.count(state) > 1:
                continue
            correct_output = table.outputs[state]
            side, _ = correct_output
            message = f"^a queen is not on the {location_by_side[side]}$"
            for incorrect_output in all_outputs - {correct_output}:
                table.outputs[state] = incorrect_output
                with pytest.raises(NotProved, match=message):
                    _induction._check_inductive_step(table, window)
            tested_sides.add(side)
            table.outputs[state] = correct_output
    assert tested_sides == {0, 1}


@pytest.mark.parametrize(
    ("attribute", "state", "entry", "message"),
    [
        ("children", 0, (2, 1), "leading zeros change the state"),
        ("children", 0, (0,), "a digit 1 must be allowed after a 0, and only then"),
        ("children", 5, (2000,), "a digit 1 must be allowed after a 0, and only then"),
        ("children", 5, (0, 2), "a digit 1 must be allowed after a 0, and only then"),
        ("outputs", 5, (0, 5), "state 5 has side=0 and offset=5, which is out of range"),
        ("outputs", 5, (0, -5), "state 5 has side=0 and offset=-5, which is out of range"),
        ("outputs", 5, (1, 2), "state 5 has side=1 and offset=2, which is out of range"),
        ("outputs", 5, (2, 0), "state 5 has side=2 and offset=0, which is out of range"),
        ("outputs", 1, (1, 1), "column 1 has row 3, expected 2"),
    ],
)
def test_check_induction_describes_early_corruption(attribute, state, entry, message):
    table = QUEENS.load_table()
    getattr(table, attribute)[state] = entry
    with pytest.raises(NotProved, match=f"^{message}$"):
        check_induction(table)


@pytest.mark.parametrize(
    ("constant", "value", "message"),
    [
        ("_WINDOW_RADIUS", 618, "the three levels of a window can overlap"),
        ("_BAND_RADIUS", -9, "a low row stays free"),
    ],
)
def test_check_base_case_validates_constants(monkeypatch, constant, value, message):
    monkeypatch.setattr(_induction, "_WINDOW_RADIUS", 617)
    assert _induction._check_base_case(QUEENS.load_table()) == BASE_COLUMN_COUNT
    monkeypatch.setattr(_induction, constant, value)
    with pytest.raises(NotProved, match=f"^{message}$"):
        _induction._check_base_case(QUEENS.load_table())


@pytest.mark.parametrize(
    ("is_moved", "column_shift", "row_shift", "message"),
    [  # after 100 columns, the rows up to 55 and the diagonals up to 31 must be occupied
        (lambda x, y: y == 55, 0, 1, "a low row stays free"),
        (lambda x, y: x - y == 31, 1, 0, "a diagonal stays free"),
        (lambda x, y: y - x == 50, 0, 1, "an upper diagonal is skipped"),
    ],
)
def test_check_invariants_rejects_each_violation(is_moved, column_shift, row_shift, message):
    positions = list(enumerate(queens.greedy(100)))
    _induction._check_invariants(positions)
    corrupt_positions = [
        (x + column_shift, y + row_shift) if is_moved(x, y) else (x, y) for x, y in positions
    ]
    with pytest.raises(NotProved, match=f"^{message}$"):
        _induction._check_invariants(corrupt_positions)


def test_contains_all_attackers_checks_each_boundary():
    def check_shrunk_window(
        top_first=0, top_last=0, middle_first=0, middle_last=0, row=0, diagonal=0
    ):
        # For column 1000 and parent 600, the widened band is the rows 588 to 612.
        top_level = [(400, 187 + top_first, 0), (0, 0, 0), (400, 213 - top_last, 0)]
        middle_level = [(587 + middle_first, 0, 0), (0, 0, 0), (613 - middle_last, 0, 0)]
        bottom_level = [(974 + row + diagonal, 587 + row, 0), (1000, 600, 0)]
        return _induction._contains_all_attackers(top_level, middle_level, bottom_level, 1000, 600)

    assert check_shrunk_window()
    for boundary in "top_first", "top_last", "middle_first", "middle_last", "row", "diagonal":
        assert not check_shrunk_window(**{boundary: 1})


def test_check_inductive_step_rejects_narrow_window_or_band(monkeypatch):
    table = QUEENS.load_table()

    def collect_messages(window_radius, band_radius):
        monkeypatch.setattr(_induction, "_WINDOW_RADIUS", window_radius)
        monkeypatch.setattr(_induction, "_BAND_RADIUS", band_radius)
        messages = set()
        for window in list_seed_windows(table, window_radius)[:100]:
            try:
                _induction._check_inductive_step(table, window)
            except NotProved as error:
                messages.add(str(error))
        return messages

    assert collect_messages(5, 6) == {"a queen outside the window can attack"}
    assert collect_messages(WINDOW_RADIUS, 1) >= {
        "a row below the band is free",
        "a diagonal above the band is free",
    }


def test_check_inductive_step_includes_lowest_band_row(monkeypatch):
    table = QUEENS.load_table()
    monkeypatch.setattr(_induction, "_BAND_RADIUS", 4)  # the lowest row then has the offset -3
    nodes = list_first_nodes(table, 10**5)
    column = next(n for n, _, state in nodes[BASE_COLUMN_COUNT:] if table.outputs[state] == (0, -3))
    center = next(n for n in range(column) if compute_first_grandchild(n + 1) > column)
    window_nodes = nodes[center - WINDOW_RADIUS : center + WINDOW_RADIUS + 1]
    assert _induction._check_inductive_step(table, tuple(state for _, _, state in window_nodes))


def test_floor_divide_by_phi_is_exact():
    for number in *range(1, 50), 10**12, 1548008755920, 2504730781961:
        assert _floor_divide_by_phi(number) == floor_divide_by_phi(number)
        assert _floor_divide_by_phi(-number) == -1 - floor_divide_by_phi(number)


def test_compute_bounds_is_tight():
    table = QUEENS.load_table()
    with localcontext(Context(prec=60)):
        inverse_phi = (Decimal(5).sqrt() - 1) / 2
        # Descend 60 levels, keeping the nodes with the extreme errors R(n) - n / phi per state.
        level = [(0, 0, 0)]
        for _ in range(60):
            children = table.expand_level(level)
            children.sort(key=lambda node: node[1] - node[0] * inverse_phi)
            nodes_by_state = {}
            for node in children:
                nodes_by_state.setdefault(node[2], []).append(node)
            level = [node for nodes in nodes_by_state.values() for node in {nodes[0], nodes[-1]}]
        distances_by_side = [[], []]
        for column, _, _ in level:
            row = queens.term(column)
            side = int(row >= column)
            distances_by_side[side].append(row - column * (inverse_phi + side))
    expected_bounds = [
        (floor(min(distances) * 10**6) / 10**6, ceil(max(distances) * 10**6) / 10**6)
        for distances in distances_by_side
    ]
    assert compute_bounds(table) == expected_bounds


def test_compute_bounds_matches_wythoff_rounding_errors():
    expected_bounds = [(-1 / PHI**2, 0), (0, 1 / PHI)]
    assert np.allclose(compute_bounds(WYTHOFF.load_table()), expected_bounds, atol=2e-6)


def test_max_antidiagonal_lag_covers_bounds():
    def get_first_side_bounds(stored_table):
        return np.array(compute_bounds(stored_table.load_table())[0])

    # The k-th upper queen, in column x, is on antidiagonal 2 x + k. A lower queen is near phi x.
    upper_bounds = 2 * get_first_side_bounds(UPPER_COLUMNS)
    lower_bounds = PHI * get_first_side_bounds(LOWER_COLUMNS) + get_first_side_bounds(QUEENS)
    assert np.ptp([*upper_bounds, *lower_bounds]) < (MAX_ANTIDIAGONAL_LAG + 1) * PHI**3


def test_max_lower_run_length_matches_table():
    table = QUEENS.load_table()
    first_states = [state for _, _, state in list_first_nodes(table, 2000)]
    windows = [first_states, *compute_window_closure(table, MAX_LOWER_RUN_LENGTH)]
    side_strings = ["".join(str(table.outputs[state][0]) for state in window) for window in windows]
    lower_runs = [run for sides in side_strings for run in sides.split("1")]
    assert max(map(len, lower_runs)) == MAX_LOWER_RUN_LENGTH
