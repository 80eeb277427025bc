"""Tests of `fill`, `array` and `at`."""

import ctypes
from array import array
from bisect import bisect
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from random import Random

import numpy as np
import pytest
from helpers import capture_output
from hypothesis import given
from hypothesis import strategies as st
from queens_helpers import DERIVED_SEQUENCE_IDS, RUN_LENGTH_IDS, format_lines
from queens_oracles import floor_divide_by_phi

from chessbits import queens
from chessbits._definitions.zeckendorf import WORD_LIMIT, compute_fibonacci
from chessbits.queens._registry import SEQUENCES
from chessbits.queens._sequences import INT64_INDEX_LIMIT, check_64_bit_range

pytestmark = pytest.mark.kernels

RANDOM_ACCESS_IDS = [oeis_id for oeis_id in queens.IDS if oeis_id not in RUN_LENGTH_IDS]


class ArrayConvertible:
    """Exposes `values` to NumPy through `__array__`, as a pandas Series does."""

    def __init__(self, values):
        self._values = values

    def __array__(self, dtype=None, copy=None):
        return np.asarray(self._values, dtype)


@pytest.mark.parametrize("start", [None, 0, 12345, 2**63 - 500, 10**19])
def test_fill_accepts_any_uint64_buffer(backend, start):
    misaligned_buffer = memoryview(bytearray(8001))[1:].cast("Q")
    for buffer in [
        array("Q", bytes(8000)),
        np.zeros((10, 100), np.uint64),
        (ctypes.c_uint64 * 1000)(),
        misaligned_buffer,
    ]:
        queens.fill(buffer, start)
        assert array("Q", bytes(buffer)).tolist() == queens.terms(1000, start)


@given(st.integers(0, 10**18), st.integers(0, 900))
def test_fill_does_not_overrun_buffer(start, count):
    padding = [7] * 64
    buffer = np.full(count + 128, 7, np.uint64)
    queens.fill(buffer[64 : 64 + count], start)
    assert buffer.tolist() == padding + queens.terms(count, start) + padding


def test_fill_writes_disjoint_slices_from_threads():
    buffer = np.zeros(3_000_000, np.uint64)
    slice_size = 1_500_000

    def fill_slice(start):
        queens.fill(buffer[start : start + slice_size], start, "A275896")

    with ThreadPoolExecutor(2) as executor:
        list(executor.map(fill_slice, (0, slice_size)))
    assert buffer.tolist() == queens.terms(len(buffer), sequence="A275896")


def test_fill_reaches_uint64_limit(backend):
    overflow_column = floor_divide_by_phi(2**64) - 10
    while queens.term(overflow_column) < 2**64:
        overflow_column += 1
    buffer = array("Q", bytes(800))
    queens.fill(buffer, overflow_column - 100)
    assert buffer.tolist() == queens.terms(100, overflow_column - 100)
    with pytest.raises(ValueError, match="does not fit in uint64"):
        queens.fill(buffer, overflow_column - 99)
    assert buffer.tolist() == queens.terms(100, overflow_column - 100)


def test_fill_accepts_index_past_uint64_if_term_fits(backend):
    lower_column = queens.term(2**63, "A275893")
    assert lower_column > 2**64
    buffer = array("Q", [0])
    queens.fill(buffer, lower_column)
    assert buffer[0] == queens.term(lower_column)


@pytest.mark.parametrize(("dtype", "limit"), [(np.int64, 2**63), (np.uint64, 2**64)])
def test_fill_rejects_overflow_before_last_term(dtype, limit):
    last_column = floor_divide_by_phi(limit) + 10
    while queens.term(last_column) >= limit:
        last_column += 1
    buffer = np.zeros(1000, dtype)
    with pytest.raises(ValueError, match=f"does not fit in {dtype.__name__}"):
        queens.fill(buffer, last_column - 999)
    assert not buffer.any()


