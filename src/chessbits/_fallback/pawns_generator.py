"""Generates the keys of a valid stream: the fallback of cython/pawns_generator.pyx.

An injective function maps each candidate index to a cell. A ring buffer contains `capacity` of
those cells: first the occupied ones, then empty ones. Each update swaps one entry to the boundary
between the two, as in a Fisher-Yates shuffle, so it is valid without a lookup in a set.

A steered stream follows each base update with a balancing pawn at the far right, and then removes
that pawn. The balancing pawn makes the value 0 or, one time in eight, a single bit.

All choices for one update come from separate bit fields of one SplitMix64 word. Those fields and
their probabilities are fixed, because a seed must give the same stream in every release.
"""

from collections.abc import Iterator

from chessbits._definitions.pawns_generator_config import GeneratorConfig
from chessbits._definitions.pawns_keys import COLOR_COUNT, encode_key
from chessbits._fallback.pawns_board import PawnBoard

_GOLDEN_GAMMA = 0x9E3779B97F4A7C15
_UINT64_MASK = (1 << 64) - 1
_RARE_COLOR_PERIOD = 4096

type _Update = tuple[int, int]  # the position, and the color or 0 for a removal


class UpdateGenerator:
    """An infinite sequence of valid updates, which `config` determines."""

    def __init__(self, config: GeneratorConfig) -> None:
        self._config = config
        self._random_words = _iter_splitmix64(config.seed)
        self._salt = next(self._random_words)
        self._steering_words = _iter_splitmix64(self._salt)
        self._ring: dict[int, int] = {}  # a missing entry stands for the candidate of its index
        self._ring_start = 0
        self._next_candidate_index = config.capacity
        self._pawn_count = 0  # without the balancing pawn
        self._base_update_count = 0
        self._board = PawnBoard(config.is_staircase)  # used only if the stream is steered
        self._balancing_cell = 0  # of the balancing pawn, while there is one
        self._needs_balancing = False

    def fill_keys(self, keys: memoryview, is_update_section: bool) -> None:
        """Overwrite `keys` with the next updates, or else with the next initial pawns."""
        for index in range(len(keys)):
            if self._config.is_steered:
                position, color = self._generate_steered_update(is_update_section)
            else:
                position, color = self._generate_base_update()
            keys[index] = encode_key(position, color)

    def _generate_steered_update(self, is_update_section: bool) -> _Update:
        """Return the next of three steps: a base update, a balancing pawn, and its removal.

        The balancing pawn sets the value to 0 or to one bit. It is omitted if no cell fits.
        """
        if self._balancing_cell:
            update = (self._balancing_cell, 0)
            self._balancing_cell = 0
        elif (
            self._needs_balancing and is_update_section and (pawn := self._insert_balancing_pawn())
        ):
            self._balancing_cell = pawn[0]
            self._needs_balancing = False
            return pawn
        else:
            update = self._generate_base_update()
            self._needs_balancing = True
        self._board.apply_update(*update)
        return update

    def _insert_balancing_pawn(self) -> _Update | None:
        """Insert and return a pawn that sets the value, or return None if no such pawn fits."""
        cell_count = self._config.cell_count
        random_word = next(self._steering_words)
        target_value = 0
        if not self._board.value or (random_word >> 4) % 8 == 0:
            bit_count = max(cell_count // 4, 1).bit_length()
            target_value = 1 << ((random_word >> 32) % bit_count)
        for attempt in range(COLOR_COUNT):
            color = (((random_word >> 8) & 0xFFFF) + attempt) % COLOR_COUNT + 1
            position = self._board.find_cell_for_value(color, target_value)
            if 0 < position <= cell_count and self._board.apply_update(position, color):
                return position, color
        return None

    def _generate_base_update(self) -> _Update:
        config = self._config
        random_word = next(self._random_words)
        has_surplus = self._pawn_count > config.initial_pawn_count
        removal_rate = config.surplus_removal_rate if has_surplus else config.removal_rate
        self._base_update_count += 1
        can_remove = self._base_update_count > config.initial_pawn_count and self._pawn_count
        if can_remove and (self._pawn_count == config.capacity or random_word % 16 < removal_rate):
            return self._generate_removal(random_word)
        return self._generate_insertion(random_word)

    def _generate_insertion(self, random_word: int) -> _Update:
        config = self._config
        boundary = selected = self._pawn_count
        is_exhausted = self._next_candidate_index == config.candidate_count
        if config.insertion_order == "shuffled" and is_exhausted:
            selected += _scale_to_range(random_word, config.capacity - boundary)
        color = ((random_word >> 8) & 0xFFFF) % COLOR_COUNT + 1
        is_rare = config.has_rare_color and color == COLOR_COUNT
        if is_rare and next(self._random_words) % _RARE_COLOR_PERIOD:
            color = (random_word >> 24) % (COLOR_COUNT - 1) + 1
        self._pawn_count += 1
        return self._swap_ring_entries(boundary, selected), color

    def _generate_removal(self, random_word: int) -> _Update:
        config = self._config
        is_random = config.removal_policy == "random"
        boundary = 0 if config.removal_policy == "oldest" else self._pawn_count - 1
        selected = _scale_to_range(random_word, self._pawn_count) if is_random else boundary
        position = self._swap_ring_entries(boundary, selected)
        # One random removal in eight leaves its cell in the ring, so that cells are reused.
        is_replaced = not is_random or (random_word >> 4) % 8
        if is_replaced and self._next_candidate_index < config.candidate_count:
            ring_index = (self._ring_start + boundary) % config.capacity
            self._ring[ring_index] = self._compute_candidate_cell(self._next_candidate_index)
            self._next_candidate_index += 1
        if config.removal_policy == "oldest":
            self._ring_start += 1
        self._pawn_count -= 1
        return position, 0

    def _swap_ring_entries(self, first_offset: int, second_offset: int) -> int:
        """Swap two entries, by offset from the ring's start. Return the new first entry."""
        ring = self._ring
        first_index = (self._ring_start + first_offset) % self._config.capacity
        second_index = (self._ring_start + second_offset) % self._config.capacity
        for index in first_index, second_index:
            if index not in ring:
                ring[index] = self._compute_candidate_cell(index)
        ring[first_index], ring[second_index] = ring[second_index], ring[first_index]
        return ring[first_index]

    def _compute_candidate_cell(self, index: int) -> int:
        config = self._config
        last_index = config.candidate_count - 1
        if config.insertion_order == "shuffled":
            # Cycle walking: repeat a permutation of the `bit_count`-bit integers until in range.
            bit_count = config.candidate_count.bit_length()
            while True:
                for _ in range(3):
                    index = (index * _GOLDEN_GAMMA + self._salt) % (1 << bit_count)
                    index ^= index >> (bit_count // 2 + 1)
                if index <= last_index:
                    break
        elif config.insertion_order == "reversed":
            index = last_index - index
        elif config.insertion_order == "alternating":
            index = (last_index - index // 2) if index % 2 else (index // 2)
        group_index, offset_in_group = divmod(index, 1 << config.group_bits)
        jitter = _mix_bits((index + self._salt) & _UINT64_MASK) % config.jitter
        return 1 + group_index * config.group_stride + offset_in_group + jitter


def _scale_to_range(random_word: int, stop: int) -> int:
    """Map the high 32 bits of `random_word` to range(`stop`)."""
    return ((random_word >> 32) * stop) >> 32


def _iter_splitmix64(state: int) -> Iterator[int]:
    """Yield random 64-bit words, by Steele, Lea and Flood's SplitMix."""
    while True:
        state = (state + _GOLDEN_GAMMA) & _UINT64_MASK
        yield _mix_bits(state)


def _mix_bits(word: int) -> int:
    word = ((word ^ (word >> 30)) * 0xBF58476D1CE4E5B9) & _UINT64_MASK
    word = ((word ^ (word >> 27)) * 0x94D049BB133111EB) & _UINT64_MASK
    return word ^ (word >> 31)
