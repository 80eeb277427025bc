# A B+-tree of the pawns' keys, augmented with per-color aggregates (see docs/pawns-tree.md).
#
# A colorless sentinel key follows the last cell, so every pawn has a successor, and the successor
# of a new pawn is in the same leaf. A node is a header followed by columns of SLOT_COUNT words.
# A leaf has one column, the keys. An inner node has each child's last key, the child pointers and,
# under the staircase rule, one column per color with the XOR of that color's gaps in each child.

from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memmove, memset

from intrinsics cimport count_bits, make_bit_mask, prefetch
from pawns_keys cimport COLOR_COUNT, encode_key, get_cell, get_color


cdef enum:
    SLOT_COUNT = 32  # a mask of slots is then 32 bits
    MIN_USED_SLOTS = 12  # in a node other than the root; keeps memory under 48 bytes per pawn
    MAX_MERGED_SLOTS = 28  # below SLOT_COUNT, so that a merged node does not split again at once
    MAX_LEVEL_COUNT = 20  # MIN_USED_SLOTS to this power exceeds the cell count of any board
    BATCH_SIZE = 16  # updates whose leaves are prefetched together
    COLOR_MASK_COUNT = 8  # more than COLOR_COUNT, so that the masks fill one 256-bit vector
    KEY_COLUMN = 0
    CHILD_COLUMN = 1  # the gap XORs of color c are in column CHILD_COLUMN + c
    COLUMN_BYTES = 8 * SLOT_COUNT
    CACHE_LINE_BYTES = 64
    UNUSED_KEY_BYTE = 0x7F  # a key of eight such bytes is past the sentinel


cdef struct GapBits:  # the bitwise ORs of the gaps under one child, for pawns_moves.pxd
    uint64_t stale_colors  # bit c is set if the entry of color c is out of date
    uint64_t all_gaps  # the OR of every entry of `gaps`
    uint64_t gaps[COLOR_COUNT][2]  # by color - 1; for odd and then even rank within the child


cdef struct TreeNode:
    # By color, one bit per slot. In a leaf: the pawn has that color. In an inner node: the child
    # has an odd number of pawns of that color (staircase rule), or at least one (gap XOR).
    uint32_t color_masks[COLOR_MASK_COUNT]
    int used_count  # of slots
    GapBits* gap_bits  # one per slot; NULL until a move search visits this inner node
    uint64_t previous_key  # the last key of the preceding leaf, or 0; a leaf's keys[-1]


cdef struct PawnTree:
    TreeNode* root  # a leaf if `height` is 0
    Py_ssize_t height  # the level of the root; the leaves are at level 0
    bint is_staircase  # whether the rule is staircase Nim, rather than the gap XOR
    bint has_gap_bits  # whether any node may have `gap_bits`, which updates must then invalidate
    uint64_t value  # of the position, under the rule
    Py_ssize_t pawn_count  # without the sentinel
    Py_ssize_t node_bytes  # the total size of the nodes
    uint64_t epoch  # changes when slots move in an inner node, which invalidates every path
    uint64_t prefix_masks[2 * SLOT_COUNT]  # all ones, then zeros; a window selects a prefix


cdef struct TreePath:
    uint64_t epoch  # of the tree, when this path was found; 0 if there is no path yet
    TreeNode* nodes[MAX_LEVEL_COUNT]  # by level, from a leaf up to the root
    Py_ssize_t slots[MAX_LEVEL_COUNT]  # the slot that the path takes in each of those nodes


cdef inline uint64_t get_sentinel_cell() noexcept nogil:
    """Return the cell after the largest board. A .pxd file cannot define a 64-bit constant."""
    return 1_000_000_000_000_000_001


cdef inline uint64_t* get_column(const TreeNode* node, int column) noexcept nogil:
    return <uint64_t*>(node + 1) + SLOT_COUNT * column


cdef inline uint64_t* get_keys(const TreeNode* node) noexcept nogil:
    return get_column(node, KEY_COLUMN)


cdef inline uint64_t* get_gap_xors(const TreeNode* node, Py_ssize_t color) noexcept nogil:
    return get_column(node, CHILD_COLUMN + color)


cdef inline TreeNode* get_child(const TreeNode* node, int slot) noexcept nogil:
    return <TreeNode*><size_t>get_column(node, CHILD_COLUMN)[slot]


cdef inline void set_child(TreeNode* node, int slot, const TreeNode* child) noexcept nogil:
    get_column(node, CHILD_COLUMN)[slot] = <size_t>child


cdef inline uint64_t get_last_key(const TreeNode* node) noexcept nogil:
    return get_keys(node)[node.used_count - 1]


