"""In each type of input, every record is either read or rejected: none is skipped."""

import gzip
import re
import string
from contextlib import suppress
from random import Random

import pytest
from helpers import (
    ShortReadStream,
    capture_output,
    get_command_error,
    get_command_stdout,
    run_command,
)

from chessbits import InputError, Verdict, bishops, pawns, queens
from chessbits._io.reader import Reader
from chessbits.bishops._queries import read_queries

HEADER_HINT = "; if this line is not data, a # in front would make it a comment\n"
STREAM = b"9 1\n5 1\n1\n1 6 1\n"
INPUT_AND_OUTPUT = {
    "queens verify": (b"0 0\n1 2\n", "right: 2 terms of A275895, n = 0 to 1\n"),
    "bishops count": (b"8 6\n4 4\n", "5599888\n260\n"),
    "pawns winner": (STREAM, "Bob\n"),
}
HEADER_LINES = [
    *("n,k", "Sample input 1", "Greedy queens, 2026", "A275895", "Column1;Column2", "a(n)"),
    *("Table of n, a(n) for n = 0..10000", "First terms 0-9999", "Größe und 1 Zahl", "-----"),
    *("Exported on 2027-01-04", "Exported on 04.01.2027 09:05", "Exported on 1/4/27"),
]
DATA_LINES = [
    *("8:6", "8/6", "8b6", "n=8 k=6", "Sample 1", "Sample input 1 2", "2nd try", "ab 1b2"),
    *("5", "a -5", "1.5 x", "1e9+7", "3x4", "3\xd74", ".5", "\u0663"),
    *("0 7 (corrected by hand)", "7 is the first term", "the usual board size 8 6"),
    *("n=8 k=6 on the usual board", "Exported on 2027-01-04 8", "the usual board 8:6"),
]
STANDARD_ERROR_VALUES = ["#N/A", "#REF!", "#DIV/0!", "#NAME?", "#VALUE!", "#NUM!"]
TRANSLATED_ERROR_VALUES = ["#NV", "#¡VALOR!", "#WERT!", "#ИМЯ?", "#N/B", "#\u041d/Д", "########"]
WORDS = ["the", "usual", "Board", "corrected", "by", "hand", "A275895", "Größe", "(row)", "n", "k="]
INPUT_TYPES = ["b-file", "queries", "stream"]


@pytest.mark.parametrize("line", HEADER_LINES + DATA_LINES)
def test_skip_header_lines_skips_only_headers(backend, line):
    reader = Reader(b"Gr\xf6\xdfe\n\n%s\n1 2\nend" % line.encode())
    reader.skip_header_lines()
    reader.read_line()
    assert reader.line_number == (4 if line in HEADER_LINES else 3)


@pytest.mark.parametrize("command", INPUT_AND_OUTPUT)
def test_header_lines_do_not_change_result(backend, command):
    data, expected = INPUT_AND_OUTPUT[command]
    header = "".join(f"{line}\n" for line in HEADER_LINES).encode()
    assert get_command_stdout(*command.split(), stdin=header + data) == expected


@pytest.mark.parametrize(
    ("command", "stdin"),
    [
        *(("bishops count", b"%s\n4 4" % line) for line in (b"8:6", b"8/6", b"8b6", b"n=8 k=6")),
        ("bishops count", b"8 6 (the usual board size)\n4 4"),
        ("bishops count", b"n=8 k=6 on the usual board\n4 4"),
        ("bishops list", b"8:6\n4 4"),
        ("queens verify", b"0 7 (corrected by hand)\n1 2\n2 4"),
        ("queens verify", capture_output(queens.write, 40).replace(b" ", b":99", 39)),
        ("pawns winner", b"9:2\n5 1\n2 2\n1\n1 3 1"),
    ],
    ids=range(10),
)
def test_malformed_first_line_is_rejected_with_hint(backend, command, stdin):
    stderr_text = get_command_error(*command.split(), stdin=stdin)
    assert stderr_text.startswith("chessbits: standard input, line 1: ")
    assert stderr_text.endswith(HEADER_HINT)


@pytest.mark.parametrize("command", INPUT_AND_OUTPUT)
def test_header_hint_is_omitted_after_first_record(command):
    first_line = INPUT_AND_OUTPUT[command][0].partition(b"\n")[0]
    assert "comment" not in get_command_error(*command.split(), stdin=first_line + b"\n8:6\n1 1\n")


