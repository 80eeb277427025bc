"""The failure that ends a stress run, and its description."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from textwrap import indent
from typing import Any, Literal, Self

from chessbits._backend import backend, use
from chessbits._io.decimal_text import format_count
from chessbits._process import FaultKind, decode_stderr_lines
from chessbits.pawns._explain import explain
from chessbits.pawns._formats import BaseStream
from chessbits.pawns._rules import Rule
from chessbits.pawns._solver import solve
from chessbits.pawns._stress.case_builder import Case
from chessbits.pawns._stress.case_files import FailureDirectory, write_case_files
from chessbits.pawns._stress.checkable_stream import CheckableStream, count_lines
from chessbits.pawns._stress.user_cases import UserCase
from chessbits.pawns._verify import Fault

_MAX_SHOWN_LINES = 30  # one screen
_HEAD_LINE_COUNT = 10  # shown of a longer stream
_HEADER_LINE_COUNT = 2  # the lines `N M` and `Q`


@dataclass(frozen=True)
class Failure:
    """The `fault` on the smallest failing stream, and the `case` from which that was shrunk.

    `is_reproduced` is whether one more run on that stream had the same kind of fault, or None if
    there was no such run. `matching_rule` is the other rule, if the output follows that one.
    `answer_path` is set if the fault is in an answer file beside an input, and not in the program.
    """

    fault: Fault
    case: Case | UserCase
    _rule: Rule = field(repr=False)
    _is_kernel_check: bool = field(repr=False)
    _smallest: CheckableStream = field(repr=False, compare=False)
    is_reproduced: bool | None = None
    matching_rule: Rule | None = None
    answer_path: str | None = None
    _shrinking_status: Literal["skipped", "stopped", "finished"] = field(
        repr=False, default="skipped"
    )
    _stream_text: str = field(repr=False, default="")
    _position_text: str = field(repr=False, default="")

    @property
    def original(self) -> bytes:
        """The stream of `case`."""
        return bytes(self.case)

    @property
    def smallest(self) -> bytes:
        """The smallest stream that was found to have the same kind of fault."""
        return bytes(self._smallest)

    @property
    def expected(self) -> bytes:
        """The expected answers to `smallest`."""
        with self._use_reference_backend():
            return solve(self._smallest, self._rule)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write original.in, smallest.in and smallest.out, and return their directory.

        That is `folder` or, if it already has a file with one of those names, a new numbered
        subdirectory of it. Each file is written atomically, and no stream is loaded into memory.
        """
        return self._save_in(FailureDirectory(folder))

    def __str__(self) -> str:
        summary_lines = [str(self.fault)]
        if self.answer_path:
            summary_lines = [f"{self.answer_path} disagrees with chessbits: {self.fault}"]
        if self.is_reproduced is False:
            summary_lines.append(
                "note: the failure did not reproduce when this stream was run again; "
                "the program may be nondeterministic, or close to a limit"
            )
        if self.matching_rule:
            summary_lines.append(
                f"note: the output matches the rule {self.matching_rule}, not {self._rule}"
            )
        pawn_text = format_count(self.case.pawns, "pawn")
        update_text = format_count(self.case.updates, "update")
        sections = [
            "\n".join(summary_lines),
            format_section(self._get_stream_title(), self._stream_text),
            format_section("the position", self._position_text),
            format_section("the end of its standard error", "\n".join(self._get_stderr_lines())),
            format_section(
                "the original stream", f"{self.case.shape}, with {pawn_text} and {update_text}"
            ),
        ]
        return "\n\n".join(filter(None, sections))

    def _add_details(self) -> Self:
        """Return a copy with the texts that need the stream, whose file may not exist later."""
        position_text = ""
        if self.fault.kind is FaultKind.WRONG_ANSWER and self.fault.update:
            position_text = explain(self._smallest, self.fault.update, rule=self._rule)
        stream_text = _format_stream(self._smallest)
        return replace(self, _stream_text=stream_text, _position_text=position_text)

    def _get_stream_title(self) -> str:
        if self.is_reproduced is False:
            return "the stream that failed once"
        if self._shrinking_status == "stopped":
            return "the smallest failing stream so far; shrinking stopped short"
        if self._shrinking_status == "finished":
            return "the smallest failing stream"
        return "the failing stream"

    def _save_in(self, directory: FailureDirectory) -> Path:
        path = directory.write_original(self.case)
        with self._use_reference_backend():
            write_case_files(self._smallest, self._rule, path / "smallest.in")
        return path

    def _to_dict(self) -> dict[str, Any]:
        smallest_text = self._stream_text if _is_short(self._smallest) else None
        return {
            "kind": self.fault.kind,
            "detail": self.fault.detail,
            "update": self.fault.update,
            "stderr": self._get_stderr_lines(),
            "is_reproduced": self.is_reproduced,
            "matching_rule": self.matching_rule,
            "answer_path": self.answer_path,
            "original": _get_sizes(self.case) | {"shape": self.case.shape},
            "smallest": _get_sizes(self._smallest) | {"text": smallest_text},
        }

    def _get_stderr_lines(self) -> list[str]:
        return decode_stderr_lines(self.fault.errors)[-_MAX_SHOWN_LINES:]

    def _use_reference_backend(self) -> use:
        """Return a context for computing answers, which avoids a kernel that has just failed."""
        return use("pure" if self._is_kernel_check else backend())


def _format_stream(stream: BaseStream) -> str:
    """Return the text of `stream` or, if it is long, its first lines."""
    if _is_short(stream):
        return bytes(stream).decode()
    head = b""
    text_chunks = stream._iter_text_chunks()
    while head.count(b"\n") < _HEAD_LINE_COUNT:
        chunk, _ = next(text_chunks)
        head += chunk
    head_lines = head.decode().split("\n")[:_HEAD_LINE_COUNT]
    omitted_count = count_lines(stream) + _HEADER_LINE_COUNT - _HEAD_LINE_COUNT
    return "\n".join([*head_lines, f"... and {omitted_count} more lines"])


def format_section(title: str, text: str) -> str:
    """Return `text` indented under `title`, or "" if it is empty."""
    return f"{title}:\n{indent(text.rstrip(), '    ')}" if text else ""


def _is_short(stream: BaseStream) -> bool:
    return count_lines(stream) + _HEADER_LINE_COUNT <= _MAX_SHOWN_LINES


def _get_sizes(stream: BaseStream) -> dict[str, Any]:
    return {"cells": stream.cells, "pawns": stream.pawns, "updates": stream.updates}
