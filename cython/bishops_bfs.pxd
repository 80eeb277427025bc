# A breadth-first search of the board's last word, on bounded queues of 64-bit nodes.
#
# Backtracking mispredicts about one branch per placement, which is most of its time. Here the
# word is divided into segments. A node has the bishops of the earlier segments, and the open cells
# of the others. Its children are the node ANDed with each mask of a memoized list, four per
# instruction. Each queue is consumed before its parent refills it, which preserves the order.
#
# The word's cells are a head, a middle and a suffix. The segments cover the first two, and the
# placements within the suffix come from a second set of memoized lists.

from libc.stdint cimport uint16_t, uint32_t, uint64_t

from bishops_board cimport BitBoard, get_attack_mask
from bishops_matching cimport MatchingGraph, compute_maximum_matching
from intrinsics cimport (
    count_bits, find_lowest_bit, make_bit_mask, make_vector128, unlikely, vector128, vector256,
)


cdef enum:
    TABLE_BITS = 12  # cells in the middle and in the suffix; a table of their subsets fits in cache
    SUFFIX_START_BIT = 64 - TABLE_BITS
    MIDDLE_START_BIT = SUFFIX_START_BIT - TABLE_BITS
    SEGMENT_BITS = TABLE_BITS // 2
    SEGMENT_COUNT = (SUFFIX_START_BIT + SEGMENT_BITS - 1) // SEGMENT_BITS
    # The first segment is short, so that the middle and the suffix start at segment boundaries.
    FIRST_SEGMENT_PADDING = SEGMENT_COUNT * SEGMENT_BITS - SUFFIX_START_BIT
    TARGET_QUEUE_SIZE = 512  # nodes of a queue, or placements of a run; all then stay in cache
    MAX_NODES_WITHOUT_RESULT = 16 * TARGET_QUEUE_SIZE  # after these, a matching repays its cost
    ENTRIES_PER_COPY = 8  # of a list; a copy may run past the end of the list
    MAX_LIST_LENGTH = 924  # TABLE_BITS choose SEGMENT_BITS
    LENGTH_BITS = 10  # of a list descriptor, which has the list's offset above its length
    QUEUE_CAPACITY = TARGET_QUEUE_SIZE + (1 << SEGMENT_BITS) + ENTRIES_PER_COPY
    RUN_CAPACITY = TARGET_QUEUE_SIZE + MAX_LIST_LENGTH + ENTRIES_PER_COPY
    COUNT_BOUND = 8  # a power of two above the number of bishops in a segment
    SEGMENT_STATES = 729  # 3^SEGMENT_BITS: each cell is closed, open or occupied
    MAX_LISTS_PER_STATE = 16  # the (min_count, max_count) ranges that contain one bishop count
    MASK_CAPACITY = SEGMENT_COUNT * SEGMENT_STATES * MAX_LISTS_PER_STATE + 2 * ENTRIES_PER_COPY
    SUFFIX_CAPACITY = SEGMENT_STATES * SEGMENT_STATES + 2 * ENTRIES_PER_COPY


cdef struct NodeQueue:
    int node_count  # the valid entries of `nodes`
    int next_index  # of the first node that is not yet expanded
    uint64_t nodes[QUEUE_CAPACITY]  # in lexicographic order


cdef struct PlacementRun:
    # Consecutive placements that have the same bishops before MIDDLE_START_BIT.
    uint64_t head  # those bishops
    int placement_count  # the valid entries of both arrays
    uint16_t middles[RUN_CAPACITY]  # the bishops from MIDDLE_START_BIT, shifted down
    uint16_t suffixes[RUN_CAPACITY]  # the bishops from SUFFIX_START_BIT, shifted down


