"""Shows how the value of one position is computed."""

from chessbits._definitions.pawns_keys import decode_key
from chessbits._io.decimal_text import format_count
from chessbits._io.table import format_table
from chessbits._typing import Integer, Progress
from chessbits._validation import validate_integer
from chessbits.pawns._formats import StreamSource
from chessbits.pawns._reference import ReferencePosition, view_as_array
from chessbits.pawns._rules import Rule
from chessbits.pawns._stream_reader import StreamReader

_MAX_DIAGRAM_CELLS = 40
_MAX_FULL_TABLE_PAWNS = 20
_CONTEXT_ROW_COUNT = 3  # on each side of a cell of interest, in a table of more pawns


def explain(
    source: StreamSource,
    update: Integer | None = None,
    *,
    rule: Rule = "winner",
    progress: Progress | None = None,
) -> str:
    """Describe the position after the update number `update`: by default the last; 0 is the start.

    It takes the time of `solve` up to that update, and about 100 bytes per pawn. With more than
    20 pawns, it lists those near the ends of the board, the update and the winning move.

    >>> print(explain(b"9 1\\n5 1\\n1\\n1 9 2\\n"))
    after update 1 of 1, which adds cell 9: 2 pawns on 9 cells
    . . . . 1 . . . 2
    cell  colour  gap  rank     XOR so far
       5       1    4     1  *           4
       9       2    3     1  *           7
    the gaps of odd rank (*) give the value 7
    Alice wins, by moving the pawn on cell 5 to cell 4
    """
    reader = StreamReader(source, rule, progress)
    reader.skip_to_updates()
    if update is None:
        update = reader.update_count
    update = validate_integer(update, "update", maximum=reader.update_count)
    updated_cell, updated_color = 0, 0
    for keys, _ in reader.read_updates(update):
        updated_cell, updated_color = decode_key(keys[-1])
    position = ReferencePosition(view_as_array(reader.board.get_keys()), rule)
    move = position.find_winning_move()

    if update:
        verb = "adds" if updated_color else "empties"
        title = f"after update {update} of {reader.update_count}, which {verb} cell {updated_cell}"
    else:
        title = "at the start"
    pawn_text = format_count(len(reader.board), "pawn")
    cell_text = format_count(reader.cell_count, "cell")
    lines = [f"{title}: {pawn_text} on {cell_text}"]
    if reader.cell_count <= _MAX_DIAGRAM_CELLS:
        lines.append(_format_diagram(position, reader.cell_count))
    if reader.board:
        cells_of_interest = [1, reader.cell_count, updated_cell, move[0] if move else 1]
        lines.append(_format_gap_table(position, cells_of_interest))
    gap_selection = "of odd rank" if position.is_staircase else "within a colour"
    lines.append(f"the gaps {gap_selection} (*) give the value {position.value}")
    if move:
        lines.append(f"Alice wins, by moving the pawn on cell {move[0]} to cell {move[1]}")
    elif position.is_staircase:
        lines.append("Bob wins, whatever Alice does")
    return "\n".join(lines)


def _format_diagram(position: ReferencePosition, cell_count: int) -> str:
    color_by_cell = dict(zip(position.positions, position.colors, strict=True))
    return " ".join(str(color_by_cell.get(cell, ".")) for cell in range(1, cell_count + 1))


def _format_gap_table(position: ReferencePosition, cells_of_interest: list[int]) -> str:
    """Return a table of all pawns or, if there are many, of those near `cells_of_interest`."""
    pawn_count = len(position.positions)
    radius = pawn_count if pawn_count <= _MAX_FULL_TABLE_PAWNS else _CONTEXT_ROW_COUNT
    listed_indices: set[int] = set()
    for center in position.positions.searchsorted(cells_of_interest).tolist():
        listed_indices.update(range(max(center - radius, 0), min(center + radius + 1, pawn_count)))
    rows = [["cell", "colour", "gap", "rank", "", "XOR so far"]]
    for index in sorted(listed_indices):
        if index and (index - 1) not in listed_indices:
            rows.append(["...", "", "", "", "", ""])
        is_counted = position.is_counted[index]
        has_gap = position.is_staircase or is_counted
        rows.append(
            [
                str(position.positions[index]),
                str(position.colors[index]),
                str(position.gaps[index]) if has_gap else "-",
                str(position.ranks[index]),
                "*" if is_counted else "",
                str(position.prefix_xors[index]),
            ]
        )
    return format_table(rows)
