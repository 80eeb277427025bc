"""Defines the text in an input file that is not data: comments and header lines."""

import re

_WORD_PATTERN = r"\b[^\W\d_]\w+"  # a letter, then at least one letter or digit
_DATE_PATTERN = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[T ]\d\d?(?::\d\d){1,2})?(?!\d)"
_RANGE_PATTERN = r"\d+(?:\.{2,3}|[-\N{EN DASH}\N{HORIZONTAL ELLIPSIS}])\d+"
_NUMBER_PATTERN = rf"{_DATE_PATTERN}|{_RANGE_PATTERN}|\d+"

# A spreadsheet writes an error value, such as #WERT! or ########, for a missing number. That has
# the form of the comment #TODO!, so its position decides. These patterns start after the #.
_FIELD_PATTERN = rb'[^\s,;"a-z\0]{1,255}+'  # 255 is the maximum width of a column
_FIELD_END_PATTERN = rb'[ ]*+ (?! [^,;\t"\r\n] )'  # a delimiter or the end of the line follows
_NEXT_FIELD_PATTERN = rb"""
    [ ,;\t"]++ (?: \# | [-+.]? [0-9] [-+.0-9eE^_ ]*+ (?! [^,;\t"\#\r\n] ) )  # error or numbers
    | [ ]*+ [,;\t] [ "]*+ (?! [^,;\t\r\n] )  # empty
"""
_DELIMITER_LOOKBEHIND_PATTERN = rb'(?<= [,;"] \# ) | (?<= [,;] [ ] \# ) | (?<= \S \t \# )'
_STANDARD_VALUE_PATTERN = rb"N/A\b | NAME\? | (?:CALC|DIV/0|ERROR|NULL|NUM|REF|SPILL|VALUE)!"
_COMMENT_TEMPLATE = rb"""(?x)
    \# (?<! \#\# ) (?:  # the second # of ######## begins nothing
        [ a-z]  # the usual comments skip the slower checks
        | (?! %(field)s (?: %(next_field)s ) | (?: %(before)s ) %(field)s %(end)s | %(standard)s )
        | \#*+ [-+(\[{]* [0-9]  # a record that has been commented out, such as #8,6
    )
    [^\r\n\0]*  # a comment ends at a NUL, so that UTF-16 is still rejected
"""
_PATTERN_PARTS = {
    b"field": _FIELD_PATTERN,
    b"end": _FIELD_END_PATTERN,
    b"next_field": _NEXT_FIELD_PATTERN,
    b"standard": _STANDARD_VALUE_PATTERN,
}
_COMMENT_PATTERN = _COMMENT_TEMPLATE % (_PATTERN_PARTS | {b"before": _DELIMITER_LOOKBEHIND_PATTERN})
_LIST_COMMENT_PATTERN = _COMMENT_TEMPLATE % (_PATTERN_PARTS | {b"before": b""})


def strip_comments(block: bytes, is_list: bool = False) -> bytes:
    """Replace each comment in `block` with a space. Any # that remains begins an error value.

    With `is_list`, each field is a record, so an error value needs no other field in its row.
    """
    if b"#" in block:
        block = re.sub(_LIST_COMMENT_PATTERN if is_list else _COMMENT_PATTERN, b" ", block)
    if b"#" in block:
        block = re.sub(rb'#([^\s,;"]*)[^\r\n\0]*', _strip_if_lowercase, block)
    return block


def _strip_if_lowercase(match: re.Match[bytes]) -> bytes:
    """Treat a field with a lowercase letter as a comment. A pattern finds only those of ASCII."""
    is_comment = any(map(str.islower, match[1].decode(errors="replace")))
    return b" " if is_comment else match[0]


def is_header_line(line: bytes) -> bool:
    """Return whether a normalized line is a header, which cannot contain a record.

    A header has no number, or else it begins with a word and has one number and at least two
    words. A range or a date counts as one number.
    """
    if line.removeprefix(b"-")[:1].isdigit():  # the usual case, and the line may be 1 MiB long
        return False
    if b"\0" in line:
        return False
    text = line.decode(errors="replace")
    text_without_words, word_count = re.subn(_WORD_PATTERN, " ", text)
    number_count = len(re.findall(_NUMBER_PATTERN, text_without_words))
    if number_count == 1:
        return word_count >= 2 and bool(re.match(_WORD_PATTERN, text))
    return number_count == 0
