"""Evaluates a finite automaton with output on Zeckendorf digits (docs/queens-proof.md).

The automaton is a dense transition table. A word is a number of at most WORD_DIGITS digits, and
R(n) is n without its last digit, rounded up.

A range is generated block by block. The descendants of a node, BLOCK_DEPTH levels down, form a
block that depends only on the node's state, apart from one base for each side. Blocks are stored
in a lock-free cache that is indexed by state. A range therefore costs one odometer step per block,
and a few operations per vector of terms.

A block has one byte per term. The top bit is the side, and the other bits are the term's distance
from a base that increases with each group of GROUP_SIZE terms. Term 4k + j of a group is byte k of
lane j, so shifts alone unpack it. Widening instructions would take three times as long.
"""

from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.long cimport PyLong_AsUnsignedLongLongMask
from libc.stdint cimport int8_t, int64_t, uint8_t, uint16_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

from intrinsics cimport (
    HAS_AVX512,
    count_leading_zeros,
    is_published,
    prefetch,
    publish_flag,
    try_claim_flag,
    vector256,
    vectorized,
)


cdef extern from *:
    """
    typedef uint64_t vector512 __attribute__((vector_size(64), aligned(1), may_alias));
    #define WIDEN_VECTOR(v) ((vector512){v[0], v[1], v[2], v[3], v[0], v[1], v[2], v[3]} \
        << (vector512){0, 0, 0, 0, 8, 8, 8, 8})
    """
    ctypedef uint64_t vector512
    vector512 widen_vector "WIDEN_VECTOR"(vector256 lanes) nogil  # lanes, then lanes << 8


cdef enum:
    WORD_DIGITS = 88
    MAX_STATE_COUNT = 2048
    RECORD_BYTES = 6  # per state, in a table file
    BLOCK_DEPTH = 12  # a block is then a few cache lines, and amortizes an odometer step
    GROUP_SIZE = 32  # terms, which are one vector of bytes
    GROUPS_PER_BLOCK = 12  # covers the WEIGHTS[BLOCK_DEPTH] terms of a block
    BLOCK_CAPACITY = GROUP_SIZE * GROUPS_PER_BLOCK  # terms
    CACHE_LINE_BYTES = 64
    PARENT_INCREMENT = 20  # of R(n) per group, about GROUP_SIZE / phi
    DISTANCE_BIAS = 16  # keeps each stored distance positive
    SIDE_BIT = 128
    MAX_SLOPE = 2  # with this and MAX_OFFSET, a stored distance is below SIDE_BIT
    MAX_OFFSET = 12
    JUMP_DIGITS = 4  # per transition in look_up_lanes; divides WORD_DIGITS
    JUMP_VALUE_COUNT = 8  # the numbers that have at most JUMP_DIGITS digits
    LANE_COUNT = 64  # the words that look_up_lanes processes together

# Digit i contributes WEIGHTS[i] to n, and PARENT_WEIGHTS[i] to R(n).
cdef uint64_t FIBONACCI[WORD_DIGITS + 3]
cdef uint64_t* PARENT_WEIGHTS = FIBONACCI + 1
cdef uint64_t* WEIGHTS = FIBONACCI + 2


cdef void init_fibonacci_table() noexcept:
    cdef int index
    FIBONACCI[1] = 1
    for index in range(2, WORD_DIGITS + 3):
        FIBONACCI[index] = FIBONACCI[index - 1] + FIBONACCI[index - 2]


init_fibonacci_table()


cdef struct TermBlock:
    uint64_t groups[GROUPS_PER_BLOCK][4]  # four lanes per group, and one byte per term


