# Backtracking on an explicit stack of bitsets. It yields placements in lexicographic order, in
# batches that share a prefix.
#
# The search branches on the first open cell. A maximum matching (bishops_matching.pxd) prunes a
# branch that has no placement. At zero slack it also separates the forced cells, so later
# matchings cover only the undecided ones. The last two bishops share one loop. On a dense board
# that loop would be short, so the last word is searched by bishops_bfs.pxd instead.

from libc.stdint cimport uint16_t, uint64_t

from bishops_bfs cimport BreadthFirstSearch, PlacementRun, fill_next_run, start_bfs
from bishops_board cimport MAX_BISHOPS, MAX_CELLS, MAX_WORDS, BitBoard, get_attack_mask
from bishops_matching cimport MatchingGraph, compute_maximum_matching, prune_cells
from intrinsics cimport count_bits, find_lowest_bit, make_bit_mask


cdef enum:
    MIN_BISHOPS_FOR_MATCHING = 4  # with fewer remaining, a dead end is cheaper than a matching
    TARGET_BATCH_SIZE = 256  # placements; the batch's pair groups then stay in the L1 cache
    MAX_BATCH_SIZE = TARGET_BATCH_SIZE + MAX_CELLS  # placements; a PlacementRun has fewer
    NO_CELL = MAX_CELLS


cdef struct PairGroup:
    # The placements that end with `cell` and then one of `last_cells`.
    int cell  # NO_CELL if only one bishop follows the prefix
    int word_index  # of `last_cells`
    uint64_t last_cells  # one placement per bit


cdef struct PlacementBatch:
    # Each placement is the prefix, followed by a suffix from `run` or from `pair_groups`.
    int placement_count  # may be 0 for a run
    int prefix_length  # in cells
    int unchanged_length  # the cells of the prefix that the previous batch also had
    uint16_t prefix[MAX_BISHOPS]  # bit indices
    const PlacementRun* run  # NULL if the suffixes are in `pair_groups`
    int pair_group_count  # the valid entries of `pair_groups`
    PairGroup pair_groups[TARGET_BATCH_SIZE + MAX_WORDS]  # in lexicographic order


cdef struct SearchLevel:
    # The placements that begin with the first `placed_count` cells of the batch's prefix.
    int placed_count  # the bishops that are placed so far
    int slack  # a lower bound on how many more bishops fit than are required; unknown if negative
    int first_word  # earlier words are empty, whatever the bitsets contain
    uint64_t open[MAX_WORDS]  # the cells that may still hold a bishop
    uint64_t forced[MAX_WORDS]  # the cells that are in all these placements; disjoint from `open`


cdef struct BacktrackingSearch:
    int bishop_count  # per placement
    int depth  # the index of the current level, or -1 at the end
    bint is_dense  # whether the last word is searched breadth-first
    PlacementBatch batch  # the current result
    SearchLevel levels[MAX_BISHOPS]  # the stack
    MatchingGraph graphs[2]  # scratch, by color
    BitBoard board  # constant after initialization
    BreadthFirstSearch bfs  # idle unless `is_dense`


cdef inline bint is_dense_board(
    double cell_count, double diagonal_count, double bishop_count
) noexcept nogil:
    """Return whether the last bishop has so few cells, on average, that the BFS is faster."""
    cdef double break_even_cells = 3.5  # measured with both methods
    cdef double free_fraction = 1 - bishop_count / diagonal_count
    cdef double last_bishop_cells = cell_count * free_fraction * free_fraction / bishop_count
    return bishop_count >= MIN_BISHOPS_FOR_MATCHING and last_bishop_cells < break_even_cells


cdef inline void push_cell(PlacementBatch* batch, SearchLevel* level, int cell) noexcept nogil:
    batch.prefix[level.placed_count] = cell
    batch.unchanged_length = min(batch.unchanged_length, level.placed_count)
    level.placed_count += 1


cdef inline void branch_on_cell(
    BacktrackingSearch* search, SearchLevel* level, int cell
) noexcept nogil:
    """Push a level with a bishop on `cell`, the first open cell. `level` continues without it."""
    cdef SearchLevel* child = level + 1
    cdef int word_index
    cdef uint64_t attack_mask
    level.open[level.first_word] &= level.open[level.first_word] - 1
    level.slack -= 1  # either branch reduces it by at most 1
    child.placed_count = level.placed_count
    child.slack = level.slack
    child.first_word = level.first_word
    for word_index in range(level.first_word, search.board.word_count):
        attack_mask = get_attack_mask(&search.board, cell, word_index)
        child.open[word_index] = level.open[word_index] & ~attack_mask
        child.forced[word_index] = level.forced[word_index]
    push_cell(&search.batch, child, cell)
    search.depth += 1


cdef inline bint skip_to_cell(BacktrackingSearch* search, int cell, bint is_last) noexcept nogil:
    """Advance a new search to the next `cell` of its first placement. False if it is not open."""
    cdef SearchLevel* level = &search.levels[search.depth]
    cdef int word_index = cell // 64
    cdef uint64_t cell_mask = make_bit_mask(cell % 64)
    if word_index < level.first_word or not (level.open[word_index] & cell_mask):
        return False
    level.first_word = word_index
    level.open[word_index] &= -cell_mask
    if not is_last:
        branch_on_cell(search, level, cell)
    return True


