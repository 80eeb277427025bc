"""Formats terms as decimal text: the fallback of cython/queens_formatter.pyx.

A line is an index and a space if `has_indices`, then a term, then `terminator` (1 or 2 bytes).
"""

import sys
from collections.abc import Sequence
from itertools import chain, count
from typing import Any

lazy from flint import fmpz

lazy from chessbits._flint_cleanup import register_flint_cleanup


class TermFormatter:
    """Formats consecutive lines from the index `start` on. `start` and `bases` are decimal text.

    A key represents a term. Its top bit is the side, and `base_keys[side]` represents
    `bases[side]`.
    """

    def __init__(
        self,
        start: str,
        bases: tuple[str, str],
        base_keys: tuple[int, int],
        has_indices: bool,
        terminator: bytes,
    ) -> None:
        # Unlike int, fmpz converts to and from text at any length.
        is_short = max(map(len, (start, *bases))) < sys.int_info.str_digits_check_threshold
        integer_type: Any = int
        if not is_short:
            register_flint_cleanup()
            integer_type = fmpz
        self._next_index = integer_type(start)
        self._key_offsets = [
            key - integer_type(base) for base, key in zip(bases, base_keys, strict=True)
        ]
        self._has_indices = has_indices
        self._terminator = terminator

    def format_keys(self, keys: memoryview) -> memoryview:
        """Return the lines of `keys`. The result is valid only until the next call."""
        key_offsets = self._key_offsets
        terms = [key - key_offsets[key >> 63] for key in keys]
        text = format_terms(terms, self._next_index, self._has_indices, self._terminator)
        self._next_index += len(keys)
        return memoryview(text)


def format_terms(terms: Sequence[int], start: int, has_indices: bool, terminator: bytes) -> bytes:
    """Return the lines of `terms`. The kernel requires a buffer of int64, and uint64 indices."""
    fields = chain.from_iterable(zip(count(start), terms)) if has_indices else terms
    line_format = ("%s %s" if has_indices else "%s") + terminator.decode()
    return ((line_format * len(terms)) % tuple(fields)).encode()
