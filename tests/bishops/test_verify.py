import pytest
from helpers import INPUT_VARIANTS, ShortReadStream, capture_output
from hypothesis import given
from hypothesis import strategies as st

from chessbits import InputError, bishops

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("variant", INPUT_VARIANTS)
def test_verify_accepts_input_variants(backend, variant):
    text = INPUT_VARIANTS[variant](capture_output(bishops.write, 6, 4))
    assert str(bishops.verify(text, 6, 4)) == "right: 16428 lines, in order"


@pytest.mark.parametrize(
    ("text", "k", "message"),
    [
        (b"1 2\n1 4\n", 2, "line 2: cells 1 and 4 share a diagonal"),
        (b"1 2\n2 4\n3 4\n", 2, "line 2: the placement 1 3 is missing before this line"),
        (b"1 2\n1 3\n1 2\n", 2, "line 3: the placement 1 2 is repeated"),
        (b"1 2\n1 3\n2 4\n3 4\n3 4\n", 2, "line 5: the placement 3 4 is repeated"),
        (
            b"1 3\n\n1,2\n",
            2,
            "line 1: the placement 1 3 is out of order: the placement 1 2, on line 3, comes first",
        ),
        (b"1 2\n1 3\n2 4\n", 2, "line 4: the listing ends, but the placement 3 4 is missing"),
        (b"2 1\n", 2, "line 1: cells 2 and 1 are out of order"),
        (b"1 1\n", 2, "line 1: cell 1 occurs twice"),
        (b"0 1\n", 2, "line 1: cell 0 is off the board, whose cells are 1 to 4"),
        (b"1 2 3\n", 2, "line 1: this placement has 3 bishops, not 2"),
        (b"empty\n", 2, "line 1: this placement has 0 bishops, not 2"),
        (b"none\n", 2, "line 1: expected the placement 1 2, not the word 'none'"),
        (b"", 3, "line 1: the listing ends, but the word 'none' is missing"),
        (b"None\n", 3, "line 1: 'None' must be in lower case"),
        (b"none\n", 3, "right: 1 line, in order"),
        (b"1\n", 2, "line 1: this placement has 1 bishop, not 2"),
        (b"4 5\n", 2, "line 1: cell 5 is off the board, whose cells are 1 to 4"),
        (b"1 2\n1 2\n", 2, "line 2: the placement 1 2 is repeated"),
        (b"empty\nempty\n", 0, "line 2: the word 'empty' is repeated"),
        (b"EMPTY\n", 0, "line 1: 'EMPTY' must be in lower case"),
        (b"none\nnone\n", 3, "line 2: the word 'none' comes after the end"),
        (
            b"\nmy listing\n1 2\n",
            2,
            "line 2: 'my listing' is a header line, and a listing has none",
        ),
        (b"# mine\n1 2\n", 2, "line 1: '# mine' is a header line, and a listing has none"),
        (
            b"1 3\n01 2\n",
            2,
            "line 1: the placement 1 3 is out of order: the placement 1 2, on line 2, comes first",
        ),
        (
            b"1 3\n2 4\n1 2\n3 4\n",
            2,
            "line 1: the placement 1 3 is out of order: the placement 1 2, on line 3, comes first",
        ),
        (b"1 3\n11 2\n1 22\n", 2, "line 1: the placement 1 2 is missing before this line"),
        (b"empty", 0, "right: 1 line, in order"),
    ],
)
def test_verify_error_messages(backend, text, k, message):
    assert str(bishops.verify(text, 2, k)) == message


@given(
    st.integers(0, 230),
    st.sampled_from(["missing", "repeated", "out of order"]),
    st.integers(1, 999),
)
def test_verify_locates_mismatch_with_short_reads(backend, line_index, mismatch, read_size):
    lines = capture_output(bishops.write, 4, 3).splitlines(keepends=True)
    first, second = lines[line_index : line_index + 2]
    edits = {"missing": [second], "repeated": [first, first], "out of order": [second, first]}
    lines[line_index : line_index + 2] = edits[mismatch]
    verdict = bishops.verify(ShortReadStream(b"".join(lines), read_size), 4, 3)
    assert verdict.line == line_index + 1 + (mismatch == "repeated")
    assert mismatch in verdict.message


