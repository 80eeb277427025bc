"""Helpers that the queens' tests share."""

from chessbits import queens
from chessbits._io.decimal_text import format_decimal

TABLE_SEQUENCE_IDS = queens.IDS[:9]
DERIVED_SEQUENCE_IDS = queens.IDS[9:]
RUN_LENGTH_IDS = ("A275885", "A275886", "A275887")


def format_b_file(terms, start):
    """Return the b-file of `terms`, the first of which has the index `start`."""
    lines = (f"{format_decimal(n)} {format_decimal(term)}\n" for n, term in enumerate(terms, start))
    return "".join(lines).encode()


def format_lines(terms):
    return "".join(f"{format_decimal(term)}\n" for term in terms).encode()
