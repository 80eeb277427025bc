"""Runs a program once and checks its output, for `pawns stress`, `bishops stress` and `bench`."""

import os
import re
from collections.abc import Callable, Sequence
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from chessbits._process.fault_kind import Fault, FaultKind
from chessbits._process.limits import Limits, ResourceUsage
from chessbits._process.runner import ProgramRunner
from chessbits._process.stderr import TAIL_BYTES

_TRACEBACK_PATTERN = rb'Traceback|Exception in thread|\n  File "|\n\tat '  # in Python or Java


class OutputChecker(NamedTuple):
    """What a problem knows about the correct output for one input."""

    find_fault: Callable[[IO[bytes]], Fault | None]  # reads the output from its start
    answer_pattern: bytes  # matches a line of answers, even wrong ones, but not an error message


class Judgement(NamedTuple):
    """The result of one run."""

    fault: Fault | None  # its `errors` is the tail of standard error
    usage: ResourceUsage
    limits: Limits
    stdout_tail: bytes  # after a fault, the last lines of standard output that are not answers
    stderr_lines: Sequence[bytes]  # the lines of a StderrSummary


def judge_program(
    runner: ProgramRunner,
    input_file: IO[bytes],
    limits: Limits,
    checker: OutputChecker,
    poll: Callable[[], object] = lambda: None,
) -> Judgement:
    """Run the program on `input_file`. `poll` is called every 10 ms, and may raise to cancel."""
    with TemporaryFile() as output_file:
        output = _ProgramOutput(output_file, checker)
        result = runner.run_program(input_file, output_file, limits, poll, output.is_conclusive)
        fault = result.fault or output.find_fault()
        stdout_tail = output.read_messages() if fault else b""
    if fault:
        fault = _add_hint(fault._replace(errors=result.stderr_tail), runner.command)
    return Judgement(fault, result.usage, limits, stdout_tail, result.stderr_lines)


class _ProgramOutput:
    """The output so far, in `file`. Each method leaves `file` at its end, for further writes."""

    def __init__(self, file: IO[bytes], checker: OutputChecker) -> None:
        self._file = file
        self._checker = checker
        self._checked_size: int | None = None
        self._fault: Fault | None = None  # of the first _checked_size bytes

    def find_fault(self) -> Fault | None:
        size = self._file.tell()
        if size != self._checked_size:
            self._file.seek(0)
            self._fault = self._checker.find_fault(self._file)
            self._checked_size = self._file.seek(0, os.SEEK_END)
        return self._fault

    def is_conclusive(self) -> bool:
        """Return whether the output passes, or has a fault that more output cannot correct."""
        fault = self.find_fault()
        if not fault:
            return True
        return fault.kind is not FaultKind.MISSING_OUTPUT and self._read_tail(1) == b"\n"

    def read_messages(self) -> bytes:
        """Return those of the last lines that are not answers."""
        lines = self._read_tail(TAIL_BYTES).splitlines()
        if self._file.tell() > TAIL_BYTES:
            del lines[0]  # its start is cut off
        pattern = self._checker.answer_pattern
        return b"\n".join(line for line in lines if not re.fullmatch(pattern, line.strip()))

    def _read_tail(self, byte_count: int) -> bytes:
        self._file.seek(max(self._file.tell() - byte_count, 0))
        return self._file.read()


def _add_hint(fault: Fault, command: list[str]) -> Fault:
    """Return `fault`, with its probable cause if that is a common mistake."""
    if fault.kind is FaultKind.MISSING_OUTPUT and re.search(_TRACEBACK_PATTERN, fault.errors):
        return fault._replace(detail="an exception ended a thread; see the traceback below")
    command_line = " ".join(command)
    has_default_heap = re.search(r"\bjava\b", command_line) and "-Xmx" not in command_line
    if fault.kind is FaultKind.MEMORY_LIMIT and has_default_heap:
        hint = "limit Java's heap with -Xmx, as online judges do"
        return fault._replace(detail=f"{fault.detail}; {hint}")
    return fault
