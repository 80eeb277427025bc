"""Validation of the integer and array arguments of public functions."""

from array import array
from collections import deque

import numpy as np
import pytest

from chessbits import bishops, pawns, queens
from chessbits._validation import validate_int64_array, validate_integer

MASKED_SCALAR = np.ma.array(5, mask=True)
MASKED_ARRAY = np.ma.array([5, 6], mask=[False, True])


@pytest.mark.parametrize(
    ("maximum", "expected_text"),
    [(10**6, "1000000"), (10**7, r"10\^7"), (10**7 + 1, "10000001"), (100, "100")],
)
def test_validate_integer_formats_maximum(maximum, expected_text):
    with pytest.raises(ValueError, match=f"^n must be at most {expected_text}, not {maximum + 1}$"):
        validate_integer(maximum + 1, "n", maximum=maximum)


def test_validate_integer_includes_both_limits():
    assert [validate_integer(n, "n", 3, 4) for n in (3, 4)] == [3, 4]
    with pytest.raises(ValueError, match=r"^n must be at least 3, not 2$"):
        validate_integer(2, "n", 3, 4)


def test_validate_integer_names_rejected_type():
    with pytest.raises(TypeError, match=r"^n must be an integer, not float$"):
        validate_integer(1.0, "n")


@pytest.mark.parametrize(
    "values",
    [
        [5, 6],
        (np.int8(5), 6),
        range(5, 7),
        deque([5, 6]),
        array("H", [5, 6]),
        np.array([5, 6], np.uint64),
        np.array([5, 6], object),
        np.ma.array([5, 6], mask=False),
        [np.ma.array(5, mask=False), np.array(6)],
    ],
    ids=repr,
)
def test_validate_int64_array_accepts_integer_collections(values):
    result = validate_int64_array(values, "indices")
    assert (result.dtype, result.tolist()) == (np.int64, [5, 6])


@pytest.mark.parametrize(
    "values",
    [
        [True, 2],
        (2, np.True_),
        deque([2, False]),
        [[1, 2], [3, True]],
        [np.array([True]), np.array([2])],
        np.array([True, 2], object),
        np.array([True]),
    ],
    ids=repr,
)
def test_validate_int64_array_rejects_bools(values):
    with pytest.raises(TypeError, match=r"indices must be .*, not bool"):
        validate_int64_array(values, "indices")


@pytest.mark.parametrize(
    "values",
    [MASKED_ARRAY, [MASKED_ARRAY], [[MASKED_ARRAY]], [1, MASKED_SCALAR], list(MASKED_ARRAY)],
    ids=["array", "list of arrays", "nested list", "scalar in list", "masked constant"],
)
def test_validate_int64_array_rejects_masked_values(values):
    with pytest.raises(ValueError, match="indices are masked"):
        validate_int64_array(values, "indices")


@pytest.mark.parametrize(
    "call",
    [
        lambda: queens.at([True, 2]),
        lambda: pawns.Game(9).update([True, 2], 1),
        lambda: pawns.Game(9, [(True, 1)]),
        lambda: bishops.count(3, 2, blocked=[True, 2]),
        lambda: bishops.rank(3, [True, 2]),
    ],
)
def test_public_functions_reject_bools_in_collections(backend, call):
    with pytest.raises(TypeError, match="not bool"):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda: queens.term(MASKED_SCALAR),
        lambda: queens.terms(MASKED_SCALAR),
        lambda: queens.at([MASKED_ARRAY]),
        lambda: bishops.count(8, MASKED_SCALAR),
        lambda: bishops.count(MASKED_SCALAR, 2),
        lambda: bishops.count(8, 2, blocked=[MASKED_SCALAR]),
        lambda: pawns.Game(9).add(MASKED_SCALAR, 1),
        lambda: pawns.Game(9).add(1, MASKED_SCALAR),
        lambda: pawns.Game(9, [(5, 1)]).remove(MASKED_SCALAR),
        lambda: pawns.Game(9, [(MASKED_SCALAR, 1)]),
        lambda: MASKED_SCALAR in pawns.Game(9, [(5, 1)]),
    ],
)
def test_public_functions_reject_masked_values(backend, call):
    with pytest.raises(ValueError, match="masked"):
        call()
