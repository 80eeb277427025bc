import copy
import pickle
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from itertools import product
from random import Random

import numpy as np
import pytest
from helpers import posix_only, run_on_both_backends
from pawns_oracles import (
    compute_gap_xor,
    compute_grundy_value,
    compute_staircase_value,
    find_winning_move,
    list_legal_moves,
    parse_stream,
    recompute_values,
)
from pawns_published_data import PAWN_GAMES

import chessbits
from chessbits.pawns import Game, GapXor, Stream

pytestmark = pytest.mark.kernels

ORACLE_BY_CLASS = {Game: compute_staircase_value, GapXor: compute_gap_xor}
MASKED_SCALAR = np.ma.array(5, mask=True)

for_each_class = pytest.mark.parametrize("game_class", ORACLE_BY_CLASS)


def iter_all_boards(cell_count, color_count):
    for colors in product(range(color_count + 1), repeat=cell_count):
        yield tuple((cell, color) for cell, color in enumerate(colors, 1) if color)


def assert_value_matches_oracle(game):
    assert game.value == ORACLE_BY_CLASS[type(game)](list(game))


@pytest.mark.parametrize(("cell_count", "color_count"), [(11, 1), (8, 2), (7, 3), (5, 5)])
def test_game_value_and_winning_move_match_game_tree(backend, cell_count, color_count):
    for board in iter_all_boards(cell_count, color_count):
        game = Game(cell_count, board)
        assert game.value == compute_grundy_value(board)
        move = game.winning_move()
        assert move == find_winning_move(board)
        if game.value:
            assert compute_grundy_value(list_legal_moves(board)[move]) == 0
        else:
            assert game.winner == "Bob"


@pytest.mark.parametrize(("positions", "is_alice_win", "move"), PAWN_GAMES)
def test_game_winner_matches_published_games(backend, positions, is_alice_win, move):
    board = tuple((position, 1) for position in positions)
    assert Game(20, board).winner == ("Alice" if is_alice_win else "Bob")
    if move:
        assert Game(20, list_legal_moves(board)[move]).winner == "Bob"


def test_gap_xor_value_matches_editorial_examples(backend):
    game = GapXor(20, [(3, 1), (7, 1), (12, 1)])
    assert game.value == 7
    game.add(5, 1)
    assert game.value == 4
    game.remove(7)
    assert game.value == 7
    game = GapXor(20, [(2, 1), (10, 1), (5, 2), (9, 2)])
    assert game.value == 4
    game.add(6, 2)
    assert game.value == 5


def test_winner_differs_between_rules_for_single_pawn(backend):
    assert Game(9, [(5, 1)]).winner == "Alice"
    assert GapXor(9, [(5, 1)]).winner == "Bob"


@for_each_class
@pytest.mark.parametrize("order", ["shuffled", "ascending", "descending"])
def test_add_and_remove_backends_match_while_tree_grows_and_shrinks(game_class, order):
    random = Random(order)
    positions = random.sample(range(1, 10**18), 2500)
    kernel_game, fallback_game = run_on_both_backends(game_class)
    for is_removal in False, True:
        if order == "shuffled":
            random.shuffle(positions)
        else:
            positions.sort(reverse=(order == "descending"))
        for index, position in enumerate(positions):
            [color] = random.choices(range(1, 6), weights=[500, 500, 100, 10, 1])
            for game in kernel_game, fallback_game:
                if is_removal:
                    game.remove(position)
                else:
                    game.add(position, color)
            assert kernel_game.value == fallback_game.value
            if game_class is Game and index % 3 == 0:
                assert kernel_game.winning_move() == fallback_game.winning_move()
            if index % 500 == 0:
                assert list(kernel_game) == list(fallback_game)
                assert_value_matches_oracle(kernel_game)
    assert (len(kernel_game), kernel_game.value) == (0, 0)


@for_each_class
def test_sizeof_is_proportional_to_pawn_count(game_class):
    positions = Random(0).sample(range(1, 10**9), 60_000)
    with chessbits.use("compiled"):
        game = game_class()
    empty_size = sys.getsizeof(game)
    for position in sorted(positions):
        game.add(position, position % 5 + 1)
    for pawn_count in range(60_000, 0, -1):
        if pawn_count % 10_000 == 0:
            assert 8 * pawn_count < sys.getsizeof(game) < 48 * pawn_count
            assert_value_matches_oracle(game)
            if game_class is Game:
                assert game.winning_move() == find_winning_move(list(game))
        game.remove(positions[pawn_count - 1])
    assert sys.getsizeof(game) == empty_size


