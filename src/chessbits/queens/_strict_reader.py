"""Enforces the rules for an uploaded b-file: oeis.org/wiki/B-files and oeis.org/SubmitB.html."""

import re

from chessbits._io.reader import Reader

_NUMBER_PATTERN = rb"(?:0|-?[1-9][0-9]*)"
_VALID_LINE_PATTERN = rb"(?:%s %s|#[ -~]*|)" % (_NUMBER_PATTERN, _NUMBER_PATTERN)
_INVALID_LINE_PATTERN = rb"(?m)^(?!%s\n).+" % _VALID_LINE_PATTERN
_VIOLATIONS_BY_PATTERN = {  # the first pattern that matches an invalid line describes it
    rb"^%s$" % _VALID_LINE_PATTERN: "a last line with no newline",
    rb"\xef\xbb\xbf": "a byte-order mark",
    rb"\r": "CR in a line terminator",
    rb"\t": "tabs",
    rb"[^ -~]": "anything but printable ASCII",
    rb"#": "a comment that does not start its line",
    rb",": "commas",
    rb"": "any line but 'index term', with one space, and no plus signs or leading zeros",
}


class FormatViolationError(Exception):
    """The line `line_number` contains `violation`, which the OEIS forbids in an upload."""

    def __init__(self, violation: str, line_number: int) -> None:
        super().__init__(f"the OEIS does not allow {violation}")
        self.violation = violation
        self.line_number = line_number


class StrictBFileReader(Reader):
    """A reader that raises FormatViolationError when it reaches an invalid line.

    A block that is already normalized needs no search. Each of its lines either equals the
    expected text, or passes through `read_line`, which validates it.
    """

    _pending_block = b""  # the rest of a block, from an invalid line on

    def read_line(self) -> bytes:
        line = super().read_line()
        if not re.fullmatch(_VALID_LINE_PATTERN, line):
            raise FormatViolationError(_describe_violation(line), self.line_number)
        return line

    def _read_block(self) -> bytes:
        block = self._pending_block or super()._read_block()
        self._pending_block = b""
        normalized_block, _ = self._normalize_block(block)
        if normalized_block == block:
            return block
        invalid_line = re.search(_INVALID_LINE_PATTERN, block)
        if not invalid_line:
            return block
        if invalid_line.start() == 0:
            raise FormatViolationError(_describe_violation(invalid_line[0]), self.line_number)
        # Return the valid lines first, since they may contain an earlier mismatch.
        self._pending_block = block[invalid_line.start() :]
        return block[: invalid_line.start()]


def _describe_violation(line: bytes) -> str:
    return next(
        violation
        for pattern, violation in _VIOLATIONS_BY_PATTERN.items()
        if re.search(pattern, line)
    )
