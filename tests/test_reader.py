"""The reader and the comparison with expected output."""

import io
import os
import pickle
import re
import threading
import time
from itertools import batched, takewhile
from operator import eq

import pytest
from helpers import ShortReadStream, posix_only, run_on_both_backends
from hypothesis import given
from hypothesis import strategies as st

from chessbits import InputError
from chessbits._io.blocks import MAX_LINE_BYTES
from chessbits._io.expected_output import ExpectedOutput
from chessbits._io.reader import WHITESPACE, Reader

pytestmark = pytest.mark.kernels

FUZZ_TOKENS = [
    *"0017+-aZ@`|# ()[]{}\t,;\"'\n\n\r\x1a\x1c:\ufeff\xa0\xe9",
    *("\r\n", " -0", "12 34\n" * 40),
]
texts = st.lists(st.sampled_from(FUZZ_TOKENS)).map("".join)
read_sizes = st.sampled_from([1, 2, 3, 7, 10**6])
line_lists = st.lists(st.sampled_from([b"1\n", b"12\n", b"1 2\n", b"9" * 70 + b"\n"]))


def read_records(source, **options):
    """Return the (line number, fields) of each line, and the line number at EOF."""
    reader = Reader(source, **options)
    records = [(reader.line_number, fields) for fields in iter(reader.read_fields, [])]
    return records, reader.line_number


def read_records_naively(text):
    lines = io.StringIO(text, newline=None).readlines()
    records = []
    for line_number, line in enumerate(lines, 1):
        fields = re.findall("[^][(){}\n \t,;\"'\x1a\ufeff\xa0]+", line.partition("#")[0])
        fields = [re.sub(r"^(?:\+|(-))?0*(?=[0-9])", r"\1", field) for field in fields]
        if fields:
            records.append((line_number, fields))
    return records, len(lines) + 1


@given(texts, read_sizes)
def test_read_fields_matches_naive_reader(backend, text, read_size):
    assert read_records(ShortReadStream(text.encode(), read_size)) == read_records_naively(text)


def test_read_fields_strips_signs_and_leading_zeros(backend):
    records, _ = read_records(b"-02 -000 -0 +007 00 -0x --01 -+01 1-02 +-01\n-0010\n")
    assert records == [
        (1, ["-2", "-0", "-0", "7", "0", "-0x", "--01", "-+01", "1-02", "+-01"]),
        (2, ["-10"]),
    ]


@given(st.binary())
def test_normalize_lines_backends_match(data):
    compiled, pure = run_on_both_backends(lambda: Reader(data, allow_comments=False).peek_block())
    assert compiled == pure


def test_reader_keeps_punctuation_that_is_not_separator(backend):
    records = read_records(b' "a", #b\n', separators=WHITESPACE, allow_comments=False)
    assert records == ([(1, ['"a",', "#b"])], 2)


def test_reader_stops_early_in_long_line():
    file = io.BytesIO(b"\n\n" + b"1" * 50_000_000)
    with pytest.raises(InputError, match=r"^line 3: the line is longer than 1 MiB, which is the"):
        read_records(file)
    assert file.tell() < 2 * MAX_LINE_BYTES


@pytest.mark.parametrize("terminator", [b"\n", b"\r\n", b"\r", b""])
def test_reader_line_length_limit_is_exact(terminator):
    assert read_records(b"7".ljust(MAX_LINE_BYTES) + terminator) == ([(1, ["7"])], 2)
    with pytest.raises(InputError, match="longer than 1 MiB"):
        read_records(b"7".ljust(MAX_LINE_BYTES + 1) + terminator)


@pytest.mark.parametrize(
    ("data", "read_size", "expected_byte_count"),
    [(b"1\r2\r3", 4, 4), (b"1\r2\r3\n", 2, 4), (b"1\n2\n3", 2, 2)],
)
def test_read_fields_returns_once_line_is_complete(data, read_size, expected_byte_count):
    byte_counts = []
    reader = Reader(ShortReadStream(data, read_size), byte_counts.append)
    assert (reader.read_fields(), sum(byte_counts)) == (["1"], expected_byte_count)


def test_read_fields_reads_buffered_file_once():
    class SingleReadStream(io.RawIOBase):
        lines = iter([b"1\n"])
        readable = staticmethod(lambda: True)

        def readinto(self, buffer):
            buffer[:2] = next(self.lines)
            return 2

    assert Reader(io.BufferedReader(SingleReadStream())).read_fields() == ["1"]