cdef struct AutomatonTable:
    uint16_t children[MAX_STATE_COUNT][2]  # by digit; the second is 0 if a 1 cannot follow
    uint8_t sides[MAX_STATE_COUNT]  # each state's index into `slopes`
    int8_t offsets[MAX_STATE_COUNT]  # each state's term, minus slope * n + R(n)
    uint64_t slopes[2]  # by side
    unsigned state_count  # the entries in use in each array
    uint16_t jumps[MAX_STATE_COUNT][JUMP_VALUE_COUNT]  # the state after JUMP_DIGITS digits
    char claimed_flags[MAX_STATE_COUNT]  # set by the one thread that stores the state's block
    char published_flags[MAX_STATE_COUNT]  # set once that block is complete
    TermBlock blocks[MAX_STATE_COUNT]  # the cache, which is filled on demand


cdef struct ZeckendorfOdometer:
    uint16_t states[WORD_DIGITS + 1]  # the current block's ancestor at each height
    uint8_t digits[WORD_DIGITS + 1]  # the digit that leads from that ancestor to the block


cdef inline bint has_two_children(const AutomatonTable* table, unsigned state) noexcept nogil:
    return table.children[state][1] != 0


cdef inline unsigned consume_word(
    const AutomatonTable* table, unsigned state, uint64_t word, int digit_count, uint64_t* parent
) noexcept nogil:
    """Return the state after `digit_count` digits of `word`, and store R(word) in `parent`."""
    cdef uint64_t digit
    cdef uint64_t parent_sum = 0
    cdef int position
    for position in range(digit_count - 1, -1, -1):
        digit = word >= WEIGHTS[position]
        word = min(word, word - WEIGHTS[position])  # the difference wraps around if digit is 0
        parent_sum += (-digit) & PARENT_WEIGHTS[position]
        state = table.children[state][digit]
    parent[0] = parent_sum
    return state


cdef inline uint64_t evaluate_state(
    const AutomatonTable* table, unsigned state, uint64_t word, uint64_t parent
) noexcept nogil:
    """Return the term of `word`, given its final `state` and `parent` = R(word)."""
    return table.slopes[table.sides[state]] * word + parent + table.offsets[state]


