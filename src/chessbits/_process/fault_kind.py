"""The ways in which a program can fail."""

from enum import StrEnum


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
