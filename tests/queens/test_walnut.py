"""Tests of `export`."""

import errno
import os
import re

import pytest
from queens_oracles import compute_zeckendorf_digits, floor_divide_by_phi

from chessbits import queens

AUTOMATON_PATH = "Word Automata Library/GQ.txt"
SCRIPT_PATH = "Command Files/greedy_queens.txt"


@pytest.fixture
def output_directory(tmp_path):
    queens.export(tmp_path / "new")
    return tmp_path / "new"


def test_export_automaton_and_script_formulas_compute_queens(output_directory):
    number_system, *paragraphs = (output_directory / AUTOMATON_PATH).read_text().split("\n\n")
    assert number_system == "msd_fib"
    outputs = {}
    transitions = {}
    for paragraph in paragraphs:
        state_line, *transition_lines = paragraph.splitlines()
        state, output = state_line.split()
        outputs[state] = output
        transitions[state] = dict(line.split(" -> ") for line in transition_lines)
    script = (output_directory / SCRIPT_PATH).read_text()
    equations = re.findall(r"@(\d+) & y\+(\d)=([rs])\+(\d)", script)
    formulas = {
        output: (variable, int(right_addend) - int(left_addend))
        for output, left_addend, variable, right_addend in equations
    }
    assert set(formulas) == set(outputs.values())
    for column, row in [*enumerate(queens.greedy(20_000)), (10**100, queens.term(10**100))]:
        state = "0"
        for digit in compute_zeckendorf_digits(column):
            state = transitions[state][str(digit)]
        variable, offset = formulas[outputs[state]]
        parent = floor_divide_by_phi(column + 1)
        assert row == {"r": parent, "s": column + parent}[variable] + offset


def test_export_script_has_one_command_per_line_and_no_undefined_name(output_directory):
    defined_names = set()
    eval_count = 0
    for line in filter(None, (output_directory / SCRIPT_PATH).read_text().split("\n")):
        # Walnut ends a command at the first colon or semicolon, even within quotes.
        command, name, body = re.fullmatch(r'(\w+) (\w+) [^":;]*"([^":;]*)":', line).groups()
        if command != "macro":
            assert set(re.findall(r"\$(\w+)", body)) <= defined_names
        defined_names.add(name)
        eval_count += command == "eval"
    assert eval_count == 8


def test_export_preserves_existing_file_on_write_error(output_directory, monkeypatch):
    def raise_disk_full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = output_directory / AUTOMATON_PATH
    path.write_text("earlier contents")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(OSError, match="No space left"):
        queens.export(output_directory)
    assert path.read_text() == "earlier contents"
    assert list(path.parent.iterdir()) == [path]