@pytest.mark.parametrize("oeis_id", queens.IDS)
def test_array_equals_terms(backend, oeis_id):
    terms = queens.array(500, 70, sequence=oeis_id)
    assert terms.dtype == np.int64
    assert terms.tolist() == queens.terms(500, 70, oeis_id)
    assert queens.array(0, sequence=oeis_id).shape == (0,)


def test_array_differences_are_signed():
    assert np.diff(queens.array(5)).tolist() == [2, 2, -3, 2]


@pytest.mark.parametrize("oeis_id", ["A065185", "A276325"])
def test_fill_and_write_reject_negative_uint64_terms(oeis_id):
    buffer = np.zeros(10**4, np.uint64)
    with pytest.raises(ValueError, match=r"the term -\d+ is negative"):
        queens.fill(buffer, sequence=oeis_id)
    assert not buffer.any()
    with pytest.raises(ValueError, match=r"the term -\d+ is negative"):
        capture_output(queens.write, 10**4, sequence=oeis_id, format="u64")
    queens.fill(buffer[:1], 3, oeis_id)
    assert buffer[0] == 2


def test_fill_stores_quadratic_terms_between_int64_and_uint64_limits():
    start = 2_500_000_000
    buffer = np.zeros(9, np.uint64)
    queens.fill(buffer, start, "A275897")
    assert buffer.tolist() == queens.terms(9, start, "A275897")
    with pytest.raises(ValueError, match="does not fit in int64"):
        queens.array(9, start, "A275897")
    with pytest.raises(ValueError, match="does not fit in int64"):
        queens.at([9, start], "A275897")


@pytest.mark.parametrize("oeis_id", queens.IDS)
def test_at_equals_term_and_preserves_shape(backend, oeis_id):
    random = Random(oeis_id)
    max_digits_by_id = dict.fromkeys(RUN_LENGTH_IDS, 3) | {"A275897": 9, "A275898": 9}
    max_digit_count = max_digits_by_id.get(oeis_id, 18)
    indices = [random.randint(1, 10 ** random.randint(1, max_digit_count)) for _ in range(138)]
    terms = queens.at(np.reshape(indices, (2, 69)).T, sequence=oeis_id)
    assert (terms.dtype, terms.shape) == (np.int64, (69, 2))
    assert terms.T.ravel().tolist() == [queens.term(index, oeis_id) for index in indices]


@pytest.mark.parametrize("oeis_id", ["A275895", "A065188"])
def test_at_equals_term_near_fibonacci_numbers(backend, oeis_id):
    indices = [compute_fibonacci(k) + offset for k in range(3, 92) for offset in (-1, 0, 1, 2)]
    assert max(indices) > WORD_LIMIT
    expected_terms = [queens.term(index, oeis_id) for index in indices]
    assert queens.at(indices, sequence=oeis_id).tolist() == expected_terms


@pytest.mark.parametrize("oeis_id", RANDOM_ACCESS_IDS)
@pytest.mark.parametrize(
    "boundary", [INT64_INDEX_LIMIT, WORD_LIMIT, 2**62, 2**63 - 20, 2_027_800_000]
)
def test_formulas_do_not_overflow(backend, oeis_id, boundary):
    """The oracle is the formula on an array of Python integers, which cannot overflow."""
    for start in boundary - 40, boundary - 20, boundary:
        indices = range(start, start + 20)
        expected_terms = SEQUENCES[oeis_id](np.array(indices, object)).tolist()
        assert queens.terms(20, start, oeis_id) == expected_terms
        text = capture_output(queens.write, 20, start, oeis_id, format="lines")
        assert text == format_lines(expected_terms)
        fits_int64 = max(expected_terms) < 2**63
        for function, arguments in (queens.array, (20, start)), (queens.at, (indices,)):
            with nullcontext() if fits_int64 else pytest.raises(ValueError, match="does not fit"):
                assert function(*arguments, oeis_id).tolist() == expected_terms


