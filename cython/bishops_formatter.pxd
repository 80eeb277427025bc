# Formats a batch of placements as lines, by vector copies from lookup tables of text.
#
# A cell's label is a space and its number. The first space of a line becomes the newline of the
# previous line. The text that a batch's lines share, the head text, is cached. The lines of a run
# have equally many bishops in the middle and the suffix (see bishops_bfs.pxd), and therefore one
# length: the tail of each is the OR of a left-aligned and a right-aligned table entry.

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from bishops_backtracking cimport PairGroup, PlacementBatch
from bishops_bfs cimport (
    FIRST_SEGMENT_PADDING, MIDDLE_START_BIT, SEGMENT_BITS, SUFFIX_START_BIT, TABLE_BITS,
    PlacementRun,
)
from bishops_board cimport MAX_BISHOPS, MAX_CELLS
from decimal_format cimport VECTOR_BYTES, copy_vectors
from intrinsics cimport count_bits, find_lowest_bit, make_bit_mask, vector128


cdef enum:
    MAX_LABEL_BYTES = 5  # a space and four digits
    MAX_LINE_BYTES = MAX_LABEL_BYTES * MAX_BISHOPS + 2 * VECTOR_BYTES  # including padding
    ENTRY_BYTES = 2 * VECTOR_BYTES  # of a table entry; the labels of a segment always fit
    # The segments of the BFS, continued to the end of the word.
    MIDDLE_SEGMENT = (MIDDLE_START_BIT + FIRST_SEGMENT_PADDING) // SEGMENT_BITS
    SUFFIX_SEGMENT = (SUFFIX_START_BIT + FIRST_SEGMENT_PADDING) // SEGMENT_BITS
    SEGMENTS_PER_WORD = (64 + FIRST_SEGMENT_PADDING) // SEGMENT_BITS
    # The low bits of the head seldom change between runs, so their text is cached.
    CACHED_HEAD_BITS = MIDDLE_START_BIT - TABLE_BITS
    CACHED_SEGMENT_COUNT = (CACHED_HEAD_BITS + FIRST_SEGMENT_PADDING) // SEGMENT_BITS


cdef struct CellLabel:
    char padding[MAX_LABEL_BYTES]  # zeros, so that a load from here shifts the text to the right
    char text[10]  # zero-padded
    uint8_t length  # of the text


cdef struct SegmentText:
    char text[ENTRY_BYTES - 1]  # the labels of a subset of a segment
    uint8_t length  # of the text


cdef struct LineFormatter:
    # A text that exceeds ENTRY_BYTES is omitted from these two tables.
    char middle_texts[1 << TABLE_BITS][ENTRY_BYTES]  # by subset; left-aligned
    char suffix_texts[(1 << TABLE_BITS) + 1][ENTRY_BYTES]  # right-aligned; one entry is padding
    uint8_t middle_lengths[1 << TABLE_BITS]  # by subset
    uint8_t suffix_lengths[1 << TABLE_BITS]  # by subset
    SegmentText segment_texts[SEGMENTS_PER_WORD][1 << SEGMENT_BITS]  # by segment and subset
    CellLabel labels[MAX_CELLS + 2]  # by bit index; then an empty one for NO_CELL, and padding
    char head_text[MAX_LINE_BYTES]  # the batch's prefix, and then the run's head
    int tail_label_bytes  # of each label in the middle and the suffix, or 0 if they differ
    int prefix_text_lengths[MAX_BISHOPS]  # by the number of prefix cells
    uint64_t cached_head  # the low bits of the head in `head_text`, or all ones if there are none
    int cached_text_length  # of `head_text`, up to the end of `cached_head`
    int prefix_length  # the prefix cells in `head_text`


cdef inline char* write_label(char* output, const CellLabel* label) noexcept nogil:
    cdef uint8_t length = label.length
    memcpy(output, label.text, 8)
    return output + length


cdef inline char* write_segments(
    char* output, const LineFormatter* formatter, uint64_t cells, int start, int stop
) noexcept nogil:
    """Write the labels of the last word's `cells` that are in the segments [`start`, `stop`)."""
    cdef const SegmentText* segment_text
    cdef uint64_t shifted_cells
    cdef int segment
    for segment in range(start, stop):
        if segment:
            shifted_cells = cells >> (SEGMENT_BITS * segment - FIRST_SEGMENT_PADDING)
        else:
            shifted_cells = cells << FIRST_SEGMENT_PADDING
        shifted_cells %= make_bit_mask(SEGMENT_BITS)
        segment_text = &formatter.segment_texts[segment][shifted_cells]
        memcpy(output, segment_text, sizeof(SegmentText))
        output += segment_text.length
    return output


