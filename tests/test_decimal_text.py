"""Parsing and formatting of integers."""

import re
import sys
from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chessbits._io.decimal_text import (
    abbreviate_integer,
    format_count,
    format_decimal,
    parse_decimal,
    parse_number_expression,
    quote_text,
)

DIGITS = "1234567890" * 5


@pytest.mark.parametrize("text", ["50000", "50_000", "5e4", "5E+4", "0.5e5", "50.00e3", "050000"])
def test_parse_number_expression_accepts_each_notation(text):
    assert parse_number_expression(text) == 50_000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10^9+7", 10**9 + 7),
        ("1e9+7", 10**9 + 7),
        ("1e+9+7", 10**9 + 7),
        ("1e18-1", 10**18 - 1),
        ("1-1", 0),
        ("10^100", 10**100),
        ("1e100", 10**100),
        ("1^99999999999999", 1),
        ("0^0", 1),
        ("1.50e1", 15),
        ("1.05e2", 105),
    ],
)
def test_parse_number_expression_is_exact(text, expected):
    assert parse_number_expression(text) == expected


def test_parse_number_expression_accepts_max_digits():
    assert parse_number_expression("9e99999") == 9 * 10**99999
    assert parse_number_expression("9" * 100_000) == 10**100_000 - 1


@pytest.mark.parametrize(
    "text", ["10^100000", "1e100000", "9e999999999", "2^99999999999", "1" + "0" * 100_000], ids=len
)
def test_parse_number_expression_rejects_too_many_digits(text):
    with pytest.raises(ValueError, match="more than 100,000 digits"):
        parse_number_expression(text)


@pytest.mark.parametrize(
    "text",
    [
        *("", "-1", "1e-1", "1_", "0x10", "1,000", "\u0663", "10^10^10", "nan", " 1", "1.5"),
        *("1-2", "1+2+3", "1+"),
    ],
)
def test_parse_number_expression_rejects_malformed_or_negative(text):
    with pytest.raises(ValueError, match="is not a non-negative integer"):
        parse_number_expression(text)


def test_parse_number_expression_rejects_fraction():
    with pytest.raises(ValueError, match=r"'1\.25e1' is not an integer"):
        parse_number_expression("1.25e1")


@given(st.text("0123456789_^eE.+-", max_size=8))
def test_parse_number_expression_matches_decimal_module(text):
    number = None
    with suppress(ValueError):
        number = parse_number_expression(text)
    if number is not None:
        first_operand, addend = re.fullmatch(r"(.*?)((?<![eE])[-+].*)?", text).groups("0")
        base, _, exponent = first_operand.partition("^")
        expected = int(base) ** int(exponent) if exponent else Decimal(first_operand)
        assert number - int(addend) == expected


@given(st.integers(0, 9000), st.integers(-(10**9), 10**9))
def test_format_decimal_round_trips_at_any_length(zero_count, factor):
    text = f"{factor}{'0' * zero_count}" if factor else "0"
    assert format_decimal(factor * 10**zero_count) == text
    assert parse_decimal(text) == factor * 10**zero_count


def test_format_decimal_preserves_interpreter_digit_limit():
    original_limit = sys.get_int_max_str_digits()
    parse_decimal(format_decimal(10**5000))
    assert sys.get_int_max_str_digits() == original_limit


def test_abbreviate_integer_shortens_past_45_digits():
    assert abbreviate_integer(int(DIGITS[:45])) == DIGITS[:45]
    assert abbreviate_integer(int(DIGITS[:46])) == "123456789012...567890123456 (46 digits)"
    assert abbreviate_integer(1 << 4_000_000) == "a number of over a million digits"


def test_quote_text_truncates_past_45_characters():
    assert quote_text(DIGITS[:45]) == repr(DIGITS[:45])
    assert quote_text(DIGITS[:46]) == repr(DIGITS[:40] + "...")


def test_format_count_pluralizes():
    assert [format_count(count, "cell") for count in range(3)] == ["0 cells", "1 cell", "2 cells"]
