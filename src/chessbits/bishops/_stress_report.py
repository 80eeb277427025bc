"""The result of `stress`, as text and as JSON data."""

from dataclasses import dataclass
from typing import Any

from chessbits._io.decimal_text import format_count
from chessbits._process import (
    NOT_REPRODUCED_NOTE,
    Fault,
    decode_lines,
    describe_tails,
    format_stderr_summary,
    format_tails,
)


@dataclass(frozen=True)
class StressFailure:
    """The `fault` on the input `n k`, and the end of the output without its answers.

    `is_reproduced` is whether one more run had the same kind of fault, or None without that run.
    """

    fault: Fault
    n: int
    k: int
    stdout_tail: bytes
    is_reproduced: bool | None = None


@dataclass(frozen=True)
class StressReport:
    """True if every input passed. `cases` counts the inputs that were run, up to a `failure`.

    `cpu_seconds` and `peak_bytes` are maxima over the inputs that passed. `errors` has the distinct
    lines that the program wrote to standard error, up to 60.
    """

    max_side: int
    max_bishops: int
    time_limit_seconds: float
    memory_limit_bytes: float
    cases: int = 0
    failure: StressFailure | None = None
    cpu_seconds: float = 0
    peak_bytes: int = 0
    errors: bytes = b""

    @property
    def total_cases(self) -> int:
        """The number of inputs in a complete run."""
        return self.max_side * (self.max_bishops + 1)

    def to_dict(self) -> dict[str, Any]:
        """Return the report as the data that `bishops stress --json` prints."""
        failure_fields = None
        if failure := self.failure:
            failure_fields = {
                "kind": failure.fault.kind,
                "detail": failure.fault.detail,
                **describe_tails(failure.fault, failure.stdout_tail),
                "is_reproduced": failure.is_reproduced,
                "n": failure.n,
                "k": failure.k,
            }
        return {
            "status": self._get_status(),
            "cases": self.cases,
            "cpu_seconds": self.cpu_seconds,
            "time_limit_seconds": self.time_limit_seconds,
            "peak_bytes": self.peak_bytes,
            "memory_limit_bytes": self.memory_limit_bytes,
            "stderr": decode_lines(self.errors),
            "failure": failure_fields,
        }

    def __bool__(self) -> bool:
        return self._get_status() == "passed"

    def __str__(self) -> str:
        sections = _format_failure(self.failure) if self.failure else [self._format_passed_inputs()]
        fault = self.failure.fault if self.failure else None
        sections.append(format_stderr_summary(self.errors.splitlines(), fault))
        return "\n\n".join(filter(None, sections))

    def _get_status(self) -> str:
        if self.failure:
            return "failed"
        return "passed" if self.cases == self.total_cases else "interrupted"

    def _format_passed_inputs(self) -> str:
        input_text = format_count(self.cases, "input")
        heading = f"interrupted: {input_text} passed so far"
        if self:
            heading = f"passed {input_text}: n = 1 to {self.max_side}, k = 0 to {self.max_bishops}"
        time_text = f"{self.cpu_seconds:.3f} s, of {self.time_limit_seconds:g} s allowed"
        return f"{heading}\nmaximum CPU time per input: {time_text}"


def _format_failure(failure: StressFailure) -> list[str]:
    """Return the sections that describe `failure`."""
    summary = f"failed on the input '{failure.n} {failure.k}': {failure.fault}"
    if failure.is_reproduced is False:
        summary += f"\n{NOT_REPRODUCED_NOTE}"
    return [summary, *format_tails(failure.fault, failure.stdout_tail)]
