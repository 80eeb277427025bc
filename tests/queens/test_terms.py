"""Tests of `term`, `terms` and `greedy`."""

import sys
from functools import cache
from random import Random

import numpy as np
import pytest
import queens_oracles
from helpers import capture_output, run_on_both_backends
from hypothesis import given, settings
from hypothesis import strategies as st
from queens_helpers import DERIVED_SEQUENCE_IDS, RUN_LENGTH_IDS, TABLE_SEQUENCE_IDS
from queens_oracles import floor_divide_by_phi
from queens_published_data import FAR_QUEENS, QUEENS

import chessbits
from chessbits import queens
from chessbits._definitions.zeckendorf import WORD_DIGITS, compute_fibonacci
from chessbits.queens._registry import SEQUENCES
from chessbits.queens._tables import GreedySequence

pytestmark = pytest.mark.kernels

FORMULA_IDS = [oeis_id for oeis_id in DERIVED_SEQUENCE_IDS if oeis_id not in RUN_LENGTH_IDS]
WORD_BOUNDARIES = [
    compute_fibonacci(word_index * WORD_DIGITS + digit_index)
    for word_index in range(5)
    for digit_index in (1, 2, 3)
]

# Indices of any size, and indices near the Fibonacci numbers at which words and blocks end.
indices = st.one_of(
    st.integers(1, 10**60),
    st.builds(
        lambda boundaries, offset: max(1, sum(boundaries) + offset),
        st.lists(st.sampled_from(WORD_BOUNDARIES)),
        st.integers(-500, 5),
    ),
)


@cache
def compute_oracle_terms():
    """Return a prefix of each sequence, by ID, from its definition."""
    with chessbits.use("compiled"):
        rows = queens.greedy(800_000)
    wythoff_terms = queens_oracles.compute_wythoff_terms(10**5)
    return queens_oracles.derive_sequences(rows) | {"A002251": wythoff_terms}


def assert_range_equals_single_terms(count, start, oeis_id):
    expected_terms = [queens.term(index, oeis_id) for index in range(start, start + count)]
    assert run_on_both_backends(lambda: queens.terms(count, start, oeis_id)) == [expected_terms] * 2


def test_terms_and_greedy_match_naive_placement(backend):
    expected_terms = queens_oracles.place_queens_by_antidiagonals(700)
    assert queens.greedy(700) == queens.terms(700) == expected_terms


@pytest.mark.parametrize("oeis_id", QUEENS)
def test_terms_match_published_values(backend, oeis_id):
    offset, expected_terms = QUEENS[oeis_id]
    assert queens.terms(len(expected_terms), sequence=oeis_id) == expected_terms
    for index, expected_term in enumerate(expected_terms, offset):
        assert queens.term(index, oeis_id.lower()) == expected_term


def test_term_matches_published_values_at_large_indices(backend):
    assert {index: queens.term(index) for index in FAR_QUEENS} == FAR_QUEENS


def test_ids_all_have_oracle_and_published_values():
    assert set(compute_oracle_terms()) == set(QUEENS) == set(queens.IDS)
    assert len(queens.IDS) == 27


@pytest.mark.parametrize("oeis_id", queens.IDS)
def test_terms_match_definitions(backend, oeis_id):
    expected_terms = compute_oracle_terms()[oeis_id]
    offset, _ = QUEENS[oeis_id]
    assert queens.terms(10**5, sequence=oeis_id) == expected_terms[: 10**5]
    sample_size = 5 if oeis_id in RUN_LENGTH_IDS else 50
    for position in Random(oeis_id).sample(range(5000), sample_size):
        terms = queens.terms(3, offset + position, oeis_id)
        assert terms == expected_terms[position : position + 3]


def test_automaton_matches_greedy_on_ten_million_terms():
    with chessbits.use("compiled"):
        greedy_output = capture_output(queens.write, 10**7, format="u64", method="greedy")
        assert capture_output(queens.write, 10**7, format="u64") == greedy_output


