"""Generates the keys of a valid stream, from SplitMix64 and a ring buffer of cells.

The fallback documents the algorithm. Only a steered stream needs the B+-tree. Its base updates do
not depend on the balancing pawns, so they are generated a batch ahead, and their leaves prefetched.
"""

cimport cython
from libc.stdint cimport uint64_t
from libc.stdlib cimport calloc, free

from intrinsics cimport find_highest_bit, make_bit_mask, vectorized
from pawns_keys cimport COLOR_COUNT, encode_key, get_cell
from pawns_tree cimport (
    BATCH_SIZE, PawnTree, TreePath, ensure_path, find_leaves, free_tree, get_sentinel_cell,
    init_tree,
)
from pawns_updates cimport APPLIED, OUT_OF_MEMORY, UpdateStatus, apply_key, compute_cell_for_value


cdef enum:
    RARE_COLOR_PERIOD = 4096


cdef enum InsertionOrderCode:
    SHUFFLED
    SORTED
    REVERSED
    ALTERNATING


cdef enum RemovalPolicyCode:
    RANDOM
    OLDEST
    NEWEST


cdef struct GeneratorParameters:  # a GeneratorConfig, whose docstring describes the candidates
    uint64_t seed  # of SplitMix64
    uint64_t cell_count  # of the board
    uint64_t initial_pawn_count  # so many base updates come first, all insertions
    uint64_t candidate_count  # cells that base updates may use
    uint64_t capacity  # of the ring, and the maximum number of pawns
    uint64_t group_bits  # log2 of the number of candidates per group
    uint64_t group_stride  # cells from one group to the next
    uint64_t jitter  # the bound on a candidate's random offset
    uint64_t removal_rate  # removals per 16 updates, at up to initial_pawn_count pawns
    uint64_t surplus_removal_rate  # the same, at more pawns
    InsertionOrderCode insertion_order  # in which the candidates are first used
    RemovalPolicyCode removal_policy  # which pawn a removal selects
    bint has_rare_color  # whether the last color is RARE_COLOR_PERIOD times rarer
    bint is_steered  # whether balancing pawns are interleaved with the base updates
    bint is_staircase  # the rule under which they cancel the value


cdef struct GeneratorState:
    GeneratorParameters config  # constant
    uint64_t random_state  # of SplitMix64, for the base updates
    uint64_t steering_state  # of SplitMix64, for the balancing pawns
    uint64_t salt  # selects the permutation of the candidates, and their jitter
    uint64_t* ring  # occupied cells, then empty ones; 0 stands for the candidate of that index
    uint64_t ring_start  # the index of the first occupied cell
    uint64_t next_candidate_index  # the first candidate that has not entered the ring
    uint64_t pawn_count  # without the balancing pawn
    uint64_t base_update_count  # generated so far
    # The remaining fields serve only a steered stream.
    uint64_t balancing_cell  # of the balancing pawn, while there is one
    bint needs_balancing  # whether the last update was a base update
    bint is_out_of_memory  # whether an insertion into `tree` has failed
    PawnTree tree  # the current board
    TreePath right_path  # a finger at the right end, for the balancing pawns
    uint64_t batch_keys[BATCH_SIZE]  # the base updates that were generated ahead
    TreePath batch_paths[BATCH_SIZE]  # the paths to their leaves
    unsigned batch_index  # of the next of them


cdef inline uint64_t get_golden_gamma() noexcept nogil:
    return 0x9E3779B97F4A7C15ULL


cdef inline uint64_t mix_bits(uint64_t word) noexcept nogil:
    word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9ULL
    word = (word ^ (word >> 27)) * 0x94D049BB133111EBULL
    return word ^ (word >> 31)


cdef inline uint64_t draw_random_word(uint64_t* random_state) noexcept nogil:
    random_state[0] += get_golden_gamma()
    return mix_bits(random_state[0])


cdef inline uint64_t scale_to_range(uint64_t random_word, uint64_t stop) noexcept nogil:
    """Map the high 32 bits of `random_word` to range(`stop`), where `stop` <= 2^32."""
    return ((random_word >> 32) * stop) >> 32


