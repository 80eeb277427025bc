# Decodes an index into a placement on one color, by a walk through the tables of its sweep.
#
# At each diagonal, the indices are partitioned among the choices according to their numbers of
# completions: first an empty diagonal, then each free antidiagonal, class by class.

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from bishops_tables cimport SweepMove, SweepStage, SweepState, find_skip_entry, list_moves


cdef struct Multiword:
    uint32_t* limbs  # least significant first
    int limb_count  # may include leading zeros


cdef struct DecodingScratch:
    SweepState state  # its `used_counts` are 0 between placements
    uint16_t* next_counts  # zeros; swapped with `state.used_counts` at each stage
    SweepMove* moves  # one per class
    uint8_t* is_used  # by antidiagonal; 0 between placements
    uint16_t* used_antidiagonals  # one per bishop


cdef inline uint64_t get_limb(Multiword number, int index) noexcept nogil:
    return number.limbs[index] if index < number.limb_count else 0


cdef inline bint is_less(Multiword left, Multiword right) noexcept nogil:
    cdef int index = max(left.limb_count, right.limb_count) - 1
    while index > 0 and get_limb(left, index) == get_limb(right, index):
        index -= 1
    return get_limb(left, index) < get_limb(right, index)


cdef inline uint64_t estimate_quotient(Multiword dividend, Multiword divisor) noexcept nogil:
    """Return a lower bound on a quotient that is at least 1, from the two leading limbs."""
    cdef int index = dividend.limb_count - 1
    while index > 1 and not dividend.limbs[index]:
        index -= 1
    index = max(index, 1)
    cdef uint64_t dividend_head = (get_limb(dividend, index) << 32) | get_limb(dividend, index - 1)
    cdef uint64_t divisor_head = (get_limb(divisor, index) << 32) | get_limb(divisor, index - 1)
    if divisor_head >= dividend_head:
        return 1
    if index > 1:  # round the truncated divisor up
        divisor_head += 1
    return dividend_head // divisor_head if divisor_head else ~<uint64_t>0


cdef inline uint32_t subtract_multiple(
    Multiword minuend, Multiword unit, uint32_t max_factor
) noexcept nogil:
    """Subtract `unit` from `minuend` as often as it fits, up to `max_factor`. Return how often."""
    cdef uint32_t total_factor = 0
    cdef uint64_t factor, subtrahend
    cdef uint32_t limb
    cdef int index
    while total_factor < max_factor and not is_less(minuend, unit):
        factor = max_factor - total_factor
        if factor > 1:
            factor = min(factor, estimate_quotient(minuend, unit))
        subtrahend = 0
        for index in range(minuend.limb_count):
            subtrahend += factor * get_limb(unit, index)
            limb = minuend.limbs[index]
            minuend.limbs[index] = limb - <uint32_t>subtrahend
            subtrahend = (subtrahend >> 32) + (limb < <uint32_t>subtrahend)
        total_factor += factor
    return total_factor


cdef inline Multiword get_coefficient(
    const SweepStage* stage, size_t entry_offset, int degree
) noexcept nogil:
    cdef size_t offset = entry_offset + <size_t>(degree - 1) * stage.limbs_per_coefficient
    return Multiword(stage.limbs + offset, stage.limbs_per_coefficient)


cdef inline int find_free_antidiagonal(
    const SweepStage* stage, const uint8_t* is_used, int class_index, int free_index
) noexcept nogil:
    """Return the free antidiagonal of a class that has `free_index` free ones before it."""
    cdef const uint16_t* member = stage.antidiagonals
    cdef int earlier_class
    for earlier_class in range(class_index):
        member += stage.classes[earlier_class].cell_count
    while True:
        free_index -= not is_used[member[0]]
        if free_index < 0:
            return member[0]
        member += 1


cdef inline void insert_class(SweepState* state, int class_index) noexcept nogil:
    cdef int slot = state.size
    while slot and state.class_indices[slot - 1] > class_index:
        state.class_indices[slot] = state.class_indices[slot - 1]
        slot -= 1
    state.class_indices[slot] = class_index
    state.used_counts[class_index] += 1
    state.size += 1


cdef inline void propagate_state(const SweepStage* stage, DecodingScratch* scratch) noexcept nogil:
    """Convert `scratch.state` from the classes of `stage` to those of the next stage."""
    cdef SweepState* state = &scratch.state
    cdef uint16_t* next_counts = scratch.next_counts
    cdef int dropped_count = state.used_counts[0]
    cdef int slot = 0
    cdef int class_index, parent, used_count, index
    state.used_counts[0] = 0
    state.size -= dropped_count
    while slot < state.size:
        class_index = state.class_indices[dropped_count + slot]
        parent = stage.classes[class_index].parent
        used_count = state.used_counts[class_index]
        state.used_counts[class_index] = 0
        next_counts[parent] += used_count
        for index in range(slot, slot + used_count):
            state.class_indices[index] = parent
        slot += used_count
    scratch.next_counts = state.used_counts
    state.used_counts = next_counts


cdef inline int choose_antidiagonal(
    const SweepStage* stage, DecodingScratch* scratch, int remaining_count, Multiword index
) noexcept nogil:
    """Return the antidiagonal of the bishop on the diagonal of `stage`, or -1 if it has none.

    Reduces `index` to an index among the completions of that choice, and updates `scratch.state`.
    """
    cdef const SweepStage* next_stage = stage + 1
    cdef size_t skip_offset = find_skip_entry(stage, &scratch.state)
    cdef uint32_t constant_term = 1
    cdef Multiword completion_count
    cdef const SweepMove* move = scratch.moves
    cdef uint32_t free_index
    if remaining_count <= next_stage.remaining_count:
        completion_count = get_coefficient(next_stage, skip_offset, remaining_count)
        if not subtract_multiple(index, completion_count, 1):
            return -1
    list_moves(scratch.moves, stage, &scratch.state, skip_offset)
    completion_count = Multiword(&constant_term, 1)
    while True:
        if remaining_count > 1:
            completion_count = get_coefficient(next_stage, move.entry_offset, remaining_count - 1)
        free_index = subtract_multiple(index, completion_count, move.free_count)
        if free_index < move.free_count:
            insert_class(&scratch.state, move.class_index)
            return find_free_antidiagonal(stage, scratch.is_used, move.class_index, free_index)
        move += 1


cdef inline void decode_placement(
    uint32_t* cells,
    const SweepStage* stages,
    const int64_t* cell_origins,
    int64_t cell_stride,
    DecodingScratch* scratch,
    int bishop_count,
    Multiword index,
) noexcept nogil:
    """Write `bishop_count` cells. `index` must be less than the count, and is overwritten."""
    cdef int placed_count = 0
    cdef int stage_index = 0
    cdef int slot
    cdef int antidiagonal
    scratch.state.size = 0
    while placed_count < bishop_count:
        index.limb_count = stages[stage_index].limbs_per_coefficient
        antidiagonal = choose_antidiagonal(
            stages + stage_index, scratch, bishop_count - placed_count, index)
        if antidiagonal >= 0:
            scratch.is_used[antidiagonal] = True
            scratch.used_antidiagonals[placed_count] = antidiagonal
            cells[placed_count] = cell_origins[stage_index] + antidiagonal * cell_stride
            placed_count += 1
        propagate_state(stages + stage_index, scratch)
        stage_index += 1
    for slot in range(scratch.state.size):
        scratch.state.used_counts[scratch.state.class_indices[slot]] = 0
    for placed_count in range(bishop_count):
        scratch.is_used[scratch.used_antidiagonals[placed_count]] = False
