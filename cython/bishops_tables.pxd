# The tables of the sweep: dynamic programming over the diagonals of one color, last to first.
#
# Antidiagonals that meet the same remaining diagonals are interchangeable, and form a class. A
# state is the multiset of the classes of the antidiagonals that earlier bishops use, stored as a
# sorted array. A table has one layer per state size. Within a layer, a state's index is its
# colexicographic rank, as in the combinatorial number system. A table therefore has no unreachable
# entries, whether there are few classes and many bishops, or many classes and few bishops.
#
# An entry is a polynomial, in which x^j counts the completions with j more bishops. The constant
# term is always 1, and is omitted. A coefficient is a fixed number of 32-bit limbs, least
# significant first. Sums have 64 bits per limb, which defers the carries and vectorizes.

from libc.stdint cimport uint16_t, uint32_t, uint64_t


cdef enum:
    LIMBS_PER_BLOCK = 8  # summed in registers; every table and sum has this many limbs of padding


cdef struct AntidiagonalClass:
    # Class 0 is the antidiagonals that no later diagonal meets. The others are sorted by `parent`.
    uint16_t parent  # the class of its members at the next stage; unused in class 0
    uint16_t member_count  # its antidiagonals
    uint16_t cell_count  # `member_count` if the diagonal meets them, else 0
    uint16_t capacity  # the members that an earlier diagonal meets


cdef struct SweepStage:
    # One diagonal, with the table of the completions on it and on all later diagonals.
    int diagonal_length  # its open cells
    int remaining_count  # diagonals, including this one
    int max_bishop_count  # of the whole sweep
    int max_state_size  # the index of the last layer
    int class_count  # at least 1
    int limbs_per_coefficient  # at least that of the next stage
    AntidiagonalClass* classes  # in the order of their indices
    uint16_t* antidiagonals  # those of the diagonal's cells, by class; NULL unless decoding
    uint32_t* state_counts  # see get_state_count
    size_t* layer_offsets  # in `limbs`, by state size, and then the end of the table
    uint32_t* limbs  # the table


cdef struct SweepState:
    int size  # the number of used antidiagonals
    uint16_t* class_indices  # one for each of them, in increasing order
    uint16_t* used_counts  # by class; the histogram of `class_indices`


cdef struct SweepMove:
    # A bishop on any free antidiagonal of one class.
    size_t entry_offset  # of the resulting state, in the next stage's `limbs`
    uint32_t free_count  # the choices of an antidiagonal
    uint32_t class_index  # at the current stage


cdef struct TableCursor:
    SweepState state  # whose entry is computed next
    uint32_t* entry  # its address
    uint16_t* first_state  # its first n elements are the first state of size n
    uint16_t* next_classes  # by class: the next one that has capacity, or `class_count`
    SweepMove* moves  # scratch, one per class
    uint64_t* sums  # scratch, one per limb of an entry; those of the first coefficient stay 0


cdef inline uint32_t get_state_count(
    const SweepStage* stage, Py_ssize_t class_count, Py_ssize_t size
) noexcept nogil:
    """Return the number of states of `size` that use only the first `class_count` classes."""
    return stage.state_counts[class_count * (stage.max_state_size + 2) + size]


cdef inline int get_degree(const SweepStage* stage, int state_size) noexcept nogil:
    """Return the number of coefficients of each entry in the layer of `state_size`."""
    return min(stage.max_bishop_count - state_size, stage.remaining_count)


cdef inline size_t get_entry_offset(
    const SweepStage* stage, int state_size, size_t rank
) noexcept nogil:
    """Return where the entry of the state with `state_size` and `rank` starts in `stage.limbs`.

    As the file's header describes, the table has one layer per state size, ordered by rank. Each
    entry of a layer is a polynomial with the same number of coefficients and limbs.
    """
    cdef size_t entry_limbs = <size_t>get_degree(stage, state_size) * stage.limbs_per_coefficient
    return stage.layer_offsets[state_size] + rank * entry_limbs


cdef inline uint32_t compute_next_rank(
    const SweepStage* stage, const SweepState* state, int first_slot
) noexcept nogil:
    """Return the colexicographic rank of `state` at the next stage, where class 0 is dropped.

    A rank is a sum of one term per element: the number of states that are as long as its slot,
    and use only lower classes. A `first_slot` of 2 leaves the first slot for a new element.
    """
    cdef const uint16_t* class_indices = state.class_indices + state.used_counts[0]
    cdef uint32_t rank = 0
    cdef int index, parent
    for index in range(state.size - state.used_counts[0]):
        parent = stage.classes[class_indices[index]].parent
        rank += get_state_count(stage + 1, parent, first_slot + index)
    return rank


cdef inline size_t find_skip_entry(const SweepStage* stage, const SweepState* state) noexcept nogil:
    """Return the offset of the next stage's entry for `state`, if the diagonal stays empty."""
    cdef int next_size = state.size - state.used_counts[0]
    return get_entry_offset(stage + 1, next_size, compute_next_rank(stage, state, 1))


