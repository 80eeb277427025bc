"""Formats terms as decimal text, at any length, with text templates and decimal counters.

Consecutive terms of one side share all but their last four digits, and so do consecutive indices.
A line is therefore two vector stores. Each is a template that starts with a group of four digits
from a lookup table. Only when the leading digits change is a decimal counter advanced, and its
template refreshed. No term is converted from binary.

`format_terms` is the general case, for int64 terms that do not lie near two lines.
"""

cimport cython
from cpython.bytearray cimport PyByteArray_FromStringAndSize
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from decimal_format cimport VECTOR_BYTES, copy_vectors, write_uint64
from intrinsics cimport make_vector128, vector128, vectorized


cdef enum:
    GROUP_DIGITS = 4
    GROUP_COUNT = 10_000  # DIGIT_GROUPS then almost fits in the L1 cache
    MAX_UINT64_DIGITS = 20
    MAX_TERMINATOR_BYTES = 2
    MAX_INT64_LINE_BYTES = 2 * MAX_UINT64_DIGITS + 1 + MAX_TERMINATOR_BYTES

cdef char DIGIT_GROUPS[GROUP_COUNT][GROUP_DIGITS]  # "0000" to "9999"
cdef char EMPTY_GROUP[GROUP_DIGITS]  # zero bytes, which leave a template unchanged


