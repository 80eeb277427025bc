"""The failure that ends a stress run."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from chessbits._backend import use
from chessbits._process import Fault
from chessbits.pawns._rules import Rule
from chessbits.pawns._solver import solve
from chessbits.pawns._stress.case_builder import Case
from chessbits.pawns._stress.checkable_stream import CheckableStream
from chessbits.pawns._stress.user_cases import UserCase
lazy from chessbits.pawns._stress.case_files import FailureDirectory
lazy from chessbits.pawns._stress.failure_text import format_failure

type ShrinkingStatus = Literal["skipped", "too long", "stopped", "stalled", "finished"]
"""How shrinking ended. "stopped" is early, and "stalled" is because it no longer helped."""


@dataclass(frozen=True)
class Failure:
    """The `fault` on the smallest failing stream, and the `case` from which that was shrunk.

    `smallest_stream` has that stream's `cells`, `pawns` and `updates`, and `stdout_tail` the end
    of the program's output on it, without the answers. `is_reproduced` is whether one more run on
    it had the same kind of fault, or None if there was no such run. `matching_rule` is the other
    rule, if the output follows that one. `answer_path` is set if the fault is in an answer file
    beside an input, and not in the program.
    """

    fault: Fault
    case: Case | UserCase
    rule: Rule = field(repr=False)
    smallest_stream: CheckableStream = field(repr=False, compare=False)
    reference_backend: str = field(repr=False, compare=False)  # avoids a kernel that has failed
    is_reproduced: bool | None = None
    matching_rule: Rule | None = None
    answer_path: str | None = None
    stdout_tail: bytes = field(repr=False, default=b"")
    shrinking_status: ShrinkingStatus = field(repr=False, default="skipped")
    # These two are stored, since the stream may be a file that does not exist later.
    stream_excerpt: str = field(repr=False, default="")
    position_text: str = field(repr=False, default="")

    @property
    def original(self) -> bytes:
        """The stream of `case`."""
        return bytes(self.case)

    @property
    def smallest(self) -> bytes:
        """The smallest stream that was found to have the same kind of fault."""
        return bytes(self.smallest_stream)

    @property
    def expected(self) -> bytes:
        """The expected answers to `smallest`."""
        with use(self.reference_backend):
            return solve(self.smallest_stream, self.rule)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write original.in, smallest.in and smallest.out, and return their directory.

        That is `folder` or, if it already has a file with one of those names, a new numbered
        subdirectory of it. Each file is written atomically, and no stream is loaded into memory.
        """
        return FailureDirectory(folder).write_failure(self)

    def __str__(self) -> str:
        return format_failure(self)
