// A contest solution with one injected bug, selected by name, for the stress tester to detect.
// Each is a typical contest bug, which only rare or extreme input within the limits triggers.
// usage: pawns_flawed gap-xor|winner BUG|none < stream      With no arguments it lists the bugs.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>
using i64 = long long;

#define BUGS(X) \
    X(sentinel_on_last_cell) X(sentinel_on_first_cell) X(nine_digit_token) X(float_positions) \
    X(key_overflows_int) X(value_has_29_bits) X(value_skips_bit_28) X(value_is_short) \
    X(gap_has_29_bits) X(stops_when_empty) X(lone_pawn_stays) X(color_never_runs_out) \
    X(cell_keeps_first_color) X(slots_for_first_pawns) X(slots_one_short) X(pool_of_190000) \
    X(color_array_of_100000) X(color_count_is_short) X(free_list_of_99999) X(visits_are_a_byte) \
    X(input_buffer_of_2500000) X(output_buffer_of_590000) X(full_board_never_changes) \
    X(one_cell_has_no_tree) X(one_update_is_skipped) X(tree_short_at_power_of_two) \
    X(rebuild_loses_last_pawn) X(neighbor_within_1000_slots) X(hash_without_chains) \
    X(first_pawn_on_last_cell_lost) X(bulk_build_swaps_colors) X(unbalanced_tree) X(sorted_vector) \
    X(scans_for_color) X(scans_unused_slots) X(table_for_each_million_cells) \
    X(tree_height_from_float) X(quicksort_with_middle_pivot) X(unordered_map_on_cells)
#define NAME(bug) bug,
#define TEXT(bug) #bug,
enum Bug { BUGS(NAME) none } bug;
const std::vector<std::string> bug_names{BUGS(TEXT) "none"};

std::string input, output;
size_t cursor;

i64 read_integer() {
    while (cursor < input.size() && input[cursor] < '0') cursor++;
    i64 value = 0;
    for (int digits = 0; cursor < input.size() && input[cursor] >= '0'; cursor++)
        if (bug != nine_digit_token || digits++ < 9) value = value * 10 + input[cursor] - '0';
    return value;
}

struct Update { i64 position; int color; };  // color 0 is a removal
bool is_staircase;
i64 cell_count, value, totals[6];
size_t tree_size, insertion_count, removal_count;
std::vector<i64> positions, trees[6];
std::vector<int> colors, visits;  // by slot
std::map<i64, int> board, color_by_hash;
std::set<i64> positions_by_color[6];

int find_slot(i64 position) {
    return std::lower_bound(positions.begin(), positions.end(), position) - positions.begin() + 1;
}

i64 compute_gap(i64 left, i64 right) {
    return (right - left - 1) & (bug == gap_has_29_bits ? (1 << 29) - 1 : -1);
}

// A Fenwick word holds the XOR of gaps above bit 0, and the parity of the count in bit 0.
void update_fenwick_tree(int color, size_t slot, i64 word) {
    totals[color] ^= word;
    for (; slot <= tree_size; slot += slot & -slot) trees[color][slot] ^= word;
}

i64 query_fenwick_prefix(int color, int slot) {
    i64 word = 0;
    for (slot--; slot; slot &= slot - 1) word ^= trees[color][slot];
    return word;
}

template <class Set> void find_neighbors(const Set &set, i64 position, i64 &left, i64 &right) {
    auto key = [](auto entry) {
        if constexpr (std::is_integral_v<decltype(entry)>) return entry;
        else return entry.first;
    };
    auto iterator = set.find(position);
    left = iterator == set.begin() ? 0 : key(*std::prev(iterator));
    right = std::next(iterator) == set.end() ? 0 : key(*std::next(iterator));
    if (bug == sentinel_on_last_cell && right == 1000000000) right = 0;
    if (bug == sentinel_on_first_cell && left == 1) left = 0;
    if (bug == neighbor_within_1000_slots && left && find_slot(position) - find_slot(left) > 1000)
        left = 0;
}

