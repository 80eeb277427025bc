"""Places the greedy queens with a sliding window over bitsets of attacked lines.

A lower queen is always in a narrow band of rows just above the lowest free row
(docs/queens-proof.md). Three 64-bit masks, with one bit per row around that band, therefore contain
every relevant attack, and a column costs a few register operations and no branch. Only upper queens
are written to the bitsets in memory, which are read when the window reaches their row or
antidiagonal.
"""

cimport cython
from libc.stdint cimport uint64_t
from libc.stdlib cimport calloc, free

from intrinsics cimport find_lowest_bit, vectorized


cdef enum:
    MARGIN_ROWS = 12  # occupied rows below the band, whose diagonals enter the band later
    BATCH_COLUMNS = 20  # between accesses to the bitsets; their antidiagonals span under 64 bits
    MIN_BATCH_COLUMN = 256  # before this column, an upper queen can be inside the window


# Bit i of each mask refers to row `free_row + i - MARGIN_ROWS` of `column`.
cdef struct GreedyState:
    uint64_t column  # of the next queen
    uint64_t upper_diagonal  # row minus column, for the next upper queen
    uint64_t free_row  # the lowest row without a queen
    uint64_t row_mask  # the cells that are attacked along a row
    uint64_t antidiagonal_mask  # the cells that are attacked along an antidiagonal
    uint64_t diagonal_mask  # the cells that are attacked along a diagonal
    uint64_t* upper_rows  # bit row + MARGIN_ROWS is set for each upper queen
    uint64_t* upper_antidiagonals  # likewise, bit row + column + MARGIN_ROWS
    uint64_t lower_base  # added to the row of a lower queen in the output
    uint64_t upper_base  # added to the row of an upper queen in the output


cdef inline uint64_t read_bits(const uint64_t* bitset, uint64_t first_bit) noexcept nogil:
    """Return the 64 bits of `bitset` from `first_bit` on."""
    bitset += first_bit >> 6
    # Two shifts, because a single shift by 64 would be undefined.
    return (bitset[0] >> (first_bit & 63)) | ((bitset[1] << 1) << ((~first_bit) & 63))


cdef inline void append_bits(uint64_t* bitset, uint64_t first_bit, uint64_t bits) noexcept nogil:
    """Set `bits` from `first_bit` on. No later bit of `bitset` may be set yet."""
    bitset += first_bit >> 6
    bitset[0] |= bits << (first_bit & 63)
    bitset[1] = (bits >> 1) >> ((~first_bit) & 63)


cdef inline void place_batch(GreedyState* state, uint64_t* output, int column_count) noexcept nogil:
    """Place `column_count` <= BATCH_COLUMNS queens, and then slide the window."""
    cdef uint64_t column = state.column
    cdef uint64_t free_row = state.free_row
    cdef uint64_t row_mask = state.row_mask | read_bits(state.upper_rows, free_row)
    cdef uint64_t antidiagonal_mask = (
        state.antidiagonal_mask | read_bits(state.upper_antidiagonals, free_row + column))
    cdef uint64_t diagonal_mask = state.diagonal_mask
    cdef uint64_t upper_row = column + state.upper_diagonal
    cdef uint64_t row_offset = 0  # from upper_row to the row that an upper queen would take now
    cdef uint64_t new_upper_rows = 0
    cdef uint64_t new_upper_antidiagonals = 0
    cdef uint64_t attacked_mask, queen_bit, is_upper, lower_term, upper_term, slide_count
    cdef int index
    for index in range(column_count):
        attacked_mask = row_mask | antidiagonal_mask | diagonal_mask
        queen_bit = (~attacked_mask) & (attacked_mask + 1)  # the lowest safe cell, or 0
        row_mask |= queen_bit
        antidiagonal_mask = (antidiagonal_mask | queen_bit) >> 1
        diagonal_mask = (diagonal_mask | queen_bit) << 1

        is_upper = not queen_bit
        lower_term = (
            state.lower_base + free_row - MARGIN_ROWS + find_lowest_bit(queen_bit | is_upper))
        upper_term = state.upper_base + upper_row + row_offset
        output[index] = lower_term ^ ((-is_upper) & (lower_term ^ upper_term))  # branchless select
        new_upper_rows |= is_upper << row_offset
        new_upper_antidiagonals |= is_upper << (row_offset + index)
        row_offset += 1 + is_upper

    append_bits(state.upper_rows, upper_row + MARGIN_ROWS, new_upper_rows)
    append_bits(
        state.upper_antidiagonals, upper_row + column + MARGIN_ROWS, new_upper_antidiagonals)
    state.column += column_count
    state.upper_diagonal += row_offset - column_count
    slide_count = find_lowest_bit(~row_mask) - MARGIN_ROWS
    state.free_row += slide_count
    state.row_mask = row_mask >> slide_count
    state.antidiagonal_mask = antidiagonal_mask >> slide_count
    state.diagonal_mask = ~((~diagonal_mask) >> slide_count)  # the diagonals above are occupied


cdef vectorized place_queens(
    GreedyState* shared_state, uint64_t* output, Py_ssize_t column_count
) noexcept nogil:
    cdef GreedyState state = shared_state[0]  # a copy cannot alias `output`, and stays in registers
    cdef uint64_t* output_end = output + column_count
    while output < output_end:
        if state.column >= MIN_BATCH_COLUMN and (output_end - output) >= BATCH_COLUMNS:
            place_batch(&state, output, BATCH_COLUMNS)
            output += BATCH_COLUMNS
        else:
            place_batch(&state, output, 1)
            output += 1
    shared_state[0] = state


cdef class GreedyPlacer:
    cdef GreedyState state
    cdef uint64_t column_count  # the capacity of the bitsets
    cdef cython.pymutex lock  # guards `state`

    def __cinit__(self, uint64_t column_count):
        cdef size_t row_word_count = column_count // 39 + 4  # 39 < 64 / phi
        cdef size_t antidiagonal_word_count = column_count // 24 + 4  # 24 < 64 / phi^2
        self.column_count = column_count
        self.state.row_mask = (1 << MARGIN_ROWS) - 1
        self.state.diagonal_mask = ~self.state.row_mask  # no lower queen is on or above diagonal 0
        self.state.upper_rows = <uint64_t*>calloc(row_word_count, 8)
        self.state.upper_antidiagonals = <uint64_t*>calloc(antidiagonal_word_count, 8)
        if not self.state.upper_rows or not self.state.upper_antidiagonals:
            raise MemoryError

    def __dealloc__(self):
        free(self.state.upper_rows)
        free(self.state.upper_antidiagonals)

    def fill_rows(self, uint64_t[::1] output not None, bases):
        cdef uint64_t lower_base, upper_base, remaining_count
        lower_base, upper_base = bases
        with self.lock:
            remaining_count = self.column_count - self.state.column
            if <uint64_t>output.shape[0] > remaining_count:
                raise ValueError(
                    f"len(output) must be at most {remaining_count}, not {output.shape[0]}")
            self.state.lower_base = lower_base
            self.state.upper_base = upper_base
            with nogil:
                place_queens(&self.state, &output[0], output.shape[0])
