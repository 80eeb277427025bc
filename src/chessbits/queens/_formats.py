"""The formats of a range of terms: a b-file, one term per line, a DATA line, or binary."""

import sys
from collections.abc import Callable
from itertools import chain
from typing import Literal

import chessbits
from chessbits._backend import kernels
from chessbits._buffers import allocate_uint64_buffer
from chessbits._io.decimal_text import abbreviate_integer, format_decimal
from chessbits._typing import Chunks
from chessbits.queens._sequences import (
    CHUNK_TERM_COUNT,
    INT64_INDEX_LIMIT,
    OeisSequence,
    split_range,
)
from chessbits.queens._tables import KEY_BIASES, TableSequence, compute_key_offsets

type TermFormat = Literal["bfile", "lines", "data", "u64"]

type _ChunkEncoder = Callable[[int, int], bytes | memoryview]
"""Returns the bytes of a chunk, given its first index and its size. Chunks must be consecutive."""

_CHUNK_LINE_COUNT = 1 << 14  # their text fits in the L2 cache
_DATA_SEPARATOR = b", "
# No term has much over twice the digits of its index, so below this bound `str` accepts it.
_MAX_NATIVE_INDEX_BITS = 1000


def format_header(sequence: OeisSequence, indices: range, method: str) -> bytes:
    """Return two comment lines: the definition of `sequence`, then `indices` and the version."""
    if indices:
        extent = f"for n = {abbreviate_integer(indices[0])}..{abbreviate_integer(indices[-1])}"
    else:
        extent = "with no terms"
    return (
        f"# {sequence.oeis_id}: {sequence.definition}\n"
        f"# Table of a(n) {extent}, made by chessbits {chessbits.__version__} ({method}).\n"
    ).encode()


def format_range(
    sequence: OeisSequence, start: int, count: int, format: TermFormat, head_count: int = 0
) -> Chunks:
    """Yield `count` terms from index `start` in `format`. For "u64" they must fit in uint64.

    A chunk ends after the first `head_count` terms, for a caller that may need no more.
    """
    encode_chunk, max_chunk_size = _choose_encoder(sequence, start, format)
    head_count = min(head_count, count)
    head_ranges = split_range(start, head_count, max_chunk_size)
    tail_ranges = split_range(start + head_count, count - head_count, max_chunk_size)
    for chunk_start, chunk_size in chain(head_ranges, tail_ranges):
        chunk = encode_chunk(chunk_start, chunk_size)
        if format == "data" and chunk_start + chunk_size == start + count:
            chunk = bytes(chunk).removesuffix(_DATA_SEPARATOR) + b"\n"
        yield chunk, chunk_size


def _choose_encoder(
    sequence: OeisSequence, start: int, format: TermFormat
) -> tuple[_ChunkEncoder, int]:
    """Return an encoder for the terms from index `start` on, and its best chunk size."""
    if format == "u64":
        return _make_uint64_encoder(sequence), CHUNK_TERM_COUNT
    has_indices = format == "bfile"
    terminator = _DATA_SEPARATOR if format == "data" else b"\n"
    if isinstance(sequence, TableSequence):
        return _make_key_encoder(sequence, start, has_indices, terminator), _CHUNK_LINE_COUNT
    return _make_array_encoder(sequence, has_indices, terminator), CHUNK_TERM_COUNT


def _make_uint64_encoder(sequence: OeisSequence) -> _ChunkEncoder:
    terms = allocate_uint64_buffer(0)

    def encode_chunk(chunk_start: int, chunk_size: int) -> bytes | memoryview:
        nonlocal terms
        if len(terms) != chunk_size:
            terms = allocate_uint64_buffer(chunk_size)
        sequence.fill_buffer(terms, chunk_start)
        if sys.byteorder == "little":
            return terms.cast("B")
        # Reversing the terms, and then all their bytes, swaps the bytes of each term.
        return terms[::-1].tobytes()[::-1]

    return encode_chunk


def _make_key_encoder(
    sequence: TableSequence, start: int, has_indices: bool, terminator: bytes
) -> _ChunkEncoder:
    """Return a text encoder that uses keys, so that only the two bases are converted to decimal."""
    bases = sequence.compute_bases(start)
    key_offsets = compute_key_offsets(bases)
    base_digits = format_decimal(bases[0]), format_decimal(bases[1])
    formatter = kernels.queens_formatter.TermFormatter(
        format_decimal(start), base_digits, KEY_BIASES, has_indices, terminator
    )
    keys = allocate_uint64_buffer(0)

    def encode_chunk(chunk_start: int, chunk_size: int) -> memoryview:
        nonlocal keys
        if len(keys) != chunk_size:
            keys = allocate_uint64_buffer(chunk_size)
        sequence.fill_buffer(keys, chunk_start, key_offsets)
        return formatter.format_keys(keys)

    return encode_chunk


def _make_array_encoder(
    sequence: OeisSequence, has_indices: bool, terminator: bytes
) -> _ChunkEncoder:
    """Return a text encoder that converts each term of an array to decimal."""

    def encode_chunk(chunk_start: int, chunk_size: int) -> bytes:
        terms = sequence.compute_array(chunk_start, chunk_size)
        if terms.dtype == object or chunk_start + chunk_size > INT64_INDEX_LIMIT:
            return _format_long_terms(terms.tolist(), chunk_start, has_indices, terminator)
        format_terms = kernels.queens_formatter.format_terms
        return format_terms(terms.data, chunk_start, has_indices, terminator)

    return encode_chunk


def _format_long_terms(terms: list[int], start: int, has_indices: bool, terminator: bytes) -> bytes:
    """Return the lines of `terms` from index `start`, where either may exceed 64 bits."""
    numbers = chain.from_iterable(enumerate(terms, start)) if has_indices else terms
    is_native = start.bit_length() < _MAX_NATIVE_INDEX_BITS
    fields = numbers if is_native else map(format_decimal, numbers)
    line_format = ("%s %s" if has_indices else "%s") + terminator.decode()
    return ((line_format * len(terms)) % tuple(fields)).encode()
