"""The ways in which a program can fail."""

from enum import StrEnum
from typing import NamedTuple

NO_OUTPUT_DETAIL = (
    "nothing was printed; a program must use standard input and output, not named files"
)


class FaultKind(StrEnum):
    """The `kind` of a fault. Each member equals its text, such as "wrong answer"."""

    # The runner detects these.
    CRASH = "crash"
    TIME_LIMIT = "too slow"
    IDLE_LIMIT = "hung"
    MEMORY_LIMIT = "too much memory"
    OUTPUT_LIMIT = "endless output"
    # A problem's verifier detects these.
    WRONG_ANSWER = "wrong answer"
    WRONG_CASE = "wrong case"
    WRONG_FORMAT = "wrong layout"
    MISSING_OUTPUT = "missing output"
    EXTRA_OUTPUT = "extra output"


class Fault(NamedTuple):
    """A program's failure: its `kind`, its `update` (from 1), and the tail of standard error."""

    kind: FaultKind
    detail: str
    update: int | None = None
    errors: bytes = b""

    def __str__(self) -> str:
        location = f" at update {self.update}" if self.update else ""
        return f"{self.kind}{location}: {self.detail}"
