"""Identifies the sequence, or the shifted copy of one, that the first terms of a file match."""

from collections.abc import Iterator

from chessbits.queens._registry import SEQUENCES
from chessbits.queens._sequences import OeisSequence
from chessbits.queens._tables import TableSequence

PREFIX_TERM_COUNT = 64  # the terms that are compared; all sequences differ well before that
_MIN_TERM_COUNT = 10  # fewer small terms match one of the thousands of shifted copies by chance
_MAX_SHIFT = 10  # of indices or of terms; covers off-by-one errors and wrong offsets
_MAX_DERIVED_INDEX = 10**5  # past this, computing the derived sequences would delay the verdict


def identify_sequence(prefix: list[int], start: int | None, expected_sequence: OeisSequence) -> str:
    """Return a hint that names the match of `prefix`, or "" if that is `expected_sequence` or none.

    `start` is the index of `prefix[0]`. If it is None, each sequence's own offset is assumed.
    """
    if len(prefix) < _MIN_TERM_COUNT:
        return ""
    matches = [
        (shift_count, sequence is not expected_sequence, description)
        for sequence in SEQUENCES.values()
        for shift_count, description in _find_shifted_matches(prefix, start, sequence)
    ]
    shift_count, is_other_sequence, description = min(matches, default=(0, False, ""))
    if not shift_count and not is_other_sequence:
        return ""
    return f"; its first {len(prefix)} terms are {description}"


def _find_shifted_matches(
    prefix: list[int], start: int | None, sequence: OeisSequence
) -> Iterator[tuple[int, str]]:
    """Yield the number of nonzero shifts and a description, for each match with `sequence`."""
    start = sequence.offset if start is None else start
    if start > _MAX_DERIVED_INDEX and not isinstance(sequence, TableSequence):
        return
    shifted_starts = range(max(start - _MAX_SHIFT, sequence.offset), start + _MAX_SHIFT + 1)
    nearby_terms = sequence.compute_list(shifted_starts.start, len(shifted_starts) + len(prefix))
    for array_index, shifted_start in enumerate(shifted_starts):
        candidate_terms = nearby_terms[array_index : array_index + len(prefix)]
        term_shift = prefix[0] - candidate_terms[0]
        if abs(term_shift) > _MAX_SHIFT:
            continue
        if [term + term_shift for term in candidate_terms] != prefix:
            continue
        index_shift = shifted_start - start
        if shift_count := bool(index_shift) + bool(term_shift):
            argument = f"n{_format_addend(index_shift)}"
            formula = f"{sequence.oeis_id}({argument}){_format_addend(term_shift)}"
            yield shift_count, f"a shifted copy, {formula}"
        else:
            yield 0, f"those of {sequence.oeis_id}"


def _format_addend(addend: int) -> str:
    """Return " + 2" for 2, " - 2" for -2, and "" for 0."""
    sign = "-" if addend < 0 else "+"
    return f" {sign} {abs(addend)}" if addend else ""
