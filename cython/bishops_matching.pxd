# Maximum bipartite matching by augmenting paths, on adjacency bit masks.
#
# A bishop pairs a diagonal with an antidiagonal of its color, so a placement is a matching in a
# bipartite graph whose edges are the cells. Each vertex set of a color fits in a word. The
# transitive closure of the alternating paths shows which cells are in some maximum matching.

from libc.stdint cimport uint8_t, uint64_t

from bishops_board cimport MAX_SIDE, BitBoard, CellLines
from intrinsics cimport count_bits, find_lowest_bit, make_bit_mask


cdef struct MatchingGraph:
    # One color. An array entry is valid only if its line is in the mask above the array.
    uint64_t diagonal_mask  # the diagonals that have a cell
    uint64_t adjacency_masks[MAX_SIDE]  # by diagonal: the antidiagonals that it meets
    uint64_t partner_masks[MAX_SIDE]  # by diagonal: its matched antidiagonal, or 0
    uint64_t matched_mask  # the matched antidiagonals
    uint8_t matched_diagonals[MAX_SIDE]  # by antidiagonal


cdef struct LineUsage:
    # The lines of one color that contain a usable cell, and those that contain more than one.
    uint64_t diagonal_mask  # at least one
    uint64_t antidiagonal_mask  # at least one
    uint64_t shared_diagonal_mask  # at least two
    uint64_t shared_antidiagonal_mask  # at least two


cdef inline bint find_augmenting_path(
    MatchingGraph* graph, int diagonal, uint64_t* visited_mask
) noexcept nogil:
    """Match `diagonal`, rematching others if necessary, and return whether that succeeded."""
    cdef uint64_t candidates = graph.adjacency_masks[diagonal] & ~graph.matched_mask
    cdef int displaced_diagonal
    while not candidates:
        candidates = graph.adjacency_masks[diagonal] & ~visited_mask[0]
        if not candidates:
            return False
        visited_mask[0] |= candidates & -candidates
        displaced_diagonal = graph.matched_diagonals[find_lowest_bit(candidates)]
        if not find_augmenting_path(graph, displaced_diagonal, visited_mask):
            candidates = 0
    graph.partner_masks[diagonal] = candidates & -candidates
    graph.matched_mask |= candidates & -candidates
    graph.matched_diagonals[find_lowest_bit(candidates)] = diagonal
    return True


cdef inline void add_edges(
    MatchingGraph* graphs, const BitBoard* board, int word_index, uint64_t cells
) noexcept nogil:
    """Add each of `cells`, which are in word `word_index`, to the graph of its color."""
    cdef CellLines lines
    cdef MatchingGraph* graph
    while cells:
        lines = board.cell_lines[64 * word_index + find_lowest_bit(cells)]
        cells &= cells - 1
        graph = &graphs[lines.color]
        # Clear the stale entry of a new diagonal, without a branch.
        graph.adjacency_masks[lines.diagonal] &= -((graph.diagonal_mask >> lines.diagonal) & 1)
        graph.adjacency_masks[lines.diagonal] |= make_bit_mask(lines.antidiagonal)
        graph.diagonal_mask |= make_bit_mask(lines.diagonal)


cdef inline int compute_maximum_matching(
    MatchingGraph* graphs, const BitBoard* board, const uint64_t* cells, int first_word
) noexcept nogil:
    """Return how many bishops fit on the bitset `cells`, which begins at word `first_word`."""
    cdef uint64_t pending_mask, visited_mask
    cdef int word_index, color, diagonal
    for color in range(2):
        graphs[color].diagonal_mask = 0
        graphs[color].matched_mask = 0
    for word_index in range(first_word, board.word_count):
        add_edges(graphs, board, word_index, cells[word_index - first_word])
    for color in range(2):
        pending_mask = graphs[color].diagonal_mask
        visited_mask = 0
        while pending_mask:
            diagonal = find_lowest_bit(pending_mask)
            pending_mask &= pending_mask - 1
            graphs[color].partner_masks[diagonal] = 0
            # After a failure the matching is unchanged, so the visited vertices stay dead ends.
            if find_augmenting_path(&graphs[color], diagonal, &visited_mask):
                visited_mask = 0
    return count_bits(graphs[0].matched_mask) + count_bits(graphs[1].matched_mask)


