"""Validates the arguments of `write`, and sends a formatted range of terms to a file."""

from itertools import chain
from typing import Literal, get_args

from chessbits._io.decimal_text import abbreviate_integer
from chessbits._io.output import write_chunks
from chessbits._typing import Integer, Progress, Target
from chessbits._validation import validate_choice, validate_integer
from chessbits.queens._formats import TermFormat, format_header, format_range
from chessbits.queens._registry import GREEDY_QUEENS_ID, get_sequence, infer_sequence_id
from chessbits.queens._tables import GreedySequence

type TermMethod = Literal["automaton", "greedy"]

FORMATS: tuple[TermFormat, ...] = get_args(TermFormat.__value__)
METHODS: tuple[TermMethod, ...] = get_args(TermMethod.__value__)


def write(
    file: Target,
    count: Integer,
    start: Integer | None = None,
    sequence: str | None = None,
    *,
    format: TermFormat = "bfile",
    method: TermMethod = "automaton",
    header: bool = False,
    progress: Progress | None = None,
) -> None:
    """Write `count` terms from index `start` to `file`, after two comment lines if `header`.

    It costs one `term`, then linear time and constant memory. Indices have the limits of `term`,
    and with `format="u64"` every term must fit in uint64. `method="greedy"` has the limits of
    `greedy`, and needs about half a byte per term. The amounts passed to `progress` sum to `count`.
    `sequence` defaults to the ID in a file name such as b065188.txt, or else A275895.

    >>> import io
    >>> write(file := io.BytesIO(), 3, start=5)
    >>> file.getvalue()
    b'5 8\\n6 10\\n7 12\\n'
    """
    oeis_sequence = get_sequence(sequence or infer_sequence_id(file))
    count = validate_integer(count, "count")
    start = oeis_sequence.validate_range(start, count)
    validate_choice(format, "format", FORMATS)
    validate_choice(method, "method", METHODS)
    if header and format == "u64":
        raise ValueError("header requires a text format, not format='u64'")
    if method == "greedy" and (start or oeis_sequence.oeis_id != GREEDY_QUEENS_ID):
        raise ValueError(
            f"method='greedy' requires sequence={GREEDY_QUEENS_ID} and start=0, "
            f"not sequence={oeis_sequence.oeis_id} and start={abbreviate_integer(start)}"
        )
    term_source = GreedySequence(count) if method == "greedy" else oeis_sequence
    if format == "u64":
        term_source.check_range_fits(start, count, is_signed=False)
    indices = range(start, start + count)
    header_chunks = [(format_header(oeis_sequence, indices, method), 0)] if header else []
    term_chunks = format_range(term_source, start, count, format)
    write_chunks(file, chain(header_chunks, term_chunks), progress)