cdef void init_digit_groups() noexcept:
    cdef int number
    for number in range(GROUP_COUNT):
        DIGIT_GROUPS[number][0] = c"0" + number // 1000
        DIGIT_GROUPS[number][1] = c"0" + (number // 100) % 10
        DIGIT_GROUPS[number][2] = c"0" + (number // 10) % 10
        DIGIT_GROUPS[number][3] = c"0" + number % 10


init_digit_groups()


cdef struct DecimalCounter:
    char* buffer_start  # the bytes from here to first_digit are ASCII zeros
    char* first_digit  # the most significant
    char* end  # follows the last digit
    uint64_t key  # the key that the digits represent


cdef struct TextTemplate:
    char* text  # a prefix (a group of zero bytes, and a separator), then a number's leading digits
    Py_ssize_t length  # of the text
    vector128 first_vector  # a copy of the start of the text, which saves a dependent load


# At 72 bytes, one instruction computes the address of a side. At 80, formatting is 7% slower.
cdef struct SideFormatState:
    DecimalCounter term  # the last term of this side that write_line_slow wrote
    TextTemplate term_template  # from the last group of an index to the last group of its term
    uint64_t base_key  # the key whose term is the template's leading digits and then 0000


cdef struct FormatterState:
    SideFormatState sides[2]  # indexed by the top bit of a key
    DecimalCounter index  # its key is a value of line_count
    TextTemplate index_template  # from the last group of a term to that of the next index
    Py_ssize_t term_prefix_length  # in each term_template; 0 if no index precedes a term
    Py_ssize_t index_prefix_length  # in index_template, whose separator is the line terminator
    uint64_t line_count  # written so far
    bint has_indices  # whether each line starts with its index
    bint has_negative_term  # an error, which format_keys reports


cdef inline bint advance_counter(DecimalCounter* counter, uint64_t key) noexcept nogil:
    """Add `key - counter.key` to the digits. Return False if the number has become negative."""
    cdef int64_t carry = key - counter.key
    cdef int64_t biased_digit
    cdef char* cursor = counter.end
    counter.key = key
    while carry and cursor > counter.buffer_start:
        cursor -= 1
        # The bias of 10 keeps this positive, so that C's division rounds down.
        biased_digit = (cursor[0] - c"0") + (carry % 10) + 10
        cursor[0] = c"0" + biased_digit % 10
        carry = (carry // 10) + (biased_digit // 10) - 1
    counter.first_digit = min(counter.first_digit, cursor)
    while counter.first_digit[0] == c"0" and counter.first_digit + 1 < counter.end:
        counter.first_digit += 1
    return not carry


cdef inline int parse_last_group(const DecimalCounter* counter) noexcept nogil:
    """Return the value of `counter` modulo GROUP_COUNT."""
    cdef int offset
    cdef int group = 0
    for offset in range(-GROUP_DIGITS, 0):
        group = 10 * group + (counter.end[offset] - c"0")
    return group


cdef inline char* write_counter(
    char* output, const DecimalCounter* counter, int omitted_count
) noexcept nogil:
    """Write all but the last `omitted_count` digits of `counter`, and return the text's end."""
    cdef Py_ssize_t length = (counter.end - counter.first_digit) - omitted_count
    copy_vectors(output, counter.first_digit, length)
    return output + length


cdef inline bint refresh_template(
    TextTemplate* text_template, Py_ssize_t prefix_length, const DecimalCounter* counter
) noexcept nogil:
    """Copy the leading digits of `counter` to `text_template`. Return False if there are none.

    Such a number cannot use a template, since its group would be written with leading zeros.
    """
    cdef char* text = text_template.text
    if (counter.end - counter.first_digit) <= GROUP_DIGITS:
        return False
    text_template.length = write_counter(text + prefix_length, counter, GROUP_DIGITS) - text
    memcpy(&text_template.first_vector, text, VECTOR_BYTES)
    return True


cdef inline uint64_t get_unreachable_key(uint64_t side) noexcept nogil:
    """Return a base_key that forces the slow path: the middle of the other side's keys."""
    return (3 - 2 * side) << 62


cdef inline char* write_line_slow(FormatterState* state, char* output, uint64_t key) noexcept nogil:
    """Write the line of `key` from the counters, refresh its template, and return the end."""
    cdef SideFormatState* side = &state.sides[key >> 63]
    state.has_negative_term |= not advance_counter(&side.term, key)
    if refresh_template(&side.term_template, state.term_prefix_length, &side.term):
        side.base_key = key - parse_last_group(&side.term)
    else:
        side.base_key = get_unreachable_key(key >> 63)
    if state.has_indices:
        output = write_counter(output, &state.index, 0)
        output[0] = c" "
        output += 1
    output = write_counter(output, &side.term, 0)
    memcpy(output, state.index_template.text + GROUP_DIGITS, MAX_TERMINATOR_BYTES)
    return output + (state.index_prefix_length - GROUP_DIGITS)


cdef inline char* write_template(
    char* output, const TextTemplate* text_template, const char* group, bint is_long
) noexcept nogil:
    """Write `text_template` with `group` at its start. `is_long` allows more than one vector."""
    cdef Py_ssize_t length = text_template.length
    cdef uint32_t group_bytes
    memcpy(&group_bytes, group, GROUP_DIGITS)
    (<vector128*>output)[0] = text_template.first_vector | make_vector128(group_bytes)
    if is_long:
        copy_vectors(
            output + VECTOR_BYTES, text_template.text + VECTOR_BYTES, length - VECTOR_BYTES)
    return output + length


cdef inline Py_ssize_t write_lines_fast(
    FormatterState* state,
    char** cursor,
    const uint64_t* keys,
    Py_ssize_t line_count,
    const char* index_group,
    bint is_long,
) noexcept nogil:
    """Write up to `line_count` lines, while the templates are valid, and return how many."""
    cdef TextTemplate index_template = state.index_template
    cdef Py_ssize_t leading_digit_count = index_template.length - state.index_prefix_length
    cdef Py_ssize_t index_stride = GROUP_DIGITS if state.has_indices else 0
    cdef Py_ssize_t line_index
    cdef char* output = cursor[0] + leading_digit_count
    cdef const SideFormatState* side
    cdef uint64_t term_group
    copy_vectors(cursor[0], state.index.first_digit, leading_digit_count)
    for line_index in range(line_count):
        side = &state.sides[keys[line_index] >> 63]
        term_group = keys[line_index] - side.base_key
        if term_group >= GROUP_COUNT:
            line_count = line_index
            break
        output = write_template(output, &side.term_template, index_group, is_long)
        index_group += index_stride
        output = write_template(output, &index_template, DIGIT_GROUPS[term_group], is_long)
    cursor[0] = output - leading_digit_count  # those digits belong to the next line
    return line_count


cdef vectorized write_lines(
    FormatterState* state, char** cursor, const uint64_t* keys, Py_ssize_t remaining_count
) noexcept nogil:
    """Write the lines of `remaining_count` keys, and advance `cursor` past them."""
    cdef const char* index_group = EMPTY_GROUP
    cdef Py_ssize_t max_count, written_count, max_template_length
    cdef int index_remainder
    while remaining_count:
        max_count = min(remaining_count, GROUP_COUNT)
        if state.has_indices:
            advance_counter(&state.index, state.line_count)
            index_remainder = parse_last_group(&state.index)
            index_group = DIGIT_GROUPS[index_remainder]
            max_count = min(remaining_count, GROUP_COUNT - index_remainder)
            if not refresh_template(&state.index_template, state.index_prefix_length, &state.index):
                max_count = 0
        max_template_length = max(
            state.index_template.length,
            state.sides[0].term_template.length,
            state.sides[1].term_template.length,
        )
        # Constant arguments make the compiler specialize the loop for short numbers.
        if max_template_length > VECTOR_BYTES:
            written_count = write_lines_fast(state, cursor, keys, max_count, index_group, True)
        else:
            written_count = write_lines_fast(state, cursor, keys, max_count, index_group, False)
        if not written_count:
            cursor[0] = write_line_slow(state, cursor[0], keys[0])
            written_count = 1
        state.line_count += written_count
        keys += written_count
        remaining_count -= written_count


cdef Py_ssize_t validate_terminator(bytes terminator) except -1:
    """Return the length of `terminator`. With its NUL, MAX_TERMINATOR_BYTES are readable."""
    if not 1 <= len(terminator) <= MAX_TERMINATOR_BYTES:
        raise ValueError(f"terminator must have 1 or 2 bytes, not {terminator!r}")
    return len(terminator)


def format_terms(
    const int64_t[::1] terms not None, uint64_t start, bint has_indices, bytes terminator not None
):
    cdef Py_ssize_t terminator_length = validate_terminator(terminator)
    cdef const char* terminator_text = terminator
    cdef Py_ssize_t capacity = MAX_INT64_LINE_BYTES * terms.shape[0] + VECTOR_BYTES
    cdef bytearray buffer = PyByteArray_FromStringAndSize(NULL, capacity)
    cdef char* buffer_start = buffer
    cdef char* output = buffer_start
    cdef uint64_t sign_bit, magnitude
    cdef Py_ssize_t line_index
    with nogil:
        for line_index in range(terms.shape[0]):
            if has_indices:
                output = write_uint64(output, start + line_index, c" ")
            # Signs are unpredictable, so this is branchless: a digit overwrites an unused minus.
            sign_bit = <uint64_t>terms[line_index] >> 63
            magnitude = (terms[line_index] ^ (-sign_bit)) + sign_bit
            output[0] = c"-"
            output = write_uint64(output + sign_bit, magnitude, 0) - 1
            memcpy(output, terminator_text, MAX_TERMINATOR_BYTES)
            output += terminator_length
    return buffer_start[:output - buffer_start]


cdef class TermFormatter:
    cdef FormatterState state
    cdef list buffers  # owns the memory that `state` points to
    cdef bytearray output_buffer  # reused by each call
    cdef Py_ssize_t max_digit_count  # of any index or term
    cdef cython.pymutex lock  # guards `state` and `output_buffer`

    def __cinit__(self, str start, bases, base_keys, bint has_indices, bytes terminator not None):
        cdef FormatterState* state = &self.state
        cdef int side
        validate_terminator(terminator)
        self.buffers = []
        self.output_buffer = bytearray()
        self.max_digit_count = max(len(start), len(bases[0]), len(bases[1]), MAX_UINT64_DIGITS) + 1
        state.has_indices = has_indices
        state.index = self.make_counter(start, 0)
        index_prefix = bytes(GROUP_DIGITS) + terminator
        term_prefix = (bytes(GROUP_DIGITS) + b" ") if has_indices else b""
        state.index_prefix_length = len(index_prefix)
        state.term_prefix_length = len(term_prefix)
        self.init_template(&state.index_template, index_prefix)
        for side in range(2):
            state.sides[side].term = self.make_counter(bases[side], base_keys[side])
            state.sides[side].base_key = get_unreachable_key(side)
            self.init_template(&state.sides[side].term_template, term_prefix)

    cdef DecimalCounter make_counter(self, str digits, uint64_t key):
        if not digits.isascii() or not digits.isdigit():
            raise ValueError(f"start and bases must be decimal digits, not {digits!r}")
        cdef char* buffer_start = self.allocate_buffer(digits.zfill(self.max_digit_count).encode())
        cdef char* end = buffer_start + self.max_digit_count
        return DecimalCounter(buffer_start, end - len(digits), end, key)

    cdef void init_template(self, TextTemplate* text_template, bytes prefix):
        text_template.text = self.allocate_buffer(prefix)
        text_template.length = len(prefix)
        memcpy(&text_template.first_vector, text_template.text, VECTOR_BYTES)

    cdef char* allocate_buffer(self, bytes prefix) except NULL:
        """Return a copy of `prefix`, owned by this object, with capacity for one more number."""
        cdef bytearray buffer = bytearray(prefix + bytes(self.max_digit_count + 2 * VECTOR_BYTES))
        self.buffers.append(buffer)
        return buffer

    def format_keys(self, const uint64_t[::1] keys not None):
        cdef Py_ssize_t max_line_bytes = 2 * self.max_digit_count + 1 + MAX_TERMINATOR_BYTES
        cdef Py_ssize_t capacity = (keys.shape[0] + 1) * max_line_bytes + 2 * VECTOR_BYTES
        cdef char* buffer_start
        cdef char* cursor
        with self.lock:
            if len(self.output_buffer) < capacity:
                self.output_buffer = bytearray(capacity)
            text = memoryview(self.output_buffer)
            buffer_start = self.output_buffer
            cursor = buffer_start
            with nogil:
                write_lines(&self.state, &cursor, &keys[0], keys.shape[0])
            if self.state.has_negative_term:
                raise ValueError("keys must not represent a negative term")
        return text[:cursor - buffer_start]
