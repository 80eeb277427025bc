"""A board of pawns in an augmented B+-tree, updated singly or in batches, under a mutex.

For scattered updates, BATCH_SIZE descents run in lockstep with prefetching, so that their cache
misses overlap. While the updates stay within one or two leaves, two cached paths (fingers) replace
the descents. The fallback documents the methods.
"""

cimport cython
from cpython.bytearray cimport PyByteArray_FromStringAndSize
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from intrinsics cimport vectorized
from pawns_keys cimport COLOR_COUNT, encode_key, get_cell, get_color
from pawns_moves cimport search_winning_move
from pawns_tree cimport (
    BATCH_SIZE, PawnTree, TreeNode, TreePath, copy_subtree, ensure_path, find_leaf, find_leaves,
    find_lower_bound_key, free_tree, get_child, get_keys, get_sentinel_cell, init_tree,
    is_path_valid,
)
from pawns_updates cimport (
    APPLIED, OUT_OF_MEMORY, UpdateStatus, apply_key, compute_cell_for_value, slide_pawns,
)


cdef extern from "pythread.h":
    unsigned long PyThread_get_thread_ident()  # Cython's own declaration is signed


cdef enum:
    SIGNAL_CHECK_INTERVAL = 1 << 16  # updates
    MAX_FINGER_MISSES = BATCH_SIZE // 4  # with more in one batch, the next counts as scattered
    MAX_VALUE_BITS = 62  # a cell plus a value then cannot overflow


cdef struct UpdateRun:
    const uint64_t* keys  # the updates
    uint64_t* results  # one value per update or, with `find_moves`, two cells
    uint64_t* undo_keys  # the inverse of each update; may be NULL
    Py_ssize_t key_count  # where the run stops
    Py_ssize_t applied_count  # the index of the next update
    bint find_moves  # whether the results are winning moves
    UpdateStatus status  # of the last update that was tried
    TreePath paths[BATCH_SIZE]  # one per scattered update; otherwise the first two are fingers
    int finger_index  # the finger that was used last
    int miss_count  # updates in the last batch that were in neither finger's leaf


cdef inline int validate_update(uint64_t position, uint64_t color) except -1:
    if not 0 < position < get_sentinel_cell():
        raise ValueError(f"position must be 1 to 10^18, not {position}")
    if color > COLOR_COUNT:
        raise ValueError(f"color must be 0 to {COLOR_COUNT}, not {color}")
    return 0


cdef inline int validate_keys(const uint64_t[::1] keys, Py_ssize_t result_capacity) except -1:
    """Check each of `keys`, and that there are at most `result_capacity` of them."""
    cdef Py_ssize_t index
    if keys.shape[0] > result_capacity:
        raise ValueError(f"results has capacity for {result_capacity} keys, not {keys.shape[0]}")
    for index in range(keys.shape[0]):
        validate_update(get_cell(keys[index]), get_color(keys[index]))
    return 0


cdef inline void init_run(UpdateRun* run, const uint64_t* keys, uint64_t* results) noexcept:
    run.keys = keys
    run.results = results
    run.undo_keys = NULL
    run.applied_count = 0
    run.find_moves = False
    run.status = APPLIED
    run.paths[0].epoch = run.paths[1].epoch = 0
    run.finger_index = 0


cdef inline TreePath* select_finger(
    const PawnTree* tree, UpdateRun* run, uint64_t position
) noexcept nogil:
    """Return a finger that is valid for `position`, replacing the older one if neither is."""
    if not is_path_valid(tree, &run.paths[run.finger_index], position):
        run.finger_index ^= 1
        if not is_path_valid(tree, &run.paths[run.finger_index], position):
            find_leaf(tree, &run.paths[run.finger_index], position)
            run.miss_count += 1
    return &run.paths[run.finger_index]


cdef inline int count_finger_misses(const TreePath* paths, int path_count) noexcept nogil:
    """Return how many of `paths` end in another leaf than both of their predecessors."""
    cdef const TreeNode* leaf
    cdef int index, miss_count = 0
    for index in range(2, path_count):
        leaf = paths[index].nodes[0]
        miss_count += leaf not in (paths[index - 1].nodes[0], paths[index - 2].nodes[0])
    return miss_count