@pytest.mark.parametrize("command", INPUT_AND_OUTPUT)
@pytest.mark.parametrize(
    "stdin",
    [
        gzip.compress(b"0 0\n1 2\n" * 99, mtime=0),
        b"version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 12345\n" % (b"4d" * 32),
        b"version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 12345\n" % (b"d4" * 32),
    ],
    ids=["gzip", "LFS pointer, line 2", "LFS pointer, line 3"],
)
def test_file_of_other_format_gets_no_hint(command, stdin):
    assert not re.search("comment|save", get_command_error(*command.split(), stdin=stdin))


@pytest.mark.parametrize("command", INPUT_AND_OUTPUT)
@pytest.mark.parametrize("stdin", [b"no numbers\nat all\n", b"# 8 6\n", b"[]"])
def test_text_without_records_is_rejected(backend, command, stdin):
    assert re.search("the (file|input) ends", get_command_error(*command.split(), stdin=stdin))


def test_blank_queries_give_no_output():
    assert get_command_stdout("bishops", "count", stdin=b"\xef\xbb\xbf \r\n\n") == ""


@pytest.mark.parametrize(
    "header", ["k,n", '"K";"N"', "k (bishops),n (side)", "bishops,size", "n_bishops\tBoard"]
)
def test_header_with_k_before_n_is_rejected(backend, header):
    stderr_text = get_command_error("bishops", "count", stdin=f"Queries\n{header}\n2,3\n".encode())
    assert "line 2: this header names k before n, but the order is 'n k'" in stderr_text


def test_header_with_n_before_k_is_skipped():
    stdin = b"Bishops on a board\nsize,bishops\n3,2\n"
    assert get_command_stdout("bishops", "count", stdin=stdin) == "26\n"


@pytest.mark.parametrize("value", STANDARD_ERROR_VALUES + TRANSLATED_ERROR_VALUES)
@pytest.mark.parametrize(
    "row", ["{0},4", "4,{0}", "{0},{0}", "4,4,{0}", "4\t{0}", "{0} 4", '"{0}"', "{0};4;a note"]
)
@pytest.mark.parametrize("prefix", [b"n,a\n", b"n,a\n0,0\n1,2\n"])
def test_error_value_in_record_is_rejected(backend, value, row, prefix):
    with pytest.raises(InputError, match="is a spreadsheet's error value") as error:
        queens.verify(prefix + row.format(value).encode() + b"\n0,0\n")
    assert error.value.line == prefix.count(b"\n") + 1
    assert value in error.value.cause


@pytest.mark.parametrize("value", STANDARD_ERROR_VALUES + TRANSLATED_ERROR_VALUES)
@pytest.mark.parametrize("read_size", [1, 1000])
def test_error_value_is_rejected_on_own_line_among_terms(backend, value, read_size):
    source = ShortReadStream(f"#TODO!\n0\n2\n4\n{value}\n".encode(), read_size)
    with pytest.raises(InputError, match=r"^line 5: .* is a spreadsheet's error value"):
        queens.verify(source)


@pytest.mark.parametrize("value", STANDARD_ERROR_VALUES)
@pytest.mark.parametrize("command", INPUT_AND_OUTPUT)
def test_standard_error_value_is_rejected_on_own_line(value, command):
    stdin = f"{value}\n".encode() + INPUT_AND_OUTPUT[command][0]
    assert f"line 1: '{value}' is a spread" in get_command_error(*command.split(), stdin=stdin)


@pytest.mark.parametrize("row", ["#WERT!;", "#WERT!;1E+03", "#N/B;3", "#\u041d/Д;3", "########,6"])
def test_count_rejects_row_with_error_value(backend, row):
    stderr_text = get_command_error("bishops", "count", stdin=f"8;6\n{row}\n4;4".encode())
    assert re.search("line 2: .* is a spreadsheet's error value.*put a space after", stderr_text)


@pytest.mark.parametrize(
    "comment",
    [
        *("#8,6", "#8 6", "##8;6", "#(8, 6)", "#-1,2", '#"8","6"', "#", "#,", "# A,1"),
        *("#Todo,1", "#Проверка;3", "#N,K", "#TODO ", "#TODO, 5 more", ",#TODO fix this"),
    ],
)
def test_comment_resembling_row_is_skipped(backend, comment):
    stdin = f"8,6\n{comment}\n4,4".encode()
    assert get_command_stdout("bishops", "count", stdin=stdin) == "5599888\n260\n"


@pytest.mark.parametrize("comment", ["# TODO!", "#Todo", "#TODO 5 more", "#4", "#проверка", "#"])
def test_comment_among_terms_is_skipped(backend, comment):
    assert queens.verify(f"0 {comment}\n2\n{comment}\n4 {comment}\n{comment}".encode(), count=3)


