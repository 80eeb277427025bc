"""Reads a listing that must have the problem's exact output format."""

import re

from chessbits._backend import kernels
from chessbits._io.reader import SEPARATORS, Reader
from chessbits._typing import Progress, Source
from chessbits.bishops._formats import EMPTY_PLACEMENT, NO_PLACEMENT

_NUMBER_PATTERN = "(?:0|[1-9][0-9]*)"
_LINE_PATTERN = f"{_NUMBER_PATTERN}(?: {_NUMBER_PATTERN})*|{EMPTY_PLACEMENT}|{NO_PLACEMENT}"
_LINES_PATTERN = rf"(?:(?:{_LINE_PATTERN}) *(?:\r?\n|\Z))*+".encode()


class StrictListingReader(Reader):
    """A reader whose input ends before the first malformed line, which `malformed_line` is."""

    def __init__(self, source: Source, progress: Progress | None) -> None:
        super().__init__(source, progress, allow_comments=False)
        self.malformed_line: str | None = None
        self.valid_line_count = 0

    def _read_block(self) -> bytes:
        if self.malformed_line is not None:
            return b""
        block = super()._read_block()
        valid_text, line_count = _select_valid_lines(block)
        self.valid_line_count += line_count
        if len(valid_text) < len(block):
            line = block[len(valid_text) :].partition(b"\n")[0]
            self.malformed_line = line.decode(errors="replace")
            self._blocks.close()
        elif block and not block.endswith(b"\n"):
            super()._read_block()  # the LF that is supplied after it would look like a blank line
            return block + b"\n"
        return valid_text


def _select_valid_lines(block: bytes) -> tuple[bytes, int]:
    """Return the well-formed lines at the start of `block`, and their number of terminators."""
    # The kernel accepts the usual blocks many times as fast as the pattern does.
    text, line_count = kernels.line_normalizer.normalize_lines(block, SEPARATORS)
    if not text.translate(None, b"0123456789 \n") and (
        text == block or text == block.replace(b"\r\n", b"\n").replace(b" \n", b"\n")
    ):
        return block, line_count
    match = re.match(_LINES_PATTERN, block)
    valid_text = match[0] if match else b""
    return valid_text, valid_text.count(b"\n")