def test_reader_os_error_names_file(tmp_path):
    path = tmp_path / "file"
    with open(path, "wb") as file, pytest.raises(OSError, match="read") as error:
        read_records(file)
    assert error.value.filename == str(path)


def test_input_error_survives_pickling():
    error = pickle.loads(pickle.dumps(InputError(3, "too few", "a.in")))
    assert (error.args, str(error)) == ((3, "too few"), "a.in, line 3: too few")


def test_reader_splits_long_lines_at_commas(tmp_path):
    path = tmp_path / "data"
    path.write_bytes(b"\n" + b"1234, " * 500_000 + b"5\n6")
    with pytest.raises(InputError, match="longer than 1 MiB"):
        read_records(path)
    records, eof_line_number = read_records(path, split_long_lines=True)
    line_numbers = [line_number for line_number, _ in records]
    assert len(records) < 6
    assert [field for _, fields in records for field in fields] == ["1234"] * 500_000 + ["5", "6"]
    assert (set(line_numbers[:-1]), line_numbers[-1], eof_line_number) == ({2}, 3, 4)
    with pytest.raises(InputError, match="longer than 1 MiB"):
        read_records(b"1," + b"2" * 2 * MAX_LINE_BYTES, split_long_lines=True)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("1 2\r\n", "utf-16"),
        ("1 2\r\n", "utf-16-le"),
        ("# a\r\n", "utf-16"),
        ("# a\r\n", "utf-16-le"),
        ("1 caf\xe9", "latin-1"),
    ],
)
def test_read_fields_rejects_other_encodings(text, encoding):
    reader = Reader(text.encode(encoding))
    reader.skip_header_lines()
    with pytest.raises(InputError, match=r"^line 1: this is not UTF-8 text$"):
        reader.read_fields()


@pytest.mark.parametrize("source", [io.StringIO("1 2\n"), 5], ids=type)
def test_reader_rejects_text_file_and_other_types(source):
    with pytest.raises(TypeError, match=f"binary file, not {type(source).__name__}"):
        read_records(source)


def test_reader_progress_sums_to_file_size(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"1234567 89\r\n" * 30_000)
    byte_counts = []
    reader = Reader(path, byte_counts.append)
    while block := reader.peek_block():
        reader.consume_bytes(len(block))
    assert sum(byte_counts) == 360_000


def read_non_blocking_pipe(read_descriptor, write_descriptor, buffering):
    """Return the records that are read while another thread slowly writes two lines."""
    os.set_blocking(read_descriptor, False)

    def write_lines():
        for line in b"1\n", b"2\n":
            time.sleep(0.1)
            os.write(write_descriptor, line)
        os.close(write_descriptor)

    threading.Thread(target=write_lines).start()
    with open(read_descriptor, "rb", buffering) as file:
        return read_records(file)


@posix_only
@pytest.mark.parametrize("buffering", [0, -1])
def test_reader_reads_non_blocking_pipe_to_eof(buffering):
    assert read_non_blocking_pipe(*os.pipe(), buffering) == ([(1, ["1"]), (2, ["2"])], 3)


@posix_only
def test_reader_waits_on_descriptor_past_select_limit():
    import fcntl
    import resource

    original_limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (2048, original_limits[1]))
    try:
        read_descriptor, write_descriptor = os.pipe()
        high_descriptor = fcntl.fcntl(read_descriptor, fcntl.F_DUPFD, 1500)
        os.close(read_descriptor)
        records = read_non_blocking_pipe(high_descriptor, write_descriptor, buffering=-1)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, original_limits)
    assert records == ([(1, ["1"]), (2, ["2"])], 3)


@given(line_lists, line_lists, line_lists, read_sizes, st.integers(1, 9))
def test_skip_matching_lines_stops_at_first_difference(
    prefix, expected_suffix, actual_suffix, read_size, lines_per_chunk
):
    expected_lines = prefix + expected_suffix
    actual_lines = prefix + actual_suffix
    match_count = sum(takewhile(bool, map(eq, expected_lines, actual_lines, strict=False)))
    chunks = batched(expected_lines, lines_per_chunk, strict=False)
    expected = ExpectedOutput((b"".join(lines), len(lines)) for lines in chunks)
    reader = Reader(ShortReadStream(b"".join(actual_lines), read_size))
    expected.skip_matching_lines(reader)
    assert expected.count_consumed_lines() == match_count
    assert expected.peek_line() == b"".join(expected_lines[match_count:][:1]).strip()
    assert reader.peek_line() == b"".join(actual_lines[match_count:][:1]).strip()
