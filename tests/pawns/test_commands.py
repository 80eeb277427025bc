"""`chessbits pawns winner`, `gap-xor`, `explain` and `generate`."""

import subprocess

import pytest
from helpers import get_command_error, get_command_stdout, run_command, start_command

from chessbits import pawns

STREAM = b"9 1\n5 1\n2\n1 6 1\n2 5\n"


def test_winner_prints_answers_before_invalid_line(backend, tmp_path):
    (tmp_path / "updates.txt").write_text("20 0\n2\n1 12 1\n1 12 2\n")
    process = run_command("pawns", "winner", "updates.txt", "--moves", cwd=tmp_path)
    assert (process.returncode, process.stdout) == (2, b"Alice 12 1\n")
    assert process.stderr == b"chessbits: updates.txt, line 4: cell 12 already holds a pawn\n"


def test_gap_xor_answers_each_line_on_arrival(backend):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with start_command("pawns", "gap-xor", "--values", **pipes) as process:
        for request, answer in (b"20 1\n3 1\n2\n1 7 1\n1 1", b"3\n"), (b"2 1\n", b"7\n"):
            process.stdin.write(request)
            assert process.stdout.readline() == answer
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("options", "stream", "title"),
    [
        ([], STREAM, "after update 2 of 2, which empties cell 5: 1 pawn on 9 cells"),
        (["--update", 0], STREAM, "at the start: 1 pawn on 9 cells"),
        ([], b"9 0\n0\n", "at the start: 0 pawns on 9 cells"),
    ],
)
def test_explain_selects_update(options, stream, title):
    assert get_command_stdout("pawns", "explain", *options, stdin=stream).splitlines()[0] == title


def test_explain_prints_diagram_table_and_winner():
    assert get_command_stdout("pawns", "explain", "--update", 1, stdin=STREAM).splitlines() == [
        "after update 1 of 2, which adds cell 6: 2 pawns on 9 cells",
        ". . . . 1 1 . . .",
        "cell  colour  gap  rank     XOR so far",
        "   5       1    4     2              0",
        "   6       1    0     1  *           0",
        "the gaps of odd rank (*) give the value 0",
        "Bob wins, whatever Alice does",
    ]


def test_generate_passes_every_option():
    options = {"pawns": 3, "updates": 40, "cells": 99, "seed": 5, "rule": "gap-xor"}
    for shape in "steered", "sorted":
        arguments = [f"--{name}={value}" for name, value in options.items()]
        actual = get_command_stdout("pawns", "generate", *arguments, "--shape", shape)
        assert actual.encode() == bytes(pawns.Stream(**options, shape=shape))


def test_help_defines_both_rules():
    help_text = get_command_stdout("pawns", "--help")
    assert "\n  winner   who wins the game." in help_text
    assert "\n  gap-xor  what the editorial prints" in help_text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gap-xor --moves", "unrecognized arguments"),
        ("winner --moves --values", "not allowed with"),
        ("generate --pawns 5 --cells 4", "5 pawns do not fit on 4 cells"),
        ("explain --update 3", "update must be at most 2, not 3"),
    ],
)
def test_invalid_arguments_print_error(arguments, message):
    assert message in get_command_error("pawns", *arguments.split(), stdin=STREAM)
