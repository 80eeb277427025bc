"""Tests of `write`."""

import hashlib
import struct

import pytest
import queens_published_data
from helpers import capture_output, run_on_both_backends
from hypothesis import given
from hypothesis import strategies as st
from queens_helpers import DERIVED_SEQUENCE_IDS, TABLE_SEQUENCE_IDS, format_b_file, format_lines
from queens_oracles import floor_divide_by_phi

import chessbits
from chessbits import queens
from chessbits._definitions.zeckendorf import WORD_LIMIT

pytestmark = pytest.mark.kernels

starts = st.integers(0, 40).flatmap(lambda exponent: st.integers(1, 10**exponent))


def build_b_file(count, start, oeis_id="A275895"):
    return format_b_file(queens.terms(count, start, oeis_id), start)


def format_data_line(terms):
    return (", ".join(map(str, terms)) + "\n").encode()


@pytest.mark.parametrize(
    ("oeis_id", "count", "blank_line_count", "digest"), queens_published_data.B_FILES
)
def test_write_matches_published_b_files(backend, oeis_id, count, blank_line_count, digest):
    text = capture_output(queens.write, count, sequence=oeis_id) + b"\n" * blank_line_count
    assert hashlib.sha256(text).hexdigest() == digest


@pytest.mark.parametrize(
    "boundary",
    [*(10**exponent for exponent in [*range(3, 42), 639, 640, 700, 4400]), 2**63, 2**64],
    ids=lambda boundary: boundary.bit_length(),
)
def test_write_crosses_digit_and_word_boundaries(backend, boundary):
    # The columns at which the index, a lower term and an upper term reach the boundary.
    upper_column = floor_divide_by_phi(boundary)
    for column in boundary, boundary + upper_column, upper_column:
        assert capture_output(queens.write, 80, column - 40) == build_b_file(80, column - 40)


@given(starts, st.sampled_from(TABLE_SEQUENCE_IDS))
def test_write_text_formats_match_terms(start, oeis_id):
    terms = queens.terms(2500, start, oeis_id)
    b_files = run_on_both_backends(lambda: capture_output(queens.write, 2500, start, oeis_id))
    assert b_files == [format_b_file(terms, start)] * 2
    for format, format_terms in ("lines", format_lines), ("data", format_data_line):
        text = capture_output(queens.write, 2500, start, oeis_id, format=format)
        assert text == format_terms(terms)


@pytest.mark.parametrize("oeis_id", TABLE_SEQUENCE_IDS)
@pytest.mark.parametrize("start", [1, 10**15 - 30_000])
def test_write_spans_multiple_chunks(oeis_id, start):
    text = capture_output(queens.write, 60_000, start, oeis_id)
    assert text == build_b_file(60_000, start, oeis_id)


@pytest.mark.parametrize("format", queens.FORMATS)
@pytest.mark.parametrize("count", [0, 1, 40_000])
def test_write_methods_match(backend, format, count):
    greedy_output = capture_output(queens.write, count, format=format, method="greedy")
    assert greedy_output == capture_output(queens.write, count, format=format)


def test_write_u64_is_little_endian(backend):
    start = 2**63 - 5
    expected_bytes = struct.pack("<9Q", *queens.terms(9, start))
    assert capture_output(queens.write, 9, start, format="u64") == expected_bytes


def test_write_u64_rejects_overflow_before_opening_file(backend):
    with pytest.raises(ValueError, match="does not fit in uint64"):
        queens.write(None, 2**64, format="u64")


@pytest.mark.parametrize("options", [{"start": 1}, {"sequence": "A065188"}])
def test_write_greedy_method_requires_default_sequence_and_start(options):
    with pytest.raises(ValueError, match="method='greedy' requires sequence=A275895 and start=0"):
        queens.write(None, 5, method="greedy", **options)
    assert capture_output(queens.write, 2, 0, method="greedy") == b"0 0\n1 2\n"


@pytest.mark.parametrize("oeis_id", DERIVED_SEQUENCE_IDS)
def test_write_formats_derived_sequences(oeis_id):
    def write_terms(format):
        return capture_output(queens.write, 300, 5, oeis_id, format=format)

    terms = queens.terms(300, 5, oeis_id)
    assert write_terms("bfile") == format_b_file(terms, 5)
    assert write_terms("lines") == format_lines(terms)
    assert write_terms("data") == format_data_line(terms)
    if min(terms) >= 0:
        assert write_terms("u64") == struct.pack("<300Q", *terms)


@pytest.mark.parametrize("exponent", [10, 19, 38, 300, 302, 2200])
def test_write_formats_derived_terms_past_64_bits(backend, exponent):
    start = 10**exponent
    assert capture_output(queens.write, 5, start, "A275897") == build_b_file(5, start, "A275897")


@pytest.mark.parametrize("oeis_id", ["A275895", "A065185"])
@pytest.mark.parametrize("count", [1, 2, 16, 17, 2**15, 40_000])
def test_write_data_format_is_one_line(backend, oeis_id, count):
    text = capture_output(queens.write, count, sequence=oeis_id, format="data")
    assert text == format_data_line(queens.terms(count, sequence=oeis_id))


def test_write_header_has_definition_range_and_version():
    assert capture_output(queens.write, 2, 3, "A065185", header=True).decode().splitlines() == [
        "# A065185: A065188(n) - n",
        f"# Table of a(n) for n = 3..4, made by chessbits {chessbits.__version__} (automaton).",
        "3 2",
        "4 -2",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "u64", "header": True}, "header requires a text format"),
        ({"format": "b-file"}, "format must be one of bfile, lines, data, u64, not 'b-file'"),
        ({"method": "gready"}, "method must be one of automaton, greedy, not 'gready'"),
    ],
)
def test_write_rejects_invalid_options(options, message):
    with pytest.raises(ValueError, match=message):
        queens.write(None, 2, **options)


@pytest.mark.parametrize("format", queens.FORMATS)
@pytest.mark.parametrize(
    "options", [{"method": "greedy"}, {"start": WORD_LIMIT - 9}, {"sequence": "A275890"}]
)
def test_write_progress_sums_to_count(format, options):
    amounts = []
    capture_output(queens.write, 40_001, format=format, progress=amounts.append, **options)
    assert sum(amounts) == 40_001
    assert len(amounts) > 1


def test_write_preserves_file_on_error(tmp_path):
    path = tmp_path / "terms"
    queens.write(path, 2)
    with pytest.raises(ValueError, match="is negative"):
        queens.write(path, 9, sequence="A065185", format="u64")
    assert path.read_bytes() == b"0 0\n1 2\n"
