"""Streams that are written together with their answers, so that no update is applied twice."""

from collections.abc import Iterator

from chessbits._backend import kernels
from chessbits._buffers import allocate_uint64_buffer
from chessbits._typing import Progress, Sink
from chessbits.pawns._formats import BaseStream
from chessbits.pawns._rules import Rule, is_staircase

_MAX_SHORT_LINE_COUNT = 30

type EvaluatedChunks = Iterator[tuple[memoryview, memoryview]]
"""Chunks of keys, each with the position's value after each key."""


class CheckableStream(BaseStream):
    """A stream on which a program can be checked."""

    def _iter_evaluated_chunks(self, rule: Rule) -> EvaluatedChunks:
        """Yield all keys with their values under `rule`. Those of initial pawns are unspecified.

        A subclass overrides this if it computes the values anyway.
        """
        board = kernels.pawns_board.PawnBoard(is_staircase(rule))
        for keys in self._iter_key_chunks():
            values = allocate_uint64_buffer(len(keys))
            board.apply_updates(keys, values)
            yield keys, values


def count_lines(stream: BaseStream) -> int:
    """Return the number of pawns and updates in `stream`, which is the measure of its size."""
    return stream.pawns + stream.updates


def count_text_lines(stream: BaseStream) -> int:
    return count_lines(stream) + 2  # the lines `N M` and `Q`


def is_short(stream: BaseStream) -> bool:
    """Return whether the text of `stream` fits on one screen."""
    return count_text_lines(stream) <= _MAX_SHORT_LINE_COUNT


def write_with_answers(
    stream: CheckableStream,
    rule: Rule,
    stream_file: Sink,
    answers_file: Sink,
    progress: Progress | None = None,
) -> None:
    """Write `stream` and its answers under `rule` in one pass. `progress` counts lines."""
    _AnswerWritingStream(stream, rule, answers_file).write(stream_file, progress)


class _AnswerWritingStream(BaseStream):
    """The same text as `stream`. Generating it writes the answers to `answers_file`."""

    def __init__(self, stream: CheckableStream, rule: Rule, answers_file: Sink) -> None:
        self.cells = stream.cells
        self.pawns = stream.pawns
        self.updates = stream.updates
        self._evaluated_chunks = stream._iter_evaluated_chunks(rule)
        self._answers_file = answers_file

    def _iter_key_chunks(self) -> Iterator[memoryview]:
        format_answers = kernels.pawns_text.format_answers
        key_offset = 0
        for keys, values in self._evaluated_chunks:
            start = max(self.pawns - key_offset, 0)
            stop = count_lines(self) - key_offset
            self._answers_file.write(format_answers(values[start:stop], "winners"))
            key_offset += len(keys)
            yield keys
