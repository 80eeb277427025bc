"""Summarizes a program's standard error in bounded memory, as fast as a pipe delivers it."""

from collections import Counter
from collections.abc import Iterable

_HEAD_BYTES = 1 << 16  # later output is only searched for diagnostics, not split into lines
_MAX_SEARCHED_BYTES = 1 << 24  # the search is slower than a pipe, so later only the tail is kept
TAIL_BYTES = 2000  # one screen
_MAX_LINE_BYTES = 400  # a sanitizer's line fits
_MAX_LINE_COUNT = 30  # one screen
_MAX_SIMILAR_LINES = 3  # these show how such lines vary
_DIAGNOSTIC_MARKERS = (b"runtime error", b"Sanitizer", b"Traceback", b"Exception in thread")


class StderrSummary:
    """The distinct `lines` of standard error, up to _MAX_LINE_COUNT and as many diagnostics.

    Lines that differ only in their digits, such as timings, cannot displace the other lines.
    """

    def __init__(self) -> None:
        self.lines: list[bytes] = []
        self._similar_line_counts = Counter[bytes]()

    def add_lines(self, lines: Iterable[bytes]) -> None:
        for full_line in dict.fromkeys(lines):
            line = full_line[-_MAX_LINE_BYTES:].rstrip()
            template = line.translate(None, b"0123456789")
            if not line or line in self.lines:
                continue
            if self._similar_line_counts[template] >= _MAX_SIMILAR_LINES:
                continue
            is_diagnostic = any(marker in line for marker in _DIAGNOSTIC_MARKERS)
            if len(self.lines) < (2 * _MAX_LINE_COUNT if is_diagnostic else _MAX_LINE_COUNT):
                self.lines.append(line)
                self._similar_line_counts[template] += 1


class StderrCollector:
    """Collects the `tail` of one run's standard error, and the lines of its summary."""

    def __init__(self) -> None:
        self.tail = b""
        self._summary = StderrSummary()
        self._byte_count = 0

    def add_chunk(self, chunk: bytes) -> None:
        if self._byte_count < _MAX_SEARCHED_BYTES:
            self._summarize_chunk(chunk)
        self._byte_count += len(chunk)
        self.tail = (self.tail + chunk[-TAIL_BYTES:])[-TAIL_BYTES:]

    def collect_lines(self) -> list[bytes]:
        """Return the summary, including the lines of the tail. Call it after the last chunk."""
        tail_lines = self.tail.split(b"\n")
        if self._byte_count > len(self.tail) and len(tail_lines) > 1:
            del tail_lines[0]  # its start is cut off
        self._summary.add_lines(tail_lines)
        return self._summary.lines

    def _summarize_chunk(self, chunk: bytes) -> None:
        """Add the complete lines in the head, and the first line with each diagnostic marker."""
        text = self.tail.rpartition(b"\n")[2] + chunk
        complete_end = text.rfind(b"\n") + 1
        if self._byte_count < _HEAD_BYTES:
            head_end = text.rfind(b"\n", 0, _HEAD_BYTES) + 1
            self._summary.add_lines(text[:head_end].split(b"\n"))
        for marker in _DIAGNOSTIC_MARKERS:
            marker_offset = text.find(marker, 0, complete_end)
            if marker_offset >= 0:
                line_start = text.rfind(b"\n", 0, marker_offset) + 1
                self._summary.add_lines([text[line_start : text.index(b"\n", marker_offset)]])
