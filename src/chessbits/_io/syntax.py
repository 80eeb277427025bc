"""Defines the text in an input file that is not data: comments and header lines."""

import re

_WORD_PATTERN = r"\b[^\W\d_]\w+"  # a letter, then at least one letter or digit
_DATE_PATTERN = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[T ]\d\d?(?::\d\d){1,2})?(?!\d)"
_RANGE_PATTERN = r"\d+(?:\.{2,3}|[-\N{EN DASH}\N{HORIZONTAL ELLIPSIS}])\d+"
_NUMBER_PATTERN = rf"{_DATE_PATTERN}|{_RANGE_PATTERN}|\d+"

# A spreadsheet writes an error value for a missing number. These patterns start after its #.
# A translated value such as #WERT! has the form of the comment #TODO!, so the context decides.
_ERROR_VALUE_PATTERN = rb"""
    N/[AD]\b | NV\b
    | (?= [A-Z0/\x80-\xff]++ [!?] ) (?:
        NAME\? | (?: CALC | DIV/0 | ERROR | NULL | NUM | REF | SPILL | VALUE ) !  # standard values
        | (?<= [,;"] \# ) | (?<= [,;] [ ] \# ) | (?<= \S \t \# )  # after a delimiter
        | [^!?]+ . [ ,;\t"]+ (?: \# | [-+0-9 ]+ (?! [^,;\t"\#\r\n] ) )  # before another field
    )
"""
# A comment ends at a NUL, so that UTF-16 is still rejected.
_COMMENT_PATTERN = rb"#(?!(?x:%s))[^\r\n\0]*" % _ERROR_VALUE_PATTERN


def strip_comments(block: bytes) -> bytes:
    """Replace each comment in `block` with a space. Any # that remains begins an error value."""
    return re.sub(_COMMENT_PATTERN, b" ", block) if b"#" in block else block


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
