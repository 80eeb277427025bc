"""Checks the kernel on one stream, against the fallback or the NumPy reference."""

from concurrent.futures import ThreadPoolExecutor
from typing import IO

lazy import numpy as np

from chessbits._backend import use
from chessbits._definitions.pawns_keys import make_removal_key
from chessbits._process import Fault, FaultKind
from chessbits._typing import IntArray, Progress
from chessbits.pawns._formats import BaseStream
from chessbits.pawns._reference import ReferencePosition, compute_final_pawns, view_as_array
from chessbits.pawns._rules import Rule, is_staircase
from chessbits.pawns._solver import AnswerFormat, iter_answer_chunks, solve
from chessbits.pawns._stream_reader import StreamReader
from chessbits.pawns._stress.checkable_stream import count_lines
from chessbits.pawns._verify import compare_answers

_MAX_FALLBACK_LINES = 50_000  # about one second
_MAX_FALLBACK_LINES_WITH_MOVES = 2000  # the fallback scans the board for each move
_CHECKPOINT_COUNT = 100  # each one takes time linear in the pawn count
_MAX_CHECKPOINT_INTERVAL = 1 << 20  # the updates between two checkpoints are in memory


def check_kernel(
    stream: BaseStream, file: IO[bytes], rule: Rule, progress: Progress
) -> tuple[Fault | None, int]:
    """Check the kernel on `file`, the text of `stream`.

    Return the first fault, and the number of updates after which the position was compared.
    """
    line_count = count_lines(stream)
    if line_count > _MAX_FALLBACK_LINES:
        return _check_against_reference(file, rule, progress)
    answer_formats: list[AnswerFormat] = ["values"]
    if is_staircase(rule) and line_count <= _MAX_FALLBACK_LINES_WITH_MOVES:
        answer_formats.append("moves")
    return _check_against_fallback(file.read(), rule, answer_formats), stream.updates


def _check_against_fallback(
    text: bytes, rule: Rule, answer_formats: list[AnswerFormat]
) -> Fault | None:
    for answer_format in answer_formats:
        with use("pure"):
            expected_chunks = list(iter_answer_chunks(text, rule, answer_format))
        with use("compiled"):
            actual_text = solve(text, rule, show=answer_format)
        if fault := compare_answers(iter(expected_chunks), actual_text):
            return fault
    return None


def _check_against_reference(
    file: IO[bytes], rule: Rule, progress: Progress
) -> tuple[Fault | None, int]:
    """Compare at checkpoints. The value is updated by XOR, so an earlier error persists in it."""
    with use("compiled"):
        reader = StreamReader(file, rule, progress)
    board = reader.board
    initial_chunks = map(view_as_array, reader.read_initial_pawns())
    pawn_keys = compute_final_pawns(np.empty(0, np.int64), *initial_chunks)
    interval = min(reader.update_count // _CHECKPOINT_COUNT + 1, _MAX_CHECKPOINT_INTERVAL)
    applied_count = 0
    compared_count = 0
    with ThreadPoolExecutor(max_workers=1) as evaluator:
        while True:
            # NumPy releases the GIL, so this evaluation overlaps the next interval's updates.
            expected_future = evaluator.submit(_evaluate_position, pawn_keys, rule)
            actual = board.value, board.find_winning_move() if is_staircase(rule) else None
            has_expected_pawns = np.array_equal(view_as_array(board.get_keys()), pawn_keys)
            update_chunks = [view_as_array(keys) for keys, _ in reader.read_updates(interval)]
            if update_chunks:
                pawn_keys = _merge_updates(pawn_keys, np.concatenate(update_chunks))
            expected = expected_future.result()
            if actual != expected:
                detail = f"expected value and move {expected}, got {actual}"
                return Fault(FaultKind.WRONG_ANSWER, detail, applied_count), compared_count
            if not has_expected_pawns:
                detail = "the board contains the wrong pawns"
                return Fault(FaultKind.WRONG_ANSWER, detail, applied_count), compared_count
            if not update_chunks:
                return None, compared_count
            applied_count += sum(map(len, update_chunks))
            compared_count += 1


def _evaluate_position(pawn_keys: IntArray, rule: Rule) -> tuple[int, tuple[int, int] | None]:
    position = ReferencePosition(pawn_keys, rule)
    return position.value, position.find_winning_move()


def _merge_updates(pawn_keys: IntArray, update_keys: IntArray) -> IntArray:
    """Return `compute_final_pawns(pawn_keys, update_keys)`, but sort only the updates."""
    removal_keys = np.sort(make_removal_key(update_keys))
    indices = np.searchsorted(pawn_keys, removal_keys)
    is_in_range = indices < len(pawn_keys)
    indices = indices[is_in_range]
    is_updated = make_removal_key(pawn_keys[indices]) == removal_keys[is_in_range]
    unchanged_keys = np.delete(pawn_keys, indices[is_updated])
    inserted_keys = compute_final_pawns(update_keys)
    return np.insert(unchanged_keys, np.searchsorted(unchanged_keys, inserted_keys), inserted_keys)
