"""`stress` with no program must detect an incorrect kernel."""

import re

import pytest
from helpers import run_command

from chessbits import pawns
from chessbits._kernels import pawns_board
from chessbits.pawns._stress import kernel_check


class FaultyBoard:
    """The real kernel, with one injected bug that appears from seven pawns on."""

    def __init__(self, board, injected_bug):
        self._board = board
        self._injected_bug = injected_bug

    def __getattr__(self, name):
        return getattr(self._board, name)

    def __len__(self):
        return len(self._board)

    def _has_bug(self, bug):
        return self._injected_bug == bug and len(self._board) >= 7

    @property
    def value(self):
        return self._board.value ^ self._has_bug("value")

    def find_winning_move(self):
        return (1, 1) if self._has_bug("move") else self._board.find_winning_move()

    def get_keys(self):
        keys = self._board.get_keys()
        return keys[1:] if self._has_bug("pawns") else keys

    def apply_updates(self, keys, results, find_moves=False):
        for index in range(len(keys)):
            offset = 2 * index if find_moves else index
            if not self._board.apply_updates(keys[index : index + 1], results[offset:], find_moves):
                return index
            results[offset] ^= 2 * self._has_bug("move" if find_moves else "value")
        return len(keys)


@pytest.mark.parametrize(
    ("rule", "injected_bug", "max_fallback_lines", "detail_pattern"),
    [
        ("winner", "value", 32, r"expected '\d+', got '\d+'"),
        ("gap-xor", "value", 32, r"expected '\d+', got '\d+'"),
        ("winner", "move", 32, r"expected .*, got 'Alice \d+ \d+'"),
        ("gap-xor", "value", 0, r"expected value and move \(\d+, None\), got \(\d+, None\)"),
        ("winner", "move", 0, r"expected value and move .*, got \(\d+, \(1, 1\)\)"),
        ("winner", "pawns", 0, "the board contains the wrong pawns"),
    ],
)
def test_stress_detects_faulty_kernel(
    monkeypatch, rule, injected_bug, max_fallback_lines, detail_pattern
):
    def make_faulty_board(is_staircase):
        return FaultyBoard(real_board_class(is_staircase), injected_bug)

    real_board_class = pawns_board.PawnBoard
    monkeypatch.setattr(pawns_board, "PawnBoard", make_faulty_board)
    monkeypatch.setattr(kernel_check, "_MAX_FALLBACK_LINES", max_fallback_lines)
    failure = pawns.stress(rule, inputs=[bytes(pawns.Stream(2, 30, shape="sorted"))]).failure
    assert (failure.fault.kind, failure.fault.update) == ("wrong answer", 1)
    assert re.fullmatch(detail_pattern, failure.fault.detail)
    assert (failure.smallest.count(b"\n"), failure.expected.count(b"\n")) == (9, 1)


@pytest.mark.parametrize(
    ("line_count", "expected_formats"),
    [(2000, ["values", "moves"]), (2001, ["values"]), (50_000, ["values"]), (50_001, [])],
)
def test_check_kernel_uses_fallback_for_short_streams(monkeypatch, line_count, expected_formats):
    def record_format(_text, _rule, answer_format):
        formats.append(answer_format)
        return []

    formats = []
    monkeypatch.setattr(kernel_check, "iter_answer_chunks", record_format)
    assert pawns.stress("winner", inputs=[pawns.Stream(line_count, 0)])
    assert formats == expected_formats


@pytest.mark.parametrize(("max_interval", "compared_count"), [(4, 75), (3, 100)])
def test_check_kernel_limits_checkpoint_interval(monkeypatch, max_interval, compared_count):
    class CountingPosition(kernel_check.ReferencePosition):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            positions.append(self)

    positions = []
    monkeypatch.setattr(kernel_check, "ReferencePosition", CountingPosition)
    monkeypatch.setattr(kernel_check, "_MAX_FALLBACK_LINES", 0)
    monkeypatch.setattr(kernel_check, "_MAX_CHECKPOINT_INTERVAL", max_interval)
    report = pawns.stress("winner", inputs=[pawns.Stream(5, 300)])
    assert report
    assert len(positions) == 1 + compared_count  # the initial position too
    assert f"{compared_count} of 300 positions were compared" in str(report)


def test_check_kernel_reference_handles_empty_board_and_first_cell(monkeypatch):
    monkeypatch.setattr(kernel_check, "_MAX_FALLBACK_LINES", 0)
    assert pawns.stress("winner", inputs=[b"1 0\n2\n1 1 1\n2 1\n"])


@pytest.mark.parametrize("rule", pawns.RULES)
def test_kernel_matches_fallback(rule):
    options = "--pawns", 300, "--updates", 300, "--cases", 30, "--jobs", 2, "--seed", 4
    process = run_command("pawns", "stress", rule, *options)
    assert (process.returncode, process.stdout) == (0, b"passed: 30 cases, with seed 4\n")


@pytest.mark.parametrize("rule", pawns.RULES)
def test_kernel_matches_reference_on_long_stream(rule):
    assert pawns.stress(rule, pawns=20_000, updates=60_000, cells=10**18, cases=1, seed=1)


@pytest.mark.parametrize("rule", pawns.RULES)
def test_kernel_matches_reference_on_every_template(monkeypatch, rule):
    monkeypatch.setattr(kernel_check, "_MAX_FALLBACK_LINES", 0)
    monkeypatch.setattr(kernel_check, "_CHECKPOINT_COUNT", 5)
    assert pawns.stress(rule, pawns=50, updates=200, seed=1)
