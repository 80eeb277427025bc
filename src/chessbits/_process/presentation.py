"""Formats what a program wrote and used, in the same way for every report."""

from collections.abc import Sequence
from math import inf

from chessbits._io.table import format_section
from chessbits._process.fault_kind import Fault
from chessbits._process.limits import MEBIBYTE

NOT_REPRODUCED_NOTE = (
    "note: the failure did not reproduce when this input was run again; "
    "the program may be nondeterministic, or close to a limit"
)
_MAX_TAIL_LINES = 30  # one screen


def decode_lines(output: bytes) -> list[str]:
    """Return the lines of `output` as text for a report, whatever its encoding."""
    return [line.rstrip() for line in output.decode(errors="replace").splitlines()]


def describe_tails(fault: Fault, stdout_tail: bytes) -> dict[str, list[str]]:
    """Return the last lines that a failing program wrote, by their key in a JSON report."""
    return {
        "stderr": decode_lines(fault.errors)[-_MAX_TAIL_LINES:],
        "stdout": decode_lines(stdout_tail)[-_MAX_TAIL_LINES:],
    }


def format_tails(fault: Fault, stdout_tail: bytes) -> list[str]:
    """Return a section for each stream on which a failing program wrote a message."""
    tails = describe_tails(fault, stdout_tail)
    sections = [
        format_section(
            "the end of its standard output, without answers", "\n".join(tails["stdout"])
        ),
        format_section("the end of its standard error", "\n".join(tails["stderr"])),
    ]
    return list(filter(None, sections))


def format_stderr_summary(summary_lines: Sequence[bytes], fault: Fault | None) -> str:
    """Return a section with the lines of a StderrSummary that the tail of `fault` lacks, or ""."""
    lines = decode_lines(b"\n".join(summary_lines))
    if not fault:
        title = "but the program wrote to standard error, as a sanitizer would"
        return format_section(title, "\n".join(lines))
    shown_lines = describe_tails(fault, b"")["stderr"]
    earlier_text = "\n".join(line for line in lines if line not in shown_lines)
    return format_section("earlier, the program wrote to standard error", earlier_text)


def format_memory(byte_count: float, max_mebibytes: float = inf) -> str:
    """Return an amount of memory in MiB, or past `max_mebibytes` in GiB. It is "-" if unknown."""
    mebibytes = round(byte_count / MEBIBYTE)
    if mebibytes > max_mebibytes:
        return f"{mebibytes / 1024:.1f} GiB"
    return f"{mebibytes} MiB" if mebibytes else "-"