@for_each_class
@pytest.mark.parametrize(
    ("method_name", "arguments", "error_type", "message"),
    [
        ("add", (3, 2), ValueError, "cell 3 already holds a pawn"),
        ("add", (0, 1), ValueError, "outside the board"),
        ("add", (10, 1), ValueError, "outside the board"),
        ("add", (2**64 + 1, 1), ValueError, "outside the board"),
        ("add", (1, 0), ValueError, "color must be 1 to 5"),
        ("add", (1, 6), ValueError, "color must be 1 to 5"),
        ("add", (1.0, 1), TypeError, "position must be an integer"),
        ("add", (MASKED_SCALAR, 1), ValueError, "masked"),
        ("add", (1, MASKED_SCALAR), ValueError, "masked"),
        ("remove", (4,), ValueError, "cell 4 holds no pawn"),
        ("remove", (9,), ValueError, "cell 9 holds no pawn"),
        ("remove", (0,), ValueError, "outside the board"),
        ("remove", (10,), ValueError, "outside the board"),
        ("remove", (MASKED_SCALAR,), ValueError, "masked"),
    ],
)
def test_invalid_add_or_remove_changes_nothing(
    backend, game_class, method_name, arguments, error_type, message
):
    game = game_class(9, [(3, 1), (np.int64(8), np.uint8(1))])
    with pytest.raises(error_type, match=message):
        getattr(game, method_name)(*arguments)
    assert (list(game), game.value) == ([(3, 1), (8, 1)], 4)


@pytest.mark.parametrize(
    ("pawn", "error_type", "message"),
    [
        ((MASKED_SCALAR, 1), ValueError, "masked"),
        ((True, 1), TypeError, "position must be an integer, not bool"),
        ((1, np.True_), TypeError, "color must be an integer, not bool"),
    ],
)
def test_game_rejects_masked_and_bool_pawns(pawn, error_type, message):
    with pytest.raises(error_type, match=message):
        Game(9, [pawn])


def test_game_cell_limit(backend):
    assert Game(10**18, [(10**18, 5)]).winning_move() == (10**18, 1)
    with pytest.raises(ValueError, match=r"cells must be at most 10\^18"):
        Game(10**18 + 1)


@for_each_class
def test_copy_and_pickle_are_independent(backend, game_class):
    game = game_class(50, [(9, 2), (4, 2)])
    copies = [game.copy(), copy.copy(game), copy.deepcopy(game), pickle.loads(pickle.dumps(game))]
    assert copies == [game] * 4
    game.remove(9)
    for game_copy in copies:
        assert game_copy != game
        assert type(game_copy) is game_class
        assert (game_copy.cells, list(game_copy)) == (50, [(4, 2), (9, 2)])


@for_each_class
def test_copy_of_deep_tree_is_independent(backend, game_class):
    positions = Random(1).sample(range(1, 10**9), 1500)
    game = game_class(pawns=[(position, position % 5 + 1) for position in positions])
    original_pawns = list(game)
    original_move = game.winning_move() if game_class is Game else None
    game_copy = game.copy()
    game_copy.update(positions[:1400], 0)
    assert_value_matches_oracle(game_copy)
    assert list(game) == original_pawns
    if game_class is Game:
        assert game.winning_move() == original_move


class AnnotatedGame(Game):
    __slots__ = ("__dict__", "history")


@pytest.mark.parametrize(
    ("copy_game", "is_deep"),
    [
        (Game.copy, False),
        (copy.copy, False),
        (copy.deepcopy, True),
        (lambda game: pickle.loads(pickle.dumps(game)), True),
    ],
)
def test_copy_keeps_attributes_of_subclass(backend, copy_game, is_deep):
    game = AnnotatedGame(9, [(5, 1)])
    game.history = [5]
    game.root = game
    game_copy = copy_game(game)
    assert (type(game_copy), game_copy, game_copy.history) == (AnnotatedGame, game, [5])
    assert (game_copy.history is not game.history) == is_deep
    assert game_copy.root is (game_copy if is_deep else game)


