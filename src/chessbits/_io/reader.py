"""Reads all text input as normalized lines, and attaches line numbers to errors."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager

from chessbits._backend import kernels
from chessbits._io.blocks import LineTooLongError, read_blocks
from chessbits._io.decimal_text import quote_text
from chessbits._io.syntax import is_header_line, strip_comments
from chessbits._typing import Progress, Source

WHITESPACE = b" \t\v\f\x1a"  # the last is the Ctrl-Z that ends some files from Windows
SEPARATORS = WHITESPACE + b",;\"'()[]{}"
HEADER_HINT = "; if this line is not data, a # in front would make it a comment"
# Concatenated files have a BOM in the middle.
_UNICODE_WHITESPACE = (BOM_UTF8, "\N{NO-BREAK SPACE}".encode())


class InputError(ValueError):
    """An error in an input file: `line` counts from 1, and `cause` describes the error."""

    def __init__(self, line: int, cause: str, file: str = "") -> None:
        super().__init__(line, cause)
        self.line = line
        self.cause = cause
        self.file = file

    def __str__(self) -> str:
        file_prefix = f"{self.file}, " if self.file else ""
        return f"{file_prefix}line {self.line}: {self.cause}"


class Reader:
    """A cursor over the normalized lines of `source`, which is read one block at a time.

    A normalized line is not blank. It has one space between fields, no plus sign or leading zeros
    in a number, and an LF terminator. Fast paths use `peek_block` and `consume_bytes`, and slow
    paths use `read_fields`. With `split_long_lines`, a line over the limit is split after commas.
    """

    def __init__(
        self,
        source: Source,
        progress: Progress | None = None,
        *,
        separators: bytes = SEPARATORS,
        allow_comments: bool = True,
        split_long_lines: bool = False,
    ) -> None:
        self.is_blank = True  # whether the input so far is only whitespace
        self.has_failed = False  # whether this reader has created an InputError
        self._partial_line = bytearray()
        self._blocks = read_blocks(source, self._partial_line, progress, split_long_lines)
        self._separators = separators
        self._allow_comments = allow_comments
        self._is_list = False
        self._normalize_lines = kernels.line_normalizer.normalize_lines
        self._raw_block = b""
        self._text = b""  # _raw_block, normalized
        self._offset = 0  # of the first unconsumed byte in _text
        self._line_count_before_block = 0
        self._line_count_after_block = 0

    def has_next_line(self) -> bool:
        """Return whether a line remains, blocking for the next block if necessary."""
        while not self.has_buffered_line():
            if not self._load_next_block():
                return False
        return True

    def has_buffered_line(self) -> bool:
        """Return whether the current block has an unconsumed line. This never blocks."""
        return self._offset < len(self._text)

    def peek_block(self) -> bytes:
        """Return the unconsumed lines of the current or the next block, or b"" at EOF."""
        return self._text[self._offset :] if self.has_next_line() else b""

    def consume_bytes(self, byte_count: int) -> None:
        """Advance past the first `byte_count` bytes of `peek_block()`, which are whole lines."""
        self._offset += byte_count

    def peek_line(self) -> bytes:
        """Return the next line without its LF, or b"" at EOF."""
        if not self.has_next_line():
            return b""
        return self._text[self._offset : self._text.index(b"\n", self._offset)]

    def read_line(self) -> bytes:
        """Consume and return `peek_line()`."""
        line = self.peek_line()
        if line:
            self._offset += len(line) + 1
        return line

    def read_fields(self) -> list[str]:
        """Consume the next line and return its fields. The list is empty only at EOF."""
        text = self.read_line().decode(errors="replace")
        if "\0" in text or "\N{REPLACEMENT CHARACTER}" in text:
            raise self.make_input_error("this is not UTF-8 text")
        if self._allow_comments and (error_value := re.search(r"#\S*", text)):
            raise self.make_input_error(
                f"{quote_text(error_value[0])} is a spreadsheet's error value, and not a number; "
                "if it begins a comment, put a space after the #"
            )
        return text.split(" ") if text else []

    def skip_header_lines(self) -> None:
        while (line := self.peek_line()) and _is_skippable_header(line):
            self.read_line()

    def read_preamble(self) -> Iterator[tuple[int, bytes]]:
        """Do the same as `skip_header_lines`, at the start of the input only.

        Yield the number and the original text of every line above the data, comments included.
        """
        while self._load_next_block():
            raw_lines = self._raw_block.splitlines()
            for line_number, raw_line in enumerate(raw_lines, self._line_count_before_block + 1):
                line, _ = self._normalize_block(raw_line)
                if line and not _is_skippable_header(line):
                    return
                self._offset += len(line)
                yield line_number, raw_line

    def begin_list(self) -> None:
        """Declare that each field is a record, from the last consumed line on.

        An error value then needs no other field in its row, so that line is checked again.
        """
        if b"#" not in self._raw_block:
            self._is_list = True
            return
        skipped_count = self.line_number - 1 - self._line_count_before_block
        self._is_list = True
        self._raw_block = b"".join(self._raw_block.splitlines(keepends=True)[skipped_count:])
        self._line_count_before_block += skipped_count
        self._text, _ = self._normalize_block(self._raw_block)
        self._offset = 0
        self.read_fields()

    @property
    def line_number(self) -> int:
        """The number of the last consumed line or, at EOF, of the line that would be next."""
        return self.find_source_line()[0]

    def find_source_line(self) -> tuple[int, bytes]:
        """Return `line_number` and that line's original text. This rescans the current block."""
        remaining_count = self._text.count(b"\n", 0, self._offset)
        raw_lines = self._raw_block.splitlines()
        for line_number, raw_line in enumerate(raw_lines, self._line_count_before_block + 1):
            normalized_line, _ = self._normalize_block(raw_line)
            if normalized_line:
                remaining_count -= 1
            if remaining_count <= 0:
                return line_number, raw_line
        return self._line_count_before_block + len(raw_lines) + 1, b""

    def make_input_error(self, message: str, line_number: int | None = None) -> InputError:
        """Return an error, by default for the last consumed line. Close a file that this opened."""
        self._blocks.close()
        self.has_failed = True
        return InputError(line_number or self.line_number, message)

    @contextmanager
    def wrap_value_errors(self, hint: str = "") -> Iterator[None]:
        """Convert a ValueError to an InputError for the last consumed line.

        `hint` suggests skipping that line, so it is added only if data follows.
        """
        try:
            yield
        except InputError:
            raise
        except ValueError as error:
            message = f"{error}{hint}" if self._has_pending_data() else str(error)
            raise self.make_input_error(message) from None

    def _has_pending_data(self) -> bool:
        """Return whether a line that begins with a number has arrived. This never blocks."""
        last_line, _ = self._normalize_block(bytes(self._partial_line))
        return bool(re.search(rb"(?m)^-?[0-9]", self._text[self._offset :] + last_line))

    def _load_next_block(self) -> bool:
        """Replace the current block with the next one. Return False at EOF."""
        self._line_count_before_block = self._line_count_after_block
        # Reset first, so that an error in _read_block gets the number of the next line.
        self._raw_block, self._text, self._offset = b"", b"", 0
        self._raw_block = self._read_block()
        if self.is_blank:
            self.is_blank = not self._raw_block.strip(WHITESPACE + BOM_UTF8 + b"\r\n")
        self._text, line_count = self._normalize_block(self._raw_block)
        self._line_count_after_block += line_count
        return bool(self._raw_block)

    def _read_block(self) -> bytes:
        try:
            return next(self._blocks, b"")
        except LineTooLongError as error:
            raise self.make_input_error(str(error)) from None

    def _normalize_block(self, block: bytes) -> tuple[bytes, int]:
        """Return the normalized lines of `block`, and its number of line terminators."""
        if not block.isascii():
            for space in _UNICODE_WHITESPACE:
                block = block.replace(space, b" ")
        if self._allow_comments:
            block = strip_comments(block, self._is_list)
        return self._normalize_lines(block, self._separators)


def _is_skippable_header(line: bytes) -> bool:
    return is_header_line(line) and b"#" not in line  # which would begin an error value


def validate_field_count(fields: list[str], layout: str) -> None:
    """Raise ValueError unless `fields` has one field for each word of `layout`."""
    expected_count = len(layout.split())
    if len(fields) != expected_count:
        quantifier = "few" if len(fields) < expected_count else "many"
        raise ValueError(f"too {quantifier} fields: expected '{layout}', found {len(fields)}")
