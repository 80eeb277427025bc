"""Describes a failure, as text and as JSON data."""

from dataclasses import replace
from typing import Any

from chessbits._io.decimal_text import format_count
from chessbits._io.table import format_section
from chessbits._process import NOT_REPRODUCED_NOTE, FaultKind, describe_tails, format_tails
from chessbits.pawns._explain import explain
from chessbits.pawns._formats import BaseStream
from chessbits.pawns._stress.checkable_stream import count_text_lines, is_short
from chessbits.pawns._stress.failure import Failure, ShrinkingStatus

_HEAD_LINE_COUNT = 10  # shown of a long stream
_STREAM_TITLES: dict[ShrinkingStatus, str] = {
    "skipped": "the failing stream",
    "too long": "the failing stream, which is too long to shrink for a fault of time or memory",
    "stopped": "the smallest failing stream so far; shrinking stopped short",
    "stalled": "the smallest failing stream that was found",
    "finished": "the smallest failing stream",
}


def add_stream_texts(failure: Failure) -> Failure:
    """Return `failure` with its `stream_excerpt` and `position_text`."""
    stream = failure.smallest_stream
    position_text = ""
    if failure.fault.kind is FaultKind.WRONG_ANSWER and failure.fault.update:
        position_text = explain(stream, failure.fault.update, rule=failure.rule)
    return replace(failure, stream_excerpt=_format_excerpt(stream), position_text=position_text)


def format_failure(failure: Failure) -> str:
    summary = str(failure.fault)
    if failure.answer_path:
        summary = f"{failure.answer_path} disagrees with chessbits: {summary}"
    stream_title = _STREAM_TITLES[failure.shrinking_status]
    if failure.is_reproduced is False:
        stream_title = "the stream that failed once"
    pawn_text = format_count(failure.case.pawns, "pawn")
    update_text = format_count(failure.case.updates, "update")
    original_text = f"{failure.case.shape}, with {pawn_text} and {update_text}"
    sections = [
        "\n".join([summary, *_list_notes(failure)]),
        format_section(stream_title, failure.stream_excerpt),
        format_section("the position", failure.position_text),
        *format_tails(failure.fault, failure.stdout_tail),
        format_section("the original stream", original_text),
    ]
    return "\n\n".join(filter(None, sections))


def describe_failure(failure: Failure) -> dict[str, Any]:
    """Return the value of the key `failure` in a JSON report."""
    smallest_text = failure.stream_excerpt if is_short(failure.smallest_stream) else None
    return {
        "kind": failure.fault.kind,
        "detail": failure.fault.detail,
        "update": failure.fault.update,
        **describe_tails(failure.fault, failure.stdout_tail),
        "is_reproduced": failure.is_reproduced,
        "matching_rule": failure.matching_rule,
        "answer_path": failure.answer_path,
        "original": _get_sizes(failure.case) | {"shape": failure.case.shape},
        "smallest": _get_sizes(failure.smallest_stream) | {"text": smallest_text},
    }


def _list_notes(failure: Failure) -> list[str]:
    notes = []
    stream = failure.smallest_stream
    if failure.is_reproduced is False:
        notes.append(NOT_REPRODUCED_NOTE)
    if failure.matching_rule:
        notes.append(
            f"note: the output matches the rule {failure.matching_rule}, not {failure.rule}"
        )
    if not is_short(stream) and failure.shrinking_status != "skipped":
        sizes = f"N = {stream.cells}, M = {stream.pawns} and Q = {stream.updates}"
        note = f"note: the stream has {sizes}"
        if failure.is_reproduced and failure.shrinking_status != "stopped":
            note += ", and its size is probably the cause"
        notes.append(note)
    return notes


def _format_excerpt(stream: BaseStream) -> str:
    """Return the text of `stream` or, if it is long, its first lines."""
    if is_short(stream):
        return bytes(stream).decode()
    head = b""
    text_chunks = stream._iter_text_chunks()
    while head.count(b"\n") < _HEAD_LINE_COUNT:
        chunk, _ = next(text_chunks)
        head += chunk
    head_lines = head.decode().split("\n")[:_HEAD_LINE_COUNT]
    omitted_count = count_text_lines(stream) - _HEAD_LINE_COUNT
    return "\n".join([*head_lines, f"... and {omitted_count} more lines"])


def _get_sizes(stream: BaseStream) -> dict[str, Any]:
    return {"cells": stream.cells, "pawns": stream.pawns, "updates": stream.updates}
