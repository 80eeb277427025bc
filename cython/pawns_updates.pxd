# Inserts, removes and moves pawns in the B+-tree, and maintains the value under either rule.
#
# XOR is its own inverse, so one `toggle_` function per rule serves both insertion and removal. It
# runs while the pawn is in the tree. docs/pawns-tree.md has a worked example.

from libc.stdint cimport uint32_t, uint64_t

from intrinsics cimport (
    count_bits, find_highest_bit, find_lowest_bit, get_lane_indices, make_bit_mask, vector256,
    xor_lanes,
)
from pawns_keys cimport COLOR_BITS, encode_key, get_cell, get_color
from pawns_tree cimport (
    MIN_USED_SLOTS, SLOT_COUNT, PawnTree, TreeNode, TreePath, delete_slot, ensure_path, find_leaf,
    find_lower_bound, fix_underflow, get_child, get_gap, get_gap_xors, get_keys, get_last_key,
    get_sentinel_cell, insert_slot, split_node,
)


cdef enum UpdateStatus:
    APPLIED
    REJECTED  # an insertion on an occupied cell, or a removal from an empty one
    OUT_OF_MEMORY


cdef inline uint64_t get_path_key(const TreePath* path) noexcept nogil:
    return get_keys(path.nodes[0])[path.slots[0]]


cdef inline uint32_t get_left_mask(const TreePath* path, int level, int color) noexcept nogil:
    """Return the bits of `color` for the slots to the left of `path` at `level`."""
    return path.nodes[level].color_masks[color] & (make_bit_mask(path.slots[level]) - 1)


cdef inline uint32_t get_right_mask(const TreePath* path, int level, int color) noexcept nogil:
    """Return the bits of `color` for the slots to the right of `path` at `level`."""
    return path.nodes[level].color_masks[color] & -make_bit_mask(path.slots[level] + 1)


# The rule "gap-xor": the XOR of the gaps between consecutive pawns of one color.

cdef inline uint64_t find_neighbor(
    const PawnTree* tree, const TreePath* path, int color, bint is_right
) noexcept nogil:
    """Return the position of the nearest pawn of `color` on one side of `path`, or 0."""
    cdef int level = 0
    cdef int slot
    cdef uint32_t mask
    mask = get_right_mask(path, 0, color) if is_right else get_left_mask(path, 0, color)
    while not mask:
        if level == tree.height:
            return 0
        level += 1
        mask = get_right_mask(path, level, color) if is_right else get_left_mask(path, level, color)
    cdef const TreeNode* node = path.nodes[level]
    while True:
        slot = find_lowest_bit(mask) if is_right else find_highest_bit(mask)
        if not level:
            return get_cell(get_keys(node)[slot])
        node = get_child(node, slot)
        mask = node.color_masks[color]
        level -= 1


cdef inline void toggle_gap_xor_pawn(PawnTree* tree, const TreePath* path) noexcept nogil:
    """Add the pawn of `path` to the value and the aggregates, or else take it out of them."""
    cdef uint64_t position = get_cell(get_path_key(path))
    cdef int color = get_color(get_path_key(path))
    cdef uint64_t left = find_neighbor(tree, path, color, False)
    cdef uint64_t right = find_neighbor(tree, path, color, True)
    cdef int level = 0
    if left:
        tree.value ^= position - left - 1
    if right:
        tree.value ^= right - position - 1
    if left and right:
        tree.value ^= right - left - 1
    while level < tree.height:
        if get_left_mask(path, level, color) | get_right_mask(path, level, color):
            break  # this subtree has the color with or without the pawn
        level += 1
        path.nodes[level].color_masks[color] ^= make_bit_mask(path.slots[level])


# The rule "winner": the XOR of the gaps of the pawns whose rank in their color, from the right, is
# odd. An insertion or a removal flips the rank parity of every pawn of that color to its left.

