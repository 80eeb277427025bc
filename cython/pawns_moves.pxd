# Finds the winning move: that of the rightmost pawn of odd rank whose gap has the value's top bit.
#
# A depth-first search goes from right to left, and prunes with each child's GapBits: the OR of its
# gaps, by color and by rank parity within the child. Updates only mark those as stale. The search
# enters a stale child, and recomputes its bits only if the move is not there. The subtrees to the
# left of the move, which are most of a random board, therefore cost nothing.
#
# In a `suffix_parities` mask, bit c is set if an odd number of pawns of color c lie to the right.

from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport calloc

from intrinsics cimport count_bits, find_highest_bit, find_lowest_bit, make_bit_mask
from pawns_keys cimport COLOR_COUNT, get_cell, get_color
from pawns_tree cimport (
    MAX_LEVEL_COUNT, SLOT_COUNT, GapBits, PawnTree, TreeNode, TreePath, get_child, get_gap,
    get_keys, invalidate_gap_bits,
)


cdef inline bint ensure_gap_bits(TreeNode* node) noexcept nogil:
    """Allocate the gap bits of the inner `node`, if it has none. Return False if out of memory."""
    if not node.gap_bits:
        node.gap_bits = <GapBits*>calloc(SLOT_COUNT, sizeof(GapBits))
        invalidate_gap_bits(node, 0, SLOT_COUNT)
    return node.gap_bits != NULL


cdef inline void compute_gap_bits(
    uint64_t* gaps, const TreeNode* node, int level, int color
) noexcept nogil:
    """Store in `gaps` the ORs of the gaps of `color` under `node`, for odd and for even rank."""
    cdef uint32_t color_mask = node.color_masks[color]
    cdef uint64_t odd_bits = 0, even_bits = 0
    cdef uint64_t gap, swap_bits
    cdef int slot
    # From left to right, each pawn flips the rank parity of the pawns before it.
    if level == 0:
        while color_mask:
            gap = get_gap(node, find_lowest_bit(color_mask))
            odd_bits, even_bits = even_bits | gap, odd_bits
            color_mask &= color_mask - 1
    else:
        for slot in range(node.used_count):
            swap_bits = (even_bits ^ odd_bits) & -<uint64_t>((color_mask >> slot) & 1)
            odd_bits = (odd_bits ^ swap_bits) | node.gap_bits[slot].gaps[color - 1][0]
            even_bits = (even_bits ^ swap_bits) | node.gap_bits[slot].gaps[color - 1][1]
    gaps[0] = odd_bits
    gaps[1] = even_bits


cdef inline void refresh_gap_bits(TreeNode* node, int level, int slot) noexcept nogil:
    """Recompute the stale gap bits of the child in `slot`. Those of its children are current."""
    cdef GapBits* bits = &node.gap_bits[slot]
    cdef uint64_t all_gaps = 0
    cdef int color
    for color in range(1, COLOR_COUNT + 1):
        if (bits.stale_colors >> color) & 1:
            compute_gap_bits(bits.gaps[color - 1], get_child(node, slot), level - 1, color)
        all_gaps |= bits.gaps[color - 1][0] | bits.gaps[color - 1][1]
    bits.stale_colors = 0
    bits.all_gaps = all_gaps


cdef inline unsigned get_suffix_parity(const TreeNode* node, int slot, int color) noexcept nogil:
    """Return the parity of the number of pawns of `color` in the slots after `slot`."""
    return count_bits((node.color_masks[color] >> slot) >> 1) & 1


cdef inline bint search_leaf(
    const TreeNode* leaf, unsigned suffix_parities, uint64_t value, uint64_t* move
) noexcept nogil:
    """Return whether `leaf` contains the move, and if so store its origin and target in `move`."""
    cdef uint64_t top_bit = make_bit_mask(find_highest_bit(value))
    cdef uint64_t gap, key
    cdef int slot, color
    for slot in range(leaf.used_count - 1, -1, -1):
        key = get_keys(leaf)[slot]
        gap = get_gap(leaf, slot)
        color = get_color(key)
        if not ((gap & top_bit) and color):
            continue
        if ((suffix_parities >> color) & 1) == get_suffix_parity(leaf, slot, color):  # odd rank
            move[0] = get_cell(key)
            move[1] = get_cell(key) - gap + (gap ^ value)
            return True
    return False


cdef inline int search_inner_node(
    const TreeNode* node, int stop_slot, uint64_t top_bit, unsigned suffix_parities,
    unsigned* child_suffix_parities,
) noexcept nogil:
    """Return the last slot before `stop_slot` that may contain the move, or -1.

    That child's suffix parities are stored in `child_suffix_parities`.
    """
    cdef const GapBits* bits
    cdef uint64_t odd_rank_gaps
    cdef unsigned parities
    cdef int slot, color
    for slot in range(stop_slot - 1, -1, -1):
        bits = &node.gap_bits[slot]
        if bits.stale_colors | (bits.all_gaps & top_bit):
            parities = suffix_parities
            odd_rank_gaps = 0
            for color in range(1, COLOR_COUNT + 1):
                parities ^= get_suffix_parity(node, slot, color) << color
                odd_rank_gaps |= bits.gaps[color - 1][(parities >> color) & 1]
            if bits.stale_colors | (odd_rank_gaps & top_bit):
                child_suffix_parities[0] = parities
                return slot
    return -1


cdef inline bint search_winning_move(PawnTree* tree, uint64_t* move) noexcept nogil:
    """Store the origin and the target in `move`, or two zeros. Return False if out of memory."""
    move[0] = move[1] = 0
    if not (tree.value and tree.is_staircase):
        return True
    cdef uint64_t top_bit = make_bit_mask(find_highest_bit(tree.value))
    cdef TreePath path
    cdef unsigned suffix_parities[MAX_LEVEL_COUNT]  # by level, for the node of `path`
    cdef TreeNode* node = tree.root
    cdef int level = tree.height
    cdef int slot = node.used_count
    suffix_parities[level] = 0
    tree.has_gap_bits = True
    while True:
        if level == 0:
            if search_leaf(node, suffix_parities[0], tree.value, move):
                return True
            slot = -1
        elif ensure_gap_bits(node):
            slot = search_inner_node(
                node, slot, top_bit, suffix_parities[level], &suffix_parities[level - 1])
        else:
            return False
        if slot >= 0:
            path.nodes[level] = node
            path.slots[level] = slot
            node = get_child(node, slot)
            slot = node.used_count
            level -= 1
        else:  # the root always contains the move, so this node has a parent
            level += 1
            node = path.nodes[level]
            slot = path.slots[level]
            refresh_gap_bits(node, level, slot)
