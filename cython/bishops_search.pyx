"""Enumerates placements in lexicographic order, as lines, as rows of cell numbers or as tuples.

The algorithm is backtracking on bitsets, in bishops_backtracking.pxd. Each iterator here converts
its batches into chunks of output, in one reused buffer.
"""

cimport cython
from cpython.bytearray cimport PyByteArray_FromStringAndSize
from cpython.exc cimport PyErr_CheckSignals
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.stdint cimport uint16_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

from bishops_backtracking cimport (
    MAX_BATCH_SIZE, NO_CELL, BacktrackingSearch, PairGroup, PlacementBatch, fill_next_batch,
    is_dense_board, skip_to_cell,
)
from bishops_bfs cimport MIDDLE_START_BIT, TABLE_BITS
from bishops_board cimport MAX_BISHOPS, MAX_SIDE, init_board
from bishops_formatter cimport (
    MAX_LINE_BYTES, CellLabel, LineFormatter, build_label_tables, write_batch,
)
from decimal_format cimport VECTOR_BYTES, copy_vectors
from intrinsics cimport count_bits, find_lowest_bit, make_bit_mask, vectorized


cdef extern from "Python.h":
    void PyObject_GC_UnTrack(void* container)


cdef enum:
    CHUNK_TARGET_BYTES = 1 << 18  # a chunk then stays in the L2 cache until it is consumed
    # A row is shorter than a line.
    CHUNK_CAPACITY_BYTES = CHUNK_TARGET_BYTES + MAX_BATCH_SIZE * MAX_LINE_BYTES


cdef struct PlacementChunk:
    char* start  # of the buffer
    Py_ssize_t byte_count  # of the contents
    Py_ssize_t placement_count  # 0 at the end of the search


cdef inline uint16_t* write_cells(uint16_t* output, uint64_t cells, int origin) noexcept nogil:
    """Write `origin` plus the index of each bit of `cells`, and return the end of the output."""
    while cells:
        output[0] = origin + find_lowest_bit(cells)
        output += 1
        cells &= cells - 1
    return output


cdef inline uint16_t* write_rows(
    uint16_t* output, const PlacementBatch* batch, int bishop_count, int origin, int last_word
) noexcept nogil:
    """Write the cell numbers of each placement. A cell's number is `origin` plus its bit index."""
    cdef uint16_t head[MAX_BISHOPS + VECTOR_BYTES]
    cdef int head_length = batch.prefix_length
    cdef int last_word_origin = origin + 64 * last_word
    cdef int index
    cdef uint64_t cells
    cdef PairGroup group
    for index in range(head_length):
        head[index] = origin + batch.prefix[index]
    if batch.run:
        head_length = write_cells(head + head_length, batch.run.head, last_word_origin) - &head[0]
        for index in range(batch.placement_count):
            copy_vectors(<char*>output, <const char*>head, head_length * sizeof(uint16_t))
            cells = (<uint64_t>batch.run.suffixes[index] << TABLE_BITS) | batch.run.middles[index]
            output = write_cells(output + head_length, cells, last_word_origin + MIDDLE_START_BIT)
        return output
    for index in range(batch.pair_group_count):
        group = batch.pair_groups[index]
        cells = group.last_cells
        while cells:
            copy_vectors(<char*>output, <const char*>head, head_length * sizeof(uint16_t))
            if group.cell != NO_CELL:
                output[head_length] = origin + group.cell
            output[bishop_count - 1] = origin + 64 * group.word_index + find_lowest_bit(cells)
            output += bishop_count
            cells &= cells - 1
    return output


cdef vectorized fill_chunk(
    PlacementChunk* chunk, BacktrackingSearch* search, LineFormatter* formatter
) noexcept nogil:
    """Fill `chunk` with the next lines, or with rows if `formatter` is NULL."""
    cdef char* output = chunk.start
    cdef const char* target_end = output + CHUNK_TARGET_BYTES
    cdef int origin = 1 - search.board.first_cell
    cdef int last_word = search.board.word_count - 1
    cdef Py_ssize_t placement_count = 0
    while output < target_end and fill_next_batch(search):
        placement_count += search.batch.placement_count
        if formatter:
            output = write_batch(output, formatter, &search.batch, search.bishop_count)
        else:
            output = <char*>write_rows(
                <uint16_t*>output, &search.batch, search.bishop_count, origin, last_word)
    output[0] = c"\n"  # terminates the last line
    chunk.byte_count = output - chunk.start
    chunk.placement_count = placement_count