def test_error_value_stops_answers_at_its_row(backend):
    process = run_command("bishops", "count", stdin=b"n,k\n8,6\n#N/A,4\n4,4")
    assert (process.returncode, process.stdout) == (2, b"5599888\n")
    assert b"line 3: '#N/A'" in process.stderr


@pytest.mark.parametrize(
    "comment", ["#TODO!", "#问题?", "\t#TODO!", "#TODO! 5 more terms", "# N/A", "#Why?", "#NVIDIA"]
)
def test_comment_resembling_error_value_is_skipped(backend, comment):
    text = f"{comment}\n0 0 # was #N/A\n{comment}\n1 2 #TODO!\n".encode()
    assert queens.verify(text) == Verdict("right: 2 terms of A275895, n = 0 to 1")


def test_strict_verify_treats_word_with_mark_as_comment(backend):
    assert queens.verify(b"#TODO!\n0 0\n#TODO!\n1 2\n", strict=True)
    verdict = queens.verify("#问题?\n0 0\n".encode(), strict=True)
    assert (verdict.line, "ASCII" in verdict.message) == (1, True)


@pytest.mark.parametrize(
    ("text", "term_count"),
    [
        (b"[0,\n 2,\n 4,\n 1]", 4),
        (b"[0, 2, 4]", 3),
        (b"{0, 2, 4}", 3),
        (b"(0, 0)\n(1, 2)\n(2, 4)", 3),
        (b"{{0, 0},\n {1, 2}}", 2),
        (b"[0, 2]", 2),
        *((b"# c\n0, 2\n\n".replace(b"\n", end), 2) for end in (b"\n", b"\r", b"\r\n")),
    ],
)
def test_brackets_separate_terms(backend, text, term_count):
    expected = Verdict(f"right: {term_count} terms of A275895, n = 0 to {term_count - 1}")
    assert queens.verify(text) == expected


def test_brackets_separate_fields_except_in_pawn_answers(backend):
    listing = "\n".join(map(str, bishops.placements(2, 2))).encode()
    assert bishops.verify(listing, 2, 2) == Verdict("right: 4 lines, in order")
    assert get_command_stdout("bishops", "count", stdin=b"[8, 6]\n[4, 4]") == "5599888\n260\n"
    assert pawns.solve(b"(9, 1)\n[5, 1]\n1\n{1, 6, 1}", "winner") == b"Bob\n"
    assert not pawns.verify(STREAM, b"[Bob]\n", "winner")


@pytest.mark.parametrize("text", [b"%S A275895 0,2,4", b'{"terms": [0, 2, 4]}', b"%1 = [0, 2, 4]"])
def test_other_text_formats_are_rejected_at_first_line(backend, text):
    with pytest.raises(InputError, match=r"^line 1: .* is not a decimal integer"):
        queens.verify(text)


def generate_records(input_type, random):
    """Return lines that would be a valid input if the first were skipped."""
    bound = 10 ** random.randint(1, 7)
    if input_type == "b-file":
        return capture_output(queens.write, 5, random.randrange(bound)).decode().splitlines()
    if input_type == "queries":
        return [f"{random.randrange(bound)} {k}" for k in range(5)]
    return [f"{random.randrange(bound)} {random.randrange(bound)}", *STREAM.decode().splitlines()]


def count_accepted_records(input_type, lines):
    """Return how many records were read, or None if the input was rejected or judged incorrect."""
    text = "\n".join(lines).encode()
    with suppress(InputError):
        if input_type == "queries":
            return len(list(read_queries(Reader(text))))
        if input_type == "stream":  # only the 4 records of STREAM give this answer
            return 4 if pawns.solve(text, "winner") == b"Bob\n" else None
        if verdict := queens.verify(text):
            return int(verdict.message.split()[1])
    return None


def mutate_line(line, random):
    """Insert, replace or delete one or two characters. A # is excluded, as it makes a comment."""
    characters = string.printable.replace("#", "") + "\xe9\xd7"
    for _ in range(random.randint(1, 2)):
        index = random.randint(0, len(line))
        replacement = random.choice([random.choice(characters), "x", ""])
        line = line[:index] + replacement + line[index + random.randint(0, 1) :]
    return line


def has_number(line):
    """Return whether some digit of `line` is outside all words, which begin with a letter."""
    tokens = re.findall(r"\w+", line)
    return any(re.search(r"\d", token) and not token[0].isalpha() for token in tokens)