@given(st.integers(0, 3000))
def test_greedy_matches_terms_at_any_count(count):
    assert run_on_both_backends(lambda: queens.greedy(count)) == [queens.terms(count)] * 2


def test_greedy_sequence_rejects_non_sequential_start(backend):
    sequence = GreedySequence(9)
    assert sequence.compute_list(0, 2) == [0, 2]
    for start in 1, 3:
        with pytest.raises(ValueError, match=f"start must be 2, the next column, not {start}"):
            sequence.compute_list(start, 1)
    assert sequence.compute_list(2, 2) == [4, 1]


@given(indices, st.sampled_from(TABLE_SEQUENCE_IDS))
def test_term_matches_naive_table_evaluation(backend, index, oeis_id):
    sequence = SEQUENCES[oeis_id]
    table = sequence.table.load_table()
    table_index = index - sequence.offset
    state = 0
    for digit in queens_oracles.compute_zeckendorf_digits(table_index):
        state = table.children[state][digit]
    side, term_offset = table.outputs[state]
    line_value = sequence.table.slopes[side] * table_index + floor_divide_by_phi(table_index + 1)
    assert queens.term(index, oeis_id) == line_value + term_offset + sequence.offset


@given(indices, st.integers(0, 900), st.sampled_from(TABLE_SEQUENCE_IDS))
def test_terms_match_term_for_table_sequences(start, count, oeis_id):
    assert_range_equals_single_terms(count, start, oeis_id)


@pytest.mark.parametrize("oeis_id", FORMULA_IDS)
@settings(max_examples=10)
@given(st.one_of(indices, st.integers(10**100, 10**100 + 10**6)), st.integers(0, 40))
def test_terms_match_term_for_derived_sequences(oeis_id, start, count):
    assert_range_equals_single_terms(count, start, oeis_id)


@pytest.mark.parametrize("oeis_id", ["A065185", "A275890", "A275885", "A275898"])
def test_term_is_independent_of_access_order(oeis_id):
    expected_terms = compute_oracle_terms()[oeis_id]
    for index in *range(1, 2000), *range(2100, 1900, -1), *range(1, 200, 2), 7, 7, 8, 9, 8:
        assert queens.term(index, oeis_id) == expected_terms[index - 1]


def test_term_reads_ahead_only_for_consecutive_indices(monkeypatch):
    sequence = SEQUENCES["A275901"]
    compute_list = sequence.compute_list
    counts = []

    def record_call(start, count):
        counts.append(count)
        return compute_list(start, count)

    monkeypatch.setattr(sequence, "_cached_range", (0, []))
    monkeypatch.setattr(sequence, "compute_list", record_call)
    for index in *range(1500), 10**6, 5:
        queens.term(index, "A275901")
    assert counts == [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 512, 1, 1]


@settings(max_examples=25)
@given(st.integers(10**100, 10**100 + 10**9))
def test_term_satisfies_derived_identities_at_large_indices(backend, n):
    def get_term(oeis_id, index=n):
        return queens.term(index, oeis_id)

    assert get_term("A065185") == get_term("A065188") - n
    assert get_term("A275888") == get_term("A275884", n + 1) - get_term("A275884")
    assert get_term("A275889") == get_term("A199134", n + 1) - get_term("A199134")
    upper_count = get_term("A275890")
    lower_count = get_term("A275891")
    assert get_term("A275884", upper_count) <= n < get_term("A275884", upper_count + 1)
    assert get_term("A199134", lower_count) <= n < get_term("A199134", lower_count + 1)
    assert get_term("A275892") == upper_count - lower_count

    column = get_term("A275901")
    row = get_term("A275902")
    antidiagonal = get_term("A276783")
    assert get_term("A275895", column) == row
    assert column + row == antidiagonal
    assert get_term("A275899", n + 1) == column + 1
    assert get_term("A275900", n + 1) == row + 1
    assert get_term("A276324", n + 1) == antidiagonal + 1
    assert get_term("A276325", n + 1) == column - row
    cell_number = antidiagonal * (antidiagonal + 1) // 2 + column
    assert get_term("A275897", n + 1) == get_term("A275898", n + 1) - 1 == cell_number

    # Count the queens on earlier antidiagonals independently, one side at a time.
    lower_crossing = floor_divide_by_phi(antidiagonal)
    earlier_count = 0
    for count_id, is_upper, crossing_column in [
        ("A275890", True, antidiagonal - lower_crossing),
        ("A275891", False, lower_crossing),
    ]:
        start = crossing_column - 30
        nearby_queens = enumerate(queens.terms(60, start), start)
        earlier_count += get_term(count_id, start)
        earlier_count += sum(
            x + y < antidiagonal and (y >= x) == is_upper for x, y in nearby_queens
        )
    assert earlier_count == n


