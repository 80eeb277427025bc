"""The result of a stress run, as text and as JSON data."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from chessbits._io.decimal_text import format_count
from chessbits._io.table import format_table
from chessbits._process import MEBIBYTE, Limits, StderrSummary, decode_stderr_lines
from chessbits.pawns._stress.case_builder import Case
from chessbits.pawns._stress.checker import CaseResult
from chessbits.pawns._stress.failure import Failure, format_section
from chessbits.pawns._stress.user_cases import UserCase
from chessbits.pawns._verify import format_constant_answer_notice

_TABLE_HEADINGS = (
    "shape",
    "max pawns",
    "max updates",
    "max CPU time",
    "time limit",
    "peak memory",
    "memory limit",
)


class Usage(NamedTuple):
    """A shape's maxima: the program's CPU time and resident bytes, and chessbits' own time.

    `own_seconds` is the time in which chessbits generated a case and its answers.
    """

    seconds: float = 0
    memory: int = 0
    own_seconds: float = 0


class ShapeSummary(NamedTuple):
    """The maximum of each quantity over the passed cases of one shape."""

    pawns: int
    updates: int
    cpu_seconds: float
    time_limit_seconds: float
    peak_bytes: int
    memory_limit_bytes: float
    own_seconds: float


class RunStatistics:
    """Accumulates the results of the cases that have been checked."""

    def __init__(self) -> None:
        self.case_count = 0  # including one that failed
        self.update_count = 0  # this and the following fields cover only passed cases
        self.compared_count = 0
        self.winners = set[str]()
        self.shape_summaries: dict[str, ShapeSummary] = {}
        self.stderr = StderrSummary()

    def add_result(self, case: Case | UserCase, result: CaseResult, limits: Limits | None) -> None:
        """Record the `result` of `case`. `limits` is None if no program was run."""
        self.case_count += 1
        self.stderr.add_lines(result.stderr_lines)
        if result.fault:
            return
        self.update_count += case.updates
        self.compared_count += result.compared_count
        self.winners |= result.winners
        if limits:
            summary = ShapeSummary(
                pawns=case.pawns,
                updates=case.updates,
                cpu_seconds=result.cpu_seconds,
                time_limit_seconds=limits.cpu_seconds,
                peak_bytes=result.peak_bytes,
                memory_limit_bytes=limits.memory_bytes,
                own_seconds=result.own_seconds,
            )
            previous_summary = self.shape_summaries.get(case.shape, summary)
            maxima = map(max, summary, previous_summary, strict=True)
            self.shape_summaries[case.shape] = ShapeSummary._make(maxima)


@dataclass(frozen=True)
class Report:
    """True if every case passed. Otherwise `cases` is the number of the case that failed.

    `usage` and `errors` are ignored when reports are compared.
    """

    seed: int | None
    cases: int
    failure: Failure | None
    _statistics: RunStatistics = field(compare=False, repr=False)
    _is_interrupted: bool = field(default=False, repr=False)  # only the command reports that

    @property
    def usage(self) -> dict[str, Usage]:
        """The `Usage` of each shape or input, over the cases that passed."""
        return {
            shape: Usage(summary.cpu_seconds, summary.peak_bytes, summary.own_seconds)
            for shape, summary in self._statistics.shape_summaries.items()
        }

    @property
    def errors(self) -> bytes:
        """The distinct lines that the program wrote to standard error, up to 60."""
        return b"\n".join(self._statistics.stderr.lines)

    def to_dict(self) -> dict[str, Any]:
        """Return the report as the data that `pawns stress --json` prints."""
        statistics = self._statistics
        return {
            "status": self._get_status(),
            "seed": self.seed,
            "cases": self.cases,
            "updates": statistics.update_count,
            "compared_positions": statistics.compared_count,
            "shapes": {
                shape: summary._asdict() for shape, summary in statistics.shape_summaries.items()
            },
            "notes": self._list_notes(),
            "stderr": decode_stderr_lines(self.errors),
            "failure": self.failure._to_dict() if self.failure else None,
        }

    def __bool__(self) -> bool:
        return self._get_status() == "passed"

    def __str__(self) -> str:
        seed_text = "" if self.seed is None else f", with seed {self.seed}"
        stderr_lines = decode_stderr_lines(self.errors)
        if self.failure:
            sections = [f"failed: case {self.cases}{seed_text}\n{self.failure}"]
            shown_lines = self.failure._get_stderr_lines()
            stderr_lines = [line for line in stderr_lines if line not in shown_lines]
            stderr_title = "earlier, the program wrote to standard error"
        else:
            case_text = format_count(self.cases, "case")
            if self._is_interrupted:
                case_text += " passed so far"
            heading = f"{self._get_status()}: {case_text}{seed_text}"
            sections = ["\n".join([heading, *self._list_notes()]), self._format_usage_table()]
            stderr_title = "but the program wrote to standard error, as a sanitizer would"
        sections.append(format_section(stderr_title, "\n".join(stderr_lines)))
        return "\n\n".join(filter(None, sections))

    def _get_status(self) -> str:
        if self.failure:
            return "failed"
        return "interrupted" if self._is_interrupted else "passed"

    def _list_notes(self) -> list[str]:
        """Return the reasons why a pass proves less than it appears to."""
        if self.failure:
            return []
        statistics = self._statistics
        notes = []
        if notice := format_constant_answer_notice(statistics.winners, statistics.update_count):
            notes.append(notice)
        if statistics.compared_count < statistics.update_count:
            notes.append(
                f"note: {statistics.compared_count} of {statistics.update_count} positions were "
                "compared, since long streams are checked only at checkpoints"
            )
        return notes

    def _format_usage_table(self) -> str:
        rows = [
            (
                shape,
                str(summary.pawns),
                str(summary.updates),
                f"{summary.cpu_seconds:.3f} s",
                f"{summary.time_limit_seconds:g} s",
                _format_mebibytes(summary.peak_bytes),
                _format_mebibytes(summary.memory_limit_bytes),
            )
            for shape, summary in self._statistics.shape_summaries.items()
        ]
        return format_table([_TABLE_HEADINGS, *rows], left_column_count=1) if rows else ""


def _format_mebibytes(byte_count: float) -> str:
    return f"{byte_count / MEBIBYTE:.0f} MiB" if byte_count >= MEBIBYTE else "-"