cdef vectorized look_up_lanes(const AutomatonTable* table, uint64_t* words) noexcept nogil:
    """Replace LANE_COUNT `words` with their terms.

    A single lookup is a chain of dependent loads. Here the digits are extracted in vectors, and
    the loads of different lanes overlap.
    """
    cdef int64_t remainders[LANE_COUNT]
    cdef int64_t parents[LANE_COUNT]
    cdef int64_t jump_values[LANE_COUNT]
    cdef unsigned states[LANE_COUNT]
    cdef int64_t digit_mask, remainder, parent, jump_value
    cdef int lane, jump_index, digit_index, position
    for lane in range(LANE_COUNT):
        remainders[lane] = words[lane]
        parents[lane] = 0
        states[lane] = 0
    for jump_index in range(WORD_DIGITS // JUMP_DIGITS - 1, -1, -1):
        for lane in range(LANE_COUNT):
            remainder = remainders[lane]
            parent = parents[lane]
            jump_value = 0
            for digit_index in range(JUMP_DIGITS - 1, -1, -1):
                position = JUMP_DIGITS * jump_index + digit_index
                digit_mask = -<int64_t>(remainder > <int64_t>WEIGHTS[position] - 1)
                remainder -= digit_mask & WEIGHTS[position]
                parent += digit_mask & PARENT_WEIGHTS[position]
                jump_value += digit_mask & WEIGHTS[digit_index]
            remainders[lane] = remainder
            parents[lane] = parent
            jump_values[lane] = jump_value
        for lane in range(LANE_COUNT):
            states[lane] = table.jumps[states[lane]][jump_values[lane]]
    for lane in range(LANE_COUNT):
        words[lane] = evaluate_state(table, states[lane], words[lane], parents[lane])


cdef void build_block(const AutomatonTable* table, unsigned state, TermBlock* block) noexcept nogil:
    """Encode in `block` the descendants of `state` that are BLOCK_DEPTH levels down."""
    cdef uint16_t previous_level[BLOCK_CAPACITY]
    cdef uint16_t level[BLOCK_CAPACITY]
    cdef uint64_t side, distance, term_byte
    cdef int index, group_index, index_in_group, previous_count, shift
    cdef int node_count = 1
    cdef int parent = 0  # R(n), relative to the block's first term
    level[0] = state
    for _ in range(BLOCK_DEPTH):
        memcpy(previous_level, level, sizeof(level))
        previous_count = node_count
        node_count = 0
        for index in range(previous_count):
            memcpy(level + node_count, table.children[previous_level[index]], 2 * sizeof(uint16_t))
            node_count += 1 + has_two_children(table, previous_level[index])
    memset(block, 0, sizeof(TermBlock))
    for index in range(node_count):
        state = level[index]
        side = table.sides[state]
        group_index = index // GROUP_SIZE
        index_in_group = index % GROUP_SIZE
        distance = table.slopes[side] * index_in_group + parent - PARENT_INCREMENT * group_index
        term_byte = (side * SIDE_BIT) | (distance + table.offsets[state] + DISTANCE_BIAS)
        shift = 56 - 8 * (index_in_group // 4)
        block.groups[group_index][index % 4] |= term_byte << shift
        parent += has_two_children(table, state)


cdef inline const TermBlock* get_cached_block(
    AutomatonTable* table, unsigned state, TermBlock* scratch_block
) noexcept nogil:
    """Return the block of `state`. On a cache miss it is built in `scratch_block`."""
    if is_published(&table.published_flags[state]):
        return &table.blocks[state]
    build_block(table, state, scratch_block)
    if try_claim_flag(&table.claimed_flags[state]):
        table.blocks[state] = scratch_block[0]
        publish_flag(&table.published_flags[state])
    return scratch_block


cdef inline void unpack_block(
    char* output,
    const TermBlock* block,
    uint64_t term_count,
    uint64_t lower_base,
    uint64_t upper_base,
    uint64_t lower_slope,
    uint64_t upper_slope,
) noexcept nogil:
    """Store the first `term_count` terms of `block`, rounded up to a multiple of GROUP_SIZE."""
    cdef vector256 lanes
    cdef vector512 wide_lanes
    cdef uint64_t base = lower_base - DISTANCE_BIAS
    cdef uint64_t upper_addend = upper_base - lower_base - SIDE_BIT
    cdef uint64_t group_index
    cdef int vector_index
    for group_index in range((term_count + GROUP_SIZE - 1) // GROUP_SIZE):
        lanes = (<const vector256*>block.groups[group_index])[0]
        if HAS_AVX512:  # on other targets, compilers emit slow code for 512-bit vectors
            wide_lanes = widen_vector(lanes)
            for vector_index in range(4):
                (<vector512*>output)[vector_index] = (
                    base + (wide_lanes >> 56) + ((-(wide_lanes >> 63)) & upper_addend))
                wide_lanes <<= 16
        else:
            for vector_index in range(8):
                (<vector256*>output)[vector_index] = (
                    base + (lanes >> 56) + ((-(lanes >> 63)) & upper_addend))
                lanes <<= 8
        output += GROUP_SIZE * sizeof(uint64_t)
        base += lower_slope * GROUP_SIZE + PARENT_INCREMENT
        upper_addend += (upper_slope - lower_slope) * GROUP_SIZE


cdef inline unsigned advance_odometer(
    const AutomatonTable* table, ZeckendorfOdometer* odometer
) noexcept nogil:
    """Move `odometer` to the next block, which must exist, and return that block's state."""
    cdef int height = BLOCK_DEPTH + 1
    cdef unsigned state
    while odometer.digits[height] or not has_two_children(table, odometer.states[height]):
        height += 1
    odometer.digits[height] = 1
    state = table.children[odometer.states[height]][1]
    while height > BLOCK_DEPTH + 1:
        height -= 1
        odometer.states[height] = state
        odometer.digits[height] = 0
        state = table.children[state][0]
    return state


cdef vectorized fill_range(
    AutomatonTable* table,
    char* output,
    uint64_t remaining_count,
    unsigned state,
    uint64_t first_word,
    uint64_t lower_base,
    uint64_t upper_base,
) noexcept nogil:
    """Store `remaining_count` terms from `first_word` on, each plus the base of its side."""
    cdef ZeckendorfOdometer odometer
    cdef TermBlock scratch_block
    cdef const TermBlock* block
    cdef char scratch_output[8 * BLOCK_CAPACITY]  # for a block that could overrun `output`
    cdef uint64_t lower_slope = table.slopes[0]
    cdef uint64_t upper_slope = table.slopes[1]
    cdef uint64_t block_start = 0  # the first word of the current block
    cdef uint64_t parent = 0  # R(block_start)
    cdef uint64_t digit, skipped_count, stored_count
    cdef int height, cache_line
    cdef bint is_direct
    for height in range(WORD_DIGITS, BLOCK_DEPTH, -1):
        digit = (first_word - block_start) >= WEIGHTS[height - 1]
        block_start += (-digit) & WEIGHTS[height - 1]
        parent += (-digit) & PARENT_WEIGHTS[height - 1]
        odometer.states[height] = state
        odometer.digits[height] = digit
        state = table.children[state][digit]
    skipped_count = first_word - block_start
    while remaining_count:
        block = get_cached_block(table, state, &scratch_block)
        # After a digit 1, the first digit of the block can only be 0.
        height = BLOCK_DEPTH - (not has_two_children(table, state))
        stored_count = min(WEIGHTS[height] - skipped_count, remaining_count)
        is_direct = (not skipped_count) and (remaining_count >= BLOCK_CAPACITY)
        remaining_count -= stored_count
        if remaining_count:
            state = advance_odometer(table, &odometer)
            for cache_line in range(BLOCK_CAPACITY // CACHE_LINE_BYTES):
                prefetch(<char*>&table.blocks[state] + CACHE_LINE_BYTES * cache_line)
        unpack_block(
            output if is_direct else scratch_output,
            block,
            skipped_count + stored_count,
            lower_base + lower_slope * block_start + parent,
            upper_base + upper_slope * block_start + parent,
            lower_slope,
            upper_slope,
        )
        if not is_direct:
            memcpy(output, scratch_output + 8 * skipped_count, 8 * stored_count)
        output += 8 * stored_count
        block_start += WEIGHTS[height]
        parent += PARENT_WEIGHTS[height]
        skipped_count = 0


cdef bint parse_records(AutomatonTable* table, const uint8_t* record) noexcept:
    """Fill `table`, and return whether it is well formed. All bounds in this file rely on that."""
    cdef unsigned state, zero_child, one_child
    for state in range(table.state_count):
        zero_child = record[0] | (record[1] << 8)
        one_child = record[2] | (record[3] << 8)
        table.children[state][0] = zero_child
        table.children[state][1] = one_child
        table.sides[state] = record[4]
        table.offsets[state] = <int8_t>record[5]
        if max(zero_child, one_child) >= table.state_count or table.sides[state] > 1:
            return False
        if not -MAX_OFFSET <= table.offsets[state] <= MAX_OFFSET:
            return False
        record += RECORD_BYTES
    for state in range(table.state_count):  # a digit 1 may follow a 0, and never a 1
        zero_child = table.children[state][0]
        one_child = table.children[state][1]
        if not has_two_children(table, zero_child):
            return False
        if one_child and has_two_children(table, one_child):
            return False
    return has_two_children(table, 0)


cdef class Automaton:
    cdef AutomatonTable* table

    def __cinit__(self, bytes records not None, slopes):
        cdef uint64_t unused_parent
        cdef int jump_value
        cdef unsigned state
        cdef Py_ssize_t state_count = len(records) // RECORD_BYTES
        if state_count > MAX_STATE_COUNT:
            raise ValueError(
                f"records must have at most {MAX_STATE_COUNT} states, not {state_count}")
        if not 0 <= min(slopes) <= max(slopes) <= MAX_SLOPE:
            raise ValueError(f"slopes must be from 0 to {MAX_SLOPE}, not {slopes}")
        cdef AutomatonTable* table = <AutomatonTable*>calloc(1, sizeof(AutomatonTable))
        if not table:
            raise MemoryError
        self.table = table
        table.slopes[0], table.slopes[1] = slopes
        table.state_count = state_count
        if (len(records) % RECORD_BYTES) or not parse_records(table, records):
            raise ValueError(f"records ({len(records)} bytes) is a malformed table")
        for state in range(table.state_count):
            for jump_value in range(JUMP_VALUE_COUNT):
                table.jumps[state][jump_value] = consume_word(
                    table, state, jump_value, JUMP_DIGITS, &unused_parent)

    def __dealloc__(self):
        free(self.table)

    cdef uint64_t validate_word(self, unsigned state, uint64_t word) except 0:
        """Check that `word` can follow `state`, and return the number of words that can."""
        if state >= self.table.state_count:
            raise ValueError(f"state must be less than {self.table.state_count}, not {state}")
        cdef uint64_t word_count = WEIGHTS[WORD_DIGITS - (not has_two_children(self.table, state))]
        if word >= word_count:
            raise ValueError(f"word must be less than {word_count}, not {word}")
        return word_count

    def compute_term(self, uint64_t word):
        cdef uint64_t parent
        self.validate_word(0, word)
        # This upper bound of 23 / 16 digits per bit, plus 2, skips most leading zeros.
        cdef int bit_count = 64 - count_leading_zeros(word | 1)
        cdef int digit_count = min(WORD_DIGITS, bit_count * 23 // 16 + 2)
        cdef unsigned state = consume_word(self.table, 0, word, digit_count, &parent)
        return evaluate_state(self.table, state, word, parent)

    def look_up_terms(self, words):
        cdef uint64_t lanes[LANE_COUNT]
        cdef uint64_t max_word = 0
        cdef Py_ssize_t byte_offset = 0
        cdef Py_ssize_t byte_count, lane
        cdef Py_buffer view
        PyObject_GetBuffer(words, &view, PyBUF_WRITABLE)
        with nogil:
            while byte_offset < view.len:
                byte_count = min(view.len - byte_offset, <Py_ssize_t>sizeof(lanes))
                memcpy(lanes, <char*>view.buf + byte_offset, byte_count)
                memset(<char*>lanes + byte_count, 0, sizeof(lanes) - byte_count)
                for lane in range(LANE_COUNT):
                    max_word = max(max_word, lanes[lane])
                if max_word >= WEIGHTS[WORD_DIGITS]:
                    break
                look_up_lanes(self.table, lanes)
                memcpy(<char*>view.buf + byte_offset, lanes, byte_count)
                byte_offset += byte_count
        PyBuffer_Release(&view)
        self.validate_word(0, max_word)

    def consume_words(self, words):
        cdef uint64_t unused_parent, word
        cdef unsigned state = 0
        for word in words:
            self.validate_word(state, word)
            state = consume_word(self.table, state, word, WORD_DIGITS, &unused_parent)
        return state

    def get_output(self, unsigned state):
        self.validate_word(state, 0)
        return self.table.sides[state], self.table.offsets[state]

    def count_words(self, unsigned state):
        return self.validate_word(state, 0)

    def fill_terms(self, output, unsigned state, uint64_t first_word, bases):
        cdef uint64_t term_count = self.validate_word(state, first_word) - first_word
        exact_lower_base, exact_upper_base = bases
        cdef uint64_t lower_base = PyLong_AsUnsignedLongLongMask(exact_lower_base)
        cdef uint64_t upper_base = PyLong_AsUnsignedLongLongMask(exact_upper_base)
        cdef Py_buffer view  # far cheaper to acquire than a typed memoryview
        PyObject_GetBuffer(output, &view, PyBUF_WRITABLE)
        term_count = min(term_count, <uint64_t>view.len // 8)
        with nogil:
            fill_range(
                self.table, <char*>view.buf, term_count, state, first_word, lower_base, upper_base)
        PyBuffer_Release(&view)
        return term_count
