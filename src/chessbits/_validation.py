"""Validates the arguments of public functions. Each error names the parameter and its value."""

from collections.abc import Buffer, Collection, Sequence
from operator import index

lazy import numpy as np

from chessbits._io.decimal_text import abbreviate_integer, format_decimal
from chessbits._typing import ArrayLike, IntArray, Integer


def validate_integer(
    value: Integer, name: str, minimum: int | None = 0, maximum: int | None = None
) -> int:
    """Return the argument `name` as an int, if it lies in [`minimum`, `maximum`]."""
    try:
        number = index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    if type(value) is not int and getattr(value, "mask", False):  # numpy.ma ignores it in __index__
        raise ValueError(f"{name} must be an integer, not a masked value")
    if minimum is not None and number < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {abbreviate_integer(number)}")
    if maximum is not None and number > maximum:
        limit = _format_limit(maximum)
        raise ValueError(f"{name} must be at most {limit}, not {abbreviate_integer(number)}")
    return number


def validate_integer_element(
    value: Integer, name: str, minimum: int | None = 0, maximum: int | None = None
) -> int:
    """Validate an element of a collection. A bool is rejected, since it implies a mask."""
    if type(value).__name__ == "bool":  # matches numpy.bool too, without importing NumPy
        raise TypeError(f"{name} must be an integer, not bool")
    return validate_integer(value, name, minimum, maximum)


def validate_int64_array(values: ArrayLike, name: str) -> IntArray:
    """Return the argument `name` as a C-contiguous int64 array, if that changes no value."""
    _reject_bools_and_masks(values, name)
    array = np.asarray(values)
    if array.dtype.kind not in "iu" and not isinstance(values, np.ndarray):
        array = np.asarray(values, object)  # or NumPy would round [1, 2**63] to floats
    if array.dtype.kind not in "iuO":
        raise TypeError(f"{name} must be integers, not {array.dtype}")
    if array.dtype.kind != "i":
        # Of unsigned integers, only the largest can overflow.
        unchecked_values = array.flat if array.dtype.kind == "O" else [array.max(initial=0)]
        for value in unchecked_values:
            number = validate_integer_element(value, f"each of {name}", minimum=None)
            if not -(2**63) <= number < 2**63:
                raise ValueError(
                    f"{name} must fit in int64, and {abbreviate_integer(number)} does not"
                )
    return np.asarray(array, np.int64, order="C")


def validate_choice[Choice: str](value: str, name: str, choices: Collection[Choice]) -> Choice:
    """Return the argument `name` as the member of `choices` that it equals."""
    for choice in choices:
        if choice == value:
            return choice
    raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def _reject_bools_and_masks(values: object, name: str) -> None:
    """Check `values` and its nested sequences, since np.asarray converts both to integers."""
    if isinstance(values, Sequence) and not isinstance(values, (str, range, Buffer)):
        other_types = {
            element_type
            for element_type in set(map(type, values))
            if element_type is not int and not issubclass(element_type, np.integer)
        }
        if not other_types:  # the usual case needs no loop in Python
            return
        for element in values:
            if type(element) in other_types:
                _reject_bools_and_masks(element, name)
    elif isinstance(values, np.ndarray) and np.any(getattr(values, "mask", False)):
        raise ValueError(f"some of the {name} are masked: fill them, or leave them out")
    elif not isinstance(values, range) and np.asarray(values).dtype == np.bool:
        raise TypeError(f"{name} must be integers, not bool")


def _format_limit(limit: int) -> str:
    """Return `limit` as text, in the form 10^n if it is a large power of ten."""
    exponent = len(format_decimal(limit)) - 1
    if exponent > 6 and limit == 10**exponent:
        return f"10^{exponent}"
    return abbreviate_integer(limit)