cdef inline int list_moves(
    SweepMove* moves, const SweepStage* stage, const SweepState* state, size_t skip_offset
) noexcept nogil:
    """Fill `moves` in the order of the classes, and return their number.

    `skip_offset` is the result of find_skip_entry. Class 0 leads to the same entry.
    """
    cdef const SweepStage* next_stage = stage + 1
    cdef int next_size = state.size - state.used_counts[0] + 1
    cdef size_t layer_offset = next_stage.layer_offsets[next_size]
    cdef size_t entry_limbs = (
        <size_t>max(0, get_degree(next_stage, next_size)) * next_stage.limbs_per_coefficient)
    cdef int free_count = stage.classes[0].cell_count - state.used_counts[0]
    moves[0] = SweepMove(skip_offset, free_count, 0)
    cdef int move_count = free_count > 0
    # The new element is inserted at `slot`, so those of later classes move up by one.
    cdef uint32_t rank = compute_next_rank(stage, state, 2)
    cdef int slot = 1
    cdef int class_index, parent, used_count
    for class_index in range(1, stage.class_count):
        parent = stage.classes[class_index].parent
        used_count = state.used_counts[class_index]
        free_count = stage.classes[class_index].cell_count - used_count
        rank += get_state_count(next_stage, parent, slot)
        moves[move_count] = SweepMove(layer_offset + rank * entry_limbs, free_count, class_index)
        move_count += free_count > 0
        slot += used_count
        rank -= get_state_count(next_stage, parent, slot)
    return move_count


cdef inline void sum_moves(
    uint64_t* sums, size_t limb_count, const uint32_t* table, const SweepMove* moves, int move_count
) noexcept nogil:
    """Set `sums` to the total of the first `limb_count` limbs of each move's entry, weighted."""
    cdef uint64_t block_sums[LIMBS_PER_BLOCK]
    cdef const uint32_t* limbs
    cdef uint32_t free_count
    cdef size_t block_start = 0
    cdef int move_index, lane
    while block_start < limb_count:
        for lane in range(LIMBS_PER_BLOCK):
            block_sums[lane] = 0
        for move_index in range(move_count):
            limbs = table + moves[move_index].entry_offset + block_start
            free_count = moves[move_index].free_count
            for lane in range(LIMBS_PER_BLOCK):
                block_sums[lane] += <uint64_t>free_count * limbs[lane]
        for lane in range(LIMBS_PER_BLOCK):
            sums[block_start + lane] = block_sums[lane]
        block_start += LIMBS_PER_BLOCK


cdef inline void compute_entry(const SweepStage* stage, TableCursor* cursor) noexcept nogil:
    """Write the entry of `cursor.state`: that of an empty diagonal, plus x times the moves'."""
    cdef const SweepStage* next_stage = stage + 1
    cdef const SweepState* state = &cursor.state
    cdef size_t input_limbs = next_stage.limbs_per_coefficient
    cdef size_t output_limbs = stage.limbs_per_coefficient
    cdef int degree = get_degree(stage, state.size)
    cdef int skip_degree = min(degree, stage.remaining_count - 1)
    cdef size_t skip_offset = find_skip_entry(stage, state)
    cdef const uint32_t* skip_entry = next_stage.limbs + skip_offset
    cdef uint64_t* sums = cursor.sums
    cdef uint32_t* output = cursor.entry
    cdef int index, move_count
    cdef size_t limb
    cdef uint64_t carry
    if degree > 1:
        move_count = list_moves(cursor.moves, stage, state, skip_offset)
        sum_moves(
            sums + input_limbs, (degree - 1) * input_limbs, next_stage.limbs, cursor.moves,
            move_count)
    # The moves' constant terms add up to the number of safe cells, which is the first carry.
    carry = stage.diagonal_length
    for index in range(state.size):
        carry -= stage.classes[state.class_indices[index]].cell_count != 0
    for index in range(degree):
        if index < skip_degree:
            for limb in range(input_limbs):
                carry += sums[limb] + skip_entry[limb]
                output[limb] = <uint32_t>carry
                carry >>= 32
            skip_entry += input_limbs
        else:
            for limb in range(input_limbs):
                carry += sums[limb]
                output[limb] = <uint32_t>carry
                carry >>= 32
        if output_limbs > input_limbs:
            output[input_limbs] = <uint32_t>carry
        carry = 0
        sums += input_limbs
        output += output_limbs
    cursor.entry = output


cdef inline void advance_state(const SweepStage* stage, TableCursor* cursor) noexcept nogil:
    """Step `cursor.state` to the next of its size or, after the last, to the first of size + 1."""
    cdef SweepState* state = &cursor.state
    cdef uint16_t* class_indices = state.class_indices
    cdef uint16_t* used_counts = state.used_counts
    cdef int slot = 0
    cdef int index, class_index
    # Increment the first element that stays in order and within capacity. Reset those before it.
    while slot < state.size:
        used_counts[class_indices[slot]] -= 1
        class_index = cursor.next_classes[class_indices[slot]]
        if (class_index < stage.class_count
                and used_counts[class_index] < stage.classes[class_index].capacity
                and (slot + 1 == state.size or class_index <= class_indices[slot + 1])):
            class_indices[slot] = class_index
            used_counts[class_index] += 1
            break
        slot += 1
    else:
        if state.size == stage.max_state_size:
            return
        state.size += 1
        slot = state.size
    for index in range(slot):
        class_indices[index] = cursor.first_state[index]
        used_counts[class_indices[index]] += 1
