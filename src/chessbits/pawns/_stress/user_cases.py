"""The user's own streams, which replace the generated cases."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from glob import glob

from chessbits._io.reader import InputError
from chessbits.pawns._formats import BaseStream
from chessbits.pawns._rules import Rule
from chessbits.pawns._stream_reader import StreamReader, validate_stream
from chessbits.pawns._stress.checkable_stream import CheckableStream, EvaluatedChunks

type ReplayableSource = bytes | str | os.PathLike[str] | BaseStream
"""A stream that can be read more than once: its bytes, its path, or a `Stream`."""

_ANSWER_EXTENSIONS = (".out", ".ans")


@dataclass(frozen=True)
class UserCase(CheckableStream):
    """A validated stream from the user. The program receives it in normalized lines."""

    shape: str  # the name of the input, which a report shows instead of a shape
    cells: int
    pawns: int
    updates: int
    source: ReplayableSource
    answer_paths: tuple[str, ...] = ()  # files of the answers that the user expects

    def _iter_key_chunks(self) -> Iterator[memoryview]:
        return (keys for keys, _ in self._iter_evaluated_chunks("gap-xor"))  # the cheaper rule

    def _iter_evaluated_chunks(self, rule: Rule) -> EvaluatedChunks:
        reader = StreamReader(self.source, rule)
        for keys in reader.read_initial_pawns():
            yield keys, keys  # the values of initial pawns are never used
        yield from reader.read_updates()


def load_user_cases(inputs: Sequence[ReplayableSource]) -> list[UserCase]:
    """Validate each stream of `inputs`, where a directory stands for its *.in files."""
    if isinstance(inputs, (str, bytes, os.PathLike)):
        input_type = type(inputs).__name__
        raise TypeError(f"inputs must be a list, such as ['updates.txt'], not {input_type}")
    if not inputs:
        raise ValueError("inputs must not be empty")
    user_cases = []
    for number, source in enumerate(inputs, 1):
        if not isinstance(source, (str, os.PathLike)):
            user_cases.append(_load_user_case(source, f"input {number}"))
        elif os.path.isdir(source):
            user_cases += _load_directory(os.fspath(source))
        else:
            user_cases.append(_load_user_case(source, str(source)))
    return user_cases


def _load_directory(directory: str) -> Iterator[UserCase]:
    """Yield the *.in files that are not hidden, in order of name, with their answer files."""
    paths = [os.path.join(directory, name) for name in sorted(glob("*.in", root_dir=directory))]
    stream_paths = list(filter(os.path.isfile, paths))
    if not stream_paths:
        raise ValueError(f"the directory {directory} contains no *.in files")
    for path in stream_paths:
        candidate_paths = [path.removesuffix(".in") + extension for extension in _ANSWER_EXTENSIONS]
        yield _load_user_case(path, path, tuple(filter(os.path.isfile, candidate_paths)))


def _load_user_case(
    source: ReplayableSource, name: str, answer_paths: tuple[str, ...] = ()
) -> UserCase:
    try:
        sizes = validate_stream(source)
    except InputError as error:
        raise InputError(error.line, error.cause, name) from None
    return UserCase(name, *sizes, source, answer_paths)
