"""Tests of `verify` with `strict`."""

import pytest
from helpers import ShortReadStream

from chessbits import Verdict, queens

pytestmark = pytest.mark.kernels

LAYOUT_VIOLATION = "any line but 'index term', with one space, and no plus signs or leading zeros"
MALFORMED_LINES = [b"1  2", b" 1 2", b"1 2 ", b"01 2", b"1 +2", b"-0 2", b"2", b"n a(n)", b" "]


@pytest.mark.parametrize(
    ("text", "line_number", "violation"),
    [
        (b"\xef\xbb\xbf0 0\n", 1, "a byte-order mark"),
        (b"0 0\n1 2\r\n", 2, "CR in a line terminator"),
        (b"# x\r\n0 0\n", 1, "CR in a line terminator"),
        (b"0 0\n\n1\t2\n", 3, "tabs"),
        ("# φ\n0 0\n".encode(), 1, "anything but printable ASCII"),
        (b"# a\tb\n0 0\n", 1, "tabs"),
        (b"#\x7f\n0 0\n", 1, "anything but printable ASCII"),
        (b"#\x1f\n0 0\n", 1, "anything but printable ASCII"),
        (b"Queens\n0 0\n", 1, LAYOUT_VIOLATION),
        (b"0\n2\n", 1, LAYOUT_VIOLATION),
        (b"(0 0)\n", 1, LAYOUT_VIOLATION),
        (b"0 -0\n", 1, LAYOUT_VIOLATION),
        (b"0 0 # the corner\n", 1, "a comment that does not start its line"),
        (b"0, 2, 4\n", 1, "commas"),
        (b"0 0\n1 2", 2, "a last line with no newline"),
        (b"0 0\n# end", 2, "a last line with no newline"),
        (b"# from 1\n1 2\n", 2, "a first index other than the offset, 0"),
        *((b"0 0\n%s\n2 4\n" % line, 2, LAYOUT_VIOLATION) for line in MALFORMED_LINES),
    ],
)
def test_verify_strict_reports_violation(text, line_number, violation):
    expected_verdict = Verdict(f"the OEIS does not allow {violation}", line_number)
    for source in text, ShortReadStream(text, 1):
        assert queens.verify(source, strict=True) == expected_verdict


def test_verify_strict_accepts_comments_blank_lines_and_short_reads():
    assert queens.verify(ShortReadStream(b"0 0\n1 2\n", 3), strict=True)
    assert queens.verify(b"# a, b~\n\n0 0\n#\n1 2\n\n", strict=True)


def test_verify_strict_reports_mismatch_before_later_violation():
    assert queens.verify(b"0 0\n1 2\n2 3\n3,1\n", strict=True).line == 3
