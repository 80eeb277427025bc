"""Compares a file with the expected text byte for byte, which is far faster than parsing it."""

from chessbits._io.reader import Reader
from chessbits._typing import Chunks


class ExpectedOutput:
    """A cursor over the expected text, which `chunks` yields as normalized lines with counts."""

    def __init__(self, chunks: Chunks) -> None:
        self._chunks = chunks
        self._buffer = b""
        self._offset = 0  # of the first unconsumed byte in _buffer
        self._generated_line_count = 0

    def skip_matching_lines(self, reader: Reader, by_field: bool = False) -> None:
        """Advance both this cursor and `reader` to their first difference, or to either's end.

        With `by_field`, each field of the file is compared with one line of the expected text.
        """
        while block := reader.peek_block():
            actual = memoryview(block.replace(b" ", b"\n") if by_field else block)
            # Halve the compared prefix, at a line boundary, until it matches or is a single line.
            first_line_end = block.index(b"\n") + 1
            prefix_end = len(block)
            while not self.consume_lines(actual[:prefix_end]):
                if prefix_end == first_line_end:
                    return
                prefix_end = max(block.rfind(b"\n", 0, prefix_end // 2) + 1, first_line_end)
            reader.consume_bytes(prefix_end)

    def consume_lines(self, lines: bytes | memoryview) -> bool:
        """Advance past `lines` if the expected text continues with them, and return whether."""
        self._fill_buffer(len(lines))
        is_match = self._buffer.startswith(lines, self._offset)
        if is_match:
            self._offset += len(lines)
        return is_match

    def peek_line(self) -> bytes:
        """Return the next expected line without its LF, or b"" at the end."""
        self._fill_buffer(1)
        line_end = self._buffer.find(b"\n", self._offset)
        return self._buffer[self._offset : line_end] if line_end >= 0 else b""

    def count_consumed_lines(self) -> int:
        return self._generated_line_count - self._buffer.count(b"\n", self._offset)

    def _fill_buffer(self, byte_count: int) -> None:
        """Buffer at least `byte_count` unconsumed bytes, unless the expected text ends first."""
        while len(self._buffer) - self._offset < byte_count and (chunk := next(self._chunks, None)):
            text, line_count = chunk
            self._buffer = self._buffer[self._offset :] + text
            self._offset = 0
            self._generated_line_count += line_count
