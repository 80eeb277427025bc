"""Verifies terms in a file or in memory.

A file is compared with the expected text, and only its first line and a differing line are parsed.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import TypeIs

lazy import numpy as np
lazy import numpy.typing as npt

from chessbits._io.decimal_text import abbreviate_integer, format_count, parse_decimal
from chessbits._io.expected_output import ExpectedOutput
from chessbits._io.reader import Reader, validate_field_count
from chessbits._typing import IntArray, Integer, Progress, Source
from chessbits._validation import validate_int64_array, validate_integer, validate_integer_element
from chessbits._verdict import Verdict
from chessbits.queens._format_detection import TermFileLayout, detect_layout
from chessbits.queens._formats import TermFormat, format_range
from chessbits.queens._registry import get_sequence, infer_sequence_id
from chessbits.queens._sequences import OeisSequence, split_range
from chessbits.queens._strict_reader import FormatViolationError, StrictBFileReader
lazy from chessbits.queens._identification import PREFIX_TERM_COUNT, identify_sequence

_MAX_TERM_COUNT = 10**18  # more than any file has
_HEAD_TERM_COUNT = 128  # a short file then does not pay for a whole chunk of expected text
_BATCH_FIELD_COUNT = 1024  # of a long line; only a batch that differs is checked term by term

type TermCollection = Sequence[Integer] | npt.NDArray[np.integer]
type _TermRecord = list[str]  # the fields of one term: its index if the file has one, and itself


def verify(
    source: Source | TermCollection,
    sequence: str | None = None,
    *,
    start: Integer | None = None,
    count: Integer | None = None,
    strict: bool = False,
    progress: Progress | None = None,
) -> Verdict:
    """Check a b-file, or terms without indices that begin at index `start` or at the offset.

    `source` is a file, or a sequence or one-dimensional array of terms, in which each term counts
    as one line. Bytes are always a file's contents, and a str is always a path. `sequence` defaults
    to the ID in a file name such as b065188.txt, or else A275895. With `count`, there must be
    exactly that many terms. With `strict`, a file must also follow the OEIS's rules for an upload.

    It takes linear time, and constant memory for a file. `progress` counts the bytes of a file, or
    else terms. A line that cannot be parsed, or whose index is past the limits of `term`, raises
    InputError.

    >>> print(verify(b"0 0\\n1 2\\n2 5\\n"))
    line 3: A275895(2) is 4, not 5
    >>> print(verify([8, 10, 12], start=5))
    right: 3 terms of A275895, n = 5 to 7
    >>> print(verify(b"0, 2, 4\\n", count=4))
    line 2: expected 4 terms, found only 3
    """
    file = None if _is_term_collection(source) else source  # a pandas Series has a name too
    oeis_sequence = get_sequence(sequence or infer_sequence_id(file))
    count = None if count is None else validate_integer(count, "count", minimum=1)
    first_index = oeis_sequence.validate_range(start, count or 1)
    start = None if start is None else first_index
    if strict and start is not None:
        raise ValueError(
            "strict checks a complete b-file, and cannot be combined with "
            f"start={abbreviate_integer(start)}"
        )
    if _is_term_collection(source):
        if strict:
            raise ValueError(f"strict requires source to be a file, not {type(source).__name__}")
        return _verify_array(_validate_terms(source), oeis_sequence, start, count, progress)
    reader_class = StrictBFileReader if strict else Reader
    reader = reader_class(source, progress, split_long_lines=True)
    try:
        with reader.wrap_value_errors():
            return _verify_file(reader, oeis_sequence, start, count, strict)
    except FormatViolationError as error:
        return Verdict(str(error), error.line_number)


def _is_term_collection(source: object) -> TypeIs[TermCollection]:
    if isinstance(source, (str, bytes, bytearray, memoryview)):
        return False
    return isinstance(source, Sequence) or hasattr(source, "__array__")


def _validate_terms(source: TermCollection) -> IntArray:
    """Return `source` as an array of int64 or, if a term is too large for that, of objects."""
    try:
        terms = validate_int64_array(source, "terms")  # type: ignore[arg-type]
    except ValueError:  # a masked or nested element is rejected again here
        integers = [validate_integer_element(term, "each term", minimum=None) for term in source]
        terms = np.array(integers, object)
    if terms.ndim != 1:
        raise ValueError(f"source must be one-dimensional, but its shape is {terms.shape}")
    return terms


def _verify_array(
    terms: IntArray,
    sequence: OeisSequence,
    start: int | None,
    count: int | None,
    progress: Progress | None,
) -> Verdict:
    if not len(terms) and count is None:
        raise ValueError("source has no terms")
    checked_terms = terms[:count]
    first_index = sequence.validate_range(start, len(checked_terms))
    for chunk_start, chunk_size in split_range(first_index, len(checked_terms)):
        chunk_array_index = chunk_start - first_index
        actual_terms = checked_terms[chunk_array_index : chunk_array_index + chunk_size]
        expected_terms = sequence.compute_array(chunk_start, chunk_size)
        is_mismatch = actual_terms != expected_terms
        if is_mismatch.any():
            array_index = chunk_array_index + int(is_mismatch.argmax())
            expected_term = int(expected_terms[array_index - chunk_array_index])
            index = first_index + array_index
            message = _describe_term(sequence, index, expected_term, int(terms[array_index]))
            if array_index < PREFIX_TERM_COUNT:
                message += identify_sequence(terms[:PREFIX_TERM_COUNT].tolist(), start, sequence)
            return Verdict(message, array_index + 1)
        if progress:
            progress(chunk_size)
    if count is not None and len(terms) != count:
        return Verdict(_describe_count(count, len(terms)), len(checked_terms) + 1)
    return _make_success_verdict(sequence, first_index, len(terms))


def _verify_file(
    reader: Reader, sequence: OeisSequence, start: int | None, count: int | None, strict: bool
) -> Verdict:
    reader.skip_header_lines()
    first_fields = reader.read_fields()
    line_number = reader.line_number
    if not first_fields:
        if count is None:
            raise ValueError("the file ends with no terms")
        return Verdict(_describe_count(count, 0), line_number)
    layout = detect_layout(reader, first_fields, sequence, start)
    if strict and layout.start != sequence.offset:
        violation = f"a first index other than the offset, {sequence.offset}"
        raise FormatViolationError(violation, line_number)
    if not layout.has_indices:
        reader.begin_list()
    return _TermVerifier(reader, sequence, layout, count).check_file(first_fields, line_number)


def _describe_term(sequence: OeisSequence, index: int, expected_term: int, actual_term: int) -> str:
    return (
        f"{sequence.oeis_id}({abbreviate_integer(index)}) is {abbreviate_integer(expected_term)}, "
        f"not {abbreviate_integer(actual_term)}"
    )


def _describe_count(expected_count: int, actual_count: int) -> str:
    """Describe an incorrect number of terms. An excessive `actual_count` is a lower bound."""
    actual_text = f"only {actual_count}" if actual_count < expected_count else "more"
    return f"expected {format_count(expected_count, 'term')}, found {actual_text}"


def _make_success_verdict(sequence: OeisSequence, start: int, count: int) -> Verdict:
    return Verdict(
        f"right: {format_count(count, 'term')} of {sequence.oeis_id}, "
        f"n = {abbreviate_integer(start)} to {abbreviate_integer(start + count - 1)}"
    )


class _TermVerifier:
    """Compares the lines of `reader` with `count` terms of `sequence`, or any number for None."""

    def __init__(
        self, reader: Reader, sequence: OeisSequence, layout: TermFileLayout, count: int | None
    ) -> None:
        self._reader = reader
        self._sequence = sequence
        self._layout = layout
        self._count = count
        self._start = sequence.offset if layout.start is None else layout.start
        max_count = count or _MAX_TERM_COUNT
        if sequence.max_index is not None:
            max_count = min(max_count, sequence.max_index - self._start + 1)
        term_format: TermFormat = "bfile" if layout.has_indices else "lines"
        chunks = format_range(sequence, self._start, max_count, term_format, _HEAD_TERM_COUNT)
        self._expected = ExpectedOutput(chunks)

    def check_file(self, first_fields: list[str], first_line_number: int) -> Verdict:
        """Check the line with `first_fields`, which is already consumed, and all later lines."""
        if (mismatch := self._check_line(first_fields)) is not None:
            return Verdict(mismatch.message, first_line_number)  # detect_layout may have read on
        while True:
            self._expected.skip_matching_lines(self._reader, by_field=not self._layout.has_indices)
            if not self._reader.has_next_line():
                break
            if (mismatch := self._check_line(self._reader.read_fields())) is not None:
                return mismatch
        term_count = self._expected.count_consumed_lines()
        if self._count is not None and term_count < self._count:
            return Verdict(_describe_count(self._count, term_count), self._reader.line_number)
        return _make_success_verdict(self._sequence, self._start, term_count)

    def _check_line(self, fields: list[str]) -> Verdict | None:
        """Consume the expected terms for a line with `fields`, or return its first mismatch."""
        if not self._layout.has_indices:
            fields = self._skip_matching_fields(fields)
        records = self._split_records(fields)
        for record in records:
            expected_line = self._expected.peek_line()
            # Compare the text first, because _find_mismatch counts lines, which is slow.
            if " ".join(record).encode() != expected_line:
                mismatch = self._find_mismatch(record, records)
                if mismatch is not None:
                    return mismatch
            self._expected.consume_lines(expected_line + b"\n")
        return None

    def _skip_matching_fields(self, fields: list[str]) -> list[str]:
        """Consume the batches of terms in `fields` that match as text, and return the rest."""
        for batch_start in range(0, len(fields), _BATCH_FIELD_COUNT):
            batch_text = "\n".join(fields[batch_start : batch_start + _BATCH_FIELD_COUNT]) + "\n"
            if not self._expected.consume_lines(batch_text.encode()):
                return fields[batch_start:]
        return []

    def _split_records(self, fields: list[str]) -> Iterator[_TermRecord]:
        if not self._layout.has_indices:
            return ([field] for field in fields)
        validate_field_count(fields, "index term")
        return iter([fields])

    def _find_mismatch(
        self, record: _TermRecord, later_records: Iterator[_TermRecord]
    ) -> Verdict | None:
        """Return how `record` differs from the next expected one, or None for "-0" versus "0".

        `later_records` is the rest of the current line.
        """
        sequence = self._sequence
        line_number = self._reader.line_number  # before _build_hints moves the cursor
        correct_count = self._expected.count_consumed_lines()
        expected_index = self._start + correct_count
        index = parse_decimal(record[0]) if self._layout.has_indices else expected_index
        term = parse_decimal(record[-1])
        if correct_count == self._count:
            return Verdict(_describe_count(correct_count, correct_count + 1), line_number)
        if index != expected_index:
            message = self._describe_index(index, expected_index)
        else:
            sequence.validate_range(index, 1, "index")  # past the limit, no line is expected
            expected_term = parse_decimal(self._expected.peek_line().split()[-1].decode())
            if term == expected_term:
                return None
            message = _describe_term(sequence, index, expected_term, term)
        if correct_count < PREFIX_TERM_COUNT:
            message += self._build_hints(correct_count, chain([record], later_records))
        return Verdict(message, line_number)

    def _describe_index(self, index: int, expected_index: int) -> str:
        sequence = self._sequence
        index_text = abbreviate_integer(index)
        expected_text = abbreviate_integer(expected_index)
        if index < sequence.offset:
            return f"{sequence.oeis_id} starts at index {sequence.offset}, not {index_text}"
        if index > expected_index:
            return f"index {expected_text} is missing: this line has {index_text}"
        problem = "repeated" if index >= self._start else "out of order"
        return f"index {index_text} is {problem}: expected index {expected_text}"

    def _build_hints(self, correct_count: int, unchecked_records: Iterator[_TermRecord]) -> str:
        """Name the sequence that the file's first terms match, and say how the file was read."""
        prefix, start = self._read_prefix(correct_count, unchecked_records)
        sequence_hint = identify_sequence(prefix, start, self._sequence)
        # Two correct lines, or a match with a sequence, confirm that the file is a b-file.
        if self._layout.has_indices and (correct_count >= 2 or sequence_hint):
            return sequence_hint
        return sequence_hint + self._layout.hint

    def _read_prefix(
        self, correct_count: int, unchecked_records: Iterator[_TermRecord]
    ) -> tuple[list[int], int | None]:
        """Return the file's first terms and, if it is known, their first index.

        This consumes input, up to PREFIX_TERM_COUNT terms, a malformed line or a gap in the
        indices. `unchecked_records` is the rest of the current line.
        """
        prefix = self._sequence.compute_list(self._start, correct_count)
        start = self._layout.start
        later_lines = iter(self._reader.read_fields, [])
        later_records = chain.from_iterable(map(self._split_records, later_lines))
        records = chain(unchecked_records, later_records)
        with suppress(ValueError, FormatViolationError):
            for record in islice(records, PREFIX_TERM_COUNT - correct_count):
                if self._layout.has_indices:
                    implied_start = parse_decimal(record[0]) - len(prefix)
                    if prefix and implied_start != start:
                        break
                    start = implied_start
                prefix.append(parse_decimal(record[-1]))
        return prefix, start
