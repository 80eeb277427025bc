"""Computes the answer to each update of a stream."""

from io import BytesIO
from typing import Literal

from chessbits._backend import kernels
from chessbits._io.output import write_chunks
from chessbits._typing import Chunks, Progress, Target
from chessbits._validation import validate_choice
from chessbits.pawns._formats import StreamSource
from chessbits.pawns._rules import Rule, is_staircase
from chessbits.pawns._stream_reader import StreamReader

type AnswerFormat = Literal["winners", "values", "moves"]


def solve(source: StreamSource, rule: Rule, *, show: AnswerFormat = "winners") -> bytes:
    """Return one line for each update of the stream `source`, in logarithmic time per update.

    `rule` is "winner" or "gap-xor". `show` is "winners", "values" or, for "winner", "moves".
    A stream may have up to 10^18 cells.

    >>> solve(b"9 1\\n5 1\\n2\\n1 6 1\\n2 6\\n", "winner", show="moves")
    b'Bob\\nAlice 5 1\\n'
    """
    file = BytesIO()
    write_answers(file, source, rule, show=show)
    return file.getvalue()


def write_answers(
    file: Target,
    source: StreamSource,
    rule: Rule,
    *,
    show: AnswerFormat = "winners",
    progress: Progress | None = None,
) -> None:
    """Write the result of `solve` to `file` as `source` arrives. `progress` counts input bytes.

    Only the pawns on the board are in memory. An invalid line raises InputError, after the
    answers to the preceding lines are written.
    """
    write_chunks(file, iter_answer_chunks(source, rule, show, progress), flush=True)


def iter_answer_chunks(
    source: StreamSource,
    rule: Rule,
    show: AnswerFormat = "winners",
    progress: Progress | None = None,
) -> Chunks:
    """Yield the result of `solve` in chunks, each with its line count."""
    choices = ("winners", "values", "moves") if is_staircase(rule) else ("winners", "values")
    validate_choice(show, "show", choices)
    format_answers = kernels.pawns_text.format_answers
    reader = StreamReader(source, rule, progress)
    reader.skip_to_updates()
    for keys, results in reader.read_updates(find_moves=(show == "moves")):
        yield format_answers(results, show), len(keys)
