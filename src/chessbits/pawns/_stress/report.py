"""The result of a stress run, as text and as JSON data."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from chessbits._io.decimal_text import format_count
from chessbits._io.table import format_table
from chessbits._process import StderrSummary, decode_lines, format_memory, format_stderr_summary
from chessbits.pawns._stress.case_builder import Case
from chessbits.pawns._stress.checkable_stream import count_lines
from chessbits.pawns._stress.checker import CaseResult
from chessbits.pawns._stress.failure import Failure
from chessbits.pawns._stress.failure_text import describe_failure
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


class RunStatistics:
    """Accumulates the results of the cases that have been checked."""

    def __init__(self) -> None:
        self.stderr = StderrSummary()  # the other fields cover only the cases that passed
        self.case_count = 0
        self.line_count = 0
        self.update_count = 0
        self.compared_count = 0
        self.winners = set[str]()
        self.maxima_by_shape: dict[str, dict[str, Any]] = {}  # the key `shapes` of the JSON data

    def add_result(self, case: Case | UserCase, result: CaseResult) -> None:
        judgement = result.judgement
        if judgement:
            self.stderr.add_lines(judgement.stderr_lines)
        if result.fault:
            return
        self.case_count += 1
        self.line_count += count_lines(case)
        self.update_count += case.updates
        self.compared_count += result.compared_count
        self.winners |= result.winners
        if judgement:
            values = {
                "pawns": case.pawns,
                "updates": case.updates,
                "cpu_seconds": judgement.usage.cpu_seconds,
                "time_limit_seconds": judgement.limits.cpu_seconds,
                "peak_bytes": judgement.usage.peak_bytes,
                "memory_limit_bytes": judgement.limits.memory_bytes,
                "own_seconds": result.own_seconds,
            }
            maxima = self.maxima_by_shape.get(case.shape, values)
            self.maxima_by_shape[case.shape] = {
                key: max(maxima[key], values[key]) for key in values
            }


@dataclass(frozen=True)
class Report:
    """True if every case passed. Otherwise `cases` is the number of the case that failed.

    `saved_directory` is where the failure was saved, and `error` is an OSError that ended its
    shrinking or saving. In a report of an unfinished run, `passed_lines` and `total_lines` measure
    the progress; the total is None above 20,000 cases. Only `seed`, `cases` and `failure` are
    compared.
    """

    seed: int | None
    cases: int
    failure: Failure | None
    _statistics: RunStatistics = field(compare=False, repr=False)
    _is_finished: bool = field(compare=False, repr=False)
    passed_lines: int = field(compare=False, repr=False)
    total_lines: int | None = field(compare=False, repr=False)
    saved_directory: Path | None = field(compare=False, repr=False)
    error: OSError | None = field(compare=False, repr=False)

    @property
    def usage(self) -> dict[str, Usage]:
        """The `Usage` of each shape or input, over the cases that passed."""
        return {
            shape: Usage(maxima["cpu_seconds"], maxima["peak_bytes"], maxima["own_seconds"])
            for shape, maxima in self._statistics.maxima_by_shape.items()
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
            "shapes": {shape: dict(maxima) for shape, maxima in statistics.maxima_by_shape.items()},
            "notes": self._list_notes(),
            "stderr": decode_lines(self.errors),
            "failure": describe_failure(self.failure) if self.failure else None,
            "saved_directory": str(self.saved_directory) if self.saved_directory else None,
        }

    def __bool__(self) -> bool:
        return self._get_status() == "passed"

    def __str__(self) -> str:
        seed_text = "" if self.seed is None else f", with seed {self.seed}"
        if self.failure:
            sections = [
                f"failed: case {self.cases}{seed_text}\n{self.failure}",
                *self._list_notes(),
            ]
        else:
            case_text = format_count(self.cases, "case")
            if not self._is_finished:
                case_text += " passed so far"
            heading = f"{self._get_status()}: {case_text}{seed_text}"
            sections = ["\n".join([heading, *self._list_notes()]), self._format_usage_table()]
        fault = self.failure.fault if self.failure else None
        sections.append(format_stderr_summary(self._statistics.stderr.lines, fault))
        return "\n\n".join(filter(None, sections))

    def _get_status(self) -> str:
        if self.failure:
            return "failed"
        return "passed" if self._is_finished else "interrupted"

    def _list_notes(self) -> list[str]:
        """Return the reasons why the report is incomplete, or proves less than it appears to."""
        if self.failure:
            return [f"note: shrinking or saving ended early: {self.error}"] if self.error else []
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
                str(maxima["pawns"]),
                str(maxima["updates"]),
                f"{maxima['cpu_seconds']:.3f} s",
                f"{maxima['time_limit_seconds']:g} s",
                format_memory(maxima["peak_bytes"]),
                format_memory(maxima["memory_limit_bytes"]),
            )
            for shape, maxima in self._statistics.maxima_by_shape.items()
        ]
        return format_table([_TABLE_HEADINGS, *rows], left_column_count=1) if rows else ""