def test_pickle_version_1_loads_and_dumps(backend):
    stored_bytes = b"cchessbits.pawns\nGame\np0\n(I9\n(lp1\n(I5\nI1\ntp2\natp3\nRp4\n."
    assert list(pickle.loads(stored_bytes)) == [(5, 1)]
    assert pickle.dumps(Game(9, [(5, 1)]), protocol=0) == stored_bytes


def test_equality_compares_rule_cells_and_pawns(backend):
    assert Game(9, [(1, 1), (5, 2)]) == Game(9, [(5, 2), (1, 1)])
    for other in Game(8, [(1, 1)]), Game(9, [(1, 2)]), GapXor(9, [(1, 1)]), [(1, 1)]:
        assert Game(9, [(1, 1)]) != other


@for_each_class
def test_contains_accepts_positions_and_pawns(backend, game_class):
    game = game_class(9, [(1, 2), (5, 1), (9, 5)])
    assert [cell for cell in range(-1, 12) if cell in game] == [1, 5, 9]
    assert [pawn for pawn in product(range(11), range(7)) if pawn in game] == list(game)
    assert np.int64(5) in game
    assert (np.int64(5), np.int8(1)) in game
    assert not any(other in game for other in [10**30, (), (5, 1, 1)])
    with pytest.raises(TypeError, match="list"):
        game.__contains__([5, 1])
    with pytest.raises(ValueError, match="masked"):
        game.__contains__(MASKED_SCALAR)


def test_move_matches_oracle_on_all_small_boards(backend):
    for board in iter_all_boards(6, 2):
        board_by_move = list_legal_moves(board)
        for move in product(range(1, 7), repeat=2):
            game = Game(6, board)
            with (
                nullcontext() if move in board_by_move else pytest.raises(ValueError, match="cell")
            ):
                game.move(*move)
            assert tuple(game) == board_by_move.get(move, board)
            assert game.value == compute_grundy_value(tuple(game))


def test_move_backends_match_with_followers_in_many_leaves():
    random = Random(2)
    positions = random.sample(range(1, 10**9), 2500)
    colors = random.choices(range(1, 6), weights=[500, 100, 20, 5, 2], k=len(positions))
    initial_pawns = list(zip(positions, colors, strict=True))
    kernel_game, fallback_game = run_on_both_backends(lambda: Game(pawns=initial_pawns))
    for _ in range(100):
        board = [(0, 0), *kernel_game]
        color = random.randint(1, 5)
        index = random.choice([index for index, pawn in enumerate(board) if pawn[1] == color])
        origin = board[index][0]
        free_cells = range(board[index - 1][0] + 1, origin)
        if not free_cells:
            continue
        target = random.choice(free_cells)
        next_cell = random.choice(board[index:])[0]
        for game in kernel_game, fallback_game:
            game.move(origin, target)
            if next_cell not in game:  # this descends by the shifted keys of the inner nodes
                game.add(next_cell, 1)
        assert kernel_game == fallback_game
        assert kernel_game.value == fallback_game.value
        assert kernel_game.winning_move() == fallback_game.winning_move()
    assert_value_matches_oracle(kernel_game)
    assert kernel_game.update([position for position, _ in kernel_game], 0)[-1] == 0


def test_move_from_last_cell(backend):
    game = Game(pawns=[(10**18, 1)])
    game.move(*game.winning_move())
    assert (list(game), game.winner) == ([(1, 1)], "Bob")


@pytest.mark.parametrize(
    ("origin", "target", "message"),
    [
        (4, 3, "origin cell 4 has no pawn to move"),
        (5, 5, "target cell 5 must be left of origin cell 5"),
        (5, 2, "the pawn on cell 2 blocks the move to target 2"),
        (5, 1, "the pawn on cell 2 blocks the move to target 1"),
        (10, 3, "origin must be at most 9"),
        (0, 3, "origin must be at least 1"),
        (5, 10, "target must be at most 9"),
        (2, 0, "target must be at least 1"),
    ],
)
def test_move_error_messages(backend, origin, target, message):
    with pytest.raises(ValueError, match=message):
        Game(9, [(2, 1), (5, 1)]).move(origin, target)


