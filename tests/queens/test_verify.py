"""Tests of `verify` on files, without `strict`."""

import os
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import INPUT_VARIANTS, ShortReadStream, capture_output, posix_only
from hypothesis import given
from hypothesis import strategies as st
from queens_helpers import format_b_file

from chessbits import InputError, Verdict, queens
from chessbits._io.reader import Reader
from chessbits.queens._registry import SEQUENCES

pytestmark = pytest.mark.kernels

FUZZ_TOKENS = [b"0", b"1", b"2", b"-", b" ", b"\n", b"\r", b"#", b"\xff"]


def get_sequence_hint(text):
    """Return the part of the verdict on `text` that identifies its sequence."""
    message, _, _ = queens.verify(text).message.partition("; it was read")
    return message.partition("; ")[2]


@pytest.mark.parametrize("variant", INPUT_VARIANTS)
def test_verify_accepts_input_variants(backend, variant):
    last_line = b"15007 %d # a comment\n" % queens.term(15_007)
    text = b"# a comment\n#\n" + capture_output(queens.write, 15_000, 7) + last_line
    verdict = queens.verify(INPUT_VARIANTS[variant](text))
    assert verdict
    assert str(verdict) == "right: 15001 terms of A275895, n = 7 to 15007"


@given(
    st.sampled_from([0, 10**30]),
    st.integers(2, 398),
    st.sampled_from(["incorrect", "missing", "repeated"]),
    st.sampled_from([bytes, *(INPUT_VARIANTS[name] for name in ("crlf", "tabs", "padded"))]),
    st.integers(10, 9000),
)
def test_verify_reports_line_of_first_mismatch(
    backend, start, line_index, mutation, convert_text, read_size
):
    lines = capture_output(queens.write, 400, start).splitlines(keepends=True)
    n = start + line_index
    term = queens.term(n)
    lines[line_index], expected_message = {
        "incorrect": (b"%d %d\n" % (n, term + 1), f"A275895({n}) is {term}, not {term + 1}"),
        "missing": (b"", f"index {n} is missing: this line has {n + 1}"),
        "repeated": (lines[line_index - 1], f"index {n - 1} is repeated: expected index {n}"),
    }[mutation]
    verdict = queens.verify(ShortReadStream(convert_text(b"".join(lines)), read_size))
    assert not verdict
    assert verdict == Verdict(expected_message, line_index + 1)


@given(st.lists(st.sampled_from(FUZZ_TOKENS)))
def test_verify_is_independent_of_read_size(suffix_tokens):
    def get_result(source):
        try:
            verdict = queens.verify(source)
        except InputError as error:
            return str(error)
        return verdict.line, verdict.message.partition(";")[0]

    text = capture_output(queens.write, 400) + b"".join(suffix_tokens)
    assert get_result(text) == get_result(ShortReadStream(text, 1))


@pytest.mark.parametrize(
    ("actual_id", "start", "term_shift", "expected_id", "hint"),
    [
        ("A065189", 1, 0, "A065188", "those of A065189"),
        ("A275895", 1, 0, "A275895", "a shifted copy, A275895(n - 1)"),
        ("A275895", 0, 0, "A065188", "those of A275895"),
        ("A275895", 0, 2, "A275895", "a shifted copy, A275895(n) + 2"),
        ("A002251", 0, 0, "A275895", "those of A002251"),
    ],
)
def test_verify_identifies_other_sequence_or_shifted_copy(
    actual_id, start, term_shift, expected_id, hint
):
    terms = [term + term_shift for term in queens.terms(30, sequence=actual_id)]
    verdict = queens.verify(format_b_file(terms, start), expected_id)
    assert verdict.message.endswith(f"its first 30 terms are {hint}")