cdef struct BreadthFirstSearch:
    int bishop_count  # to place in the word
    int segment  # the index of the current queue, or -1 when idle
    Py_ssize_t nodes_since_result  # generated since the last placement
    NodeQueue queues[SEGMENT_COUNT + 1]  # by the number of completed segments
    PlacementRun run  # the current result
    # List descriptors, each 0 until first used. By segment, min_count, max_count and open cells.
    uint32_t mask_lists[SEGMENT_COUNT][COUNT_BOUND][COUNT_BOUND][1 << SEGMENT_BITS]
    uint32_t suffix_lists[TABLE_BITS + 1][1 << TABLE_BITS]  # by bishop count and open cells
    uint32_t mask_count  # the used entries of `masks`, apart from entry 0
    uint32_t suffix_count  # the used entries of `suffixes`, apart from entry 0
    uint64_t masks[MASK_CAPACITY]  # the storage of `mask_lists`
    uint16_t suffixes[SUFFIX_CAPACITY]  # the storage of `suffix_lists`


cdef inline int get_segment_start(int segment) noexcept nogil:
    return max(0, SEGMENT_BITS * segment - FIRST_SEGMENT_PADDING)


cdef inline uint64_t* write_masks(
    uint64_t* output,
    const BitBoard* board,
    uint64_t mask,
    uint64_t open_cells,
    int min_count,
    int max_count,
) noexcept nogil:
    """Write a mask for each placement of `min_count` to `max_count` bishops on `open_cells`.

    Each is `mask` without the unoccupied `open_cells` and the later cells under attack. The order
    is lexicographic. Returns the end of the output.
    """
    cdef uint64_t cell_mask, safe_mask, retained_mask
    cdef int word_index = board.word_count - 1
    cdef int cell
    while open_cells and max_count and count_bits(open_cells) >= min_count:
        cell = 64 * word_index + find_lowest_bit(open_cells)
        cell_mask = open_cells & -open_cells
        safe_mask = ~get_attack_mask(board, cell, word_index)
        retained_mask = mask & (safe_mask | cell_mask | (cell_mask - 1))
        output = write_masks(
            output, board, retained_mask, open_cells & safe_mask, min_count - 1, max_count - 1)
        open_cells ^= cell_mask
        mask ^= cell_mask
    if min_count > 0:
        return output
    output[0] = mask & ~open_cells
    return output + 1


cdef inline uint32_t build_mask_list(
    BreadthFirstSearch* bfs,
    const BitBoard* board,
    uint64_t open_cells,
    int min_count,
    int max_count,
) noexcept nogil:
    """Append a list to `bfs.masks`, and return its descriptor."""
    cdef uint32_t offset = bfs.mask_count + 1
    cdef uint64_t* masks = &bfs.masks[offset]
    cdef uint64_t* end = write_masks(masks, board, ~<uint64_t>0, open_cells, min_count, max_count)
    cdef uint32_t length = end - masks
    bfs.mask_count += length
    return (offset << LENGTH_BITS) | length


cdef inline uint32_t build_suffix_list(
    BreadthFirstSearch* bfs, const BitBoard* board, uint64_t open_cells, int bishop_count
) noexcept nogil:
    """Append a list to `bfs.suffixes`, and return its descriptor."""
    cdef uint64_t masks[MAX_LIST_LENGTH]
    cdef uint64_t* end = write_masks(
        masks, board, open_cells, open_cells, bishop_count, bishop_count)
    cdef uint32_t length = end - &masks[0]
    cdef uint32_t offset = bfs.suffix_count + 1
    cdef uint32_t index
    for index in range(length):
        bfs.suffixes[offset + index] = masks[index] >> SUFFIX_START_BIT
    bfs.suffix_count += length
    return (offset << LENGTH_BITS) | length


