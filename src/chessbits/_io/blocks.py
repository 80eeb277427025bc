"""Reads a source in blocks that end at line boundaries, as its bytes arrive."""

import io
import os
import sys
from collections.abc import Generator
from typing import IO

from chessbits._io.polling import wait_until_ready
from chessbits._typing import Progress, Source

MAX_LINE_BYTES = 1 << 20
# A block, its normalized lines and the expected text then fit in the L2 cache together.
_READ_BLOCK_BYTES = 1 << 17


class LineTooLongError(Exception):
    """The line after the last yielded block exceeds MAX_LINE_BYTES."""


def read_blocks(
    source: Source, partial_line: bytearray, progress: Progress | None, split_long_lines: bool
) -> Generator[bytes]:
    """Yield the bytes of `source`, split after line terminators.

    `partial_line` is an empty buffer, in which an unterminated line waits for the next block.
    With `split_long_lines`, a line over MAX_LINE_BYTES is split after a comma, if it has one.
    """
    if isinstance(source, (str, os.PathLike)):
        with open(source, "rb") as file:
            yield from read_blocks(file, partial_line, progress, split_long_lines)
        return
    if isinstance(source, (bytes, bytearray, memoryview)):
        source = io.BytesIO(source)
    if isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
        raise TypeError(f"expected bytes, a path or a binary file, not {type(source).__name__}")
    while data := _read_available_bytes(source):
        if progress:
            progress(len(data))
        if partial_line.endswith(b"\r") and not data.startswith(b"\n"):
            yield partial_line.take_bytes()
        if _is_line_too_long(partial_line, data):
            split_offset = partial_line.rfind(b",") + 1
            if not (split_long_lines and split_offset):
                raise LineTooLongError("the line is longer than 1 MiB, which is the limit")
            yield partial_line.take_bytes(split_offset)
        # A final CR is held back, since it may be the first half of a CRLF.
        block_end = (data.rfind(b"\n") + 1) or (data.rfind(b"\r", 0, -1) + 1)
        if block_end:
            block = b"".join((partial_line, memoryview(data)[:block_end]))
            partial_line[:] = data[block_end:]
            yield block
        else:
            partial_line += data
    if last_line := partial_line.take_bytes():
        yield last_line
        if not last_line.endswith(b"\r"):
            yield b"\n"  # a separate block, so that a strict reader can detect the missing LF


def _is_line_too_long(partial_line: bytearray, data: bytes) -> bool:
    """Return whether the line that starts with `partial_line` exceeds the limit within `data`."""
    if len(partial_line) + len(data) <= MAX_LINE_BYTES:
        return False
    first_line = (partial_line + data).partition(b"\n")[0].partition(b"\r")[0]
    return len(first_line) > MAX_LINE_BYTES


def _read_available_bytes(file: IO[bytes]) -> bytes:
    """Return the available bytes, blocking until there are some. Return b"" only at EOF."""
    try:
        data: bytes | None = getattr(file, "read1", file.read)(_READ_BLOCK_BYTES)
    except OSError as error:  # without a filename, it would be reported as an output error
        error.filename = error.filename or getattr(file, "name", None)
        raise
    if not data and _is_non_blocking(file):
        data = file.read(1)  # unlike read1, this distinguishes "no data yet" from EOF
    while data is None:
        wait_until_ready(file, "read")
        data = file.read(1)
    return data


def _is_non_blocking(file: IO[bytes]) -> bool:
    try:
        return sys.platform != "win32" and not os.get_blocking(file.fileno())
    except AttributeError, OSError:  # it has no descriptor
        return False
