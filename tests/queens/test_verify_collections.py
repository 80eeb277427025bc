"""Tests of `verify` on sequences and arrays of terms."""

from array import array

import numpy as np
import pytest
from helpers import capture_output
from hypothesis import given
from hypothesis import strategies as st
from queens_published_data import QUEENS

from chessbits import Verdict, queens

pytestmark = pytest.mark.kernels


class NamedArray(np.ndarray):
    """Has a `name`, as a pandas Series does."""

    name = "b065188"


@pytest.mark.parametrize(
    "terms",
    [
        [0, 2, 4, 1],
        (0, 2, np.int8(4), 1),
        array("i", [0, 2, 4, 1]),
        np.array([0, 2, 4, 1], np.uint8),
        np.array([0, 2, 4, 1], object),
        np.array([1, 4, 2, 0])[::-1],
        np.ma.array([0, 2, 4, 1], mask=False),
        np.array([0, 2, 4, 1]).view(NamedArray),
    ],
)
def test_verify_accepts_collection_types(backend, terms):
    assert queens.verify(terms) == Verdict("right: 4 terms of A275895, n = 0 to 3")


@pytest.mark.parametrize("oeis_id", QUEENS)
def test_verify_accepts_published_terms(oeis_id):
    _, terms = QUEENS[oeis_id]
    assert queens.verify(terms, oeis_id, count=len(terms))


@pytest.mark.parametrize("contents_type", [bytes, bytearray, memoryview])
def test_verify_treats_bytes_as_file_contents(contents_type):
    assert queens.verify(contents_type(b"0 0\n1 2\n"), count=2)
    with pytest.raises(ValueError, match="not UTF-8"):
        queens.verify(contents_type(bytes([0, 2, 4, 1])))


@given(
    st.sampled_from([0, 10**18, 2**63, 10**19, 10**40]),
    st.integers(0, 39_999),
    st.sampled_from([-1, 1, 2**64]),
)
def test_verify_reports_position_of_first_mismatch(start, position, error):
    terms = queens.terms(min(position + 5, 40_000), start)
    expected_term = terms[position]
    terms[position] += error
    terms[-1] += terms[-1] != terms[position]
    verdict = queens.verify(terms, start=start)
    assert verdict.line == position + 1
    assert verdict.message.startswith(
        f"A275895({start + position}) is {expected_term}, not {expected_term + error}"
    )


def test_verify_accepts_uint64_terms_past_int64():
    terms = np.empty(50, np.uint64)
    queens.fill(terms, 10**19)
    assert queens.verify(terms, start=10**19)
    terms[7] += 1
    assert queens.verify(terms, start=10**19).line == 8


def test_verify_identifies_other_sequence_as_for_file():
    text = capture_output(queens.write, 99, sequence="A065188", format="lines")
    verdict = queens.verify(queens.array(99, sequence="A065188"))
    assert verdict == Verdict("A275895(0) is 0, not 1; its first 64 terms are those of A065188", 1)
    assert queens.verify(text).message.startswith(verdict.message)


@pytest.mark.parametrize(
    ("terms", "line_number", "message"),
    [
        ([], 1, "expected 3 terms, found only 0"),
        ([0, 2], 3, "expected 3 terms, found only 2"),
        ([0, 2, 4, 1], 4, "expected 3 terms, found more"),
        ([0, 2, 4, 99], 4, "expected 3 terms, found more"),
        ([0, 3], 2, "A275895(1) is 2, not 3"),
    ],
)
def test_verify_count_rejects_other_lengths(terms, line_number, message):
    assert queens.verify(terms, count=3) == Verdict(message, line_number)


def test_verify_progress_sums_to_term_count():
    amounts = []
    assert queens.verify(queens.array(70_000), progress=amounts.append)
    assert sum(amounts) == 70_000


@pytest.mark.parametrize(
    ("terms", "options", "error_type", "message"),
    [
        ([False, 2], {}, TypeError, "not bool"),
        ([10**30, True], {}, TypeError, "not bool"),
        (np.array([False, True]), {}, TypeError, "not bool"),
        (np.ma.array([0, 2], mask=[0, 1]), {}, TypeError, "not MaskedConstant"),
        ([0, np.ma.array(2, mask=True)], {}, ValueError, "masked"),
        ([0, 2.0], {}, TypeError, "not float"),
        (np.array([0.0, 2.0]), {}, TypeError, "not float64"),
        (["0", "2"], {}, TypeError, "not str"),
        ([[0, 0], [1, 2]], {}, ValueError, r"one-dimensional, but its shape is \(2, 2\)"),
        (np.int64(0), {}, ValueError, "one-dimensional"),
        ([], {}, ValueError, "source has no terms"),
        ([0], {"strict": True}, ValueError, "strict requires source to be a file, not list"),
        ([1, 1], {"sequence": "A275885", "start": 10**8}, ValueError, "the maximum index"),
    ],
)
def test_verify_rejects_invalid_collection(terms, options, error_type, message):
    with pytest.raises(error_type, match=message):
        queens.verify(terms, **options)
