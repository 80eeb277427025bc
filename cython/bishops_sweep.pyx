"""Counts the placements on a color, and decodes indices into placements, by dynamic programming.

This file allocates the stages and finds their classes, by partition refinement on an array of
antidiagonals. bishops_tables.pxd fills the tables, and bishops_decoding.pxd walks through them.
"""

cimport cython
from cpython.bytearray cimport PyByteArray_FromStringAndSize
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport UINT32_MAX, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcpy, memset

from bishops_decoding cimport DecodingScratch, Multiword, decode_placement
from bishops_tables cimport (
    LIMBS_PER_BLOCK, AntidiagonalClass, SweepMove, SweepStage, TableCursor, advance_state,
    compute_entry, get_degree, get_state_count,
)
from intrinsics cimport vectorized

from bisect import bisect


cdef extern from "Python.h":
    const int Py_ASNATIVEBYTES_LITTLE_ENDIAN
    Py_ssize_t PyLong_AsNativeBytes(object value, void* data, Py_ssize_t size, int flags) except -1


cdef enum:
    MAX_LINE_COUNT = 1 << 15  # diagonals or antidiagonals; indices and counts then fit 16 bits
    # An operation is one limb or one class of one entry, and takes about a nanosecond.
    OPERATIONS_PER_SLICE = 1 << 22  # between checks for signals
    MIN_OPERATIONS_WITHOUT_GIL = 1 << 16  # reacquiring a contended GIL takes milliseconds


cdef void* allocate_zeros(size_t element_count, size_t element_bytes) except NULL:
    cdef void* memory = calloc(element_count + 1, element_bytes)  # a size of 0 may return NULL
    if not memory:
        raise MemoryError
    return memory


cdef void free_stage(SweepStage* stage) noexcept:
    free(stage.classes)
    free(stage.antidiagonals)
    free(stage.state_counts)
    free(stage.layer_offsets)
    free(stage.limbs)
    memset(stage, 0, sizeof(SweepStage))