cdef inline UpdateStatus apply_next_key(
    PawnTree* tree, UpdateRun* run, TreePath* path, uint64_t key
) noexcept nogil:
    """Apply `key`, for which `path` is valid, and store its result and its inverse in `run`."""
    cdef uint64_t undo_key = encode_key(get_cell(key), 0)
    if run.undo_keys and not get_color(key):
        undo_key = find_lower_bound_key(path, get_cell(key))[0]
    cdef UpdateStatus status = apply_key(tree, path, key)
    if status != APPLIED:
        return status
    if run.undo_keys:
        run.undo_keys[run.applied_count] = undo_key
    if not run.find_moves:
        run.results[run.applied_count] = tree.value
    elif not search_winning_move(tree, run.results + 2 * run.applied_count):
        return OUT_OF_MEMORY
    run.applied_count += 1
    return APPLIED


cdef vectorized apply_run(PawnTree* tree, UpdateRun* run) noexcept nogil:
    """Apply the remaining keys of `run`, until one fails."""
    cdef const uint64_t* keys
    cdef TreePath* path
    cdef bint is_scattered
    cdef int index, batch_size
    while run.applied_count < run.key_count:
        keys = run.keys + run.applied_count
        batch_size = min(run.key_count - run.applied_count, BATCH_SIZE)
        is_scattered = run.miss_count > MAX_FINGER_MISSES
        run.miss_count = 0
        if is_scattered:
            find_leaves(tree, run.paths, keys, batch_size)
            run.miss_count = count_finger_misses(run.paths, batch_size)
        for index in range(batch_size):
            if is_scattered:
                path = &run.paths[index]
                ensure_path(tree, path, get_cell(keys[index]))
            else:
                path = select_finger(tree, run, get_cell(keys[index]))
            run.status = apply_next_key(tree, run, path, keys[index])
            if run.status != APPLIED:
                return


cdef vectorized apply_single_key(
    PawnTree* tree, TreePath* path, uint64_t key, UpdateStatus* status
) noexcept nogil:
    ensure_path(tree, path, get_cell(key))
    status[0] = apply_key(tree, path, key)


cdef uint64_t* write_keys(uint64_t* output, const TreeNode* node, int level) noexcept nogil:
    """Write the keys under `node` in order, and return the end of the output."""
    cdef int slot
    if not level:
        memcpy(output, get_keys(node), 8 * node.used_count)
        return output + node.used_count
    for slot in range(node.used_count):
        output = write_keys(output, get_child(node, slot), level - 1)
    return output