cdef inline bint check_feasibility(BacktrackingSearch* search, SearchLevel* level) noexcept nogil:
    """Return False if a maximum matching proves that the remaining bishops do not fit.

    Recomputes a negative `level.slack`. If it becomes 0, prunes `level.open` and extends
    `level.forced`. Below MIN_BISHOPS_FOR_MATCHING remaining bishops, returns True unchecked.
    """
    cdef int required_count = search.bishop_count - level.placed_count
    cdef int word_index, matching_size
    if level.slack >= 0 or required_count < MIN_BISHOPS_FOR_MATCHING:
        return True
    for word_index in range(level.first_word, search.board.word_count):
        required_count -= count_bits(level.forced[word_index])
    matching_size = compute_maximum_matching(
        search.graphs, &search.board, level.open + level.first_word, level.first_word)
    level.slack = matching_size - required_count
    if level.slack == 0:
        prune_cells(search.graphs, &search.board, level.open, level.forced, level.first_word)
    return level.slack >= 0


cdef inline int find_next_cell(BacktrackingSearch* search, SearchLevel* level) noexcept nogil:
    """Push the forced cells before the first open cell, and return that cell or NO_CELL.

    The last two bishops are left to fill_pair_groups, so the result may then be a forced cell.
    """
    cdef uint64_t open_cells, forced_cells, before_open_mask
    while level.first_word < search.board.word_count:
        open_cells = level.open[level.first_word]
        forced_cells = level.forced[level.first_word]
        before_open_mask = (open_cells - 1) & ~open_cells
        while (forced_cells & before_open_mask) and level.placed_count < search.bishop_count - 2:
            push_cell(&search.batch, level, 64 * level.first_word + find_lowest_bit(forced_cells))
            forced_cells &= forced_cells - 1
        level.forced[level.first_word] = forced_cells
        if open_cells | forced_cells:
            return 64 * level.first_word + find_lowest_bit(open_cells | forced_cells)
        level.first_word += 1
    return NO_CELL


cdef inline void fill_pair_groups(BacktrackingSearch* search, SearchLevel* level) noexcept nogil:
    """Fill `search.batch` with the next placements of the last one or two bishops."""
    cdef const BitBoard* board = &search.board
    cdef PairGroup* group = search.batch.pair_groups
    cdef int first_word = level.first_word
    cdef int word_count = board.word_count
    cdef int placement_count = 0
    cdef int cell, word_index
    cdef uint64_t last_cells
    for word_index in range(first_word, word_count):
        level.open[word_index] |= level.forced[word_index]
        level.forced[word_index] = 0
        if level.placed_count == search.bishop_count - 1:  # each open cell is one placement
            group[0] = PairGroup(NO_CELL, word_index, level.open[word_index])
            group += 1
            placement_count += count_bits(level.open[word_index])
            level.open[word_index] = 0
    # With two bishops left, the first takes each open cell, and the second any later safe one.
    while first_word < word_count and placement_count < TARGET_BATCH_SIZE:
        if not level.open[first_word]:
            first_word += 1
            continue
        cell = 64 * first_word + find_lowest_bit(level.open[first_word])
        level.open[first_word] &= level.open[first_word] - 1
        for word_index in range(first_word, word_count):
            last_cells = level.open[word_index] & ~get_attack_mask(board, cell, word_index)
            group[0] = PairGroup(cell, word_index, last_cells)
            group += last_cells != 0  # an empty group is overwritten, which avoids a branch
            placement_count += count_bits(last_cells)
    level.first_word = first_word
    search.batch.run = NULL
    search.batch.placement_count = placement_count
    search.batch.pair_group_count = group - &search.batch.pair_groups[0]


cdef inline bint fill_next_batch(BacktrackingSearch* search) noexcept nogil:
    """Fill `search.batch`, or return False at the end.

    Backtracking extends the prefix, and hands the last bishops to `fill_pair_groups` or to the
    breadth-first search. The latter yields several batches, during which backtracking pauses.
    """
    cdef PlacementBatch* batch = &search.batch
    cdef SearchLevel* level
    cdef int cell, remaining_count
    cdef int last_word = search.board.word_count - 1
    batch.unchanged_length = batch.prefix_length
    while True:
        if fill_next_run(&search.bfs, &search.board):  # False unless a started BFS has more
            batch.run = &search.bfs.run
            batch.placement_count = search.bfs.run.placement_count
            return True
        if search.depth < 0:  # the root level is exhausted
            return False
        level = &search.levels[search.depth]
        cell = find_next_cell(search, level) if check_feasibility(search, level) else NO_CELL
        batch.prefix_length = level.placed_count
        remaining_count = search.bishop_count - level.placed_count
        if cell == NO_CELL:  # this prefix has no more placements, so backtrack
            search.depth -= 1
        elif remaining_count <= 2:  # the level stays on the stack until its cells are used up
            fill_pair_groups(search, level)
            if batch.placement_count:
                return True
        elif (search.is_dense and remaining_count >= MIN_BISHOPS_FOR_MATCHING
              and level.first_word == last_word):
            # The BFS takes over all the cells of this level, which is therefore popped.
            start_bfs(&search.bfs, level.open[last_word] | level.forced[last_word], remaining_count)
            search.depth -= 1
        else:  # place a bishop on `cell` first, and later continue without it
            branch_on_cell(search, level, cell)
