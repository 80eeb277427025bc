# The 64-bit key of an update or a pawn, as in src/chessbits/_definitions/pawns_keys.py.

from libc.stdint cimport uint64_t


cdef enum:
    COLOR_COUNT = 5
    COLOR_BITS = 3


cdef inline uint64_t encode_key(uint64_t cell, uint64_t color) noexcept nogil:
    return (cell << COLOR_BITS) | color


cdef inline uint64_t get_cell(uint64_t key) noexcept nogil:
    return key >> COLOR_BITS


cdef inline uint64_t get_color(uint64_t key) noexcept nogil:
    return key % (1 << COLOR_BITS)