cdef void reverse_keys(uint64_t* keys, Py_ssize_t key_count) noexcept nogil:
    cdef Py_ssize_t index, mirror_index
    for index in range(key_count // 2):
        mirror_index = key_count - 1 - index
        keys[index], keys[mirror_index] = keys[mirror_index], keys[index]


@cython.final
cdef class PawnBoard:
    cdef PawnTree tree
    cdef TreePath path  # the finger of the single operations
    cdef int miss_count  # of the last batch, which predicts the next
    cdef cython.pymutex lock  # guards the fields above
    cdef unsigned long transaction_thread  # the thread that is in `apply_atomically`, or 0

    def __cinit__(self, bint is_staircase):
        init_tree(&self.tree, is_staircase)

    def __dealloc__(self):
        free_tree(&self.tree)

    def __len__(self):
        self.reject_reentrant_call()
        with self.lock:
            return self.tree.pawn_count

    def __sizeof__(self):
        self.reject_reentrant_call()
        with self.lock:
            return sizeof(PawnTree) + sizeof(TreePath) + self.tree.node_bytes

    @property
    def value(self):
        self.reject_reentrant_call()
        with self.lock:
            return self.tree.value

    def apply_update(self, uint64_t position, uint64_t color):
        cdef UpdateStatus status
        validate_update(position, color)
        self.reject_reentrant_call()
        with self.lock:
            apply_single_key(&self.tree, &self.path, encode_key(position, color), &status)
        if status == OUT_OF_MEMORY:
            raise MemoryError
        return status == APPLIED

    def apply_updates(self, const uint64_t[::1] keys, uint64_t[::1] results, bint find_moves=False):
        cdef UpdateRun run
        validate_keys(keys, results.shape[0] // (2 if find_moves else 1))
        init_run(&run, &keys[0], &results[0])
        run.find_moves = find_moves
        self.reject_reentrant_call()
        with self.lock:
            self.continue_run(&run, keys.shape[0])
        return run.applied_count

    def apply_atomically(self, const uint64_t[::1] keys, uint64_t[::1] results):
        cdef UpdateRun run
        cdef Py_ssize_t key_count = keys.shape[0]
        validate_keys(keys, results.shape[0])
        cdef bytearray undo_buffer = PyByteArray_FromStringAndSize(NULL, 8 * key_count)
        init_run(&run, &keys[0], &results[0])
        run.undo_keys = <uint64_t*><char*>undo_buffer
        self.reject_reentrant_call()
        with self.lock:
            self.transaction_thread = PyThread_get_thread_ident()
            try:
                while run.status == APPLIED and run.applied_count < key_count:
                    PyErr_CheckSignals()
                    self.continue_run(
                        &run, min(run.applied_count + SIGNAL_CHECK_INTERVAL, key_count))
            finally:
                self.transaction_thread = 0
                if run.applied_count < key_count:
                    self.roll_back(&run)
        return run.applied_count

    def move_pawn(self, uint64_t origin, uint64_t target):
        cdef bint is_legal
        validate_update(origin, 0)
        if not self.tree.is_staircase:
            raise ValueError("move_pawn requires is_staircase=True")
        self.reject_reentrant_call()
        with self.lock, nogil:
            ensure_path(&self.tree, &self.path, origin)
            is_legal = slide_pawns(&self.tree, &self.path, origin, target)
        return is_legal

    def get_neighbor_keys(self, uint64_t position):
        cdef const uint64_t* key
        validate_update(position, 0)
        self.reject_reentrant_call()
        with self.lock:
            ensure_path(&self.tree, &self.path, position)
            key = find_lower_bound_key(&self.path, position)
            return (key - 1)[0], key[0] if get_color(key[0]) else 0

    def get_keys(self):
        cdef bytearray buffer
        cdef uint64_t* output
        self.reject_reentrant_call()
        with self.lock:
            buffer = PyByteArray_FromStringAndSize(NULL, 8 * (self.tree.pawn_count + 1))
            output = <uint64_t*><char*>buffer
            with nogil:
                write_keys(output, self.tree.root, self.tree.height)
        keys = memoryview(buffer).cast("Q")
        return keys[:len(keys) - 1]  # without the sentinel

    def copy(self):
        cdef PawnBoard board = PawnBoard(self.tree.is_staircase)
        cdef PawnTree* tree = &board.tree
        self.reject_reentrant_call()
        with self.lock, nogil:
            free_tree(tree)
            tree.root = copy_subtree(tree, self.tree.root, self.tree.height)
            tree.height = self.tree.height
            tree.value = self.tree.value
            tree.pawn_count = self.tree.pawn_count
        if not tree.root:
            raise MemoryError
        return board

    def find_cell_for_value(self, uint64_t color, uint64_t value):
        if not 0 < color <= COLOR_COUNT:
            raise ValueError(f"color must be 1 to {COLOR_COUNT}, not {color}")
        if value >> MAX_VALUE_BITS:
            raise ValueError(f"value must be below 2^{MAX_VALUE_BITS}, not {value}")
        self.reject_reentrant_call()
        with self.lock:
            return compute_cell_for_value(&self.tree, &self.path, color, value)

    def find_winning_move(self):
        cdef uint64_t move[2]
        self.reject_reentrant_call()
        with self.lock:
            if not search_winning_move(&self.tree, move):
                raise MemoryError
        return (move[0], move[1]) if move[0] else None

    cdef inline int reject_reentrant_call(self) except -1:
        """A signal handler runs inside `apply_atomically`, and would deadlock on the mutex."""
        if self.transaction_thread and self.transaction_thread == PyThread_get_thread_ident():
            raise RuntimeError("reentrant call: this thread is in a batch update of the same board")
        return 0

    cdef int continue_run(self, UpdateRun* run, Py_ssize_t key_count) except -1:
        """Apply the keys of `run` below index `key_count`, without the GIL."""
        run.key_count = key_count
        run.miss_count = self.miss_count
        with nogil:
            apply_run(&self.tree, run)
        self.miss_count = run.miss_count
        if run.status == OUT_OF_MEMORY:
            raise MemoryError
        return 0

    cdef int roll_back(self, const UpdateRun* run) except -1:
        """Undo the applied keys of `run`. This overwrites its results."""
        cdef UpdateRun undo_run
        reverse_keys(run.undo_keys, run.applied_count)
        init_run(&undo_run, run.undo_keys, run.results)
        return self.continue_run(&undo_run, run.applied_count)