@for_each_class
def test_update_values_match_oracle(backend, game_class):
    rule = "winner" if game_class is Game else "gap-xor"
    stream = bytes(Stream(0, 2000, 10**18, rule=rule))
    _, _, updates = parse_stream(stream)
    positions, colors = zip(*updates, strict=True)
    values = game_class().update(np.array(positions, np.uint64), np.array(colors, np.int8))
    assert values.dtype == np.int64
    assert values.tolist() == recompute_values(stream, rule)
    assert game_class().update([], []).shape == (0,)


@pytest.mark.parametrize(
    ("positions", "colors", "error_type", "message"),
    [
        ([1, 3, 3, 8], [2, 0, 4, 1], ValueError, "at index 3, cell 8 already holds a pawn"),
        ([8, 8], 0, ValueError, "at index 1, cell 8 holds no pawn"),
        ([9, 10], 1, ValueError, "at index 1, position 10 is outside"),
        ([1, 0], 1, ValueError, "at index 1, position 0 is outside"),
        ([1, 2], [1, 6], ValueError, "at index 1, color must be"),
        ([1, 2], [1, -1], ValueError, "at index 1, color must be"),
        ([1, 2**63], 1, ValueError, "must fit in int64"),
        (np.array([2**64 - 1], np.uint64), 1, ValueError, "must fit in int64"),
        ([1, 2], [1], ValueError, "of equal length"),
        ([[1]], [[1]], ValueError, "one-dimensional"),
        ([1, 2.0], 1, TypeError, "must be an integer"),
        (np.ones(1), 1, TypeError, "must be integers"),
        (np.ma.array([5, 6], mask=[0, 1]), 1, ValueError, "positions .*masked"),
        ([5, 6], np.ma.array([1, 2], mask=[1, 0]), ValueError, "colors .*masked"),
        ([5, 6], [True, True], TypeError, "colors must be integers, not bool"),
    ],
)
def test_invalid_update_changes_nothing(backend, positions, colors, error_type, message):
    game = Game(9, [(3, 1), (8, 1)])
    with pytest.raises(error_type, match=message):
        game.update(positions, colors)
    assert (list(game), game.value) == ([(3, 1), (8, 1)], 4)


def test_update_accepts_boundary_cells_and_colors(backend):
    game = Game(9)
    game.update(np.ma.array([1, 9, 5, 5]), [1, 5, 1, 0])
    assert list(game) == [(1, 1), (9, 5)]


def test_update_rolls_back_long_batch():
    game = Game(pawns=[(5, 1)])
    with pytest.raises(ValueError, match="at index 199994, cell 5 already"):
        game.update(np.arange(199_999, 0, -1), 2)
    assert game == Game(pawns=[(5, 1)])


@posix_only
def test_update_rolls_back_if_signal_handler_reenters_game():
    """The handler runs between two chunks of the batch, while the kernel holds its mutex."""
    with chessbits.use("compiled"):
        game = Game(pawns=[(1, 1)])
    positions = np.repeat(np.arange(2, 10**6), 2)
    colors = np.resize([1, 0], len(positions))

    def repeat_update():
        for _ in range(100):
            game.update(positions, colors)

    def handle_signal(*_):
        len(game)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.001)

    previous_handler = signal.signal(signal.SIGVTALRM, handle_signal)
    try:
        handle_signal()
        with pytest.raises(RuntimeError, match="reentrant call"):
            repeat_update()
    finally:
        signal.signal(signal.SIGVTALRM, signal.SIG_IGN)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous_handler)
    assert (list(game), game.value) == ([(1, 1)], 0)


@for_each_class
def test_game_is_thread_safe(backend, game_class):
    game = game_class()

    def apply_updates(first_root):
        for root in range(first_root, 9000, 2):
            game.add(root**2, root % 5 + 1)
            game.update([root**2 + 1] * 2, [1, 0])
            if root % 3 == 0:
                game.remove(root**2)
            if root % 499 == 0:
                assert list(game)

    with ThreadPoolExecutor(2) as executor:
        list(executor.map(apply_updates, [1, 2]))
    assert list(game) == [(root**2, root % 5 + 1) for root in range(1, 9000) if root % 3]
    assert_value_matches_oracle(game)