cdef inline uint64_t compute_candidate_cell(
    const GeneratorState* state, uint64_t index
) noexcept nogil:
    cdef const GeneratorParameters* config = &state.config
    cdef uint64_t last_index = config.candidate_count - 1
    cdef int bit_count = find_highest_bit(config.candidate_count) + 1
    if config.insertion_order == SHUFFLED:
        # Cycle walking: repeat a permutation of the `bit_count`-bit integers until in range.
        while True:
            for _ in range(3):
                index = (index * get_golden_gamma() + state.salt) % make_bit_mask(bit_count)
                index ^= index >> (bit_count // 2 + 1)
            if index <= last_index:
                break
    elif config.insertion_order == REVERSED:
        index = last_index - index
    elif config.insertion_order == ALTERNATING:
        index = (last_index - index // 2) if index % 2 else (index // 2)
    cdef uint64_t group_index = index >> config.group_bits
    cdef uint64_t offset_in_group = index % make_bit_mask(config.group_bits)
    cdef uint64_t jitter = 0
    if config.jitter > 1:
        jitter = mix_bits(index + state.salt) % config.jitter
    return 1 + group_index * config.group_stride + offset_in_group + jitter


cdef inline uint64_t* get_ring_entry(GeneratorState* state, uint64_t offset) noexcept nogil:
    """Return the entry at `offset` from the ring's start, which is initialized on first use."""
    cdef uint64_t index = state.ring_start + offset
    index -= state.config.capacity if index >= state.config.capacity else 0
    if not state.ring[index]:
        state.ring[index] = compute_candidate_cell(state, index)
    return &state.ring[index]


cdef inline uint64_t swap_ring_entries(
    GeneratorState* state, uint64_t first_offset, uint64_t second_offset
) noexcept nogil:
    """Swap two entries, and return the new first entry."""
    cdef uint64_t* first_entry = get_ring_entry(state, first_offset)
    cdef uint64_t* second_entry = get_ring_entry(state, second_offset)
    first_entry[0], second_entry[0] = second_entry[0], first_entry[0]
    return first_entry[0]


cdef inline uint64_t generate_insertion(GeneratorState* state, uint64_t random_word) noexcept nogil:
    cdef const GeneratorParameters* config = &state.config
    cdef uint64_t boundary = state.pawn_count
    cdef uint64_t selected = boundary
    cdef uint64_t color = ((random_word >> 8) & 0xFFFF) % COLOR_COUNT + 1
    if config.insertion_order == SHUFFLED and state.next_candidate_index == config.candidate_count:
        selected += scale_to_range(random_word, config.capacity - boundary)
    if config.has_rare_color and color == COLOR_COUNT:
        if draw_random_word(&state.random_state) % RARE_COLOR_PERIOD:
            color = (random_word >> 24) % (COLOR_COUNT - 1) + 1
    state.pawn_count += 1
    return encode_key(swap_ring_entries(state, boundary, selected), color)


cdef inline uint64_t generate_removal(GeneratorState* state, uint64_t random_word) noexcept nogil:
    """Remove the oldest, the newest or a random pawn, and return the key of that removal.

    The pawn is swapped to an end of the ring's occupied part, which then shrinks. Its cell is
    usually replaced by a new candidate, so that few later insertions reuse it.
    """
    cdef const GeneratorParameters* config = &state.config
    cdef bint is_random = config.removal_policy == RANDOM
    cdef uint64_t boundary = 0 if config.removal_policy == OLDEST else state.pawn_count - 1
    cdef uint64_t selected = boundary
    if is_random:
        selected = scale_to_range(random_word, state.pawn_count)
    cdef uint64_t position = swap_ring_entries(state, boundary, selected)
    cdef bint is_replaced = not is_random or (random_word >> 4) % 8
    if is_replaced and state.next_candidate_index < config.candidate_count:
        get_ring_entry(state, boundary)[0] = compute_candidate_cell(
            state, state.next_candidate_index)
        state.next_candidate_index += 1
    if config.removal_policy == OLDEST:
        state.ring_start = 0 if state.ring_start + 1 == config.capacity else state.ring_start + 1
    state.pawn_count -= 1
    return encode_key(position, 0)


cdef inline uint64_t generate_base_update(GeneratorState* state) noexcept nogil:
    cdef const GeneratorParameters* config = &state.config
    cdef uint64_t random_word = draw_random_word(&state.random_state)
    cdef bint has_surplus = state.pawn_count > config.initial_pawn_count
    cdef uint64_t removal_rate = config.surplus_removal_rate if has_surplus else config.removal_rate
    state.base_update_count += 1
    if state.base_update_count > config.initial_pawn_count and state.pawn_count:
        if state.pawn_count == config.capacity or random_word % 16 < removal_rate:
            return generate_removal(state, random_word)
    return generate_insertion(state, random_word)


cdef inline bint try_apply_key(GeneratorState* state, TreePath* path, uint64_t key) noexcept nogil:
    ensure_path(&state.tree, path, get_cell(key))
    cdef UpdateStatus status = apply_key(&state.tree, path, key)
    state.is_out_of_memory |= status == OUT_OF_MEMORY
    return status == APPLIED


cdef inline uint64_t insert_balancing_pawn(GeneratorState* state) noexcept nogil:
    """Insert a pawn that sets the value and return its key, or return 0 if no such pawn fits."""
    cdef uint64_t random_word = draw_random_word(&state.steering_state)
    cdef uint64_t target_value = 0
    cdef uint64_t position, color, bit_count
    cdef int attempt
    if not state.tree.value or (random_word >> 4) % 8 == 0:
        bit_count = find_highest_bit((state.config.cell_count // 4) | 1) + 1
        target_value = make_bit_mask((random_word >> 32) % bit_count)
    for attempt in range(COLOR_COUNT):
        color = (((random_word >> 8) & 0xFFFF) + attempt) % COLOR_COUNT + 1
        position = compute_cell_for_value(&state.tree, &state.right_path, color, target_value)
        if not 0 < position <= state.config.cell_count:
            continue
        if try_apply_key(state, &state.right_path, encode_key(position, color)):
            state.balancing_cell = position
            return encode_key(position, color)
    return 0


cdef inline uint64_t generate_steered_update(
    GeneratorState* state, bint is_update_section
) noexcept nogil:
    """Return the next of three steps: a base update, a balancing pawn, and its removal.

    The balancing pawn sets the value to 0 or to one bit. It is omitted if no cell fits.
    """
    cdef uint64_t key
    cdef int index
    if state.balancing_cell:
        key = encode_key(state.balancing_cell, 0)
        state.balancing_cell = 0
        try_apply_key(state, &state.right_path, key)
        return key
    if state.needs_balancing and is_update_section:
        state.needs_balancing = False
        key = insert_balancing_pawn(state)
        if key:
            return key
    if not state.batch_index:  # a batch of tree searches overlaps their cache misses
        for index in range(BATCH_SIZE):
            state.batch_keys[index] = generate_base_update(state)
        find_leaves(&state.tree, state.batch_paths, state.batch_keys, BATCH_SIZE)
    key = state.batch_keys[state.batch_index]
    try_apply_key(state, &state.batch_paths[state.batch_index], key)
    state.batch_index = (state.batch_index + 1) % BATCH_SIZE
    state.needs_balancing = True
    return key


cdef vectorized generate_keys(
    GeneratorState* state, uint64_t* keys, Py_ssize_t key_count, bint is_update_section
) noexcept nogil:
    cdef Py_ssize_t index
    for index in range(key_count):
        if state.config.is_steered:
            keys[index] = generate_steered_update(state, is_update_section)
        else:
            keys[index] = generate_base_update(state)


cdef int validate_config(config) except -1:
    """Reject a `config` that would index past the ring, or generate a cell outside the board."""
    max_capacity = min(config.candidate_count, 1 << 32)
    if not max(config.initial_pawn_count, 1) <= config.capacity <= max_capacity:
        raise ValueError(f"capacity is out of range in {config}")
    group_size = 1 << config.group_bits
    last_group_index, last_offset = divmod(config.candidate_count - 1, group_size)
    last_cell = last_group_index * config.group_stride + last_offset + config.jitter
    is_layout_valid = config.jitter > 0 and group_size <= config.group_stride
    if not (is_layout_valid and last_cell <= config.cell_count < get_sentinel_cell()):
        raise ValueError(f"the candidate cells are out of range in {config}")
    return 0


@cython.final
cdef class UpdateGenerator:
    cdef GeneratorState state
    cdef cython.pymutex lock  # guards `state`

    def __cinit__(self, config):
        cdef GeneratorState* state = &self.state
        validate_config(config)
        fields = config._asdict()
        insertion_orders = ["shuffled", "sorted", "reversed", "alternating"]
        fields["insertion_order"] = insertion_orders.index(config.insertion_order)
        fields["removal_policy"] = ["random", "oldest", "newest"].index(config.removal_policy)
        state.config = fields
        state.random_state = state.config.seed
        state.salt = draw_random_word(&state.random_state)
        state.steering_state = state.salt
        state.next_candidate_index = state.config.capacity
        state.ring = <uint64_t*>calloc(state.config.capacity, sizeof(uint64_t))
        if not state.ring:
            raise MemoryError
        init_tree(&state.tree, state.config.is_staircase)

    def __dealloc__(self):
        free(self.state.ring)
        free_tree(&self.state.tree)

    def fill_keys(self, uint64_t[::1] keys, bint is_update_section):
        with self.lock:
            with nogil:
                generate_keys(&self.state, &keys[0], keys.shape[0], is_update_section)
            if self.state.is_out_of_memory:
                raise MemoryError
