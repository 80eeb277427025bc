"""The summary and the tail of standard error."""

from itertools import batched

import pytest
from process_helpers import make_python_command, run_program

from chessbits._process import decode_lines
from chessbits._process.stderr import StderrCollector


def collect_stderr(data, chunk_size=1 << 16):
    collector = StderrCollector()
    for chunk in batched(data, chunk_size, strict=False):
        collector.add_chunk(bytes(chunk))
    return collector.collect_lines(), collector.tail


def test_run_program_keeps_first_last_and_diagnostic_lines():
    code = "filler = '.\\n' * 10**6\n"
    code += "sys.stderr.write(f'first\\n{filler}a.c:1: runtime error: x\\n{filler}last')"
    result, _ = run_program(make_python_command(code))
    assert result.fault is None
    assert result.stderr_lines == [b"first", b".", b"a.c:1: runtime error: x", b"last"]
    assert decode_lines(result.stderr_tail)[-2:] == [".", "last"]


@pytest.mark.parametrize("chunk_size", [1, 7, 1 << 16])
def test_collector_limits_line_count(chunk_size):
    plain_lines = [b"x" * length for length in range(1, 32)]
    diagnostics = [b"runtime error: " + line for line in plain_lines]
    lines, _ = collect_stderr(b"\n".join(plain_lines + diagnostics), chunk_size)
    assert lines == plain_lines[:30] + diagnostics[:30]


def test_collector_limits_lines_that_differ_only_in_digits():
    lines, _ = collect_stderr(b"took 1\ntook 1\ntook 22\ntook 3\ntook 4\noverflow\n")
    assert lines == [b"took 1", b"took 22", b"took 3", b"overflow"]


def test_collector_limits_line_length_and_tail():
    line_end = b"a" + b"b" * 399
    lines, tail = collect_stderr(b"." * (2**16 - 200) + line_end)  # it spans two chunks
    assert (lines, len(tail)) == ([line_end], 2000)


def test_collector_finds_diagnostic_across_chunks():
    data = b".\n" * (2**16 - 2) + b"AddressSanitizer\n" + b".\n" * 2000
    lines, _ = collect_stderr(data)
    assert lines == [b".", b"AddressSanitizer"]


@pytest.mark.parametrize(("offset", "is_found"), [(2**24 - 2, True), (2**24, False)])
def test_collector_searches_first_16_mebibytes(offset, is_found):
    collector = StderrCollector()
    for chunk in b"\n" * offset, b"Sanitizer\n", b"\n" * 2000:
        collector.add_chunk(chunk)
    assert bool(collector.collect_lines()) == is_found


def test_decode_lines_replaces_invalid_bytes():
    assert decode_lines(b"a \r\n\xff") == ["a", "\N{REPLACEMENT CHARACTER}"]
