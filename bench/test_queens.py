"""Benchmarks of the queens' functions and commands."""

import ctypes
import os
import subprocess
import timeit
from array import array
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import isqrt
from random import Random

import numpy as np
import pytest
from commands import (
    CHESSBITS,
    are_outputs_equal,
    format_mebibytes,
    make_chessbits_command,
    make_command,
    measure_peak_bytes,
)
from helpers import capture_output
from queens_helpers import TABLE_SEQUENCE_IDS

from chessbits import queens

B_FILE_VARIANTS = {
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "padded": lambda text: text.replace(b" ", b"    ").replace(b"\n", b" \n  "),
    "commas": lambda text: text.replace(b" ", b","),
    "quoted": lambda text: b'"' + text.replace(b" ", b'","').replace(b"\n", b'"\n"')[:-1],
    "blank lines": lambda text: text.replace(b"\n", b"\n\n"),
}


@pytest.fixture
def make_baseline_command(baselines):
    """A function that wraps the linear-time greedy in C, with the given arguments."""
    return partial(make_command, baselines / "queens_linear")


def test_greedy_automaton_and_baseline_match_on_billion_terms(make_baseline_command):
    greedy_command = [CHESSBITS, "queens", "list", "1e9", "--method", "greedy", "--format", "u64"]
    buffer = np.zeros(10**6, np.uint64)
    term_sum = 0
    with subprocess.Popen(greedy_command, stdout=subprocess.PIPE) as process:
        for start in range(0, 10**9, len(buffer)):
            queens.fill(buffer, start)
            assert process.stdout.read(buffer.nbytes) == buffer.tobytes()
            term_sum += int(buffer.sum())
    assert term_sum == int(make_baseline_command("1000000000 --sum")(subprocess.PIPE))


def test_list_greedy_method(compare_timings, report_figure, make_baseline_command):
    arguments = "queens list 1e9 --method greedy --format u64"
    compare_timings(
        f"`{arguments}`, per term",
        make_chessbits_command(arguments),
        unit_count=10**9,
        rounds=3,
        queens_linear=make_baseline_command("1000000000 --sum"),
    )
    report_figure("its peak memory, per term", f"{measure_peak_bytes(arguments) / 10**9:.2f} bytes")


