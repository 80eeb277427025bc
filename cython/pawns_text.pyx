"""Parses and formats the lines of streams and answers, eight digits per 64-bit word (SWAR).

The input is normalized (see src/chessbits/_io/reader.py), so the parser accepts one layout and
stops at any other line. The fallback documents the functions.
"""

from cpython.bytearray cimport PyByteArray_FromStringAndSize
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from decimal_format cimport VECTOR_BYTES, write_uint64
from pawns_keys cimport COLOR_COUNT, encode_key, get_cell, get_color


cdef enum:
    MIN_LINE_BYTES = 4
    MAX_ITEM_BYTES = 24  # of the text for one key, or for one element of the results
    MAX_DIGIT_COUNT = 19  # so many digits cannot overflow 64 bits
    ALICE_LINE_BYTES = 6
    BOB_LINE_BYTES = 4


cdef inline const uint8_t* parse_number(
    const uint8_t* cursor, const uint8_t* end, uint64_t* number
) noexcept nogil:
    """Parse up to MAX_DIGIT_COUNT digits into `number`, and return their end. No digits give 0."""
    cdef const uint8_t* digits_end = cursor + min(MAX_DIGIT_COUNT, end - cursor)
    cdef uint64_t word = 0, value = 0
    cdef int index
    if end - cursor >= 8:
        for index in range(8):
            word |= <uint64_t>cursor[index] << (8 * index)
        word ^= 0x3030303030303030ULL
        # If every byte is now below 10, combine the digits in groups of two, four and eight.
        if not ((word | (word + 0x7676767676767676ULL)) & 0x8080808080808080ULL):
            word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FFULL
            word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFFULL
            value = (word * 10000 + (word >> 32)) & 0xFFFFFFFFULL
            cursor += 8
    while cursor < digits_end and <uint8_t>(cursor[0] - c"0") < 10:
        value = 10 * value + cursor[0] - c"0"
        cursor += 1
    number[0] = value
    return cursor


cdef inline const uint8_t* parse_line(
    const uint8_t* cursor, const uint8_t* end, bint is_update_section, uint64_t cell_count,
    uint64_t* key,
) noexcept nogil:
    """Parse one line into `key`. Return the start of the next line, or NULL if it is invalid.

    The LF before `end` stops every scan.
    """
    cdef bint is_insertion = True
    cdef uint64_t position
    cdef uint8_t color = 0
    if is_update_section:
        if <uint8_t>(cursor[0] - c"1") > 1 or cursor[1] != c" ":
            return NULL
        is_insertion = cursor[0] == c"1"
        cursor += 2
    cursor = parse_number(cursor, end, &position)
    if position - 1 >= cell_count:  # position 0 wraps around
        return NULL
    if is_insertion:
        if cursor[0] != c" " or <uint8_t>(cursor[1] - c"1") >= COLOR_COUNT:
            return NULL
        color = cursor[1] - c"0"
        cursor += 2
    key[0] = encode_key(position, color)
    return (cursor + 1) if cursor[0] == c"\n" else NULL


cdef inline char* write_winner(char* output, bint is_bob_win) noexcept nogil:
    """Write the line "Alice" or "Bob", and return its end.

    The winner is unpredictable, so it selects an offset into one string instead of a branch.
    """
    cdef const char* lines = "Alice\nBob\n\n\n\n\n"  # padded for the 8-byte load
    memcpy(output, lines + ALICE_LINE_BYTES * is_bob_win, 8)
    return output + ALICE_LINE_BYTES - (ALICE_LINE_BYTES - BOB_LINE_BYTES) * is_bob_win


cdef bytearray allocate_text_buffer(Py_ssize_t item_count):
    return PyByteArray_FromStringAndSize(NULL, item_count * MAX_ITEM_BYTES + VECTOR_BYTES)


def parse_keys(bytes text, uint64_t max_count, bint is_update_section, uint64_t cell_count):
    if not text.endswith(b"\n"):
        raise ValueError("text must end with an LF")
    cdef const uint8_t* start = text
    cdef const uint8_t* end = start + len(text)
    cdef const uint8_t* cursor = start
    cdef const uint8_t* next_line
    cdef uint64_t key_count = 0
    max_count = min(max_count, <uint64_t>len(text) // MIN_LINE_BYTES)
    cdef bytearray buffer = PyByteArray_FromStringAndSize(NULL, 8 * max_count)
    cdef uint64_t* keys = <uint64_t*><char*>buffer
    with nogil:
        while key_count < max_count and cursor < end:
            next_line = parse_line(cursor, end, is_update_section, cell_count, keys + key_count)
            if not next_line:
                break
            cursor = next_line
            key_count += 1
    return cursor - start, memoryview(buffer).cast("Q")[:key_count]


def format_keys(const uint64_t[::1] keys, bint is_update_section):
    cdef bytearray buffer = allocate_text_buffer(keys.shape[0])
    cdef char* start = buffer
    cdef char* output = start
    cdef uint64_t color
    cdef Py_ssize_t index
    with nogil:
        # The update type and the color are always stored, and overwritten if the line lacks them.
        for index in range(keys.shape[0]):
            color = get_color(keys[index])
            output[0] = c"1" + (not color)
            output[1] = c" "
            output += 2 * is_update_section
            output = write_uint64(output, get_cell(keys[index]), c" " if color else c"\n")
            output[0] = c"0" + color
            output[1] = c"\n"
            output += 2 * (color != 0)
    return start[:output - start]


def format_answers(const uint64_t[::1] results, str show):
    cdef bytearray buffer = allocate_text_buffer(results.shape[0])
    cdef char* start = buffer
    cdef char* output = start
    cdef bint shows_values = show == "values"
    cdef bint shows_moves = show == "moves"
    cdef Py_ssize_t index
    with nogil:
        if shows_values:
            for index in range(results.shape[0]):
                output = write_uint64(output, results[index], c"\n")
        elif shows_moves:
            for index in range(0, results.shape[0] - 1, 2):
                output = write_winner(output, not results[index])
                if results[index]:
                    (output - 1)[0] = c" "
                    output = write_uint64(output, results[index], c" ")
                    output = write_uint64(output, results[index + 1], c"\n")
        else:
            for index in range(results.shape[0]):
                output = write_winner(output, not results[index])
    return start[:output - start]