cdef class _SearchIterator:
    cdef BacktrackingSearch* search
    cdef PlacementChunk chunk
    cdef object buffer  # a memoryview of the chunk's bytes, which prevents their resizing
    cdef cython.pymutex lock  # guards the search and the filling of the chunk

    def __cinit__(
        self, int row_count, int column_count, int bishop_count, blocked, tuple first_placement
    ):
        if not (0 < row_count <= MAX_SIDE and 0 < column_count <= MAX_SIDE):
            raise ValueError(
                f"row_count and column_count must be 1 to {MAX_SIDE}, "
                f"not {row_count} and {column_count}")
        if not 0 < bishop_count <= MAX_BISHOPS:
            raise ValueError(f"bishop_count must be 1 to {MAX_BISHOPS}, not {bishop_count}")
        cdef bytearray storage = PyByteArray_FromStringAndSize(NULL, CHUNK_CAPACITY_BYTES)
        self.buffer = memoryview(storage)
        self.chunk.start = storage
        self.search = <BacktrackingSearch*>calloc(1, sizeof(BacktrackingSearch))
        if not self.search:
            raise MemoryError
        self.search.bishop_count = bishop_count
        self.search.bfs.segment = -1
        self.search.levels[0].slack = -1
        init_board(&self.search.board, row_count, column_count)
        cdef int open_count = self.init_open_cells(blocked)
        cdef int diagonal_count = row_count + column_count - 1
        self.search.is_dense = is_dense_board(open_count, diagonal_count, bishop_count)
        self.skip_to_placement(first_placement)

    def __dealloc__(self):
        free(self.search)

    def __iter__(self):
        return self

    cdef int get_bit_index(self, int cell_number) except -1:
        cdef int cell_count = 64 * self.search.board.word_count - self.search.board.first_cell
        if not 0 < cell_number <= cell_count:
            raise ValueError(f"each cell must be 1 to {cell_count}, not {cell_number}")
        return self.search.board.first_cell + cell_number - 1

    cdef int init_open_cells(self, blocked) except -1:
        """Open every cell that is not in `blocked`, and return their number."""
        cdef uint64_t* open_cells = self.search.levels[0].open
        cdef int cell, word_index
        cdef int open_count = 0
        for cell in range(self.search.board.first_cell, 64 * self.search.board.word_count):
            open_cells[cell // 64] |= make_bit_mask(cell % 64)
        for cell_number in blocked:
            cell = self.get_bit_index(cell_number)
            open_cells[cell // 64] &= ~make_bit_mask(cell % 64)
        for word_index in range(self.search.board.word_count):
            open_count += count_bits(open_cells[word_index])
        return open_count

    cdef skip_to_placement(self, tuple placement):
        cdef int bishop_count = self.search.bishop_count
        cdef int placed_count, cell
        for placed_count, cell_number in enumerate(placement, 1):
            cell = self.get_bit_index(cell_number)
            if (len(placement) != bishop_count
                    or not skip_to_cell(self.search, cell, placed_count == bishop_count)):
                raise ValueError(
                    f"first_placement must be a placement of {bishop_count} bishops, "
                    f"not {placement}")

    cdef fill_next_chunk(self, LineFormatter* formatter):
        """Refill the chunk, or raise StopIteration. The caller holds `lock`."""
        PyErr_CheckSignals()  # a consumer that is written in C, such as `list`, never checks
        with nogil:
            fill_chunk(&self.chunk, self.search, formatter)
        if not self.chunk.placement_count:
            raise StopIteration


cdef class _LineIterator(_SearchIterator):
    cdef LineFormatter* formatter

    def __cinit__(
        self, int row_count, int column_count, int bishop_count, blocked, first_placement
    ):
        cdef CellLabel* label
        cdef bytes text
        self.formatter = <LineFormatter*>calloc(1, sizeof(LineFormatter))
        if not self.formatter:
            raise MemoryError
        for cell_number in range(1, row_count * column_count + 1):
            label = &self.formatter.labels[self.get_bit_index(cell_number)]
            text = b" %d" % cell_number
            memcpy(label.text, <const char*>text, len(text))
            label.length = len(text)
        if self.search.is_dense:
            build_label_tables(self.formatter, self.search.board.word_count)

    def __dealloc__(self):
        free(self.formatter)

    def __next__(self):
        with self.lock:
            self.fill_next_chunk(self.formatter)
            # The formatter writes each newline before its line.
            return self.buffer[1:self.chunk.byte_count + 1], self.chunk.placement_count


cdef class _RowIterator(_SearchIterator):
    def __next__(self):
        with self.lock:
            self.fill_next_chunk(NULL)
            return self.buffer[:self.chunk.byte_count].cast("h"), self.chunk.placement_count


cdef class _PlacementIterator(_SearchIterator):
    cdef tuple cell_numbers  # int objects, which the placements share
    cdef const uint16_t* next_row  # in the chunk
    cdef Py_ssize_t remaining_count  # of the chunk's rows

    def __cinit__(
        self, int row_count, int column_count, int bishop_count, blocked, first_placement
    ):
        self.cell_numbers = tuple(range(row_count * column_count + 1))

    cdef refill_rows(self):
        with self.lock:
            if not self.remaining_count:  # another thread may have refilled them
                self.fill_next_chunk(NULL)
                self.next_row = <const uint16_t*>self.chunk.start
                self.remaining_count = self.chunk.placement_count

    def __next__(self):
        cdef int bishop_count = self.search.bishop_count
        cdef int index
        cdef tuple placement = PyTuple_New(bishop_count)
        PyObject_GC_UnTrack(<void*>placement)  # a tuple of ints cannot be in a cycle
        # Taking `lock` for each placement is 4% to 9% slower. With a GIL, this section is free.
        with cython.critical_section(self):
            while not self.remaining_count:
                self.refill_rows()
            for index in range(bishop_count):
                cell_number = self.cell_numbers[self.next_row[index]]
                Py_INCREF(cell_number)
                PyTuple_SET_ITEM(placement, index, cell_number)
            self.next_row += bishop_count
            self.remaining_count -= 1
        return placement


def iter_line_chunks(row_count, column_count, bishop_count, blocked, first_placement):
    return _LineIterator(row_count, column_count, bishop_count, blocked, first_placement)


def iter_row_chunks(row_count, column_count, bishop_count, blocked, first_placement):
    return _RowIterator(row_count, column_count, bishop_count, blocked, first_placement)


def iter_placements(row_count, column_count, bishop_count, blocked, first_placement):
    return _PlacementIterator(row_count, column_count, bishop_count, blocked, first_placement)