cdef inline void build_label_tables(LineFormatter* formatter, int word_count) noexcept nogil:
    """Fill the tables for runs from `formatter.labels`."""
    cdef char buffer[2 * ENTRY_BYTES]
    cdef char* start = buffer
    cdef char* end
    cdef uint64_t cells
    cdef int segment, first_bit, bit_index, length
    cdef const CellLabel* labels = &formatter.labels[64 * (word_count - 1)]
    for segment in range(SEGMENTS_PER_WORD):
        first_bit = SEGMENT_BITS * segment - FIRST_SEGMENT_PADDING
        for cells in range(make_bit_mask(SEGMENT_BITS)):
            end = start
            for bit_index in range(max(0, -first_bit), SEGMENT_BITS):
                if (cells >> bit_index) & 1:
                    end = write_label(end, &labels[first_bit + bit_index])
            memcpy(formatter.segment_texts[segment][cells].text, start, ENTRY_BYTES - 1)
            formatter.segment_texts[segment][cells].length = end - start
    if labels[MIDDLE_START_BIT].length == labels[63].length:
        formatter.tail_label_bytes = labels[63].length
    for cells in range(make_bit_mask(TABLE_BITS)):
        end = write_segments(
            start, formatter, cells << MIDDLE_START_BIT, MIDDLE_SEGMENT, SUFFIX_SEGMENT)
        length = end - start
        formatter.middle_lengths[cells] = length
        if length <= ENTRY_BYTES:
            memcpy(formatter.middle_texts[cells], start, length)
        end = write_segments(
            start, formatter, cells << SUFFIX_START_BIT, SUFFIX_SEGMENT, SEGMENTS_PER_WORD)
        length = end - start
        formatter.suffix_lengths[cells] = length
        if length <= ENTRY_BYTES:
            memcpy(&formatter.suffix_texts[cells][ENTRY_BYTES - length], start, length)


cdef inline char* write_general_line(
    char* line,
    const LineFormatter* formatter,
    Py_ssize_t head_length,
    uint64_t middle,
    uint64_t suffix,
) noexcept nogil:
    """Write one line of a run, whatever the lengths of its labels."""
    cdef Py_ssize_t middle_length = formatter.middle_lengths[middle]
    cdef Py_ssize_t suffix_length = formatter.suffix_lengths[suffix]
    cdef const char* suffix_end = formatter.suffix_texts[suffix + 1]
    cdef char* output = line + head_length
    cdef uint64_t cells
    copy_vectors(line, formatter.head_text, head_length)
    if max(middle_length, suffix_length) > ENTRY_BYTES:
        cells = (middle << MIDDLE_START_BIT) | (suffix << SUFFIX_START_BIT)
        output = write_segments(output, formatter, cells, MIDDLE_SEGMENT, SEGMENTS_PER_WORD)
    else:
        memcpy(output, formatter.middle_texts[middle], ENTRY_BYTES)
        memcpy(output + middle_length, suffix_end - suffix_length, ENTRY_BYTES)
        output += middle_length + suffix_length
    line[0] = c"\n"
    return output


cdef inline char* write_fixed_width_lines(
    char* output,
    const LineFormatter* formatter,
    Py_ssize_t head_length,
    Py_ssize_t tail_length,
    const PlacementRun* run,
    int head_vector_count,
    int tail_vector_count,
) noexcept nogil:
    """Write the lines of `run`, each of `head_length` + `tail_length` bytes."""
    cdef const vector128* head = <const vector128*>formatter.head_text
    cdef vector128 first_vector = head[0]
    cdef vector128 second_vector = head[1]
    cdef const char* suffix_texts = &formatter.suffix_texts[0][ENTRY_BYTES - tail_length]
    cdef const vector128* middle
    cdef const vector128* suffix
    cdef Py_ssize_t line_index, index
    for line_index in range(run.placement_count):
        middle = <const vector128*>formatter.middle_texts[run.middles[line_index]]
        suffix = <const vector128*>(suffix_texts + ENTRY_BYTES * <size_t>run.suffixes[line_index])
        (<vector128*>output)[0] = first_vector
        if head_vector_count > 1:
            (<vector128*>output)[1] = second_vector
        for index in range(2, head_vector_count):
            (<vector128*>output)[index] = head[index]
        for index in range(tail_vector_count):
            (<vector128*>(output + head_length))[index] = middle[index] | suffix[index]
        output += head_length + tail_length
    return output