@pytest.mark.parametrize(
    ("index_shift", "term_shift", "hint"),
    [
        (10, -10, "its first 64 terms are a shifted copy, A002251(n + 10) - 10"),
        (-10, 1, "its first 64 terms are a shifted copy, A002251(n - 10) + 1"),
        (11, 0, ""),
        (-11, 0, ""),
        (0, 11, ""),
    ],
)
def test_verify_identifies_shifts_up_to_10(index_shift, term_shift, hint):
    terms = [term + term_shift for term in queens.terms(64, 50 + index_shift, "A002251")]
    assert get_sequence_hint(format_b_file(terms, 50)) == hint


def test_verify_identifies_well_formed_prefix_of_10_to_64_terms():
    terms = queens.terms(99, sequence="A275896")
    eleven_lines = format_b_file(terms[:11], 0)
    for text, prefix_length in [
        (format_b_file(terms, 0), 64),
        (format_b_file(terms[:10], 0), 10),
        (eleven_lines + b"11 x\n", 11),
        (eleven_lines + b"12 19\n", 11),
        (eleven_lines + b"11 19 7\n", 11),
        (b"0, 3, 1,\n4, 2, 9\n12, 10, 5, 14, 6, 19\n", 12),
    ]:
        assert get_sequence_hint(text) == f"its first {prefix_length} terms are those of A275896"
    assert get_sequence_hint(format_b_file(terms[:9], 0)) == ""
    verdict = queens.verify(eleven_lines + b"11,19\n", strict=True)
    assert verdict.message.endswith("its first 11 terms are those of A275896")


@pytest.mark.parametrize(
    ("oeis_id", "start", "hint"),
    [
        ("A275901", 10**5, "its first 64 terms are those of A275901"),
        ("A275901", 10**5 + 1, ""),
        ("A275896", 10**30, "its first 64 terms are those of A275896"),
    ],
)
def test_verify_identifies_derived_sequences_only_at_small_indices(oeis_id, start, hint):
    assert get_sequence_hint(capture_output(queens.write, 64, start, oeis_id)) == hint


@pytest.mark.parametrize("oeis_id", queens.IDS[1:])
def test_verify_prefers_exact_match_to_shifted_copy(backend, oeis_id):
    text = capture_output(queens.write, 12, sequence=oeis_id, format="lines")
    assert get_sequence_hint(text) == f"its first 12 terms are those of {oeis_id}"


@pytest.mark.parametrize("format", ["bfile", "lines", "data"])
def test_verify_parses_only_first_and_mismatched_lines(monkeypatch, format):
    text = capture_output(queens.write, 5000, format=format).replace(b"0, ", b"0,\n")
    calls = []
    read_fields = Reader.read_fields

    def record_call(reader):
        calls.append(reader)
        return read_fields(reader)

    monkeypatch.setattr(Reader, "read_fields", record_call)
    assert queens.verify(text)
    assert len(calls) == 1
    assert not queens.verify(text + b"5000 0\n")
    assert len(calls) == 3


def test_verify_infers_sequence_from_file_name(tmp_path):
    path = tmp_path / "B065188 (1).txt"
    path.write_bytes(capture_output(queens.write, 9, sequence="A065188"))
    assert queens.verify(path)
    assert queens.verify(str(path))
    with path.open("rb") as file:
        assert queens.verify(file)
    assert not queens.verify(path, "A275895")
    with pytest.raises(ValueError, match="unknown sequence 'A000045'"):
        queens.verify(path.rename(tmp_path / "b000045.txt"))


def test_verify_accepts_numbers_past_int_max_str_digits():
    assert queens.verify(capture_output(queens.write, 40, 10**5000))