cdef inline void expand_queue(
    BreadthFirstSearch* bfs, const BitBoard* board, int segment
) noexcept nogil:
    """Refill the queue after that of `segment` with the children of its next nodes."""
    cdef NodeQueue* queue = &bfs.queues[segment]
    cdef NodeQueue* child_queue = queue + 1
    cdef uint64_t* first_child = child_queue.nodes
    cdef uint64_t* child = first_child
    cdef int start_bit = get_segment_start(segment)
    cdef int stop_bit = get_segment_start(segment + 1)
    cdef uint64_t earlier_mask = make_bit_mask(start_bit) - 1
    cdef uint64_t segment_mask = make_bit_mask(stop_bit) - make_bit_mask(start_bit)
    cdef Py_ssize_t node_index = queue.next_index
    cdef Py_ssize_t node_count = queue.node_count
    cdef Py_ssize_t bishop_count = bfs.bishop_count
    cdef Py_ssize_t remaining_count, min_count, max_count, range_index, index, length
    cdef uint32_t* descriptors = bfs.mask_lists[segment][0][0]
    cdef uint32_t* descriptor
    cdef const uint64_t* masks
    cdef uint64_t node, open_cells
    while node_index < node_count and child < first_child + TARGET_QUEUE_SIZE:
        node = queue.nodes[node_index]
        node_index += 1
        open_cells = node & segment_mask
        remaining_count = bishop_count - count_bits(node & earlier_mask)
        min_count = max(0, remaining_count - count_bits(node >> stop_bit))
        max_count = min(remaining_count, SEGMENT_BITS)
        range_index = COUNT_BOUND * min_count + max_count
        descriptor = descriptors + ((range_index << SEGMENT_BITS) | (open_cells >> start_bit))
        if unlikely(not descriptor[0]):
            descriptor[0] = build_mask_list(bfs, board, open_cells, min_count, max_count)
        masks = &bfs.masks[descriptor[0] >> LENGTH_BITS]
        length = descriptor[0] % make_bit_mask(LENGTH_BITS)
        index = 0
        while True:
            (<vector256*>(child + index))[0] = (<const vector256*>(masks + index))[0] & node
            (<vector256*>(child + index))[1] = (<const vector256*>(masks + index))[1] & node
            index += ENTRIES_PER_COPY
            if index >= length:
                break
        child += length
    queue.next_index = node_index
    child_queue.next_index = 0
    child_queue.node_count = child - first_child


cdef inline void fill_run(BreadthFirstSearch* bfs, const BitBoard* board) noexcept nogil:
    """Fill `bfs.run` from the next nodes of the last queue that have the same head."""
    cdef NodeQueue* queue = &bfs.queues[SEGMENT_COUNT]
    cdef PlacementRun* run = &bfs.run
    cdef Py_ssize_t node_index = queue.next_index
    cdef Py_ssize_t node_count = queue.node_count
    cdef Py_ssize_t bishop_count = bfs.bishop_count
    cdef Py_ssize_t placement_count = 0
    cdef Py_ssize_t remaining_count, index, length
    cdef uint64_t head = queue.nodes[node_index] % make_bit_mask(MIDDLE_START_BIT)
    cdef uint64_t node, open_cells
    cdef uint32_t* descriptor
    cdef const uint16_t* suffixes
    cdef uint32_t middle
    cdef vector128 middles
    while node_index < node_count and placement_count < TARGET_QUEUE_SIZE:
        node = queue.nodes[node_index]
        if node % make_bit_mask(MIDDLE_START_BIT) != head:
            break
        node_index += 1
        remaining_count = bishop_count - count_bits(node << TABLE_BITS)
        descriptor = &bfs.suffix_lists[remaining_count][node >> SUFFIX_START_BIT]
        if unlikely(not descriptor[0]):
            open_cells = node & -make_bit_mask(SUFFIX_START_BIT)
            descriptor[0] = build_suffix_list(bfs, board, open_cells, remaining_count)
        suffixes = &bfs.suffixes[descriptor[0] >> LENGTH_BITS]
        length = descriptor[0] % make_bit_mask(LENGTH_BITS)
        middle = (node >> MIDDLE_START_BIT) % make_bit_mask(TABLE_BITS)
        middles = make_vector128(0) + middle * <uint32_t>0x10001  # in each 16-bit lane
        index = 0
        while True:
            (<vector128*>&run.middles[placement_count + index])[0] = middles
            (<vector128*>&run.suffixes[placement_count + index])[0] = (
                (<const vector128*>(suffixes + index))[0])
            index += ENTRIES_PER_COPY
            if index >= length:
                break
        placement_count += length
    queue.next_index = node_index
    run.head = head
    run.placement_count = placement_count