// Updates the value. The pawn must be on the board, even for a removal.
void toggle_pawn(i64 position, int color, bool is_insertion) {
    i64 left, right;
    if (!is_staircase) {
        find_neighbors(positions_by_color[color], position, left, right);
        if (left) value ^= compute_gap(left, position);
        if (right) value ^= compute_gap(position, right);
        if (left && right) value ^= compute_gap(left, right);
        return;
    }
    find_neighbors(board, position, left, right);
    i64 word = query_fenwick_prefix(color, find_slot(position));
    bool has_even_rank = (word ^ totals[color] ^ !is_insertion) & 1;
    value ^= (word >> 1) ^ (has_even_rank ? 0 : compute_gap(left, position));
    update_fenwick_tree(color, find_slot(position), compute_gap(left, position) << 1 | 1);
    if (!right) return;
    i64 change = compute_gap(left, right) ^ compute_gap(position, right);
    if ((query_fenwick_prefix(board[right], find_slot(right)) ^ totals[board[right]]) & 1)
        value ^= change;
    update_fenwick_tree(board[right], find_slot(right), change << 1);
}

// The slow data structures. They do not change the answers.
volatile i64 search_result;
void update_slow_structure(Update update, int slot) {
    if (bug == unbalanced_tree && update.color) {
        struct Node { i64 key; Node *child[2]; };
        static Node *root;
        Node **iterator = &root;
        while (*iterator && (*iterator)->key != update.position)
            iterator = &(*iterator)->child[update.position > (*iterator)->key];
        if (!*iterator) *iterator = new Node{update.position, {}};
    } else if (bug == sorted_vector) {
        static std::vector<Update> sorted_updates;
        auto is_before = [&](Update other) { return other.position < update.position; };
        auto iterator =
            std::partition_point(sorted_updates.begin(), sorted_updates.end(), is_before);
        update.color ? sorted_updates.insert(iterator, update) : sorted_updates.erase(iterator);
    } else if (bug == scans_for_color && update.color) {
        auto iterator = board.lower_bound(update.position);
        while (iterator != board.begin() && (--iterator)->second != update.color)
            search_result = iterator->first;
    } else if (bug == scans_unused_slots) {
        while (++slot <= int(positions.size()) && !colors[slot]) search_result = slot;
    } else if (bug == table_for_each_million_cells) {
        static std::map<i64, std::vector<char>> tables;
        tables.try_emplace(update.position >> 20, 1 << 20, 1);
    } else if (bug == unordered_map_on_cells) {
        static std::unordered_map<i64, int> color_of;
        if (update.color) color_of[update.position] = update.color;
        else color_of.erase(update.position);
    }
}

void quicksort(std::vector<i64> &items, i64 first, i64 last) {
    if (first >= last) return;
    i64 pivot = items[(first + last) / 2], left = first, right = last;
    while (left <= right) {
        while (items[left] < pivot) left++;
        while (items[right] > pivot) right--;
        if (left <= right) std::swap(items[left++], items[right--]);
    }
    quicksort(items, first, right);
    quicksort(items, left, last);
}