cdef inline char* write_lines(
    char* output,
    const LineFormatter* formatter,
    Py_ssize_t head_length,
    int tail_cell_count,
    const PlacementRun* run,
) noexcept nogil:
    """Write the lines of `run`, which have `tail_cell_count` cells after the head text."""
    cdef Py_ssize_t tail_length = tail_cell_count * formatter.tail_label_bytes
    cdef Py_ssize_t line_index, vector_count
    if not formatter.tail_label_bytes or not head_length or tail_length > ENTRY_BYTES:
        for line_index in range(run.placement_count):
            output = write_general_line(
                output, formatter, head_length, run.middles[line_index], run.suffixes[line_index])
        return output
    # Constant arguments make the compiler specialize the loop for each call, and unroll its stores.
    if head_length > 3 * VECTOR_BYTES:
        vector_count = (head_length + VECTOR_BYTES - 1) // VECTOR_BYTES
        return write_fixed_width_lines(
            output, formatter, head_length, tail_length, run, vector_count, 2)
    if head_length > 2 * VECTOR_BYTES:
        return write_fixed_width_lines(output, formatter, head_length, tail_length, run, 3, 2)
    if tail_length > VECTOR_BYTES:
        return write_fixed_width_lines(output, formatter, head_length, tail_length, run, 2, 2)
    if head_length > VECTOR_BYTES:
        return write_fixed_width_lines(output, formatter, head_length, tail_length, run, 2, 1)
    return write_fixed_width_lines(output, formatter, head_length, tail_length, run, 1, 1)


cdef inline char* write_pair_group(
    char* output, const LineFormatter* formatter, Py_ssize_t head_length, PairGroup group
) noexcept nogil:
    """Write the lines of `group`, after `head_length` bytes of the head text."""
    cdef const CellLabel* word_labels = &formatter.labels[64 * group.word_index]
    cdef const CellLabel* shared_label = &formatter.labels[group.cell]
    cdef vector128 shared_text = (<const vector128*>shared_label.text)[0]
    cdef Py_ssize_t shared_length = shared_label.length
    cdef vector128 first_vector = (<const vector128*>formatter.head_text)[0]
    cdef uint64_t last_cells = group.last_cells
    cdef const CellLabel* last_label
    cdef const char* shifted_text
    cdef char* line
    while last_cells:
        last_label = word_labels + find_lowest_bit(last_cells)
        last_cells &= last_cells - 1
        line = output
        output += head_length + shared_length + last_label.length
        (<vector128*>line)[0] = first_vector
        if head_length > VECTOR_BYTES:
            copy_vectors(
                line + VECTOR_BYTES, formatter.head_text + VECTOR_BYTES, head_length - VECTOR_BYTES)
        shifted_text = <const char*>last_label + sizeof(last_label.padding) - shared_length
        (<vector128*>(line + head_length))[0] = shared_text | (<const vector128*>shifted_text)[0]
        if not head_length:
            line[0] = c"\n"
    return output


cdef inline char* write_run(
    char* output,
    LineFormatter* formatter,
    Py_ssize_t prefix_text_length,
    int remaining_count,
    const PlacementRun* run,
) noexcept nogil:
    """Write the lines of `run`, which have `remaining_count` cells after the batch's prefix."""
    cdef char* text = formatter.head_text
    cdef char* end
    cdef uint64_t cached_head = run.head % make_bit_mask(CACHED_HEAD_BITS)
    if cached_head != formatter.cached_head:
        formatter.cached_head = cached_head
        end = text + prefix_text_length
        end = write_segments(end, formatter, run.head, 0, CACHED_SEGMENT_COUNT)
        formatter.cached_text_length = end - text
    end = text + formatter.cached_text_length
    end = write_segments(end, formatter, run.head, CACHED_SEGMENT_COUNT, MIDDLE_SEGMENT)
    text[0] = c"\n"
    return write_lines(output, formatter, end - text, remaining_count - count_bits(run.head), run)


cdef inline char* write_batch(
    char* output, LineFormatter* formatter, const PlacementBatch* batch, int bishop_count
) noexcept nogil:
    """Write each placement of `batch` as a newline and its cells, and return the end."""
    cdef char* text = formatter.head_text
    cdef int unchanged_length = min(batch.unchanged_length, batch.prefix_length)
    cdef char* end = text + formatter.prefix_text_lengths[unchanged_length]
    cdef int index
    if unchanged_length < batch.prefix_length or formatter.prefix_length != batch.prefix_length:
        for index in range(unchanged_length, batch.prefix_length):
            end = write_label(end, &formatter.labels[batch.prefix[index]])
            formatter.prefix_text_lengths[index + 1] = end - text
        text[0] = c"\n"
        formatter.prefix_length = batch.prefix_length
        formatter.cached_head = ~<uint64_t>0
    if batch.run:
        return write_run(
            output, formatter, end - text, bishop_count - batch.prefix_length, batch.run)
    for index in range(batch.pair_group_count):
        output = write_pair_group(output, formatter, end - text, batch.pair_groups[index])
    return output
