"""Places the greedy queens in linear time: the fallback of cython/queens_greedy.pyx."""


class GreedyPlacer:
    """Places the queens of the first `column_count` columns, in order."""

    def __init__(self, column_count: int) -> None:
        # One byte per line, which is 1 if the line has a queen.
        self._rows = bytearray(column_count * 13 // 8 + 8)  # 13 / 8 > phi
        self._antidiagonals = bytearray(column_count * 21 // 8 + 8)  # 21 / 8 > phi^2
        self._lower_diagonals = bytearray(column_count * 2 // 5 + 8)  # 2 / 5 > 1 / phi^2
        self._column = 0  # of the next queen
        self._free_row = 0  # the lowest row without a queen
        self._free_diagonal = 1  # the smallest column - row > 0 without a queen
        self._upper_diagonal = 0  # row - column, for the next upper queen

    def fill_rows(self, output: memoryview, bases: tuple[int, int]) -> None:
        """Store the next rows in `output`, plus `bases[0]` for a lower queen or else `bases[1]`."""
        lower_base, upper_base = bases
        rows = self._rows
        antidiagonals = self._antidiagonals
        diagonals = self._lower_diagonals
        column = self._column
        free_row = self._free_row
        free_diagonal = self._free_diagonal
        upper_diagonal = self._upper_diagonal
        for index in range(len(output)):
            for row in range(free_row, column - free_diagonal + 1):
                if not (rows[row] or antidiagonals[column + row] or diagonals[column - row]):
                    diagonals[column - row] = 1
                    output[index] = lower_base + row
                    break
            else:
                # This cell is safe: its row and antidiagonal exceed those of every earlier queen.
                row = column + upper_diagonal
                upper_diagonal += 1
                output[index] = upper_base + row
            rows[row] = 1
            antidiagonals[column + row] = 1
            while rows[free_row]:
                free_row += 1
            while diagonals[free_diagonal]:
                free_diagonal += 1
            column += 1
        self._column = column
        self._free_row = free_row
        self._free_diagonal = free_diagonal
        self._upper_diagonal = upper_diagonal