def test_verify_accepts_max_index():
    assert queens.verify(capture_output(queens.write, 1, 10**100_000 - 1) + b"\n\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", "line 1: the file ends with no terms"),
        (b"# only\n\n", "line 3: the file ends with no terms"),
        (b"0 0\n1\n", "line 2: too few fields"),
        (b"0 0\n1 2 4\n", "line 2: too many fields: expected 'index term', found 3"),
        (b"0 0\nn a\n", "line 2: 'n' is not a decimal integer"),
        (b"0, 2, 4\n1, 3.0\n", "line 2: '3.0' is not a decimal integer"),
        ("0 0\n".encode("utf-16"), "line 1: this is not UTF-8 text"),
        (
            b"1" + b"0" * 100_000 + b" 1\n",
            "line 1: index=100000000000...000000000000 (100001 digits) has more than 100,000",
        ),
    ],
    ids=range(8),
)
def test_verify_rejects_malformed_file(text, message):
    with pytest.raises(InputError, match=f"^{re.escape(message)}"):
        queens.verify(text)


@pytest.mark.parametrize(
    "text",
    [
        b"n,a(n)\r\n0,0\r\n1,2\r\n2,4\r\n",
        b"Greedy queens\n\nindex\tterm\n0\t0\n1\t2\n2\t4\n",
        b'"0","0"\n"1","2"\n"2","4"\n',
        b"0 0\r\n1 2\r\n2 4\r\n\x1a",
        b"\xef\xbb\xbf0 0\n1 2\n\xef\xbb\xbf2 4\n",
        b"# Gr\xf6\xdfe\n0 0\n1 2\n2 4\n",
        b"0 -0\n+1 02\n2 4\n",
        b"0, 0\n1, 2\n2, 4\n",
        b"0\n2\n4\n",
        b"0, 2, 4",
        b"0, 2,\n4\n",
        b"0\n2 4\n",
    ],
)
def test_verify_accepts_unnormalized_text(backend, text):
    assert queens.verify(text) == Verdict("right: 3 terms of A275895, n = 0 to 2")


@pytest.mark.parametrize("oeis_id", queens.IDS)
@pytest.mark.parametrize("format", ["bfile", "lines", "data"])
def test_verify_accepts_output_of_write(oeis_id, format):
    for count, start in (1, None), (2, None), (2, 7), (3, 7), (300, None):
        text = capture_output(queens.write, count, start, oeis_id, format=format, header=count > 2)
        first_index = start or SEQUENCES[oeis_id].offset
        count_text = "1 term" if count == 1 else f"{count} terms"
        expected_verdict = Verdict(
            f"right: {count_text} of {oeis_id}, n = {first_index} to {first_index + count - 1}"
        )
        assert queens.verify(text, oeis_id, start=start) == expected_verdict
        if format == "bfile":
            assert queens.verify(text, oeis_id, strict=start is None) == expected_verdict
            assert queens.verify(text.replace(b" ", b", "), oeis_id)


def test_verify_accepts_data_line_past_line_length_limit():
    text = capture_output(queens.write, 200_000, format="data")
    assert queens.verify(text) == Verdict("right: 200000 terms of A275895, n = 0 to 199999")
    incorrect_text = b"# one line\n" + text[:-1] + b", 7\n"
    expected_message = f"A275895(200000) is {queens.term(200_000)}, not 7"
    assert queens.verify(incorrect_text) == Verdict(expected_message, 2)
    strict_verdict = queens.verify(incorrect_text, strict=True)
    assert strict_verdict == Verdict("the OEIS does not allow commas", 2)