cdef inline uint64_t compute_prefix_xor(
    const PawnTree* tree, const TreePath* path, int color
) noexcept nogil:
    """Return the XOR of the gaps of all pawns of `color` to the left of `path`."""
    cdef const uint64_t* keys = get_keys(path.nodes[0])
    cdef uint32_t pawn_mask = get_left_mask(path, 0, color)
    cdef vector256 lane_bits = pawn_mask >> get_lane_indices()
    cdef vector256 total = get_lane_indices() & 0
    cdef vector256 cells, previous_cells, is_selected
    cdef const vector256* gap_xors
    cdef const vector256* prefix_masks
    cdef Py_ssize_t index, level
    if pawn_mask:
        for index in range(SLOT_COUNT // 4):
            cells = (<const vector256*>keys)[index] >> COLOR_BITS
            previous_cells = (<const vector256*>(keys - 1))[index] >> COLOR_BITS
            is_selected = (lane_bits >> (4 * index)) & 1
            total ^= (-is_selected) & (cells - previous_cells - 1)
    for level in range(1, tree.height + 1):
        if path.slots[level]:
            gap_xors = <const vector256*>get_gap_xors(path.nodes[level], color)
            prefix_masks = <const vector256*>&tree.prefix_masks[SLOT_COUNT - path.slots[level]]
            for index in range(SLOT_COUNT // 4):
                total ^= gap_xors[index] & prefix_masks[index]
    return xor_lanes(&total)


cdef inline void update_gap(
    PawnTree* tree, const TreePath* path, int leaf_slot, uint64_t gap_delta, bint toggles_parity
) noexcept nogil:
    """XOR `gap_delta` into the aggregates of the pawn in `leaf_slot` of the leaf of `path`.

    The value changes too if that pawn has odd rank. `toggles_parity` means that it is being
    inserted or removed.
    """
    cdef Py_ssize_t color = get_color(get_keys(path.nodes[0])[leaf_slot])
    # The parity of these bits is that of the number of pawns of the color to the right.
    cdef uint32_t suffix_bits = (path.nodes[0].color_masks[color] >> leaf_slot) >> 1
    cdef Py_ssize_t level, slot
    cdef TreeNode* node
    for level in range(1, tree.height + 1):
        node = path.nodes[level]
        slot = path.slots[level]
        suffix_bits ^= <uint64_t>node.color_masks[color] >> (slot + 1)
        get_gap_xors(node, color)[slot] ^= gap_delta
        if toggles_parity:
            node.color_masks[color] ^= make_bit_mask(slot)
    if tree.has_gap_bits:
        for level in range(1, tree.height + 1):
            node = path.nodes[level]
            if node.gap_bits:
                node.gap_bits[path.slots[level]].stale_colors |= make_bit_mask(color)
    cdef uint64_t has_even_rank = count_bits(suffix_bits) & 1
    tree.value ^= gap_delta & (has_even_rank - 1)


cdef inline void toggle_staircase_pawn(
    PawnTree* tree, const TreePath* path, const TreePath* successor_path, int successor_slot,
    uint64_t prefix_xor,
) noexcept nogil:
    """Add the pawn of `path` to the value and the aggregates, or else take it out of them.

    The next key is in `successor_slot` of the leaf of `successor_path`. `prefix_xor` is the
    result of `compute_prefix_xor` for the pawn.
    """
    cdef uint64_t gap = get_gap(path.nodes[0], path.slots[0])
    cdef uint64_t successor_gap = get_gap(successor_path.nodes[0], successor_slot)
    cdef uint64_t merged_gap = gap + 1 + successor_gap
    cdef bint is_last_pawn = not get_color(get_keys(successor_path.nodes[0])[successor_slot])
    tree.value ^= prefix_xor
    update_gap(tree, path, path.slots[0], gap, True)
    if not is_last_pawn:
        update_gap(tree, successor_path, successor_slot, successor_gap ^ merged_gap, False)


# Updates. Each takes a path that is valid for its position.

cdef inline UpdateStatus insert_pawn(
    PawnTree* tree, TreePath* path, uint64_t position, int color
) noexcept nogil:
    while True:
        path.slots[0] = find_lower_bound(path.nodes[0], position)
        if get_cell(get_path_key(path)) == position:
            return REJECTED
        if path.nodes[0].used_count < SLOT_COUNT:
            break
        if not split_node(tree, path):
            return OUT_OF_MEMORY
        find_leaf(tree, path, position)
    # Read the leaf before writing it: a wide load stalls after narrow stores.
    cdef uint64_t prefix_xor = compute_prefix_xor(tree, path, color) if tree.is_staircase else 0
    insert_slot(path.nodes[0], 1, path.slots[0], color)
    get_keys(path.nodes[0])[path.slots[0]] = encode_key(position, color)
    if tree.is_staircase:
        toggle_staircase_pawn(tree, path, path, path.slots[0] + 1, prefix_xor)
    else:
        toggle_gap_xor_pawn(tree, path)
    tree.pawn_count += 1
    return APPLIED


cdef inline void propagate_last_key(
    const PawnTree* tree, const TreePath* path, const TreePath* successor_path, uint64_t last_key
) noexcept nogil:
    """Record the new `last_key` of the leaf of `path` in its ancestors and in the next leaf."""
    cdef Py_ssize_t level
    successor_path.nodes[0].previous_key = last_key
    for level in range(1, tree.height + 1):
        if path.nodes[level - 1] != successor_path.nodes[level - 1]:
            get_keys(path.nodes[level])[path.slots[level]] = last_key


cdef inline UpdateStatus remove_pawn(
    PawnTree* tree, TreePath* path, uint64_t position
) noexcept nogil:
    """Remove the pawn on `position` from the leaf of `path`, or return REJECTED if there is none.

    The next pawn's gap grows, so that pawn is located first, in the next leaf if necessary.
    """
    cdef TreeNode* leaf = path.nodes[0]
    cdef Py_ssize_t slot = find_lower_bound(leaf, position)
    cdef TreePath next_leaf_path
    cdef TreePath* successor_path = path
    cdef int successor_slot = slot + 1
    cdef uint64_t prefix_xor
    path.slots[0] = slot
    if get_cell(get_path_key(path)) != position:
        return REJECTED
    if successor_slot == leaf.used_count:
        successor_path = &next_leaf_path
        successor_slot = 0
        find_leaf(tree, successor_path, position + 1)
    if tree.is_staircase:
        prefix_xor = compute_prefix_xor(tree, path, get_color(get_path_key(path)))
        toggle_staircase_pawn(tree, path, successor_path, successor_slot, prefix_xor)
    else:
        toggle_gap_xor_pawn(tree, path)
    if successor_path != path:  # the leaf loses its last key, by which its ancestors route
        propagate_last_key(tree, path, &next_leaf_path, get_keys(leaf)[slot - 1])
    delete_slot(leaf, 1, slot)
    if leaf.used_count < MIN_USED_SLOTS:
        fix_underflow(tree, path)
    tree.pawn_count -= 1
    return APPLIED


cdef inline UpdateStatus apply_key(PawnTree* tree, TreePath* path, uint64_t key) noexcept nogil:
    """Insert the pawn of `key` or, for color 0, remove the pawn on its cell."""
    if get_color(key):
        return insert_pawn(tree, path, get_cell(key), get_color(key))
    return remove_pawn(tree, path, get_cell(key))


cdef inline bint slide_pawns(
    PawnTree* tree, TreePath* path, uint64_t origin, uint64_t target
) noexcept nogil:
    """Move the pawn on `origin` to `target`, with its followers. Return False if that is illegal.

    The pawns keep their order, so their keys are shifted in place. Only two gaps change: that of
    the moved pawn, and that of the next pawn of its color. This requires the staircase rule.
    """
    cdef TreeNode* leaf = path.nodes[0]
    cdef int slot = find_lower_bound(leaf, origin)
    cdef uint64_t* keys = get_keys(leaf)
    if get_cell(keys[slot]) != origin or not get_cell(keys[slot - 1]) < target < origin:
        return False
    cdef uint64_t distance = origin - target
    cdef uint64_t color = get_color(keys[slot])
    cdef uint64_t gap = get_gap(leaf, slot)
    cdef TreePath successor_path
    update_gap(tree, path, slot, gap ^ (gap - distance), False)
    while True:
        keys[slot] -= encode_key(distance, 0)
        slot += 1
        if slot == leaf.used_count:
            find_leaf(tree, &successor_path, get_cell(get_last_key(leaf)) + distance + 1)
            propagate_last_key(tree, path, &successor_path, get_last_key(leaf))
            path[0] = successor_path
            leaf = path.nodes[0]
            keys = get_keys(leaf)
            slot = 0
        if not get_color(keys[slot]):  # the sentinel
            return True
        if get_color(keys[slot]) == color:
            gap = get_gap(leaf, slot)
            update_gap(tree, path, slot, gap ^ (gap - distance), False)
            return True


cdef inline uint64_t compute_cell_for_value(
    const PawnTree* tree, TreePath* path, int color, uint64_t value
) noexcept nogil:
    """Return the cell on which a new last pawn of `color` gives `value`, or 0 if there is none.

    `path` may be any earlier path, or zeros.
    """
    cdef uint64_t last_cell
    ensure_path(tree, path, get_sentinel_cell())
    path.slots[0] = path.nodes[0].used_count - 1
    if tree.is_staircase:
        last_cell = get_cell(get_keys(path.nodes[0])[path.slots[0] - 1])
        return last_cell + 1 + (value ^ tree.value ^ compute_prefix_xor(tree, path, color))
    last_cell = find_neighbor(tree, path, color, False)
    return (last_cell + 1 + (value ^ tree.value)) if last_cell else 0