@pytest.mark.parametrize("term_count", [2**15, 2**20])
def test_fill_at_random_starts(compare_timings, make_baseline_command, term_count):
    buffer = array("Q", bytes(8 * term_count))
    address, _ = buffer.buffer_info()
    random = Random(0)
    starts = [random.randrange(10**18) for _ in range(2**29 // term_count)]
    compare_timings(
        f"`fill`, {term_count:,} terms at random starts, per term",
        lambda: [queens.fill(buffer, start) for start in starts],
        unit_count=len(starts) * term_count,
        queens_linear=(make_baseline_command("100000000 --sum"), 10**8),
        memset=lambda: [ctypes.memset(address, 1, 8 * term_count) for _ in starts],
    )


def test_fill_on_two_threads(compare_timings):
    def fill_range(range_start):
        buffer = np.ones(2**18, np.uint64)
        for start in range(range_start, range_start + 2**30, len(buffer)):
            queens.fill(buffer, start)

    with ThreadPoolExecutor(2) as executor:
        compare_timings(
            "`fill` on two threads, 2¹⁸ terms per call, per term",
            lambda: list(executor.map(fill_range, (0, 2**30))),
            unit_count=2**31,
            **{"one thread": lambda: list(map(fill_range, (0, 2**30)))},
        )


def test_list_b_file(compare_timings, report_figure, make_baseline_command):
    assert are_outputs_equal(
        make_chessbits_command("queens list 1e7"), make_baseline_command("10000000")
    )
    compare_timings(
        "`queens list 5e8`, per line",
        make_chessbits_command("queens list 5e8"),
        unit_count=5 * 10**8,
        rounds=3,
        queens_linear=make_baseline_command("500000000"),
    )
    report_figure("its peak memory", format_mebibytes(measure_peak_bytes("queens list 5e8")))


def test_list_slowest_table_sequence(compare_timings):
    def measure_seconds(oeis_id):
        command = make_chessbits_command(f"queens list 1e8 --sequence {oeis_id}")
        return timeit.timeit(command, number=1)

    slowest_id = max(TABLE_SEQUENCE_IDS[1:], key=measure_seconds)
    compare_timings(
        f"`queens list 2e8` of {slowest_id}, the slowest with a table, per line",
        make_chessbits_command(f"queens list 2e8 --sequence {slowest_id}"),
        unit_count=2 * 10**8,
        rounds=3,
        A275895=make_chessbits_command("queens list 2e8"),
    )


@pytest.mark.parametrize("format", ["lines", "data"])
def test_list_without_indices(compare_timings, format):
    arguments = f"queens list 5e8 --format {format}"
    compare_timings(
        f"`{arguments}`, per term",
        make_chessbits_command(arguments),
        unit_count=5 * 10**8,
        **{"b-file": make_chessbits_command("queens list 5e8")},
    )


@pytest.mark.parametrize("function_name", ["array", "write", "at"])
@pytest.mark.parametrize("oeis_id", ["A275888", "A275892", "A275898"])
def test_derived_sequence_functions(compare_timings, oeis_id, function_name):
    count = 10**6
    indices = np.random.default_rng(0).integers(1, 10**9, count)
    functions = {
        "array": lambda: queens.array(count, 10**9, oeis_id),
        "write": lambda: queens.write(os.devnull, count, 10**9, oeis_id),
        "at": lambda: queens.at(indices, oeis_id),
    }
    label = f"`{function_name}` of {oeis_id}, per term"
    compare_timings(label, functions[function_name], unit_count=count)


def test_write_terms_past_64_bits(compare_timings):
    compare_timings(
        "`write` of A275897 from index 10¹⁰, per line",
        lambda: queens.write(os.devnull, 10**6, 10**10, "A275897"),
        unit_count=10**6,
        **{"from 10⁹": lambda: queens.write(os.devnull, 10**6, 10**9, "A275897")},
    )


def test_term_on_derived_sequence(compare_timings):
    consecutive_indices = range(10**9, 10**9 + 10**4)
    random_indices = Random(0).sample(range(10**9), len(consecutive_indices))
    compare_timings(
        "`term` of A275901, consecutive indices",
        lambda: [queens.term(index, "A275901") for index in consecutive_indices],
        unit_count=len(consecutive_indices),
        random=lambda: [queens.term(index, "A275901") for index in random_indices],
    )


def test_at_max_run_length_index(compare_timings):
    arguments = "queens at 1e8 --sequence A275887"
    compare_timings(f"`{arguments}`", make_chessbits_command(arguments))


def test_at_random_indices(compare_timings):
    index_array = np.random.default_rng(0).integers(10**17, 10**18, 10**6)
    index_list = index_array.tolist()
    assert queens.at(index_array).tolist() == list(map(queens.term, index_list))
    compare_timings(
        "`at`, random indices of 18 digits, per index",
        lambda: queens.at(index_array),
        unit_count=len(index_list),
        **{"a loop of `term`": lambda: list(map(queens.term, index_list))},
    )


def test_term_on_numpy_integers(compare_timings):
    index_array = np.random.default_rng(0).integers(10**17, 10**18, 10**5)
    numpy_indices = list(index_array)
    python_indices = index_array.tolist()
    compare_timings(
        "`term` of a NumPy integer",
        lambda: list(map(queens.term, numpy_indices)),
        unit_count=len(index_array),
        rounds=21,
        int=lambda: list(map(queens.term, python_indices)),
    )


@pytest.mark.parametrize("digit_count", [18, 100, 1000])
def test_term_by_digit_count(compare_timings, digit_count):
    random = Random(0)
    indices = [
        random.randrange(10 ** (digit_count - 1), 10**digit_count)
        for _ in range(200_000 // digit_count)
    ]
    compare_timings(
        f"`term(n)`, {digit_count} digits",
        lambda: list(map(queens.term, indices)),
        unit_count=len(indices),
        rounds=21,
        isqrt=lambda: [isqrt(5 * n * n) for n in indices],
    )


@pytest.mark.parametrize("arguments", ["queens at 7e99999", "queens list 50000"])
def test_command_on_both_backends(compare_timings, arguments):
    kernel_command = make_chessbits_command(arguments)
    fallback_command = make_chessbits_command(arguments, backend="pure")
    assert are_outputs_equal(kernel_command, fallback_command)
    compare_timings(f"`{arguments}`", kernel_command, fallback=fallback_command)


def test_verify_b_file(compare_timings, make_baseline_command, tmp_path):
    path = tmp_path / "terms"
    queens.write(path, 10**7)
    compare_timings(
        "`queens verify`, 10⁷ lines",
        make_chessbits_command("queens verify", input_path=path),
        **{"queens_linear writing": make_baseline_command("10000000")},
    )


def test_verify_data_line(compare_timings):
    data_text = capture_output(queens.write, 10**5, format="data")
    lines_text = capture_output(queens.write, 10**5, format="lines")
    compare_timings(
        "`verify` of a DATA line of 10⁵ terms, per term",
        lambda: queens.verify(data_text),
        unit_count=10**5,
        lines=lambda: queens.verify(lines_text),
    )


def test_verify_array(compare_timings):
    terms = queens.array(10**7)
    compare_timings("`verify` of an array, per term", lambda: queens.verify(terms), len(terms))


def test_verify_zero_padded_negative_terms(compare_timings):
    text = capture_output(queens.write, 10**6, sequence="A065185")
    padded_text = text.replace(b"-", b"-0")
    assert queens.verify(padded_text, "A065185", count=10**6)
    compare_timings(
        "`verify` of A065185 with terms such as `-02`, per line",
        lambda: queens.verify(padded_text, "A065185"),
        unit_count=10**6,
        unpadded=lambda: queens.verify(text, "A065185"),
    )


def test_verify_strict(compare_timings, tmp_path):
    path = tmp_path / "terms"
    queens.write(path, 5 * 10**6, header=True)
    assert queens.verify(path, strict=True)
    compare_timings(
        "a strict `verify`, per line",
        lambda: queens.verify(path, strict=True),
        unit_count=5 * 10**6,
        default=lambda: queens.verify(path),
    )


@pytest.mark.parametrize("variant", B_FILE_VARIANTS)
def test_verify_unnormalized_b_file(compare_timings, tmp_path, variant):
    normalized_path = tmp_path / "normalized"
    variant_path = tmp_path / "variant"
    queens.write(normalized_path, 5 * 10**6)
    variant_path.write_bytes(B_FILE_VARIANTS[variant](normalized_path.read_bytes()))
    assert queens.verify(variant_path) == queens.verify(normalized_path)
    compare_timings(
        f"`verify` of a b-file, {variant}, per line",
        lambda: queens.verify(variant_path),
        unit_count=5 * 10**6,
        normalized=lambda: queens.verify(normalized_path),
    )