cdef object convert_limbs_to_int(const uint32_t* limbs, Py_ssize_t limb_count):
    cdef bytearray data = PyByteArray_FromStringAndSize(NULL, 4 * limb_count)
    cdef uint8_t* output = data
    cdef Py_ssize_t index
    for index in range(4 * limb_count):
        output[index] = <uint8_t>(limbs[index // 4] >> (8 * (index % 4)))
    return int.from_bytes(data, "little")


cdef int convert_int_to_limbs(number, uint32_t* limbs, Py_ssize_t limb_count) except -1:
    cdef const uint8_t* data = <const uint8_t*>limbs
    cdef Py_ssize_t index
    PyLong_AsNativeBytes(number, limbs, 4 * limb_count, Py_ASNATIVEBYTES_LITTLE_ENDIAN)
    for index in range(limb_count):  # this has no effect on a little-endian CPU
        limbs[index] = data[0] | (data[1] << 8) | (data[2] << 16) | (<uint32_t>data[3] << 24)
        data += 4
    return 0


cdef vectorized fill_entries(
    const SweepStage* stage, TableCursor* cursor, size_t entry_count
) noexcept nogil:
    cdef size_t _
    for _ in range(entry_count):
        compute_entry(stage, cursor)
        advance_state(stage, cursor)


@cython.final
cdef class _SweepTables:
    """The stages of one color. Without `keep_tables`, each is freed once it has been used."""

    cdef tuple diagonals
    cdef int diagonal_count
    cdef int antidiagonal_count
    cdef int max_bishop_count
    cdef bint keep_tables
    cdef SweepStage* stages  # one per diagonal, and a last one whose only entry is the polynomial 1
    cdef uint16_t* first_stages  # by antidiagonal: the first diagonal that meets it
    cdef uint16_t* members  # the antidiagonals of the latest stage, by class, increasing in each
    cdef uint16_t* new_members  # scratch, for the stage before it
    cdef uint16_t* missed_members  # scratch: the part of a class that a diagonal does not meet
    cdef AntidiagonalClass* new_classes  # scratch
    cdef uint32_t* recycled_limbs  # a discarded table, whose pages need not be faulted in again
    cdef TableCursor cursor

    def __cinit__(self, diagonals, max_bishop_count, bint keep_tables):
        self.diagonals = tuple(diagonals)
        if max_bishop_count < 1:
            raise ValueError(f"max_bishop_count must be at least 1, not {max_bishop_count}")
        if len(self.diagonals) > MAX_LINE_COUNT:
            raise ValueError(
                f"diagonals must have at most {MAX_LINE_COUNT} masks, not {len(self.diagonals)}")
        for mask in self.diagonals:
            if type(mask) is not int or mask < 0 or mask.bit_length() > MAX_LINE_COUNT:
                raise ValueError(f"diagonals must be masks of at most {MAX_LINE_COUNT} bits")
        self.diagonal_count = len(self.diagonals)
        self.antidiagonal_count = max(self.diagonals, default=0).bit_length()
        self.max_bishop_count = max(1, min(max_bishop_count, len(self.diagonals)))
        self.keep_tables = keep_tables
        cdef size_t length = self.antidiagonal_count + 1  # of any array by antidiagonal or by class
        self.stages = <SweepStage*>allocate_zeros(self.diagonal_count + 1, sizeof(SweepStage))
        self.first_stages = <uint16_t*>allocate_zeros(length, sizeof(uint16_t))
        self.members = <uint16_t*>allocate_zeros(length, sizeof(uint16_t))
        self.new_members = <uint16_t*>allocate_zeros(length, sizeof(uint16_t))
        self.missed_members = <uint16_t*>allocate_zeros(length, sizeof(uint16_t))
        self.new_classes = <AntidiagonalClass*>allocate_zeros(length, sizeof(AntidiagonalClass))
        self.cursor.state.class_indices = <uint16_t*>allocate_zeros(length, sizeof(uint16_t))
        self.cursor.state.used_counts = <uint16_t*>allocate_zeros(length, sizeof(uint16_t))
        self.cursor.first_state = <uint16_t*>allocate_zeros(length, sizeof(uint16_t))
        self.cursor.next_classes = <uint16_t*>allocate_zeros(length, sizeof(uint16_t))
        self.cursor.moves = <SweepMove*>allocate_zeros(length, sizeof(SweepMove))

    def __dealloc__(self):
        cdef int stage_index
        if self.stages:
            for stage_index in range(self.diagonal_count + 1):
                free_stage(&self.stages[stage_index])
        free(self.stages)
        free(self.first_stages)
        free(self.members)
        free(self.new_members)
        free(self.missed_members)
        free(self.new_classes)
        free(self.recycled_limbs)
        free(self.cursor.state.class_indices)
        free(self.cursor.state.used_counts)
        free(self.cursor.first_state)
        free(self.cursor.next_classes)
        free(self.cursor.moves)
        free(self.cursor.sums)

    cdef list build_tables(self, progress):
        """Build every table, and return the counts by number of bishops."""
        cdef int stage_index, degree
        cdef SweepStage* stage = &self.stages[self.diagonal_count]
        self.find_first_stages()
        stage.max_bishop_count = self.max_bishop_count
        stage.limbs_per_coefficient = 1
        stage.class_count = 1
        stage.classes = <AntidiagonalClass*>allocate_zeros(1, sizeof(AntidiagonalClass))
        self.count_states(stage)
        self.allocate_table(stage)
        later_mask = 0
        for stage_index in reversed(range(self.diagonal_count)):
            diagonal = self.diagonals[stage_index]
            stage = &self.stages[stage_index]
            stage.max_bishop_count = self.max_bishop_count
            stage.remaining_count = self.diagonal_count - stage_index
            self.refine_classes(stage_index, diagonal, diagonal & ~later_mask)
            later_mask |= diagonal
            stage.limbs_per_coefficient = compute_coefficient_limbs(stage)
            self.count_states(stage)
            self.allocate_table(stage)
            self.fill_table(stage, progress)
            if not self.keep_tables:
                self.recycled_limbs = stage[1].limbs
                stage[1].limbs = NULL
                free_stage(stage + 1)
        cdef Py_ssize_t limb_count = stage.limbs_per_coefficient
        counts = [1]
        for degree in range(get_degree(stage, 0)):
            counts.append(convert_limbs_to_int(stage.limbs + degree * limb_count, limb_count))
        return counts

    cdef find_first_stages(self):
        cdef int stage_index, index
        earlier_mask = 0
        for stage_index, diagonal in enumerate(self.diagonals):
            for index in range(write_bit_indices(self.members, diagonal & ~earlier_mask)):
                self.first_stages[self.members[index]] = stage_index
            earlier_mask |= diagonal

    cdef refine_classes(self, int stage_index, diagonal, ending_mask):
        """Set the classes of a stage, by splitting the next stage's on `diagonal`.

        `ending_mask` is the antidiagonals of `diagonal` that no later diagonal meets.
        """
        cdef SweepStage* stage = &self.stages[stage_index]
        cdef bytes diagonal_bytes = diagonal.to_bytes(self.antidiagonal_count // 8 + 1, "little")
        cdef const uint8_t* diagonal_bits = diagonal_bytes
        cdef const uint16_t* first_stages = self.first_stages
        cdef const uint16_t* member = self.members
        cdef uint16_t* missed_members = self.missed_members
        cdef uint16_t* output = self.new_members
        cdef AntidiagonalClass* new_class = self.new_classes
        cdef int met_count = write_bit_indices(output, ending_mask)
        cdef int parent, index, antidiagonal, missed_count
        cdef int capacity = 0
        # Class 0 is the antidiagonals that end here. Only an earlier diagonal can have used one.
        for index in range(met_count):
            capacity += first_stages[output[index]] < stage_index
        new_class[0] = AntidiagonalClass(0, met_count, met_count, capacity)
        new_class += 1
        output += met_count
        # Each later class splits into the members that this diagonal meets, and those it misses.
        # A missed member that no earlier diagonal meets is in no state, so it is dropped.
        for parent in range(stage[1].class_count):
            met_count = 0
            missed_count = 0
            capacity = 0
            for index in range(stage[1].classes[parent].member_count):
                antidiagonal = member[index]
                if (diagonal_bits[antidiagonal >> 3] >> (antidiagonal & 7)) & 1:
                    output[met_count] = antidiagonal
                    met_count += 1
                    capacity += first_stages[antidiagonal] < stage_index
                elif first_stages[antidiagonal] < stage_index:
                    missed_members[missed_count] = antidiagonal
                    missed_count += 1
            member += stage[1].classes[parent].member_count
            if met_count:
                new_class[0] = AntidiagonalClass(parent, met_count, met_count, capacity)
                new_class += 1
                output += met_count
            if missed_count:
                new_class[0] = AntidiagonalClass(parent, missed_count, 0, missed_count)
                new_class += 1
                memcpy(output, missed_members, missed_count * sizeof(uint16_t))
                output += missed_count
        self.members, self.new_members = self.new_members, self.members

        stage.class_count = new_class - self.new_classes
        stage.classes = <AntidiagonalClass*>allocate_zeros(
            stage.class_count, sizeof(AntidiagonalClass))
        memcpy(stage.classes, self.new_classes, stage.class_count * sizeof(AntidiagonalClass))
        capacity = 0
        for index in range(stage.class_count):
            capacity += stage.classes[index].capacity
            stage.diagonal_length += stage.classes[index].cell_count
        stage.max_state_size = min(stage_index, self.max_bishop_count - 1, capacity)
        if self.keep_tables:
            self.store_antidiagonals(stage)

    cdef store_antidiagonals(self, SweepStage* stage):
        stage.antidiagonals = <uint16_t*>allocate_zeros(stage.diagonal_length, sizeof(uint16_t))
        cdef uint16_t* output = stage.antidiagonals
        cdef const uint16_t* member = self.members
        cdef int index
        for index in range(stage.class_count):
            memcpy(output, member, stage.classes[index].cell_count * sizeof(uint16_t))
            output += stage.classes[index].cell_count
            member += stage.classes[index].member_count

    cdef count_states(self, SweepStage* stage):
        """Fill `stage.state_counts`. Each row has a final 0, for a size past the last layer."""
        cdef size_t row_length = stage.max_state_size + 2
        stage.state_counts = <uint32_t*>allocate_zeros(
            (stage.class_count + 1) * row_length, sizeof(uint32_t))
        cdef uint32_t* row = stage.state_counts
        cdef uint64_t window_sum
        cdef int class_index, capacity, size
        row[0] = 1
        for class_index in range(stage.class_count):
            capacity = stage.classes[class_index].capacity
            window_sum = 0
            for size in range(stage.max_state_size + 1):
                window_sum += row[size]
                if size > capacity:
                    window_sum -= row[size - capacity - 1]
                if window_sum > UINT32_MAX:  # the layer would take over 16 GiB
                    raise MemoryError
                row[row_length + size] = window_sum
            row += row_length

    cdef allocate_table(self, SweepStage* stage):
        cdef int size
        stage.layer_offsets = <size_t*>allocate_zeros(stage.max_state_size + 2, sizeof(size_t))
        total_limbs = 0  # a Python int, so that an excessive size cannot wrap around
        for size in range(stage.max_state_size + 1):
            total_limbs += (
                <uint64_t>get_state_count(stage, stage.class_count, size)
                * get_degree(stage, size) * stage.limbs_per_coefficient)
            stage.layer_offsets[size + 1] = total_limbs
        cdef size_t byte_count = sizeof(uint32_t) * (total_limbs + LIMBS_PER_BLOCK)
        stage.limbs = <uint32_t*>realloc(self.recycled_limbs, byte_count)
        if not stage.limbs:
            raise MemoryError
        self.recycled_limbs = NULL
        memset(stage.limbs + <size_t>total_limbs, 0, LIMBS_PER_BLOCK * sizeof(uint32_t))

    cdef reset_cursor(self, const SweepStage* stage):
        """Point the cursor to the first entry of `stage`, which is that of the empty state."""
        cdef TableCursor* cursor = &self.cursor
        cdef int next_class = stage.class_count
        cdef int size = 0
        cdef int class_index, _
        for class_index in reversed(range(stage.class_count)):
            cursor.state.used_counts[class_index] = 0
            cursor.next_classes[class_index] = next_class
            if stage.classes[class_index].capacity:
                next_class = class_index
        while size < stage.max_state_size:
            for _ in range(min(stage.classes[next_class].capacity, stage.max_state_size - size)):
                cursor.first_state[size] = next_class
                size += 1
            next_class = cursor.next_classes[next_class]
        cursor.state.size = 0
        cursor.entry = stage.limbs
        free(cursor.sums)
        cursor.sums = NULL
        cdef size_t max_entry_limbs = <size_t>get_degree(stage, 0) * stage.limbs_per_coefficient
        cursor.sums = <uint64_t*>allocate_zeros(max_entry_limbs + LIMBS_PER_BLOCK, sizeof(uint64_t))

    cdef fill_table(self, const SweepStage* stage, progress):
        """Fill the table of `stage` in slices, and report each slice's number of coefficients."""
        cdef size_t remaining_count, entry_count, degree, entry_operations
        cdef size_t unreported_operations = 0
        cdef size_t unreported_coefficients = 0
        cdef int size
        self.reset_cursor(stage)
        for size in range(stage.max_state_size + 1):
            degree = get_degree(stage, size)
            entry_operations = degree * stage.limbs_per_coefficient + size
            if degree > 1:
                entry_operations += stage.class_count
            remaining_count = get_state_count(stage, stage.class_count, size)
            while remaining_count:
                entry_count = min(remaining_count, 1 + OPERATIONS_PER_SLICE // entry_operations)
                if entry_count * entry_operations < MIN_OPERATIONS_WITHOUT_GIL:
                    fill_entries(stage, &self.cursor, entry_count)
                else:
                    with nogil:
                        fill_entries(stage, &self.cursor, entry_count)
                remaining_count -= entry_count
                unreported_operations += entry_count * entry_operations
                unreported_coefficients += entry_count * degree
                if (unreported_operations >= OPERATIONS_PER_SLICE
                        or (size == stage.max_state_size and not remaining_count)):
                    PyErr_CheckSignals()
                    progress(unreported_coefficients)
                    unreported_operations = 0
                    unreported_coefficients = 0


cdef int write_bit_indices(uint16_t* output, mask) except -1:
    """Write the indices of the set bits of `mask` in increasing order, and return their number."""
    cdef int bit_count = mask.bit_count()
    cdef int index
    for index in range(bit_count):
        output[index] = (mask & -mask).bit_length() - 1
        mask &= mask - 1
    return bit_count


cdef int compute_coefficient_limbs(const SweepStage* stage) noexcept:
    """Return the limbs per coefficient of `stage`: as many as at the next stage, or one more.

    The empty state has the largest coefficients, and a diagonal multiplies their maximum by at
    most its length + 1.
    """
    cdef const SweepStage* next_stage = stage + 1
    cdef size_t limb_count = next_stage.limbs_per_coefficient
    cdef uint64_t top_limb = 0
    cdef int degree
    for degree in range(1, get_degree(next_stage, 0) + 1):
        top_limb = max(top_limb, next_stage.limbs[degree * limb_count - 1])
    return limb_count + ((top_limb + 1) * (stage.diagonal_length + 1) > UINT32_MAX)


def compute_counts(diagonals, max_bishop_count, progress):
    return _SweepTables(diagonals, max_bishop_count, False).build_tables(progress)


cdef struct ColorDecoder:
    const SweepStage* stages  # owned by a _SweepTables
    int64_t* cell_origins  # by diagonal
    int index_limbs  # of an index on this color


cdef inline void sort_cells(uint32_t* output, const uint32_t* cells, int count) noexcept nogil:
    """Sort distinct `cells` by counting the smaller ones, which vectorizes and never branches."""
    cdef int index, other_index, rank
    for index in range(count):
        rank = 0
        for other_index in range(count):
            rank += <int>cells[other_index] < <int>cells[index]
        output[rank] = cells[index]


cdef vectorized decode_records(
    uint32_t* output,
    uint32_t* records,
    Py_ssize_t record_count,
    const ColorDecoder* colors,
    int64_t cell_stride,
    int bishop_count,
    DecodingScratch* scratch,
    uint32_t* unsorted_cells,
) noexcept nogil:
    """Write a row for each record, which has a bishop count and an index for each color."""
    cdef uint32_t* cells
    cdef Py_ssize_t _
    cdef int color
    for _ in range(record_count):
        cells = unsorted_cells
        for color in range(2):
            decode_placement(
                cells, colors[color].stages, colors[color].cell_origins, cell_stride, scratch,
                records[0], Multiword(records + 1, colors[color].index_limbs))
            cells += records[0]
            records += 1 + colors[color].index_limbs
        sort_cells(output, unsorted_cells, bishop_count)
        output += bishop_count


@cython.final
cdef class PlacementDecoder:
    cdef readonly object placement_count
    cdef list tables  # the _SweepTables of both colors
    cdef ColorDecoder colors[2]
    cdef int64_t cell_stride
    cdef int bishop_count
    cdef list first_counts  # the counts on color 0, by number of bishops
    cdef list start_indices  # the first index for each number of bishops on color 0
    cdef DecodingScratch scratch
    cdef uint32_t* unsorted_cells
    cdef cython.pymutex lock  # guards `scratch` and `unsorted_cells`

    def __cinit__(self, diagonals, cell_origins, int cell_stride, int bishop_count, progress):
        cdef _SweepTables tables
        cdef int color, stage_index, origin, first_bishop_count
        if not 0 <= bishop_count <= 2 * MAX_LINE_COUNT:
            raise ValueError(f"bishop_count must be 0 to {2 * MAX_LINE_COUNT}, not {bishop_count}")
        self.cell_stride = cell_stride
        self.bishop_count = bishop_count
        self.tables = []
        polynomials = []
        cdef size_t length = 1  # of any array by antidiagonal or by class
        for color, graph, origins in zip(range(2), diagonals, cell_origins, strict=True):
            tables = _SweepTables(graph, max(1, bishop_count), True)
            self.tables.append(tables)
            polynomials.append(tables.build_tables(progress) + [0] * bishop_count)
            length = max(length, <size_t>tables.antidiagonal_count + 1)
            self.colors[color].stages = tables.stages
            self.colors[color].index_limbs = tables.stages[0].limbs_per_coefficient
            self.colors[color].cell_origins = <int64_t*>allocate_zeros(
                tables.diagonal_count, sizeof(int64_t))
            for stage_index, origin in zip(range(tables.diagonal_count), origins, strict=True):
                self.colors[color].cell_origins[stage_index] = origin
        self.first_counts, second_counts = polynomials
        self.start_indices = []
        self.placement_count = 0
        for first_bishop_count in range(bishop_count + 1):
            self.start_indices.append(self.placement_count)
            self.placement_count += (
                self.first_counts[first_bishop_count]
                * second_counts[bishop_count - first_bishop_count])
        self.scratch.state.class_indices = <uint16_t*>allocate_zeros(length, sizeof(uint16_t))
        self.scratch.state.used_counts = <uint16_t*>allocate_zeros(length, sizeof(uint16_t))
        self.scratch.next_counts = <uint16_t*>allocate_zeros(length, sizeof(uint16_t))
        self.scratch.moves = <SweepMove*>allocate_zeros(length, sizeof(SweepMove))
        self.scratch.is_used = <uint8_t*>allocate_zeros(length, sizeof(uint8_t))
        self.scratch.used_antidiagonals = <uint16_t*>allocate_zeros(length, sizeof(uint16_t))
        self.unsorted_cells = <uint32_t*>allocate_zeros(bishop_count, sizeof(uint32_t))

    def __dealloc__(self):
        free(self.colors[0].cell_origins)
        free(self.colors[1].cell_origins)
        free(self.scratch.state.class_indices)
        free(self.scratch.state.used_counts)
        free(self.scratch.next_counts)
        free(self.scratch.moves)
        free(self.scratch.is_used)
        free(self.scratch.used_antidiagonals)
        free(self.unsorted_cells)

    cdef write_record(self, uint32_t* record, index):
        """Split `index` into a bishop count and an index for each color."""
        if type(index) is not int or not 0 <= index < self.placement_count:
            raise ValueError("each of indices must be an int in range(placement_count)")
        cdef int first_bishop_count = bisect(self.start_indices, index) - 1
        second_index, first_index = divmod(
            index - self.start_indices[first_bishop_count], self.first_counts[first_bishop_count])
        record[0] = first_bishop_count
        convert_int_to_limbs(first_index, record + 1, self.colors[0].index_limbs)
        record += 1 + self.colors[0].index_limbs
        record[0] = self.bishop_count - first_bishop_count
        convert_int_to_limbs(second_index, record + 1, self.colors[1].index_limbs)

    def decode_indices(self, indices):
        cdef tuple index_tuple = tuple(indices)
        cdef Py_ssize_t index_count = len(index_tuple)
        cdef Py_ssize_t record_limbs = 2 + self.colors[0].index_limbs + self.colors[1].index_limbs
        cdef bytearray record_data = bytearray(sizeof(uint32_t) * index_count * record_limbs)
        cdef bytearray cell_data = bytearray(sizeof(uint32_t) * index_count * self.bishop_count)
        cdef uint32_t* records = <uint32_t*><char*>record_data
        cdef uint32_t* cells = <uint32_t*><char*>cell_data
        cdef Py_ssize_t record_index
        for record_index in range(index_count):
            self.write_record(records + record_index * record_limbs, index_tuple[record_index])
        PyErr_CheckSignals()
        with self.lock, nogil:
            decode_records(
                cells, records, index_count, self.colors, self.cell_stride, self.bishop_count,
                &self.scratch, self.unsorted_cells)
        return memoryview(cell_data).cast("i")