@given(st.lists(st.sampled_from([b"1", b"2", b"-", b" ", b"\n", b"none", b"empty", b"9" * 5000])))
def test_verify_accepts_only_correct_listing(tokens):
    text = b"".join(tokens)
    try:
        has_passed = bool(bishops.verify(text, (1, 2), 1))
    except InputError:
        has_passed = False
    records = [line.split() for line in text.splitlines() if line.split()]
    assert has_passed == (records == [[b"1"], [b"2"]])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (b"1 3\n2 4\n", {"start": 1, "limit": 2}, "right: 2 lines, in order"),
        (b"", {"start": 4}, "right: 0 lines, in order"),
        (b"2 4\n3 4\n", {"blocked": [1]}, "right: 2 lines, in order"),
        (b"1 2\n", {"blocked": [2]}, "line 1: cell 2 is blocked"),
        (b"1 2\n1 3\n", {"limit": 1}, "line 2: the placement 1 3 comes after the end"),
        (b"3 4\n1 2\n", {"start": 3}, "line 2: the placement 1 2 comes after the end"),
        (
            b"1 2\n",
            {"start": 1},
            "line 1: the placement 1 2 belongs before the start, which is the placement 1 3",
        ),
        (b"1 3\n1 3\n", {"start": 1}, "line 2: the placement 1 3 is repeated"),
        (
            b"1 3\n",
            {"start": 1, "limit": 2},
            "line 2: the listing ends, but the placement 2 4 is missing",
        ),
    ],
)
def test_verify_with_range_or_blocked_cells(backend, text, options, message):
    assert str(bishops.verify(text, 2, 2, **options)) == message


def test_verify_messages_with_large_cell_numbers():
    assert bishops.verify(b"300 300\n", board=20, k=2).message == "cell 300 occurs twice"
    long_line = b" ".join(b"%d" % cell for cell in range(1, 301))
    assert bishops.verify(long_line, 20, 300).message == "cells 1 and 22 share a diagonal"


def test_verify_orders_cells_numerically():
    verdict = bishops.verify(b"10\n9\n", (1, 10), 1, start=8)
    assert str(verdict).startswith("line 1: the placement 10 is out of order")


@pytest.mark.parametrize(("mebibytes", "mismatch"), [(15, "out of order"), (17, "missing")])
def test_verify_lookahead_is_bounded(mebibytes, mismatch):
    text = b"1 3\n" * (mebibytes << 18) + b"1 2\n"
    amounts = []
    assert mismatch in bishops.verify(text, 2, 2, progress=amounts.append).message
    assert (sum(amounts) == len(text)) == (mismatch == "out of order")


def test_verify_reports_mismatch_before_overlong_line():
    verdict = bishops.verify(b"1 3\n" + b"1" * (3 << 20), 2, 2)
    assert str(verdict) == "line 1: the placement 1 2 is missing before this line"


def test_verify_raises_input_error_for_malformed_line():
    with pytest.raises(InputError, match="line 2: 'a1' is not a decimal integer"):
        bishops.verify(b"1 2\na1 a2\n", 2, 2)


@pytest.mark.parametrize("read_size", [1, 7, 1 << 20])
@pytest.mark.parametrize("terminator", [b"\n", b"\r\n", b" \n", b"   \r\n"])
@pytest.mark.parametrize("k", [0, 3, 9])
def test_verify_strict_accepts_crlf_and_trailing_spaces(backend, k, terminator, read_size):
    text = capture_output(bishops.write, 4, k).replace(b"\n", terminator)
    for variant in text, text.rstrip(b"\r\n"):
        assert bishops.verify(ShortReadStream(variant, read_size), 4, k, strict=True)


@pytest.mark.parametrize("read_size", [1, 1 << 20])
@pytest.mark.parametrize("line_index", [0, 2, 4])
@pytest.mark.parametrize(
    "line",
    [
        *(b"(1, 2)", b"01 +2", b'"1";3', b"1 02", b"1  2", b" 1 2", b"1\t2", b"1 2\t", b"1 -2"),
        *(b"", b" ", b"1 2\r1 3", b"1 2\r ", b"\xef\xbb\xbf1 2", b"1\xc2\xa02", b"1 2\0"),
        *(b"# comment", b"None", b"a1 a2"),
    ],
)
def test_verify_strict_rejects_malformed_line(backend, line, line_index, read_size):
    lines = [b"1 2\n", b"1 3\n", b"2 4\n", b"3 4\n"]
    lines[line_index : line_index + 1] = [line + b"\n"]
    verdict = bishops.verify(ShortReadStream(b"".join(lines), read_size), 2, 2, strict=True)
    assert verdict.line == line_index + 1
    assert verdict.message.startswith("expected plain digits separated by single spaces, not ")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"1 2\n1 4\n(2, 4)\n", "line 2: cells 1 and 4 share a diagonal"),
        (b"1 2\n1 3", "line 3: the listing ends, but the placement 2 4 is missing"),
        (b"1 2\n" + b"1" * (3 << 20), "line 2: the line is longer than 1 MiB, which is the limit"),
    ],
    ids=["earlier mismatch", "truncated", "overlong line"],
)
def test_verify_strict_reports_first_mismatch(backend, text, message):
    assert str(bishops.verify(text, 2, 2, strict=True)) == message