@pytest.mark.parametrize(
    ("is_signed", "minimum", "maximum"), [(True, -(2**63), 2**63 - 1), (False, 0, 2**64 - 1)]
)
def test_check_64_bit_range_boundaries(is_signed, minimum, maximum):
    check_64_bit_range([minimum, maximum], is_signed)
    for term in minimum - 1, maximum + 1:
        with pytest.raises(ValueError, match=f"the term {term} "):
            check_64_bit_range([5, term], is_signed)


def test_at_accepts_max_run_length_index_unsorted():
    _, last_term = queens.terms(2, 10**8 - 1, "A275885")
    assert queens.at([10**8, 1], "A275885").tolist() == [last_term, 2]


def test_array_reaches_int64_limit_of_triangular_numbers():
    overflow_index = bisect(
        range(2**32), 2**63 - 1, lo=1, key=lambda index: queens.term(index, "A275898")
    )
    expected_terms = queens.terms(51, overflow_index - 50, "A275898")[:50]
    assert queens.array(50, overflow_index - 50, "A275898").tolist() == expected_terms
    assert queens.term(overflow_index, "A275898") >= 2**63
    with pytest.raises(ValueError, match="does not fit"):
        queens.array(50, overflow_index - 49, "A275898")


@pytest.mark.parametrize("oeis_id", DERIVED_SEQUENCE_IDS)
@pytest.mark.parametrize("spacing", [1, 3, 7, 15, 17, 40])
def test_at_handles_dense_and_sparse_indices(oeis_id, spacing):
    indices = np.random.default_rng(0).integers(1, 5000 * spacing, 5000)
    terms = queens.array(5000 * spacing, 1, oeis_id)
    assert np.array_equal(queens.at(indices, oeis_id), terms[indices - 1])


def test_at_does_not_modify_indices():
    indices = np.arange(1_100_000)
    assert np.array_equal(queens.at(indices), queens.array(len(indices)))
    assert np.array_equal(indices, np.arange(len(indices)))


def test_at_accepts_scalar_and_empty_list():
    assert queens.at(5).shape == ()
    assert queens.at(5) == 8
    assert queens.at([]).shape == (0,)


@pytest.mark.parametrize(
    ("call", "error_type", "message"),
    [
        (lambda: queens.fill(memoryview(bytes(8)).cast("Q")), TypeError, "read-only"),
        (lambda: queens.fill(np.zeros(4, np.int32)), TypeError, "int64 or uint64"),
        (lambda: queens.fill(np.zeros(4)), TypeError, "int64 or uint64"),
        (lambda: queens.fill(np.zeros(4, ">u8")), TypeError, "int64 or uint64"),
        (lambda: queens.fill(np.zeros(4, np.uint64)[::2]), ValueError, "contiguous"),
        (lambda: queens.array(-1), ValueError, "count must be at least 0"),
        (lambda: queens.at([1, -1]), ValueError, r"min\(indices\) must be at least 0"),
        (lambda: queens.at([1, 0], "A065188"), ValueError, "at least 1, the offset of A065188"),
        (lambda: queens.at([1, 10**9], "A275885"), ValueError, "the maximum index of A275885"),
        (lambda: queens.at([1.0]), TypeError, "integer"),
        (lambda: queens.at(np.ma.array([5, 6], mask=[0, 1])), ValueError, "masked"),
        (lambda: queens.at(np.array([1, 9]) > 3), TypeError, "not bool"),
        (lambda: queens.at(ArrayConvertible(np.array([1, 9]) > 3)), TypeError, "not bool"),
        (lambda: queens.at(np.array([1, True], object)), TypeError, "not bool"),
        (lambda: queens.array(2, 4 * 10**18, "A275893"), ValueError, "does not fit"),
        (lambda: queens.at([4 * 10**18], "A275893"), ValueError, "does not fit"),
    ],
)
def test_array_functions_reject_invalid_arguments(backend, call, error_type, message):
    with pytest.raises(error_type, match=message):
        call()
