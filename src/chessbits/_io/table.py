"""Lays out text in aligned columns and in indented sections."""

from collections.abc import Sequence
lazy from textwrap import indent


def format_table(rows: Sequence[Sequence[str]], left_column_count: int = 0) -> str:
    """Return `rows` as lines, with two spaces between columns and no final newline.

    The first `left_column_count` columns are aligned to the left, and the others to the right.

    >>> print(format_table([("shape", "cases"), ("uniform", "7")], left_column_count=1))
    shape    cases
    uniform      7
    """
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = [
            cell.ljust(width) if index < left_column_count else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)


def format_section(title: str, text: str) -> str:
    """Return `text` indented under `title`, or "" if it is blank."""
    return f"{title}:\n{indent(text.rstrip(), '    ')}" if text.strip() else ""
