# A board as multiword bitsets, with one bitset for each diagonal and antidiagonal.
#
# A cell is identified by its bit index. The first word is padded, so that the last cell is the
# highest bit of the last word.

from libc.stdint cimport uint8_t, uint64_t

from intrinsics cimport make_bit_mask


cdef enum:
    MAX_SIDE = 64  # the diagonals of one color then fit in a word
    MAX_CELLS = MAX_SIDE * MAX_SIDE
    MAX_WORDS = MAX_CELLS // 64
    MAX_BISHOPS = 2 * MAX_SIDE - 1  # one on each diagonal


cdef struct CellLines:
    uint8_t color  # 0 for the color of the first cell, else 1
    uint8_t diagonal  # its index within the color
    uint8_t antidiagonal  # its index within the color


cdef struct BitBoard:
    int column_count  # cells per row
    int word_count  # words per bitset
    int first_cell  # the bit index of cell number 1
    uint64_t has_right_column_mask  # the last word's cells that are not in the last column
    uint64_t has_left_column_mask  # the last word's cells that are not in the first column
    CellLines cell_lines[MAX_CELLS]  # by bit index
    uint64_t diagonal_cells[2][MAX_SIDE][MAX_WORDS]  # a bitset, by color and diagonal
    uint64_t antidiagonal_cells[2][MAX_SIDE][MAX_WORDS]  # a bitset, by color and antidiagonal


cdef inline void init_board(BitBoard* board, int row_count, int column_count) noexcept nogil:
    """Initialize `board`, which must be zero-filled."""
    cdef int cell, row, column
    cdef uint64_t cell_mask
    cdef CellLines lines
    board.column_count = column_count
    board.word_count = (row_count * column_count + 63) // 64
    board.first_cell = 64 * board.word_count - row_count * column_count
    for cell in range(board.first_cell, 64 * board.word_count):
        row = (cell - board.first_cell) // column_count
        column = (cell - board.first_cell) % column_count
        lines.color = (row + column) % 2
        lines.diagonal = (column - row + row_count - 1) // 2
        lines.antidiagonal = (row + column) // 2
        board.cell_lines[cell] = lines
        cell_mask = make_bit_mask(cell % 64)
        board.diagonal_cells[lines.color][lines.diagonal][cell // 64] |= cell_mask
        board.antidiagonal_cells[lines.color][lines.antidiagonal][cell // 64] |= cell_mask
        if cell // 64 == board.word_count - 1:
            if column < column_count - 1:
                board.has_right_column_mask |= cell_mask
            if column > 0:
                board.has_left_column_mask |= cell_mask


cdef inline uint64_t get_attack_mask(
    const BitBoard* board, int cell, int word_index
) noexcept nogil:
    """Return the cells of word `word_index` that share a line with `cell`, itself included."""
    cdef CellLines lines = board.cell_lines[cell]
    return (board.diagonal_cells[lines.color][lines.diagonal][word_index]
            | board.antidiagonal_cells[lines.color][lines.antidiagonal][word_index])