cdef inline uint64_t compute_transitive_closure(MatchingGraph* graph) noexcept nogil:
    """Extend `graph.adjacency_masks` along alternating paths, by Warshall's algorithm.

    Returns the antidiagonals that are reachable from an unmatched diagonal.
    """
    cdef uint64_t pivot_mask = graph.diagonal_mask
    cdef uint64_t reachable_mask = 0
    cdef uint64_t pending_mask, pivot_partner, pivot_adjacency
    cdef int pivot, diagonal
    while pivot_mask:
        pivot = find_lowest_bit(pivot_mask)
        pivot_mask &= pivot_mask - 1
        pivot_partner = graph.partner_masks[pivot]
        pivot_adjacency = graph.adjacency_masks[pivot]
        pending_mask = graph.diagonal_mask
        while pending_mask:
            diagonal = find_lowest_bit(pending_mask)
            pending_mask &= pending_mask - 1
            graph.adjacency_masks[diagonal] |= (
                pivot_adjacency if graph.adjacency_masks[diagonal] & pivot_partner else 0)
            reachable_mask |= (
                0 if graph.partner_masks[diagonal] else graph.adjacency_masks[diagonal])
    return reachable_mask


cdef inline bint is_cell_usable(
    const MatchingGraph* graph, uint64_t reachable_mask, CellLines lines
) noexcept nogil:
    """Return whether the cell is in some maximum matching. Requires the transitive closure."""
    cdef uint64_t partner_mask = graph.partner_masks[lines.diagonal]
    if not partner_mask or (partner_mask & reachable_mask):
        return True  # its diagonal is unmatched in some maximum matching
    if not (graph.matched_mask & make_bit_mask(lines.antidiagonal)):
        return True
    # The displaced diagonal must reach a free antidiagonal, or the one that is released.
    cdef int displaced_diagonal = graph.matched_diagonals[lines.antidiagonal]
    return (graph.adjacency_masks[displaced_diagonal] & (partner_mask | ~graph.matched_mask)) != 0


cdef inline void record_cell(LineUsage* usage, CellLines lines) noexcept nogil:
    usage.shared_diagonal_mask |= usage.diagonal_mask & make_bit_mask(lines.diagonal)
    usage.shared_antidiagonal_mask |= usage.antidiagonal_mask & make_bit_mask(lines.antidiagonal)
    usage.diagonal_mask |= make_bit_mask(lines.diagonal)
    usage.antidiagonal_mask |= make_bit_mask(lines.antidiagonal)


cdef inline bint has_shared_line(const LineUsage* usage, CellLines lines) noexcept nogil:
    return ((usage.shared_diagonal_mask >> lines.diagonal)
            | (usage.shared_antidiagonal_mask >> lines.antidiagonal)) & 1


cdef inline void prune_cells(
    MatchingGraph* graphs, const BitBoard* board, uint64_t* open, uint64_t* forced, int first_word
) noexcept nogil:
    """Remove from `open` the cells in no maximum matching, and move to `forced` those in all.

    Requires `graphs` from compute_maximum_matching. A usable cell is in every maximum matching
    if it shares no line with another.
    """
    cdef uint64_t reachable_masks[2]
    cdef LineUsage usage[2]
    cdef uint64_t cells, isolated_cells
    cdef int word_index, color
    cdef CellLines lines
    for color in range(2):
        reachable_masks[color] = compute_transitive_closure(&graphs[color])
        usage[color] = LineUsage(0, 0, 0, 0)
    for word_index in range(first_word, board.word_count):
        cells = open[word_index]
        while cells:
            lines = board.cell_lines[64 * word_index + find_lowest_bit(cells)]
            if is_cell_usable(&graphs[lines.color], reachable_masks[lines.color], lines):
                record_cell(&usage[lines.color], lines)
            else:
                open[word_index] ^= cells & -cells
            cells &= cells - 1
    for word_index in range(first_word, board.word_count):
        cells = open[word_index]
        isolated_cells = 0
        while cells:
            lines = board.cell_lines[64 * word_index + find_lowest_bit(cells)]
            if not has_shared_line(&usage[lines.color], lines):
                isolated_cells |= cells & -cells
            cells &= cells - 1
        open[word_index] ^= isolated_cells
        forced[word_index] |= isolated_cells