@given(indices)
def test_term_satisfies_table_identities(n):
    assert queens.term(queens.term(n), "A275896") == n
    assert queens.term(queens.term(n, "A002251"), "A002251") == n
    upper_column = queens.term(n, "A275894")
    assert queens.term(upper_column) == upper_column + n
    lower_column = queens.term(n, "A275893")
    assert queens.term(lower_column) < lower_column
    upper_count = lower_column - n
    assert queens.term(upper_count - 1, "A275894") < lower_column
    assert queens.term(upper_count, "A275894") > lower_column


def test_term_inverts_near_digit_limit(backend):
    n = Random(1).randrange(10**99_998, 10**99_999)
    assert queens.term(queens.term(n), "A275896") == n


@pytest.mark.parametrize(
    ("call", "error_type", "message"),
    [
        (lambda: queens.term(-1), ValueError, "n must be at least 0"),
        (lambda: queens.term(1.0), TypeError, "n must be an integer"),
        (lambda: queens.term(None), TypeError, "n must be an integer"),
        (lambda: queens.term(0, "A065188"), ValueError, "at least 1, the offset of A065188, not 0"),
        (lambda: queens.term(1, "A000045"), ValueError, "unknown sequence"),
        (lambda: queens.term(10**100_000), ValueError, "^n=1000.* 100,000 digits"),
        (lambda: queens.terms(2, 10**100_000 - 1), ValueError, "count=2 .* 100,000 digits"),
        (lambda: queens.terms(-1), ValueError, "count must be at least 0"),
        (lambda: queens.greedy(10**10 + 1), ValueError, r"count must be at most 10\^10"),
        (lambda: queens.term(10**8 + 1, "A275885"), ValueError, "n=100000001 exceeds 100,000,000"),
        (lambda: queens.terms(2, 10**8, "A275887"), ValueError, "count=2 exceeds 100,000,000"),
        (lambda: queens.terms(2, sequence=275895), TypeError, "an ID such as"),
    ],
)
def test_term_functions_reject_invalid_arguments(backend, call, error_type, message):
    with pytest.raises(error_type, match=message):
        call()


def test_greedy_sequence_accepts_max_count():
    with chessbits.use("compiled"):  # the kernel's bitsets are committed only as they are used
        assert GreedySequence(10**10).compute_list(0, 3) == [0, 2, 4]


@pytest.mark.parametrize(
    ("function", "max_count"), [(queens.terms, sys.maxsize), (queens.array, sys.maxsize // 8)]
)
def test_terms_and_array_reject_count_past_address_space(function, max_count):
    with pytest.raises(ValueError, match=f"at most {max_count},"):
        function(max_count + 1)


def test_term_functions_accept_numpy_integers(backend):
    assert queens.term(np.uint64(2**63)) == queens.term(2**63)
    assert queens.terms(np.int8(3), np.int64(5)) == [8, 10, 12]
