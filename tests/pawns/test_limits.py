"""The kernels stay within their memory for any arguments, and for calls from several threads."""

from array import array
from concurrent.futures import ThreadPoolExecutor

import pytest

from chessbits._buffers import allocate_uint64_buffer
from chessbits._kernels import pawns_board, pawns_generator, pawns_text
from chessbits.pawns._generator import build_generator_config

pytestmark = pytest.mark.kernels


def make_buffer(*elements):
    return memoryview(array("Q", elements))


@pytest.mark.parametrize(
    ("method_name", "arguments", "message"),
    [
        ("apply_update", (0, 1), "position must be 1 to"),
        ("apply_update", (10**18 + 1, 0), "position must be 1 to"),
        ("apply_update", (1, 6), "color must be 0 to 5, not 6"),
        ("get_neighbor_keys", (10**18 + 2,), "position must be 1 to"),
        ("move_pawn", (10**18 + 1, 1), "position must be 1 to"),
        ("find_cell_for_value", (6, 0), "color must be 1 to 5, not 6"),
        ("find_cell_for_value", (1, 2**64 - 1), "value must be below"),
        ("apply_updates", (make_buffer(9, 2**64 - 7), make_buffer(0, 0)), "position must be 1 to"),
        ("apply_updates", (make_buffer(9, 17), make_buffer(0)), "capacity for 1 keys, not 2"),
        ("apply_updates", (make_buffer(9), make_buffer(0), True), "capacity for 0 keys, not 1"),
        ("apply_atomically", (make_buffer(9, 23), make_buffer(0, 0)), "color must be 0 to 5"),
        ("apply_atomically", (make_buffer(9), make_buffer()), "capacity for 0 keys, not 1"),
    ],
)
def test_board_rejects_invalid_arguments(method_name, arguments, message):
    board = pawns_board.PawnBoard(True)
    with pytest.raises(ValueError, match=message):
        getattr(board, method_name)(*arguments)
    assert not len(board)


def test_gap_xor_board_has_no_moves():
    board = pawns_board.PawnBoard(False)
    board.apply_update(1, 1)
    board.apply_update(9, 1)
    assert (board.value, board.find_winning_move()) == (7, None)
    with pytest.raises(ValueError, match="requires is_staircase"):
        board.move_pawn(9, 8)


@pytest.mark.parametrize(
    "changes",
    [
        {"capacity": 0},
        {"initial_pawn_count": 75},
        {"candidate_count": 2},
        {"jitter": 0},
        {"group_stride": 0},
        {"group_stride": 2},
        {"cell_count": 2**61},
    ],
)
def test_generator_rejects_invalid_config(changes):
    config = build_generator_config("uniform", 5, 5, 100, 0, "winner")
    with pytest.raises(ValueError, match="out of range"):
        pawns_generator.UpdateGenerator(config._replace(**changes))


def test_fill_keys_is_atomic_across_threads():
    config = build_generator_config("steered", 5000, 10**6, 10**9, 0, "winner")

    def generate_chunk(generator):
        keys = allocate_uint64_buffer(20_000)
        generator.fill_keys(keys, True)
        return keys.tobytes()

    expected_chunks = map(generate_chunk, [pawns_generator.UpdateGenerator(config)] * 16)
    with ThreadPoolExecutor(4) as executor:
        actual_chunks = executor.map(generate_chunk, [pawns_generator.UpdateGenerator(config)] * 16)
    assert sorted(actual_chunks) == sorted(expected_chunks)


@pytest.mark.parametrize("text", [b"1 1", b""])
def test_parse_keys_rejects_unterminated_text(text):
    with pytest.raises(ValueError, match="must end with an LF"):
        pawns_text.parse_keys(text, 1, False, 9)


def test_format_functions_have_capacity_for_maximum_numbers():
    maximum = 2**64 - 1
    elements = make_buffer(*[maximum] * 100)
    assert pawns_text.format_keys(elements, True) == b"1 %d 7\n" % (2**61 - 1) * 100
    assert (
        pawns_text.format_answers(elements, "moves") == b"Alice %d %d\n" % (maximum, maximum) * 50
    )