@pytest.mark.parametrize("input_type", INPUT_TYPES)
def test_mutated_record_with_number_is_never_skipped(backend, input_type):
    random = Random(input_type)
    checked_count = 0
    for _ in range(1500):
        lines = generate_records(input_type, random)
        mutated_count = 1 if input_type == "stream" else random.randint(1, 3)
        prefix = "\n".join(mutate_line(line, random) for line in lines[:mutated_count])
        if numeric_count := sum(map(has_number, re.split("[\r\n]", prefix))):
            record_count = count_accepted_records(input_type, [prefix, *lines[mutated_count:]])
            assert record_count in (None, numeric_count + len(lines) - mutated_count), prefix
            checked_count += 1
    assert checked_count > 1000


@pytest.mark.parametrize("input_type", INPUT_TYPES)
def test_first_record_with_added_words_is_never_skipped(backend, input_type):
    random = Random(input_type)
    for _ in range(500):
        first_line, *other_lines = generate_records(input_type, random)
        assert count_accepted_records(input_type, other_lines) == len(other_lines)
        leading_words = random.choices(WORDS, k=random.randint(0, 6))
        trailing_words = random.choices(WORDS, k=random.randint(0 if leading_words else 1, 6))
        separator = random.choice([" ", ",", "\t", "; "])
        first_line = separator.join([*leading_words, *first_line.split(), *trailing_words])
        assert count_accepted_records(input_type, [first_line, *other_lines]) is None, first_line


def make_error_value(random):
    alphabet = random.choice(["WERTNAMZ", "ÉÓÜÇİ", "ЗНАЧИМЯД", "ΤΙΜΗΔΥ", "値名前参照", "قيمة", "#"])
    letters = "".join(random.choices(alphabet, k=random.randint(1, 7)))
    prefix = random.choice(["#", "#¡"])
    return prefix + letters + random.choice(["", "!", "/0", "/0!"])


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " ", ", ", '","', "\t\t"])
@pytest.mark.parametrize("input_type", [*INPUT_TYPES, "terms", "rows of terms", "listing"])
def test_record_with_error_value_is_never_skipped(backend, input_type, delimiter):
    terms = list(map(str, queens.terms(6)))
    lines, read_text = {
        "b-file": (capture_output(queens.write, 4).decode().splitlines(), queens.verify),
        "terms": (terms, queens.verify),
        "rows of terms": ([" ".join(terms[:3]), " ".join(terms[3:])], queens.verify),
        "queries": (["8 6", "4 4", "1E+03 2"], lambda text: list(read_queries(Reader(text)))),
        "stream": (STREAM.decode().splitlines(), lambda text: pawns.solve(text, "winner")),
        "listing": (["1 2", "1 3", "2 4", "3 4"], lambda text: bishops.verify(text, 2, 2)),
    }[input_type]

    def is_accepted(rows, terminator):
        quote = '"' if '"' in delimiter else ""
        text = terminator.join(f"{quote}{delimiter.join(row)}{quote}" for row in rows)
        with suppress(InputError):
            return bool(read_text(text.encode()))
        return False

    random = Random(input_type + delimiter)
    terminators = ["\n", "\r\n"]
    for terminator in terminators:
        assert is_accepted(map(str.split, lines), terminator)
    for _ in range(150):
        terminator = random.choice(terminators)
        rows = [line.split() for line in lines]
        row = random.choice(rows)
        for _ in range(random.randint(1, 2)):
            row[random.randrange(len(row))] = make_error_value(random)
        assert not is_accepted(rows, terminator), rows


def test_first_placement_with_added_words_is_never_skipped(backend):
    random = Random(0)
    listing = capture_output(bishops.write, 3, 2)
    for _ in range(200):
        # The rest is the whole listing, so skipping the first line would give a pass.
        fields = ["1", "2"]
        fields[:0] = random.choices(WORDS, k=random.randint(0, 4))
        fields += random.choices(WORDS, k=random.randint(1, 4))
        try:
            result = bishops.verify(" ".join(fields).encode() + b"\n" + listing, 3, 2)
        except InputError as error:
            result = error
        assert result.line == 1


@pytest.mark.parametrize(
    ("text", "strict"), [(b"0 1\n1 2\n", True), (b"0,0\n", True), (b"0 0\nx\n", False)]
)
def test_verify_closes_file_after_early_failure(tmp_path, monkeypatch, text, strict):
    path = tmp_path / "terms"
    path.write_bytes(text * 100_000)
    opened_files = []
    builtin_open = open

    def record_open(*arguments):
        opened_files.append(builtin_open(*arguments))
        return opened_files[-1]

    monkeypatch.setattr("builtins.open", record_open)
    try:
        result = queens.verify(path, strict=strict)
    except InputError as error:
        result = error  # its traceback keeps the reader alive
    assert result.line
    assert {file.closed for file in opened_files} == {True}
