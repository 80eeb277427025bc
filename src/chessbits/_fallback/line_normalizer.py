"""Normalizes lines of text: the fallback of cython/line_normalizer.pyx."""

import re

_COLLAPSED_SEPARATORS = {b"  ": b" ", b" \n": b"\n", b"\n ": b"\n", b"\n\n": b"\n"}


def normalize_lines(block: bytes, separators: bytes) -> tuple[bytes, int]:
    """Return the normalized lines of `block` (see `Reader`), and its number of line terminators."""
    text = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    terminator_count = text.count(b"\n")
    text = text.translate(bytes.maketrans(separators, b" " * len(separators)))
    text = b"\n%s\n" % text  # the first and last lines then need no special case
    for separator in b" ", b"\n":
        text = re.sub(separator + rb"(?:\+0*|0+)(?=[0-9])", separator, text)
        if b"-0" in text:
            text = re.sub(separator + rb"-0+(?=[0-9])", separator + b"-", text)
    for redundant, collapsed in _COLLAPSED_SEPARATORS.items():
        while redundant in text:
            text = text.replace(redundant, collapsed)
    return text[1:], terminator_count
