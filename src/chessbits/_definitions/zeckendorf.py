"""Zeckendorf representations of large integers, split into words that fit in 64 bits.

R(n), the parent of n, drops the last digit of n and rounds up. S(n) = n + R(n) appends a digit 0.
"""

from functools import lru_cache

WORD_DIGITS = 88  # the maximum for which the terms of every table fit in int64
_DIGITS_PER_32_BITS = 47  # rounded up


def compute_fibonacci(index: int) -> int:
    """Return F(index), where F(1) = F(2) = 1."""
    return _compute_fibonacci_pair(index)[0]


def _compute_fibonacci_pair(index: int) -> tuple[int, int]:
    """Return F(index) and F(index + 1), by fast doubling."""
    if not index:
        return 0, 1
    current, following = _compute_fibonacci_pair(index // 2)
    even_term = current * (2 * following - current)
    odd_term = current * current + following * following
    return (odd_term, even_term + odd_term) if index % 2 else (even_term, odd_term)


WORD_LIMIT = compute_fibonacci(WORD_DIGITS + 2)
"""The smallest integer that has more than WORD_DIGITS digits."""


def compute_parent(number: int) -> int:
    """Return R(number) = floor((number + 1) / phi).

    >>> [compute_parent(number) for number in range(8)]
    [0, 1, 1, 2, 3, 3, 4, 4]
    """
    numerator, denominator = _compute_convergent(number.bit_length() // 32 + 1)
    return (number + 1) * numerator // denominator


@lru_cache(maxsize=64)
def _compute_convergent(limb_count: int) -> tuple[int, int]:
    """Return a convergent of 1 / phi whose denominator exceeds `limb_count` 32-bit limbs.

    It gives the exact floor of each multiple of 1 / phi below that denominator.
    """
    return _compute_fibonacci_pair(_DIGITS_PER_32_BITS * limb_count + 2)


def split_into_words(number: int) -> list[int]:
    """Return the digits of `number` as words, the most significant first."""
    words: list[int] = []
    digit_count = number.bit_length() * 1441 // 1000  # a bit is just under 1.441 digits
    _append_words(number, digit_count // WORD_DIGITS + 1, words)
    return words


def _append_words(number: int, word_count: int, words: list[int]) -> None:
    """Append `number` to `words` as `word_count` words, by divide and conquer."""
    if word_count == 1:
        words.append(number)
        return
    low_count = (word_count + 1) // 2
    weight, parent_weight, power, bias, numerator, denominator = _compute_shift_constants(low_count)
    high_part = (number + bias) // power  # exact, or too large by 1
    while True:
        high_parent = (high_part + 1) * numerator // denominator
        low_part = number - weight * high_part - parent_weight * high_parent
        if low_part >= 0:
            break
        high_part -= 1
    _append_words(high_part, word_count - low_count, words)
    _append_words(low_part, low_count, words)


@lru_cache(maxsize=256)
def _compute_shift_constants(word_count: int) -> tuple[int, ...]:
    """Return the constants for a shift by `word_count` words, which are k digits.

    Appending k zeros to v gives F(k + 1) v + F(k) R(v), which is phi^k (v + e) with e between
    -0.18 and 0.28. The Lucas number L(k) approximates phi^k, and the bias is 0.22 of it.
    """
    parent_weight, weight = _compute_fibonacci_pair(word_count * WORD_DIGITS)
    power = 2 * weight - parent_weight
    bias = parent_weight // 2
    # F(k + 3) / F(k + 4) is a convergent that gives R(v) for any v of k digits.
    numerator = parent_weight + 2 * weight
    denominator = 2 * parent_weight + 3 * weight
    return weight, parent_weight, power, bias, numerator, denominator
