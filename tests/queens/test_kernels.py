"""Tests of the kernels' argument checks and thread safety."""

import struct
from array import array
from concurrent.futures import ThreadPoolExecutor

import pytest

from chessbits import queens
from chessbits._backend import kernels
from chessbits._definitions.zeckendorf import WORD_LIMIT
from chessbits._kernels import queens_automaton, queens_formatter, queens_greedy
from chessbits.queens._tables import KEY_BIASES, QUEENS

pytestmark = pytest.mark.kernels


def pack_records(*states):
    """Return the table whose `states` are (child for 0, child for 1, side, offset) tuples."""
    return b"".join(struct.pack("<HHBb", *state) for state in states)


def make_buffer(*numbers):
    return memoryview(array("Q", numbers))


def make_formatter(start="0", terminator=b"\n"):
    return queens_formatter.TermFormatter(start, ("0", "0"), KEY_BIASES, True, terminator)


MINIMAL_RECORDS = pack_records((0, 1, 0, -12), (0, 0, 1, 12))


@pytest.mark.parametrize(
    ("records", "slopes", "message"),
    [
        (MINIMAL_RECORDS, (0, 3), "slopes must be from 0 to 2"),
        (MINIMAL_RECORDS, (-1, 1), "slopes must be from 0 to 2"),
        (MINIMAL_RECORDS + MINIMAL_RECORDS[:6] * 2047, (0, 1), "at most 2048 states, not 2049"),
        (b"", (0, 1), "malformed"),
        (MINIMAL_RECORDS + b"\0", (0, 1), "malformed"),
        (pack_records((0, 2, 0, 0), (0, 0, 0, 0)), (0, 1), "malformed"),
        (pack_records((0, 1, 2, 0), (0, 0, 0, 0)), (0, 1), "malformed"),
        (pack_records((0, 1, 0, 13), (0, 0, 0, 0)), (0, 1), "malformed"),
        (pack_records((0, 1, 0, -13), (0, 0, 0, 0)), (0, 1), "malformed"),
        (pack_records((0, 1, 0, 0), (0, 1, 0, 0)), (0, 1), "malformed"),
        (pack_records((0, 1, 0, 0), (1, 0, 0, 0)), (0, 1), "malformed"),
        (pack_records((1, 0, 0, 0), (1, 2, 0, 0), (1, 0, 0, 0)), (0, 1), "malformed"),
    ],
    ids=range(12),
)
def test_automaton_rejects_invalid_table(backend, records, slopes, message):
    with pytest.raises(ValueError, match=message):
        kernels.queens_automaton.Automaton(records, slopes)


@pytest.mark.parametrize("slopes", [(0, 2), (2, 0), (2, 2)])
@pytest.mark.parametrize("offset", [-12, 12])
def test_fill_terms_matches_compute_term_at_table_limits(backend, slopes, offset):
    states = [(2047, 1, 0, offset), (0, 0, 1, offset)] + [(0, 1, 1, offset)] * 2046
    automaton = kernels.queens_automaton.Automaton(pack_records(*states), slopes)
    output = make_buffer(*range(1000))
    automaton.fill_terms(output, 0, 100, (0, 0))
    assert output.tolist() == [automaton.compute_term(word) for word in range(100, 1100)]


@pytest.mark.parametrize(
    ("method_name", "arguments", "parameter"),
    [
        ("compute_term", [WORD_LIMIT], "word"),
        ("look_up_terms", [make_buffer(1, 2**64 - 1)], "word"),
        ("consume_words", [[1, WORD_LIMIT - 1]], "word"),
        ("get_output", [1632], "state"),
        ("count_words", [1632], "state"),
        ("fill_terms", [make_buffer(0), 1632, 0, (0, 0)], "state"),
        ("fill_terms", [make_buffer(0), 0, WORD_LIMIT, (0, 0)], "word"),
    ],
)
def test_automaton_rejects_out_of_range_argument(method_name, arguments, parameter):
    automaton = queens_automaton.Automaton(QUEENS.read_records(), QUEENS.slopes)
    with pytest.raises(ValueError, match=f"^{parameter} must be less than"):
        getattr(automaton, method_name)(*arguments)


def test_fill_terms_stops_at_last_word(backend):
    output = make_buffer(7, 7)
    assert QUEENS.get_automaton().fill_terms(output, 0, WORD_LIMIT - 1, (0, 0)) == 1
    assert output.tolist() == [queens.term(WORD_LIMIT - 1), 7]


def test_fill_rows_rejects_output_past_capacity():
    with pytest.raises(ValueError, match=r"len\(output\) must be at most 1, not 2"):
        queens_greedy.GreedyPlacer(1).fill_rows(make_buffer(0, 0), (0, 0))


@pytest.mark.parametrize("start", ["", "-1"])
def test_term_formatter_rejects_non_digit_start(start):
    with pytest.raises(ValueError, match="must be decimal digits"):
        make_formatter(start)


@pytest.mark.parametrize("terminator", [b"", b"abc"])
def test_formatters_reject_invalid_terminator(terminator):
    with pytest.raises(ValueError, match="terminator must have 1 or 2 bytes"):
        make_formatter(terminator=terminator)
    with pytest.raises(ValueError, match="terminator must have 1 or 2 bytes"):
        queens_formatter.format_terms(memoryview(array("q", [1])), 0, True, terminator)


@pytest.mark.parametrize("key", [KEY_BIASES[0] - 1, 5])
def test_format_keys_rejects_negative_term(key):
    with pytest.raises(ValueError, match="negative term"):
        make_formatter().format_keys(make_buffer(key))


@pytest.mark.parametrize("has_indices", [False, True])
@pytest.mark.parametrize("terminator", [b"\n", b", "])
def test_format_terms_handles_int64_extremes(backend, has_indices, terminator):
    terms = [-(2**63), 2**63 - 1, -1, 0] * 50
    buffer = memoryview(array("q", terms))
    text = kernels.queens_formatter.format_terms(buffer, 10**19, has_indices, terminator)
    expected_lines = [
        b"%d %d" % (index, term) if has_indices else b"%d" % term
        for index, term in enumerate(terms, 10**19)
    ]
    assert text == terminator.join(expected_lines) + terminator


def test_greedy_placer_and_term_formatter_are_thread_safe():
    placer = queens_greedy.GreedyPlacer(200 * 3000)
    formatter = make_formatter()

    def place_and_format_chunk(_):
        keys = make_buffer(*range(3000))
        placer.fill_rows(keys, KEY_BIASES)
        formatter.format_keys(keys)
        return [key % 2**62 for key in keys]

    with ThreadPoolExecutor(4) as executor:
        chunks = list(executor.map(place_and_format_chunk, range(200)))
    rows = [row for chunk in chunks for row in chunk]
    assert sorted(rows) == sorted(queens.terms(len(rows)))
    assert formatter.format_keys(make_buffer(KEY_BIASES[0])) == b"600000 0\n"
