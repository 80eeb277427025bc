"""Normalizes lines of text (see src/chessbits/_io/reader.py), in two passes over the bytes.

The first pass is a vectorized scan, which shows that most blocks are already normalized. The
second is a branchless, table-driven filter: it collapses each run of separators to one byte, which
is an LF if the run contains a line terminator, and otherwise a space.
"""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport int8_t, uint8_t

from intrinsics cimport vectorized


cdef enum:
    SPACE_TO_LF = 0x2A  # XOR with this turns a space into an LF
    LOWER_CASE_BIT = 0x20
    SCAN_CHUNK_BYTES = 192  # a multiple of every vector width whose line count fits in a byte


cdef struct CharacterClass:
    int8_t separator_mask  # all ones for a separator or a line terminator, else 0
    uint8_t output_byte  # a space for a separator or a line terminator, else the byte itself
    uint8_t terminator_bits  # SPACE_TO_LF for a line terminator, else 0
    uint8_t padding  # makes the size a power of two


cdef struct BlockStatistics:
    Py_ssize_t terminator_count  # a CRLF counts once
    bint has_irregular_separators  # any but single spaces between fields and an LF after each line
    bint has_number_prefixes  # a plus sign or a leading zero


cdef inline uint8_t is_digit(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - c"0") < 10


cdef inline uint8_t is_separator(uint8_t byte) noexcept nogil:
    """Return whether `byte` could be a separator or a line terminator."""
    cdef uint8_t is_letter = <uint8_t>((byte | LOWER_CASE_BIT) - c"a") < 26
    return ((is_letter | is_digit(byte)) ^ 1) & (byte != c"-")


cdef inline uint8_t is_number_prefix(const uint8_t* text) noexcept nogil:
    """Return whether a number that starts at `text` has a plus sign or a leading zero."""
    return ((text[0] == c"0") | (text[0] == c"+")) & is_digit(text[1])


cdef inline bint ends_with_minus_sign(const uint8_t* last_byte) noexcept nogil:
    """Return whether the normalized text up to `last_byte` ends with the field "-"."""
    if last_byte[0] != c"-":
        return False
    cdef const uint8_t* previous_byte = last_byte - 1
    return previous_byte[0] == c" " or previous_byte[0] == c"\n"


cdef inline uint8_t is_terminator(const uint8_t* text) noexcept nogil:
    """Return whether `text[0]` ends a line. The CR of a CRLF does not."""
    return (text[0] == c"\n") | ((text[0] == c"\r") & (text[1] != c"\n"))


cdef vectorized scan_block(
    const uint8_t* text, Py_ssize_t size, BlockStatistics* statistics
) noexcept nogil:
    """Fill in `statistics`. This reads `text[size]`, the NUL that ends every bytes object."""
    cdef uint8_t is_irregular = is_separator(text[0])
    cdef uint8_t has_prefix = is_number_prefix(text)
    cdef uint8_t terminator_count
    cdef Py_ssize_t chunk_start = 1, index
    statistics.terminator_count = is_terminator(text)
    while chunk_start < size:
        terminator_count = 0
        for index in range(chunk_start, min(chunk_start + SCAN_CHUNK_BYTES, size)):
            terminator_count += is_terminator(text + index)
            is_irregular |= is_separator(text[index]) & (
                is_separator(text[index - 1]) | ((text[index] != c" ") & (text[index] != c"\n")))
            has_prefix |= is_number_prefix(text + index) & (
                is_separator(text[index - 1]) | (text[index - 1] == c"-"))
        statistics.terminator_count += terminator_count
        chunk_start += SCAN_CHUNK_BYTES
    statistics.has_irregular_separators = is_irregular or text[size - 1] != c"\n"
    statistics.has_number_prefixes = has_prefix


cdef inline uint8_t* merge_separators(
    uint8_t* output,
    const uint8_t* text,
    Py_ssize_t size,
    const CharacterClass* classes,
    bint has_number_prefixes,
) noexcept nogil:
    """Write the normalized `text` from `output + 1` on, and return the address of its last LF.

    `output[0]` stands for the terminator of a previous line, and absorbs leading separators.
    """
    cdef Py_ssize_t index
    cdef Py_ssize_t previous_mask = -1  # the separator_mask of the last byte written
    cdef unsigned terminator_bits = SPACE_TO_LF  # nonzero if the current run has a terminator
    cdef const CharacterClass* current
    output[0] = c"\n"
    for index in range(size):
        if has_number_prefixes and is_number_prefix(text + index):
            if previous_mask or (text[index] == c"0" and ends_with_minus_sign(output)):
                continue
        current = &classes[text[index]]
        terminator_bits = (terminator_bits & current.separator_mask) | current.terminator_bits
        # A separator that follows a separator overwrites it.
        output += 1 + (previous_mask & current.separator_mask)
        output[0] = current.output_byte ^ terminator_bits
        previous_mask = current.separator_mask
    output += 1 + previous_mask
    output[0] = c"\n"
    return output


def normalize_lines(bytes block, bytes separators):
    cdef const uint8_t* text = block
    cdef Py_ssize_t size = len(block)
    cdef BlockStatistics statistics
    cdef CharacterClass classes[256]
    cdef uint8_t separator
    cdef int byte
    if not size:
        return block, 0
    with nogil:
        scan_block(text, size, &statistics)
    if not statistics.has_irregular_separators and not statistics.has_number_prefixes:
        return block, statistics.terminator_count
    for byte in range(256):
        classes[byte] = CharacterClass(0, byte, 0, 0)
    for separator in separators:
        if not is_separator(separator):
            raise ValueError(f"separators must be spaces or punctuation, not {separators!r}")
        classes[separator] = CharacterClass(-1, c" ", 0, 0)
    classes[<uint8_t>c"\r"] = classes[<uint8_t>c"\n"] = CharacterClass(-1, c" ", SPACE_TO_LF, 0)
    cdef bytes buffer = PyBytes_FromStringAndSize(NULL, size + 2)
    cdef uint8_t* output = buffer
    cdef uint8_t* last_byte
    # Constant arguments make the compiler specialize the loop for numbers with no prefix.
    with nogil:
        if statistics.has_number_prefixes:
            last_byte = merge_separators(output, text, size, classes, True)
        else:
            last_byte = merge_separators(output, text, size, classes, False)
    return output[1:last_byte + 1 - output], statistics.terminator_count
