# Writes decimal text with fixed-width stores, converting eight digits at a time within a 64-bit
# word (SWAR). A store may write past the text, so every buffer needs VECTOR_BYTES of padding.

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from intrinsics cimport find_lowest_bit, make_bit_mask


cdef enum:
    VECTOR_BYTES = 16  # wider stores are slower at unaligned addresses


cdef inline void copy_vectors(char* output, const char* text, Py_ssize_t length) noexcept nogil:
    """Copy `length` bytes, rounded up to a positive multiple of VECTOR_BYTES."""
    cdef Py_ssize_t offset = VECTOR_BYTES
    memcpy(output, text, VECTOR_BYTES)
    while offset < length:
        memcpy(output + offset, text + offset, VECTOR_BYTES)
        offset += VECTOR_BYTES


cdef inline uint64_t unpack_eight_digits(uint64_t number) noexcept nogil:
    """Return the digits of `number` < 10^8, one per byte, with the most significant lowest.

    Each step splits every lane in two. A multiplication and a shift divide by 100, then by 10.
    """
    cdef uint64_t quotients = number // 10_000
    number = quotients | ((number - 10_000 * quotients) << 32)
    quotients = ((number * 10486) >> 20) & 0x0000007F0000007FULL
    number = quotients | ((number - 100 * quotients) << 16)
    quotients = ((number * 103) >> 10) & 0x000F000F000F000FULL
    return quotients | ((number - 10 * quotients) << 8)


cdef inline void write_digits(char* output, uint64_t digits) noexcept nogil:
    """Write the eight unpacked `digits` as ASCII."""
    cdef uint8_t text[8]  # compilers reduce this to one store, in either byte order
    cdef int index
    for index in range(8):
        text[index] = (digits | 0x3030303030303030ULL) >> (8 * index)
    memcpy(output, text, 8)


cdef inline char* write_leading_digits(char* output, uint64_t number) noexcept nogil:
    """Write `number` < 10^8 without leading zeros, and return the end of the text."""
    cdef uint64_t digits = unpack_eight_digits(number)
    cdef int zero_count = find_lowest_bit(digits | make_bit_mask(56)) // 8  # 0 keeps one digit
    write_digits(output, digits >> (8 * zero_count))
    return output + 8 - zero_count


cdef inline char* write_uint64(char* output, uint64_t number, char terminator) noexcept nogil:
    """Write `number` and then `terminator`, and return the end of the text."""
    cdef uint64_t high_digits = number // 100_000_000
    if not high_digits:
        output = write_leading_digits(output, number)
    else:
        if high_digits < 100_000_000:
            output = write_leading_digits(output, high_digits)
        else:
            output = write_leading_digits(output, high_digits // 100_000_000)
            write_digits(output, unpack_eight_digits(high_digits % 100_000_000))
            output += 8
        write_digits(output, unpack_eight_digits(number % 100_000_000))
        output += 8
    output[0] = terminator
    return output + 1
