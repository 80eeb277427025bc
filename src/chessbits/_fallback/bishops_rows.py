"""The fallback of cython/bishops_rows.pyx: converts rows of cell numbers to text.

`cells` is a flat array of 16-bit or 32-bit integers, with `row_count` rows of equal length.
"""

_BISHOP_SYMBOL = ord("B")


def format_rows(cells: memoryview, row_count: int) -> bytes:
    """Return one line for each row, which must not be empty."""
    line_format = b" ".join([b"%d"] * (len(cells) // row_count)) + b"\n"
    return (line_format * row_count) % tuple(cells)


def draw_boards(cells: memoryview, row_count: int, template: bytes) -> bytes:
    """Return a copy of `template` for each row, with a "B" at offset 2c - 1 for each cell c."""
    text = bytearray(template * row_count)
    bishop_count = len(cells) // row_count
    for row in range(row_count):
        origin = row * len(template) - 1
        for cell in cells[row * bishop_count : (row + 1) * bishop_count]:
            text[origin + 2 * cell] = _BISHOP_SYMBOL
    return text.take_bytes()
