"""The pawns' commands and classes, against the contest baseline and against each other."""

import subprocess
from typing import NamedTuple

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
from pawns_oracles import parse_stream

from chessbits import pawns


class StreamOptions(NamedTuple):
    shape: str
    pawn_count: str
    update_count: str

    def __str__(self):
        return f"{self.shape}, {self.pawn_count} + {self.update_count}"

    def format_generate_arguments(self):
        sizes = f"--pawns {self.pawn_count} --updates {self.update_count}"
        return f"pawns generate {sizes} --shape {self.shape}"


LONG_STREAM = StreamOptions("uniform", "1e6", "1e7")
STEERED_STREAM = StreamOptions("steered", "1e6", "3e6")
CONTEST_STREAM = StreamOptions("uniform", "1e5", "1e5")
LARGE_STREAMS = [
    LONG_STREAM,
    *(StreamOptions(shape, "1e6", "3e6") for shape in pawns.SHAPES if shape != "uniform"),
]


@pytest.fixture
def stream_path(options, tmp_path):
    path = tmp_path / "stream"
    make_chessbits_command([*options.format_generate_arguments().split(), "-o", path])()
    yield path
    path.unlink()


def make_random_game(pawn_count):
    random = np.random.default_rng(0)
    positions = random.choice(10**9, pawn_count, replace=False) + 1
    game = pawns.Game()
    game.update(positions, random.integers(1, 6, pawn_count))
    return game


def measure_winner_peak_bytes(options):
    """Return the peak memory of `pawns winner`, with the stream piped from `pawns generate`."""
    command = [CHESSBITS, *options.format_generate_arguments().split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as generator:
        return measure_peak_bytes("pawns winner", generator.stdout)


@pytest.mark.parametrize("rule", pawns.RULES)
@pytest.mark.parametrize("options", [*LARGE_STREAMS, CONTEST_STREAM], ids=str)
def test_solver_against_contest_baseline(compare_timings, baselines, stream_path, options, rule):
    def make_commands(arguments):
        return (
            make_chessbits_command(f"pawns {arguments}", input_path=stream_path),
            make_command(baselines / "pawns_contest", arguments, input_path=stream_path),
        )

    assert are_outputs_equal(*make_commands(f"{rule} --values"))
    chessbits_command, baseline_command = make_commands(rule)
    compare_timings(
        f"`pawns {rule}`, {options}",
        chessbits_command,
        rounds=9 if options == CONTEST_STREAM else 1,
        pawns_contest=baseline_command,
    )


@pytest.mark.parametrize("rule", pawns.RULES)
@pytest.mark.parametrize("options", [CONTEST_STREAM], ids=str)
def test_solver_against_fallback(compare_timings, stream_path, options, rule):
    compare_timings(
        f"`pawns {rule}`, {options}",
        make_chessbits_command(f"pawns {rule}", input_path=stream_path),
        rounds=1,
        fallback=make_chessbits_command(f"pawns {rule}", input_path=stream_path, backend="pure"),
    )


@pytest.mark.parametrize("options", [LONG_STREAM, STEERED_STREAM], ids=str)
def test_generate_against_winner(compare_timings, stream_path, options):
    compare_timings(
        f"`pawns generate`, {options}",
        make_chessbits_command(options.format_generate_arguments()),
        winner=make_chessbits_command("pawns winner", input_path=stream_path),
    )


@pytest.mark.parametrize("options", LARGE_STREAMS, ids=str)
def test_moves_against_winner(compare_timings, stream_path, options):
    compare_timings(
        f"`pawns winner --moves`, {options}",
        make_chessbits_command("pawns winner --moves", input_path=stream_path),
        rounds=3,
        winner=make_chessbits_command("pawns winner", input_path=stream_path),
    )


@pytest.mark.parametrize("options", [StreamOptions("sorted", "1e6", "3e6")], ids=str)
def test_blank_lines_against_normalized_input(compare_timings, stream_path, options, tmp_path):
    spaced_path = tmp_path / "spaced"
    spaced_path.write_bytes(stream_path.read_bytes().replace(b"\n", b"\n\n"))
    compare_timings(
        f"`pawns winner` with blank lines, {options}",
        make_chessbits_command("pawns winner", input_path=spaced_path),
        normalized=make_chessbits_command("pawns winner", input_path=stream_path),
    )


@pytest.mark.parametrize("shape", ["uniform", "sorted"])
def test_update_against_solve(compare_timings, shape):
    stream = bytes(pawns.Stream(10**6, 10**6, shape=shape))
    _, initial_pawns, updates = parse_stream(stream)
    positions, colors = np.array(initial_pawns + updates).T.copy()
    compare_timings(
        f"`Game.update`, {shape}, 1e6 + 1e6",
        lambda: pawns.Game().update(positions, colors),
        rounds=9,
        solve=lambda: pawns.solve(stream, "winner"),
    )


def test_copy_against_constructor(compare_timings):
    game = make_random_game(10**6)
    compare_timings(
        "`Game.copy`, 1e6 pawns", game.copy, constructor=lambda: pawns.Game(game.cells, game)
    )


def test_move_against_add(compare_timings):
    """Each turn is a winning move and, as the reply, one more pawn on a random cell."""
    game = make_random_game(10**5)
    turn_count = 10_000
    positions = (np.random.default_rng(1).choice(10**9, turn_count, replace=False) + 1).tolist()

    def play_turns(makes_moves):
        game_copy = game.copy()
        for position in positions:
            if makes_moves and (move := game_copy.winning_move()):
                game_copy.move(*move)
            if position not in game_copy:
                game_copy.add(position, position % 5 + 1)

    compare_timings(
        "`winning_move`, `move` and `add`, 1e5 pawns",
        lambda: play_turns(makes_moves=True),
        turn_count,
        add=lambda: play_turns(makes_moves=False),
    )


@pytest.mark.parametrize("shape", ["uniform", "sorted"])
def test_winner_memory_per_pawn(benchmark, report_figure, shape):
    options = StreamOptions(shape, "1e7", "1e6")
    peak_bytes = benchmark.pedantic(measure_winner_peak_bytes, [options])
    figure = f"{peak_bytes / 10**7:.0f} bytes per pawn"
    report_figure(f"peak memory of `pawns winner`, {options}", figure)


def test_winner_memory_over_long_stream(benchmark, report_figure):
    options = LONG_STREAM._replace(update_count="1e8")
    peak_bytes = benchmark.pedantic(measure_winner_peak_bytes, [options])
    report_figure(
        f"peak memory of `pawns winner`, {options}",
        format_mebibytes(peak_bytes),
        f"after 1e7 updates: {format_mebibytes(measure_winner_peak_bytes(LONG_STREAM))}",
    )
