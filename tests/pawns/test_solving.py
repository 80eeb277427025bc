import io

import pytest
from helpers import INPUT_VARIANTS, ShortReadStream, run_on_both_backends
from hypothesis import given
from hypothesis import strategies as st
from pawns_oracles import find_winning_move, iter_boards, recompute_values
from pawns_published_data import SAMPLE_ANSWERS, SAMPLE_STREAM

from chessbits import InputError, pawns

pytestmark = pytest.mark.kernels

FUZZ_TOKENS = [
    b"",
    *(bytes([byte]) for byte in b"0126 \t,\n\r-:/\0\xb1"),
    b"0" * 19,
    b"9" * 8,
    b" " * 200,
]


def try_write_answers(source, rule="winner", show="values"):
    """Return the answers that were written, and the message of the InputError or None."""
    file = io.BytesIO()
    try:
        pawns.write_answers(file, source, rule, show=show)
    except InputError as error:
        return file.getvalue(), str(error)
    return file.getvalue(), None


@pytest.mark.parametrize("rule", pawns.RULES)
@pytest.mark.parametrize("shape", pawns.SHAPES)
def test_solve_matches_oracle(backend, rule, shape):
    stream = bytes(pawns.Stream(80, 250, 10**18, shape, rule=rule))
    values = recompute_values(stream, rule)
    assert pawns.solve(stream, rule, show="values").split() == [b"%d" % value for value in values]
    assert pawns.solve(stream, rule).split() == [b"Alice" if value else b"Bob" for value in values]


@pytest.mark.parametrize("rule", pawns.RULES)
@pytest.mark.parametrize("shape", pawns.SHAPES)
def test_solve_backends_match_on_deep_tree(rule, shape):
    stream = bytes(pawns.Stream(1500, 5000, 10**6, shape, rule=rule))
    kernel_values, fallback_values = run_on_both_backends(
        lambda: pawns.solve(stream, rule, show="values")
    )
    assert kernel_values == fallback_values


@pytest.mark.parametrize("shape", ["steered", "sliding", "clustered"])
def test_solve_moves_match_oracle(backend, shape):
    stream = bytes(pawns.Stream(1200, 300, shape=shape))
    moves = (find_winning_move(sorted(board.items())) for board in iter_boards(stream))
    expected_lines = [b"Alice %d %d" % move if move else b"Bob" for move in moves]
    assert pawns.solve(stream, "winner", show="moves").splitlines() == expected_lines


def test_solve_formats_values_of_every_length(backend):
    values = [10**exponent + offset for exponent in range(18) for offset in (-1, 8)] + [10**18 - 1]
    updates = b"".join(b"1 %d 1\n2 %d\n" % (value + 1, value + 1) for value in values)
    stream = b"%d 0\n%d\n%s" % (10**18, 2 * len(values), updates)
    actual_lines = pawns.solve(stream, "winner", show="values").split()[::2]
    assert actual_lines == [b"%d" % value for value in values]


def test_solve_matches_official_sample_under_winner_only(backend):
    assert pawns.solve(SAMPLE_STREAM, "winner") == SAMPLE_ANSWERS
    assert pawns.solve(SAMPLE_STREAM, "gap-xor") != SAMPLE_ANSWERS


def test_solve_accepts_empty_stream_by_path(backend, tmp_path):
    path = tmp_path / "empty.in"
    path.write_text("5 0\n0\n")
    assert pawns.solve(path, "winner") == b""


def test_solve_rejects_moves_under_gap_xor():
    with pytest.raises(ValueError, match="show must be one of winners, values"):
        pawns.solve(b"", "gap-xor", show="moves")


def test_stream_objects_are_sources(backend):
    *_, case = pawns.cases("winner", pawns=50, updates=300, cases=3)
    for stream in pawns.Stream(10, 9000, 10**18), case:
        text = bytes(stream)
        answers = pawns.solve(text, "winner")
        assert pawns.solve(stream, "winner") == answers
        assert pawns.explain(stream, 7) == pawns.explain(text, 7)
        assert pawns.verify(stream, answers, "winner")


def test_stream_source_is_generated_incrementally(backend):
    endless_stream = pawns.Stream(3, 10**18)
    assert pawns.explain(endless_stream, 5).startswith(f"after update 5 of {10**18}")


@pytest.mark.parametrize("variant", INPUT_VARIANTS)
def test_write_answers_accepts_input_variants(backend, variant):
    stream = bytes(pawns.Stream(40, 100))
    expected = try_write_answers(stream)
    assert try_write_answers(INPUT_VARIANTS[variant](stream)) == expected
    assert try_write_answers(ShortReadStream(stream, 5)) == expected