cdef inline void prune_by_cell_count(NodeQueue* queue, int bishop_count) noexcept nogil:
    """Remove the nodes that have fewer than `bishop_count` cells."""
    cdef uint64_t* output = queue.nodes
    cdef uint64_t node
    for node in queue.nodes[:queue.node_count]:
        output[0] = node
        output += count_bits(node) >= bishop_count
    queue.node_count = output - &queue.nodes[0]


cdef inline void prune_by_adjacency(
    NodeQueue* queue, const BitBoard* board, int bishop_count
) noexcept nogil:
    """As prune_by_cell_count, but count the cells that are adjacent on a diagonal as one."""
    cdef uint64_t* output = queue.nodes
    cdef uint64_t has_right_column_mask = board.has_right_column_mask
    cdef uint64_t has_left_column_mask = board.has_left_column_mask
    cdef int antidiagonal_stride = board.column_count - 1
    cdef int diagonal_pair_count, antidiagonal_pair_count
    cdef uint64_t node, shifted_node
    for node in queue.nodes[:queue.node_count]:
        shifted_node = node >> antidiagonal_stride
        diagonal_pair_count = count_bits(node & (shifted_node >> 2) & has_right_column_mask)
        antidiagonal_pair_count = count_bits(node & shifted_node & has_left_column_mask)
        output[0] = node
        output += (
            count_bits(node) - max(diagonal_pair_count, antidiagonal_pair_count) >= bishop_count)
    queue.node_count = output - &queue.nodes[0]


cdef inline void prune_by_matching(
    NodeQueue* queue, const BitBoard* board, int bishop_count, int segment
) noexcept nogil:
    """Remove the nodes whose remaining bishops do not fit. This is exact, but far slower."""
    cdef uint64_t* output = queue.nodes
    cdef uint64_t node, open_cells
    cdef int matching_size
    cdef MatchingGraph graphs[2]
    for node in queue.nodes[:queue.node_count]:
        open_cells = node & -make_bit_mask(get_segment_start(segment))
        matching_size = compute_maximum_matching(graphs, board, &open_cells, board.word_count - 1)
        output[0] = node
        output += count_bits(node ^ open_cells) + matching_size >= bishop_count
    queue.node_count = output - &queue.nodes[0]


cdef inline void start_bfs(
    BreadthFirstSearch* bfs, uint64_t open_cells, int bishop_count
) noexcept nogil:
    """Start a search for `bishop_count` bishops, on at least that many `open_cells`."""
    bfs.bishop_count = bishop_count
    bfs.segment = 0
    bfs.queues[0].next_index = 0
    bfs.queues[0].node_count = 1
    bfs.queues[0].nodes[0] = open_cells


cdef inline bint fill_next_run(BreadthFirstSearch* bfs, const BitBoard* board) noexcept nogil:
    """Fill `bfs.run`, which may be left empty, or return False at the end."""
    cdef NodeQueue* queue
    cdef NodeQueue* child_queue
    cdef int undecided_cell_count
    while bfs.segment >= 0:
        queue = &bfs.queues[bfs.segment]
        if queue.next_index == queue.node_count:
            bfs.segment -= 1
        elif bfs.segment == SEGMENT_COUNT:
            fill_run(bfs, board)
            if bfs.run.placement_count:
                bfs.nodes_since_result = 0
            return True
        else:
            expand_queue(bfs, board, bfs.segment)
            bfs.segment += 1
            child_queue = queue + 1
            undecided_cell_count = 64 - get_segment_start(bfs.segment)
            if undecided_cell_count > max(board.column_count, TABLE_BITS):
                prune_by_adjacency(child_queue, board, bfs.bishop_count)
            else:
                prune_by_cell_count(child_queue, bfs.bishop_count)
            bfs.nodes_since_result += child_queue.node_count
            if unlikely(bfs.nodes_since_result > MAX_NODES_WITHOUT_RESULT):
                prune_by_matching(child_queue, board, bfs.bishop_count, bfs.segment)
    return False