void apply_update(Update update) {
    i64 position = update.position;
    size_t slot = find_slot(position);
    update_slow_structure(update, slot);
    if (bug == slots_for_first_pawns && slot > 100005) return;
    if (bug == slots_one_short && slot >= 200000) return;
    if (bug == full_board_never_changes && i64(board.size()) == cell_count && cell_count > 1000)
        return;
    if (bug == tree_short_at_power_of_two && slot > tree_size) return;
    if (update.color) {
        int color = bug == cell_keeps_first_color && visits[slot] ? visits[slot] : update.color;
        if (bug == visits_are_a_byte && ++visits[slot] % 256 == 0) return;
        if (bug == cell_keeps_first_color) visits[slot] = color;
        if (bug == pool_of_190000 && ++insertion_count > 190000) abort();
        if (bug == color_array_of_100000 && positions_by_color[color].size() >= 100005) return;
        if (bug == hash_without_chains) color_by_hash[position % 16777259] = color;
        if (!board.emplace(position, color).second) return;
        colors[slot] = color;
        positions_by_color[color].insert(position);
        if (bug == color_count_is_short && (unsigned short)positions_by_color[color].size() == 0)
            return;
        return toggle_pawn(position, color, true);
    }
    int color = bug == hash_without_chains ? color_by_hash[position % 16777259] : colors[slot];
    if (!positions_by_color[color].count(position)) return;
    if (bug == free_list_of_99999 && ++removal_count > 99999) abort();
    if (bug == lone_pawn_stays && board.size() == 1) return;
    if (bug == color_never_runs_out && positions_by_color[color].size() == 1 && board.size() > 1)
        return;
    toggle_pawn(position, color, false);
    positions_by_color[color].erase(position);
    board.erase(position);
    colors[slot] = 0;
}

int main(int argc, char **argv) {
    if (argc < 3) {
        for (int i = 0; i < none; i++) puts(bug_names[i].c_str());
        return 0;
    }
    is_staircase = argv[1][0] == 'w';
    bug = Bug(std::find(bug_names.begin(), bug_names.end(), argv[2]) - bug_names.begin());
    char block[1 << 16];
    while (size_t size = fread(block, 1, sizeof block, stdin)) input.append(block, size);
    if (bug == input_buffer_of_2500000) input.resize(std::min<size_t>(input.size(), 2500000));
    std::vector<Update> updates;
    auto read_update = [&](bool is_insertion) {
        i64 position = read_integer();
        if (bug == float_positions) position = float(position);
        if (bug == tree_height_from_float)
            position = std::min(position, 1LL << int(std::ceil(log2f(cell_count))));
        if (bug == key_overflows_int) position = unsigned(position * 5) / 5;
        updates.push_back({position, is_insertion ? int(read_integer()) : 0});
        positions.push_back(position);
    };
    cell_count = read_integer();
    size_t pawn_count = read_integer();
    for (size_t i = 0; i < pawn_count; i++) read_update(true);
    for (i64 remaining_count = read_integer(); remaining_count--;) read_update(read_integer() == 1);
    if (bug == one_cell_has_no_tree && cell_count == 1) abort();
    if (bug == one_update_is_skipped && updates.size() == pawn_count + 1 && pawn_count > 1000)
        return 0;
    if (bug == bulk_build_swaps_colors && pawn_count > 50000)
        std::swap(updates[0].color, updates[pawn_count - 1].color);
    if (bug == quicksort_with_middle_pivot) quicksort(positions, 0, i64(positions.size()) - 1);
    std::sort(positions.begin(), positions.end());
    positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
    tree_size = positions.size();
    if (bug == tree_short_at_power_of_two && tree_size >= 64 && !(tree_size & (tree_size - 1)))
        tree_size--;
    for (auto &tree : trees) tree.resize(positions.size() + 1);
    colors.resize(positions.size() + 1), visits = colors;
    for (size_t i = 0; i < updates.size(); i++) {
        if (bug != first_pawn_on_last_cell_lost || i >= pawn_count || updates[i].position < 1000000000)
            apply_update(updates[i]);
        if (i < pawn_count) continue;
        if (bug == stops_when_empty && board.empty()) break;
        i64 reported_value = bug == value_has_29_bits    ? value & ((1 << 29) - 1)
                             : bug == value_skips_bit_28 ? value & ~(1 << 28)
                             : bug == value_is_short     ? short(value)
                                                          : value;
        output += reported_value ? "Alice\n" : "Bob\n";
        if (bug == rebuild_loses_last_pawn && i - pawn_count == 99000 && !board.empty())
            apply_update({board.rbegin()->first, 0});
    }
    if (bug == output_buffer_of_590000) output.resize(std::min<size_t>(output.size(), 590000));
    fwrite(output.data(), 1, output.size(), stdout);
}