def test_write_answers_skips_headers_quotes_and_comments(backend):
    stream = b'My stream\n\nN,M\n"9","1"\n05 +1 # Gr\xf6\xdfe\n\n1,,\n\xef\xbb\xbf1 6 1\r\n\x1a'
    assert try_write_answers(stream) == (b"0\n", None)
    _, error = try_write_answers(stream.replace(b"1 6", b"1 5"))
    assert error == "line 8: cell 5 already holds a pawn"


def test_write_answers_progress_counts_bytes(backend):
    stream = bytes(pawns.Stream(5, 5))
    amounts = []
    pawns.write_answers(io.BytesIO(), stream, "winner", progress=amounts.append)
    assert sum(amounts) == len(stream)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"1 3 2", "cell 3 already holds a pawn"),
        (b"2 4", "cell 4 holds no pawn to remove"),
        (b"1 0 1", "position 0 is outside the board, 1 to 9"),
        (b"2 10", "position 10 is outside the board"),
        (b"1 -4 1", "position -4 is outside the board"),
        (b"1 18446744073709551617 1", "position 18446744073709551617 is outside"),
        (b"2 " + b"9" * 5000, "(5000 digits) is outside"),
        (b"1 1 6", "color must be 1 to 5, not 6"),
        (b"1 9 11", "color must be 1 to 5, not 11"),
        (b"3 4", "the update type must be 1 or 2, not 3"),
        (b"1 4", "too few fields: expected '1 position color'"),
        (b"2 3 1", "too many fields: expected '2 position'"),
        (b"1 4.0 1", "'4.0' is not a decimal integer"),
        (b"1 4 \xe9", "this is not UTF-8 text"),
        (b"2 3" + b" " * 2**20, "longer than 1 MiB"),
    ],
    ids=range(15),
)
def test_invalid_update_reports_line_number_after_earlier_answers(backend, line, message):
    answers, error = try_write_answers(b"9 1\n3 1\n3\n1 8 1\n" + line + b"\n2 8\n")
    assert answers == b"4\n"
    assert error.startswith("line 5: ")
    assert message in error


@pytest.mark.parametrize(
    ("stream", "message"),
    [
        (b"", "line 1: the input ends before the first line"),
        (b"9\n", "line 1: too few fields: expected 'N M'"),
        (b"0 0\n0\n", "line 1: the cell count N must be at least 1"),
        (b"1000000000000000001 0\n0\n", "line 1: the cell count N must be at most 10^18"),
        (b"9 100000000000000\n", "line 1: 100000000000000 pawns do not fit on 9 cells"),
        (b"%d %d\n1 1\n" % (10**18, 10**14), "line 3: the input ends before pawn 2 of the"),
        (b"9 -1\n", "line 1: the pawn count M must be at least 0"),
        (b"1 1\n", "line 2: the input ends before pawn 1 of the 1"),
        (b"9 2\n1 1\n1 2\n", "line 3: cell 1 already holds a pawn"),
        (
            b"9 2\n1 1\n0\n",
            "line 3: too few fields: expected 'position color', found 1 (reading pawn 2",
        ),
        (b"9 1\n1 1\n2 1\n0\n", "line 3: too many fields: expected 'Q'"),
        (b"9 1\n1 1\n", "line 3: the input ends before the update count Q"),
        (b"9 0\n" + b"9" * 30, "line 2: the update count Q must be at most 10^18"),
        (b"9 0\n2\n1 1 1\n", "line 4: the input ends before update 2 of the 2 declared"),
        (b"9 0\n1\n1 1 1\n2 1\n", "line 4: more updates than the 1 declared"),
    ],
)
def test_malformed_stream_reports_line_number(backend, stream, message):
    _, error = try_write_answers(stream)
    assert error.startswith(message)


@given(
    stream=st.builds(
        pawns.Stream,
        pawns=st.integers(0, 70),
        updates=st.integers(0, 70),
        cells=st.sampled_from([70, 10**8, 10**18]),
        shape=st.sampled_from(pawns.SHAPES),
        seed=st.integers(0, 99),
    ),
    mutations=st.lists(
        st.tuples(
            st.integers(0, 10**6),
            st.integers(0, 3),
            st.sampled_from(FUZZ_TOKENS) | st.binary(max_size=3),
        ),
        max_size=3,
    ),
    options=st.sampled_from([("winner", "moves"), ("winner", "values"), ("gap-xor", "values")]),
    read_size=st.sampled_from([1, 13, 10**6]),
)
def test_write_answers_backends_match_on_mutated_streams(stream, mutations, options, read_size):
    text = bytearray(bytes(stream))
    for offset, length, replacement in mutations:
        offset %= len(text) + 1
        text[offset : offset + length] = replacement
    kernel_result, fallback_result = run_on_both_backends(
        lambda: try_write_answers(ShortReadStream(bytes(text), read_size), *options)
    )
    assert kernel_result == fallback_result
