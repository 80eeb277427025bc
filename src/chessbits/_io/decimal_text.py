"""Converts between integers and decimal text: exactly, and past Python's limit of 4300 digits."""

import re

lazy from flint import fmpz

lazy from chessbits._flint_cleanup import register_flint_cleanup

MAX_DIGITS = 100_000
_MAX_NATIVE_DIGITS = 640  # the lowest limit that sys.set_int_max_str_digits accepts
_NATIVE_INT_BOUND = 10**_MAX_NATIVE_DIGITS
_MAX_DISPLAY_LENGTH = 45  # characters of a value in a message, which then fits on one line
_DIGITS_PATTERN = "[0-9]+(?:_[0-9]+)*"
_POWER_PATTERN = rf"\^({_DIGITS_PATTERN})"
_SCIENTIFIC_PATTERN = rf"(?:\.([0-9]+))?[eE]\+?({_DIGITS_PATTERN})"
_EXPRESSION_PATTERN = (
    rf"({_DIGITS_PATTERN})(?:{_POWER_PATTERN}|{_SCIENTIFIC_PATTERN})?([-+]{_DIGITS_PATTERN})?"
)


def format_decimal(number: int) -> str:
    """Return `str(number)`, at any length."""
    if abs(number) < _NATIVE_INT_BOUND:
        return str(number)
    register_flint_cleanup()
    return str(fmpz(number))


def parse_decimal(text: str) -> int:
    """Parse a field of a file: ASCII digits, with an optional sign."""
    if text.isascii() and text.isdigit() and len(text) <= _MAX_NATIVE_DIGITS:
        return int(text)
    if not re.fullmatch("[-+]?[0-9]+", text):
        raise ValueError(f"{quote_text(text)} is not a decimal integer")
    if len(text) <= _MAX_NATIVE_DIGITS:
        return int(text)
    register_flint_cleanup()
    return int(fmpz(text.lstrip("+")))


def parse_number_expression(text: str) -> int:
    """Parse a non-negative integer such as 50000, 50_000, 5e4, 1.5e6, 10^100 or 1e9+7.

    >>> parse_number_expression("1.5e3"), parse_number_expression("2^10-1")
    (1500, 1023)
    """
    if text.isascii() and text.isdigit() and len(text) <= MAX_DIGITS:
        return parse_decimal(text)
    match = re.fullmatch(_EXPRESSION_PATTERN, text)
    if not match:
        raise ValueError(
            f"{quote_text(text)} is not a non-negative integer, such as 50000, 5e4 or 1e9+7"
        )
    groups = [group.replace("_", "") for group in match.groups("")]
    integer_part, power, fraction, decimal_exponent, addend = groups
    if power:
        factor, base, exponent = 1, parse_decimal(integer_part), parse_decimal(power)
    else:
        fraction = fraction.rstrip("0")
        factor, base = parse_decimal(integer_part + fraction), 10
        exponent = parse_decimal(decimal_exponent or "0") - len(fraction)
    if exponent < 0:
        raise ValueError(f"{quote_text(text)} is not an integer")
    # This bound on the bit length avoids computing a power that is far past the limit.
    if (base.bit_length() - 1) * exponent <= 4 * MAX_DIGITS:
        number: int = factor * base**exponent + parse_decimal(addend or "0")
        if number < 0:
            raise ValueError(f"{quote_text(text)} is not a non-negative integer")
        if not has_too_many_digits(number):
            return number
    raise ValueError(f"{quote_text(text)} has more than {MAX_DIGITS:,} digits, which is the limit")


def has_too_many_digits(number: int) -> bool:
    """Return whether `number` has more than MAX_DIGITS digits."""
    # A digit is over 3.32 bits, so the bit length settles most cases without computing the power.
    return number.bit_length() > 3.32 * MAX_DIGITS and number >= 10**MAX_DIGITS


def abbreviate_integer(number: int) -> str:
    """Return `number` as text for a message, without its middle digits if it is long."""
    if number.bit_length() > 40 * MAX_DIGITS:
        return "a number of over a million digits"
    text = format_decimal(number)
    if len(text) <= _MAX_DISPLAY_LENGTH:
        return text
    return f"{text[:12]}...{text[-12:]} ({len(text)} digits)"


def quote_text(text: str) -> str:
    """Return the repr of `text` for a message, truncated if it is long."""
    return repr(text if len(text) <= _MAX_DISPLAY_LENGTH else text[:40] + "...")


def format_count(count: int, noun: str) -> str:
    """Return `count` with `noun` in the singular or the plural: "1 pawn" or "2 pawns"."""
    suffix = "" if count == 1 else "s"
    return f"{abbreviate_integer(count)} {noun}{suffix}"