cdef inline uint64_t get_gap(const TreeNode* leaf, int slot) noexcept nogil:
    """Return the number of empty cells directly to the left of the pawn in `slot`."""
    cdef const uint64_t* keys = get_keys(leaf)
    return get_cell(keys[slot]) - get_cell(keys[slot - 1]) - 1


cdef inline int get_column_count(const PawnTree* tree, int level) noexcept nogil:
    if level == 0:
        return 1
    return 2 + (COLOR_COUNT if tree.is_staircase else 0)


cdef inline size_t get_node_bytes(const PawnTree* tree, int level) noexcept nogil:
    return sizeof(TreeNode) + COLUMN_BYTES * get_column_count(tree, level)


# Search

cdef inline int find_lower_bound(const TreeNode* node, uint64_t position) noexcept nogil:
    """Return the slot of the first key at or after `position`, without branching."""
    cdef const uint64_t* keys = get_keys(node)
    cdef uint64_t min_key = encode_key(position, 0)
    cdef uint64_t group_index = 0, offset_in_group = 0  # a group is four slots
    cdef int index
    for index in range(SLOT_COUNT // 4 - 1):
        group_index += keys[4 * index + 3] < min_key
    for index in range(3):
        offset_in_group += keys[4 * group_index + index] < min_key
    return 4 * group_index + offset_in_group


cdef inline void descend_level(TreePath* path, int level, uint64_t position) noexcept nogil:
    path.slots[level] = find_lower_bound(path.nodes[level], position)
    path.nodes[level - 1] = get_child(path.nodes[level], path.slots[level])


cdef inline void find_leaf(const PawnTree* tree, TreePath* path, uint64_t position) noexcept nogil:
    """Set `path` to the leaf with the first key at or after `position`, except for `slots[0]`."""
    cdef int level
    path.epoch = tree.epoch
    path.nodes[tree.height] = tree.root
    for level in range(tree.height, 0, -1):
        descend_level(path, level, position)


cdef inline bint is_path_valid(
    const PawnTree* tree, const TreePath* path, uint64_t position
) noexcept nogil:
    """Return whether `path` is what `find_leaf` would find for `position`."""
    if path.epoch != tree.epoch:
        return False
    return get_cell(path.nodes[0].previous_key) < position <= get_cell(get_last_key(path.nodes[0]))


cdef inline void ensure_path(
    const PawnTree* tree, TreePath* path, uint64_t position
) noexcept nogil:
    """Call `find_leaf`, unless `path` is still valid for `position`."""
    if not is_path_valid(tree, path, position):
        find_leaf(tree, path, position)


cdef inline const uint64_t* find_lower_bound_key(
    const TreePath* path, uint64_t position
) noexcept nogil:
    """Return the address of the first key at or after `position`, in the leaf of `path`."""
    return get_keys(path.nodes[0]) + find_lower_bound(path.nodes[0], position)


cdef inline void prefetch_range(const void* start, int byte_count) noexcept nogil:
    cdef int line_index
    for line_index in range(byte_count // CACHE_LINE_BYTES + 1):
        prefetch(<const char*>start + CACHE_LINE_BYTES * line_index)


cdef inline void find_leaves(
    const PawnTree* tree, TreePath* paths, const uint64_t* keys, int key_count
) noexcept nogil:
    """Do `find_leaf` for each of `keys`, level by level, so that the cache misses overlap."""
    cdef const uint64_t* leaf_key
    cdef int index, level, color
    for index in range(key_count):
        paths[index].epoch = tree.epoch
        paths[index].nodes[tree.height] = tree.root
    for level in range(tree.height, 0, -1):
        for index in range(key_count):
            descend_level(&paths[index], level, get_cell(keys[index]))
            prefetch_range(paths[index].nodes[level - 1], get_node_bytes(tree, 0) + 8)
    if tree.is_staircase and tree.height:
        for index in range(key_count):
            leaf_key = find_lower_bound_key(&paths[index], get_cell(keys[index]))
            color = get_color(keys[index]) or get_color(leaf_key[0])
            prefetch_range(get_gap_xors(paths[index].nodes[1], color), COLUMN_BYTES)


# Allocation

cdef inline void clear_unused_keys(TreeNode* node) noexcept nogil:
    memset(get_keys(node) + node.used_count, UNUSED_KEY_BYTE, 8 * (SLOT_COUNT - node.used_count))


cdef inline TreeNode* allocate_node(PawnTree* tree, int level) noexcept nogil:
    """Return an empty node for `level`, or NULL if out of memory."""
    cdef TreeNode* node = <TreeNode*>malloc(get_node_bytes(tree, level))
    if node:
        memset(node, 0, get_node_bytes(tree, level))
        clear_unused_keys(node)
        tree.node_bytes += get_node_bytes(tree, level)
    return node


cdef inline void free_subtree(PawnTree* tree, TreeNode* node, int level) noexcept nogil:
    cdef int slot
    if level:
        for slot in range(node.used_count):
            free_subtree(tree, get_child(node, slot), level - 1)
    free(node.gap_bits)
    free(node)
    tree.node_bytes -= get_node_bytes(tree, level)


cdef inline TreeNode* copy_subtree(
    PawnTree* tree, const TreeNode* original, int level
) noexcept nogil:
    """Return a deep copy of `original` that belongs to `tree`, or NULL if out of memory."""
    cdef TreeNode* node = allocate_node(tree, level)
    cdef int slot
    if not node:
        return NULL
    memcpy(node, original, get_node_bytes(tree, level))
    node.gap_bits = NULL
    if level:
        for slot in range(node.used_count):
            set_child(node, slot, copy_subtree(tree, get_child(original, slot), level - 1))
            if not get_child(node, slot):
                node.used_count = slot
                free_subtree(tree, node, level)
                return NULL
    return node


cdef inline int init_tree(PawnTree* tree, bint is_staircase) except -1:
    """Make the zero-filled `tree` an empty board."""
    tree.is_staircase = is_staircase
    tree.epoch = 1
    memset(tree.prefix_masks, 0xFF, COLUMN_BYTES)
    tree.root = allocate_node(tree, 0)
    if not tree.root:
        raise MemoryError
    tree.root.used_count = 1
    get_keys(tree.root)[0] = encode_key(get_sentinel_cell(), 0)
    return 0


cdef inline void free_tree(PawnTree* tree) noexcept nogil:
    if tree.root:
        free_subtree(tree, tree.root, tree.height)


# Structural changes. None of them changes the value.

cdef inline void invalidate_gap_bits(TreeNode* node, int start_slot, int stop_slot) noexcept nogil:
    cdef int slot
    if node.gap_bits:
        for slot in range(start_slot, stop_slot):
            node.gap_bits[slot].stale_colors = make_bit_mask(COLOR_COUNT + 1) - 2


cdef inline void move_slots(
    TreeNode* node, int column_count, int target_slot, int source_slot, int slot_count
) noexcept nogil:
    cdef uint64_t* words
    cdef int column
    for column in range(column_count):
        words = get_column(node, column)
        memmove(words + target_slot, words + source_slot, 8 * slot_count)
    if column_count > 1 and node.gap_bits:
        memmove(
            node.gap_bits + target_slot, node.gap_bits + source_slot, sizeof(GapBits) * slot_count)


cdef inline void insert_slot(TreeNode* node, int column_count, int slot, int color) noexcept nogil:
    """Shift the slots from `slot` on to the right, and set that slot's bit for `color`."""
    cdef uint32_t slot_bit = make_bit_mask(slot)
    cdef uint32_t suffix_mask = -slot_bit
    cdef int index
    move_slots(node, column_count, slot + 1, slot, node.used_count - slot)
    for index in range(COLOR_MASK_COUNT):
        node.color_masks[index] += node.color_masks[index] & suffix_mask  # shifts them left by 1
        node.color_masks[index] |= (-<uint32_t>(index == color)) & slot_bit
    node.used_count += 1


cdef inline void delete_slot(TreeNode* node, int column_count, int slot) noexcept nogil:
    cdef uint32_t suffix_mask = -make_bit_mask(slot)
    cdef uint32_t mask
    cdef int index
    node.used_count -= 1
    move_slots(node, column_count, slot, slot + 1, node.used_count - slot)
    memset(get_keys(node) + node.used_count, UNUSED_KEY_BYTE, 8)
    for index in range(COLOR_MASK_COUNT):
        mask = node.color_masks[index]
        node.color_masks[index] = (mask & ~suffix_mask) | ((mask >> 1) & suffix_mask)


cdef inline void recompute_aggregates(
    const PawnTree* tree, TreeNode* parent, int level, int slot
) noexcept nogil:
    """Recompute everything that `parent`, at `level`, stores about its child in `slot`."""
    cdef const TreeNode* child = get_child(parent, slot)
    cdef uint64_t gap_xors[COLOR_MASK_COUNT]
    cdef int child_slot, color, used_count = child.used_count
    cdef uint32_t child_mask, flag
    get_keys(parent)[slot] = get_last_key(child)
    invalidate_gap_bits(parent, slot, slot + 1)
    for color in range(1, COLOR_COUNT + 1):
        child_mask = child.color_masks[color]
        flag = (count_bits(child_mask) & 1) if tree.is_staircase else (child_mask != 0)
        parent.color_masks[color] &= ~make_bit_mask(slot)
        parent.color_masks[color] |= flag << slot
    if not tree.is_staircase:
        return
    memset(gap_xors, 0, sizeof(gap_xors))
    for child_slot in range(used_count):
        if level == 1:
            gap_xors[get_color(get_keys(child)[child_slot])] ^= get_gap(child, child_slot)
        else:
            for color in range(1, COLOR_COUNT + 1):
                gap_xors[color] ^= get_gap_xors(child, color)[child_slot]
    for color in range(1, COLOR_COUNT + 1):
        get_gap_xors(parent, color)[slot] = gap_xors[color]


cdef inline void rebalance_siblings(
    PawnTree* tree, TreeNode* parent, int level, int slot, int left_count
) noexcept nogil:
    """Redistribute the children in `slot` and `slot + 1`, so that the first has `left_count` slots.

    `parent` is at `level`. If the second child becomes empty, it is deleted.
    """
    cdef TreeNode* left = get_child(parent, slot)
    cdef TreeNode* right = get_child(parent, slot + 1)
    cdef int column, color, total_count = left.used_count + right.used_count
    cdef uint64_t joined_column[2 * SLOT_COUNT]
    cdef uint64_t joined_mask
    for column in range(get_column_count(tree, level - 1)):
        memcpy(joined_column, get_column(left, column), COLUMN_BYTES)
        memcpy(&joined_column[left.used_count], get_column(right, column), COLUMN_BYTES)
        memcpy(get_column(left, column), joined_column, COLUMN_BYTES)
        memcpy(get_column(right, column), &joined_column[left_count], COLUMN_BYTES)
    for color in range(1, COLOR_COUNT + 1):
        joined_mask = <uint64_t>right.color_masks[color] << left.used_count
        joined_mask |= left.color_masks[color]
        left.color_masks[color] = joined_mask & (make_bit_mask(left_count) - 1)
        right.color_masks[color] = joined_mask >> left_count
    left.used_count = left_count
    right.used_count = total_count - left_count
    invalidate_gap_bits(left, 0, SLOT_COUNT)
    invalidate_gap_bits(right, 0, SLOT_COUNT)
    clear_unused_keys(left)
    clear_unused_keys(right)
    right.previous_key = get_last_key(left)
    recompute_aggregates(tree, parent, level, slot)
    if right.used_count:
        recompute_aggregates(tree, parent, level, slot + 1)
    else:
        delete_slot(parent, get_column_count(tree, level), slot + 1)
        free_subtree(tree, right, level - 1)
    tree.epoch += 1


cdef inline bint split_node(PawnTree* tree, const TreePath* path) noexcept nogil:
    """Split the highest of the consecutive full nodes from the leaf of `path` upward.

    If that is the root, only add a new root above it. Return False if out of memory.
    """
    cdef int level = 1
    cdef TreeNode* node
    while level <= tree.height and path.nodes[level].used_count == SLOT_COUNT:
        level += 1
    if level > tree.height:
        node = allocate_node(tree, level)
        if node:
            node.used_count = 1
            set_child(node, 0, tree.root)
            recompute_aggregates(tree, node, level, 0)
            tree.root = node
            tree.height = level
            tree.epoch += 1
    else:
        node = allocate_node(tree, level - 1)
        if node:
            insert_slot(path.nodes[level], get_column_count(tree, level), path.slots[level] + 1, 0)
            set_child(path.nodes[level], path.slots[level] + 1, node)
            rebalance_siblings(tree, path.nodes[level], level, path.slots[level], SLOT_COUNT // 2)
    return node != NULL


cdef inline void fix_underflow(PawnTree* tree, const TreePath* path) noexcept nogil:
    """Merge each node of `path` that is below MIN_USED_SLOTS with a sibling, or borrow from it."""
    cdef int level = 1
    cdef int slot, total_count, left_count
    cdef TreeNode* parent
    while level <= tree.height and path.nodes[level - 1].used_count < MIN_USED_SLOTS:
        parent = path.nodes[level]
        slot = max(path.slots[level] - 1, 0)
        total_count = get_child(parent, slot).used_count + get_child(parent, slot + 1).used_count
        left_count = total_count if total_count <= MAX_MERGED_SLOTS else total_count // 2
        rebalance_siblings(tree, parent, level, slot, left_count)
        level += 1
    cdef TreeNode* old_root = tree.root
    if tree.height and old_root.used_count == 1:
        tree.root = get_child(old_root, 0)
        old_root.used_count = 0
        free_subtree(tree, old_root, tree.height)
        tree.height -= 1
