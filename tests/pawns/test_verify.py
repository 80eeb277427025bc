import pytest
from helpers import get_command_error, get_command_stdout, run_command

from chessbits import InputError, Verdict, pawns

STREAM = b"9 0\n3\n1 5 1\n1 6 1\n2 6\n"
NOT_UTF8_MESSAGE = "wrong layout at update 1: this is not UTF-8 text; save the answers as UTF-8"


@pytest.mark.parametrize(
    "answers",
    [
        b"Alice\nBob\nAlice\n",
        b"\xef\xbb\xbf Alice \t\r\n\r\nBob\r\nAlice",
        b"Alice\rBob\rAlice\x1a",
    ],
)
def test_verify_ignores_whitespace_and_line_terminators(backend, answers):
    assert pawns.verify(STREAM, answers, "winner") == Verdict("right: 3 answers")


@pytest.mark.parametrize(
    ("answers", "line_number", "message"),
    [
        (b"Alice\n\nAlice\n", 3, "wrong answer at update 2: expected 'Bob', got 'Alice'"),
        (b"Alice\nbob\n", 2, "wrong case at update 2: expected 'Bob', got 'bob'"),
        (b"Answers\nAlice\n", 1, "wrong answer at update 1: expected 'Alice', got 'Answers'"),
        (b"# a\nAlice\n", 1, "wrong answer at update 1: expected 'Alice', got '# a'"),
        (b'"Alice",\n', 1, "wrong answer at update 1: expected 'Alice', got '\"Alice\",'"),
        (b"Alice 5 1\n", 1, "wrong answer at update 1: expected 'Alice', got 'Alice 5 1'"),
        (b"Alice\0\n", 1, r"wrong answer at update 1: expected 'Alice', got 'Alice\x00'"),
        (b"Al\nBob\n", 1, "wrong answer at update 1: expected 'Alice', got 'Al'"),
        (b"Alice\nAl", 2, "wrong answer at update 2: expected 'Bob', got 'Al'"),
        (
            b"Alice\nBob\nAl",
            3,
            "missing output at update 3: expected 'Alice', but the output ends after 'Al'",
        ),
        (b"Alice\n", 2, "missing output at update 2: expected 'Bob', but the output ends"),
        (b"Alice\nBob\nAlice\nBob\n", 4, "extra output: 'Bob' follows the last answer"),
        (
            b"",
            1,
            "missing output at update 1: nothing was printed; a program must use standard "
            "input and output, not named files",
        ),
        (
            b"Alice Bob\n",
            1,
            "wrong layout at update 1: each answer needs its own line: 'Alice Bob'",
        ),
        pytest.param(
            b"Alice\n" + b"Bob" * 400_000,
            2,
            "wrong layout: each answer needs its own line: the line is longer than 1 MiB, "
            "which is the limit",
            id="long line",
        ),
        ("Alice\n".encode("utf-16"), 1, NOT_UTF8_MESSAGE),
        ("Bob\n".encode("utf-16-be"), 1, NOT_UTF8_MESSAGE),
    ],
)
def test_verify_error_messages(backend, answers, line_number, message):
    verdict = pawns.verify(STREAM, answers, "winner")
    assert str(verdict) == f"line {line_number}: {message}"
    assert not verdict


@pytest.mark.parametrize("stream", [STREAM + b"2 5\n", STREAM[:-4]])
def test_verify_raises_on_invalid_stream(stream):
    with pytest.raises(InputError, match="declared"):
        pawns.verify(stream, b"Alice\nBob\nAlice\n", "winner")


@pytest.mark.parametrize(
    ("rule", "update_count", "has_notice"),
    [("gap-xor", 9, False), ("gap-xor", 10, True), ("winner", 1000, False)],
)
def test_verify_notes_constant_answers(backend, rule, update_count, has_notice):
    stream = pawns.Stream(100, update_count)
    verdict = pawns.verify(stream, pawns.solve(stream, rule), rule)
    assert verdict
    assert verdict.message.splitlines()[0] == f"right: {update_count} answers"
    assert ("every expected answer is Alice" in verdict.message) == has_notice


def test_verify_progress_counts_stream_bytes():
    amounts = []
    assert pawns.verify(STREAM, b"Bob\n" * 3, "gap-xor", progress=amounts.append)
    assert sum(amounts) == len(STREAM)


def test_verify_command(tmp_path):
    stream_path = tmp_path / "a.in"
    stream_path.write_bytes(STREAM)
    answers_path = tmp_path / "a.out"
    answers_path.write_bytes(b"Bob\n" * 3)
    arguments = "pawns", "verify"
    stdout = get_command_stdout(*arguments, "gap-xor", stream_path, answers_path)
    assert stdout == "right: 3 answers\n"
    assert run_command(*arguments, "winner", stream_path, stdin=b"Bob\n" * 3).returncode == 1
    stderr = get_command_error(*arguments, "winner", "-", answers_path, stdin=b"9 0\n1\n2 4\n")
    assert stderr.startswith("chessbits: standard input, line 3: ")
    assert "only one of" in get_command_error(*arguments, "winner", "-")