@pytest.mark.parametrize(
    ("text", "options", "line_number", "message"),
    [
        (b"5 8\n7 12\n", {}, 2, "index 6 is missing: this line has 7"),
        (b"5 8\n6 10\n4 3\n", {}, 3, "index 4 is out of order: expected index 7"),
        (b"5 8\n6 10\n5 8\n", {}, 3, "index 5 is repeated: expected index 7"),
        (b"0 0\n", {"sequence": "A065188"}, 1, "A065188 starts at index 1, not 0"),
        (b"0 0\n-1 0\n", {}, 2, "A275895 starts at index 0, not -1"),
        (b"4 2\n", {"sequence": "A065185"}, 1, "A065185(4) is -2, not 2"),
        (b"0 2\n", {}, 1, "A275895(0) is 0, not 2"),
        (b"# 0, 2, 4\n0 2\n", {}, 2, "A275895(0) is 0, not 2"),
        (b"0, 3\n", {}, 1, "A275895(0) is 0, not 3"),
        (b"0\n2\n\n5\n", {}, 4, "A275895(2) is 4, not 5"),
        (b"0, 2, 4,\n1, 4, 8\n", {}, 2, "A275895(4) is 3, not 4"),
        (b"8\n10\n", {}, 1, "A275895(0) is 0, not 8"),
        (b"8, 11\n", {"start": 5}, 1, "A275895(6) is 10, not 11"),
        (b"5 8\n6 11\n", {"start": 5}, 2, "A275895(6) is 10, not 11"),
    ],
)
def test_verify_describes_each_mismatch(backend, text, options, line_number, message):
    for source in text, ShortReadStream(text, 1):
        verdict = queens.verify(source, **options)
        assert verdict.line == line_number
        assert verdict.message.partition("; it was read as")[0] == message


@pytest.mark.parametrize(
    ("text", "start", "hint"),
    [
        (b",0\n0,0\n1,2\n2,4", None, "terms without indices, because line 1 has 1 number"),
        (b",n,a\n0,0,0\n1,1,2", None, "terms without indices, because line 2 has 3 numbers"),
        (b"0,2,\n4,1,", None, "a b-file, because line 1 has 2 numbers"),
        (b"0 0\n1 3\n", None, "a b-file, because line 1 has 2 numbers"),
        (b"0, 2\n5\n", None, "terms without indices, because line 1 is the first two terms"),
        (
            b"8 11\n",
            5,
            "terms without indices, because line 1 does not begin with the specified start",
        ),
    ],
)
def test_verify_explains_detected_format_on_early_mismatch(backend, text, start, hint):
    assert queens.verify(text, start=start).message.partition("; ")[2] == f"it was read as {hint}"


@pytest.mark.parametrize(
    ("format", "correct_count", "has_hint"),
    [("bfile", 1, True), ("bfile", 2, False), ("lines", 63, True), ("lines", 64, False)],
)
def test_verify_omits_format_hint_after_correct_prefix(format, correct_count, has_hint):
    incorrect_line = b"%d 0\n" % correct_count if format == "bfile" else b"0\n"
    text = capture_output(queens.write, correct_count, format=format) + incorrect_line
    assert ("was read" in queens.verify(text).message) == has_hint


def test_verify_accepts_zero_padded_negative_terms(backend):
    assert queens.verify(b"0\n1\n2\n-02\n-01\n3\n", "A065185")


def test_verify_accepts_negative_zero_after_first_line(backend):
    assert queens.verify(b"0\n-0\n-00\n1\n", "A275891", count=4)


@pytest.mark.parametrize("format", ["bfile", "lines", "data"])
@pytest.mark.parametrize("oeis_id", ["A275895", "A065185", "A275885"])
@pytest.mark.parametrize("count", [1, 3, 2**14, 40_000])
def test_verify_count_accepts_only_exact_term_count(oeis_id, format, count):
    def verify_term_count(term_count):
        text = capture_output(queens.write, term_count, sequence=oeis_id, format=format)
        return queens.verify(text, oeis_id, count=count)

    expected_text = "expected 1 term" if count == 1 else f"expected {count} terms"
    end_line = min(count, 2) if format == "data" else count
    excess_line = 1 if format == "data" else count + 1
    assert verify_term_count(count)
    assert verify_term_count(count - 1) == Verdict(
        f"{expected_text}, found only {count - 1}", end_line
    )
    assert verify_term_count(count + 1) == Verdict(f"{expected_text}, found more", excess_line)


@pytest.mark.parametrize("strict", [False, True])
def test_verify_count_ignores_comments_and_reports_earlier_mismatch(backend, strict):
    assert queens.verify(b"# a\n0 0\n\n1 2\n# b\n", count=2, strict=strict)
    verdict = queens.verify(b"0 0\n1 2\n2 5\n", count=9, strict=strict)
    assert verdict == Verdict("A275895(2) is 4, not 5", 3)


