"""Evaluates an automaton on Zeckendorf digits: the fallback of cython/queens_automaton.pyx.

A word is a number of at most WORD_DIGITS Zeckendorf digits. Buffers contain native uint64.
"""

from array import array
from itertools import chain

from chessbits._definitions.queens_table import STATE_RECORD, TransitionTable
from chessbits._definitions.zeckendorf import WORD_DIGITS, compute_fibonacci

_MAX_STATE_COUNT = 2048
_MAX_SLOPE = 2
_MAX_OFFSET = 12
_UINT64_MASK = (1 << 64) - 1
# What each digit contributes to n and to R(n), from the most significant.
_DIGIT_WEIGHTS = [
    (compute_fibonacci(digit_index + 2), compute_fibonacci(digit_index + 1))
    for digit_index in reversed(range(WORD_DIGITS))
]


class Automaton:
    """The sequence `slopes[side] * n + R(n) + offset`, where n's state gives side and offset."""

    def __init__(self, records: bytes, slopes: tuple[int, int]) -> None:
        state_count = len(records) // STATE_RECORD.size
        if state_count > _MAX_STATE_COUNT:
            raise ValueError(
                f"records must have at most {_MAX_STATE_COUNT} states, not {state_count}"
            )
        if not 0 <= min(slopes) <= max(slopes) <= _MAX_SLOPE:
            raise ValueError(f"slopes must be from 0 to {_MAX_SLOPE}, not {slopes}")
        self._slopes = slopes
        self._table = TransitionTable.from_bytes(records)
        has_valid_outputs = all(
            side <= 1 and abs(offset) <= _MAX_OFFSET for side, offset in self._table.outputs
        )
        if not has_valid_outputs or not self._table.has_zeckendorf_transitions():
            raise ValueError(f"records ({len(records)} bytes) is a malformed table")

    def compute_term(self, word: int) -> int:
        state, parent = self._consume_word(0, word)
        side, offset = self.get_output(state)
        return self._slopes[side] * word + parent + offset

    def look_up_terms(self, words: memoryview) -> None:
        """Replace each of `words` with its term."""
        for index, word in enumerate(words):
            words[index] = self.compute_term(word)

    def consume_words(self, words: list[int]) -> int:
        """Return the state after the digits of `words`."""
        state = 0
        for word in words:
            state, _ = self._consume_word(state, word)
        return state

    def get_output(self, state: int) -> tuple[int, int]:
        """Return the side and the offset of `state`."""
        return self._table.outputs[state]

    def count_words(self, state: int) -> int:
        """Return the number of words that can follow `state`, which is smaller after a digit 1."""
        return compute_fibonacci(WORD_DIGITS + len(self._table.children[state]))

    def fill_terms(
        self, output: memoryview, state: int, first_word: int, bases: tuple[int, int]
    ) -> int:
        """Store the terms from `first_word` on, each plus `bases[side]`, modulo 2^64.

        The words follow `state`. Return the number of terms stored, which is less than
        `len(output)` only if the last word is reached.
        """
        children = self._table.children
        # Descend level by level. `states` starts at the ancestor of first_word, and is truncated
        # to the nodes whose descendants can be in the range.
        states = [state]
        remainder = first_word
        for weight, min_descendant_count in _DIGIT_WEIGHTS:
            states = list(chain.from_iterable(map(children.__getitem__, states)))
            if remainder >= weight:
                remainder -= weight
                del states[0]
            del states[len(output) // min_descendant_count + 2 :]
        terms = array("Q")
        _, parent = self._consume_word(state, first_word)
        for word, final_state in enumerate(states[: len(output)], first_word):
            side, offset = self._table.outputs[final_state]
            terms.append((bases[side] + self._slopes[side] * word + parent + offset) & _UINT64_MASK)
            parent += len(children[final_state]) - 1
        output.cast("B").cast("Q")[: len(terms)] = terms
        return len(terms)

    def _consume_word(self, state: int, word: int) -> tuple[int, int]:
        """Return the state after the digits of `word`, and R(word)."""
        children = self._table.children
        parent = 0
        for weight, parent_weight in _DIGIT_WEIGHTS:
            if word >= weight:
                word -= weight
                parent += parent_weight
                state = children[state][1]
            else:
                state = children[state][0]
        return state, parent
