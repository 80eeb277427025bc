"""Parses and formats the lines of streams and answers: the fallback of cython/pawns_text.pyx."""

import re
from array import array

from chessbits._definitions.pawns_keys import decode_keys, encode_key

_PAWN_PATTERN = re.compile(rb"(\d{1,19}) ([1-5])\n")
_UPDATE_PATTERN = re.compile(rb"1 (\d{1,19}) ([1-5])\n|2 (\d{1,19})\n")


def parse_keys(
    text: bytes, max_count: int, is_update_section: bool, cell_count: int
) -> tuple[int, memoryview]:
    """Parse up to `max_count` normalized lines of `text`, stopping before an invalid one.

    Return the number of bytes that were parsed, and the keys.
    """
    pattern = _UPDATE_PATTERN if is_update_section else _PAWN_PATTERN
    keys = array("Q")
    offset = 0
    while len(keys) < max_count and (match := pattern.match(text, offset)):
        position = int(match[1] or match[3])
        if not 1 <= position <= cell_count:
            break
        keys.append(encode_key(position, int(match[2] or 0)))
        offset = match.end()
    return offset, memoryview(keys)


def format_keys(keys: memoryview, is_update_section: bool) -> bytes:
    """Return one line for each of `keys`: an update, or else an initial pawn."""
    insertion_format = b"1 %d %d\n" if is_update_section else b"%d %d\n"
    return b"".join(
        insertion_format % (cell, color) if color else b"2 %d\n" % cell
        for cell, color in decode_keys(keys)
    )


def format_answers(results: memoryview, show: str) -> bytes:
    """Return one line per update, in the format `show`, for the `results` of `apply_updates`."""
    if show == "values":
        return b"".join(b"%d\n" % value for value in results)
    if show == "moves":
        moves = zip(results[::2], results[1::2], strict=True)
        return b"".join(b"Alice %d %d\n" % move if move[0] else b"Bob\n" for move in moves)
    return b"".join(b"Alice\n" if value else b"Bob\n" for value in results)