def test_verify_count_starts_at_first_index_of_b_file():
    assert queens.verify(b"5 8\n6 10\n", count=2)
    assert not queens.verify(b"5 8\n6 10\n", count=7)


def test_verify_disambiguates_two_terms_from_b_file_line():
    expected_verdict = Verdict("right: 3 terms of A275888, n = 1 to 3")
    assert queens.verify(b"1, 1\n2, 1\n3, 3\n", "A275888") == expected_verdict
    assert queens.verify(b"1, 1,\n3\n", "A275888", start=1) == expected_verdict
    assert queens.verify(b"0, 1,\n2\n", "A065185")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"strict": True, "start": 0},
            "strict checks a complete b-file, and cannot be combined with start=0",
        ),
        (
            {"sequence": "A065188", "start": 0},
            "start must be at least 1, the offset of A065188, not 0",
        ),
        ({"start": 10**100_000}, "start=1000.* has more than 100,000 digits, which is the limit"),
        ({"count": 0}, "count must be at least 1, not 0"),
        ({"sequence": "A275885", "count": 10**8 + 1}, ".* count=100000001 exceeds 100,000,000.*"),
    ],
    ids=range(5),
)
def test_verify_rejects_invalid_options(options, message):
    with pytest.raises(ValueError, match=f"^{message}$"):
        queens.verify(b"0 0\n", **options)


@pytest.mark.parametrize("format", ["bfile", "lines"])
def test_verify_checks_run_lengths_up_to_max_index(monkeypatch, format):
    def verify_from(text, start):
        return queens.verify(text, "A275885", start=start if format == "lines" else None)

    max_length_text = capture_output(queens.write, 98, 3, "A275885", format=format)
    overlong_text = capture_output(queens.write, 99, 3, "A275885", format=format)
    monkeypatch.setattr(SEQUENCES["A275885"], "max_index", 100)
    assert verify_from(max_length_text, 3)
    last_line = max_length_text.splitlines(keepends=True)[-1]
    assert verify_from(last_line, 100)
    assert verify_from(last_line[:-2] + b"9\n", 100).line == 1
    with pytest.raises(InputError, match="line 99: index=101 exceeds 100, the maximum index"):
        verify_from(overlong_text, 3)


@pytest.mark.parametrize("strict", [False, True])
def test_verify_progress_sums_to_byte_count(strict):
    text = capture_output(queens.write, 30_000)
    amounts = []
    assert queens.verify(text, strict=strict, progress=amounts.append)
    assert sum(amounts) == len(text)


@posix_only
def test_verify_waits_on_non_blocking_pipe():
    read_descriptor, write_descriptor = os.pipe()
    os.set_blocking(read_descriptor, False)
    with ThreadPoolExecutor() as executor, open(read_descriptor, "rb") as source:
        os.write(write_descriptor, b"0 0\n1 2\n")
        future = executor.submit(queens.verify, source)
        time.sleep(0.1)
        os.write(write_descriptor, b"2 999\n")
        os.close(write_descriptor)
        assert future.result() == Verdict("A275895(2) is 4, not 999", 3)


@pytest.mark.parametrize("position", [63, 64, 1023, 1024, 1025, 2999])
def test_verify_checks_every_field_of_long_first_line(position):
    fields = [b"%d" % term for term in queens.terms(3000)]
    expected_term = int(fields[position])
    fields[position] = b"0"
    verdict = queens.verify(b", ".join(fields))
    assert verdict.line == 1
    assert verdict.message.startswith(f"A275895({position}) is {expected_term}, not 0")
    fields[position] = b"x"
    with pytest.raises(InputError, match=r"^line 1: 'x' is not a decimal integer"):
        queens.verify(b", ".join(fields))
