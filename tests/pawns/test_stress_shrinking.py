"""Shrinking, mostly against programs that are functions in this process."""

from types import SimpleNamespace

import numpy as np
import pytest
from pawn_programs import SOLUTION_COMMAND, make_correct_program, make_program

from chessbits import pawns
from chessbits._definitions.pawns_keys import encode_key, get_cell, get_color
from chessbits.pawns import Fault, FaultKind
from chessbits.pawns._stress import runner, shrinker
from chessbits.pawns._stress.case_suite import StreamSizes
from chessbits.pawns._stress.in_memory_stream import InMemoryStream
from chessbits.pawns._stress.probes import find_updates_for_value

CRASH = Fault(FaultKind.CRASH, "")
CONTEST_BOUNDS = StreamSizes(cells=10**9, pawns=10**5, updates=10**5)


def shrink_stream(stream, find_fault, rule="winner", bounds=CONTEST_BOUNDS):
    stream_shrinker = shrinker.Shrinker(stream, find_fault(stream), rule, bounds, find_fault)
    status = stream_shrinker.shrink_stream()
    return SimpleNamespace(smallest=stream_shrinker.smallest, status=status)


def load_in_memory_stream(stream):
    return InMemoryStream.read_stream(stream, stream.updates, stream.updates)


def make_growing_stream(pawn_count, insertion_count):
    """Return a stream that gets shorter if its early updates are replaced by their result."""
    keys = encode_key(np.arange(2, 2 + pawn_count + insertion_count), 1)
    update_keys = np.append([encode_key(1, 1), encode_key(1, 0)], keys[pawn_count:])
    return InMemoryStream(10**9, keys[:pawn_count], update_keys)


@pytest.mark.parametrize("rule", pawns.RULES)
@pytest.mark.parametrize("indices", [(0, 1), (5, 2900), (1500, 1501), (2998, 2999)])
def test_shrink_stream_isolates_pawns_that_cause_wrong_answer(rule, indices):
    """The value is corrupt if two given cells are occupied. No probe fits at the right end."""
    pawn_keys = load_in_memory_stream(pawns.Stream(3000, 0, shape="uniform")).pawn_keys
    required_cells = get_cell(pawn_keys[list(indices)])
    probe_keys = find_updates_for_value(pawn_keys, 10**9, rule, 0)

    def find_fault(stream):
        values = pawns.solve(stream, rule, show="values").split()
        if np.isin(required_cells, get_cell(stream.pawn_keys)).all() and b"0" in values:
            return Fault(FaultKind.WRONG_ANSWER, "", values.index(b"0") + 1)
        return None

    result = shrink_stream(InMemoryStream(10**9, pawn_keys, np.array(probe_keys)), find_fault, rule)
    assert result.status == "finished"
    assert len(result.smallest.keys) <= 8


@pytest.mark.parametrize("max_stored_count", [10**6, 10])
@pytest.mark.parametrize("kind", [FaultKind.CRASH, FaultKind.WRONG_ANSWER])
@pytest.mark.parametrize("max_pawn_count", [0, 1, 20])
def test_shrink_stream_stays_within_bounds(monkeypatch, max_pawn_count, kind, max_stored_count):
    """The failure needs more pawns than the initial position may have."""

    def find_fault(stream):
        assert stream.pawns <= max_pawn_count
        assert stream.updates <= 30
        keys = load_in_memory_stream(stream).keys
        pawn_counts = np.cumsum(np.where(get_color(keys), 1, -1))
        return Fault(kind, "", stream.updates) if pawn_counts.max() > max_pawn_count + 15 else None

    monkeypatch.setattr(shrinker, "_MAX_STORED_UPDATE_COUNT", max_stored_count)
    stream = make_growing_stream(max_pawn_count, insertion_count=28)
    result = shrink_stream(stream, find_fault, bounds=StreamSizes(10**9, max_pawn_count, 30))
    assert result.smallest.pawns + result.smallest.updates == max_pawn_count + 16


def find_max_pawn_count(log_path, **options):
    """Return the largest M among the streams that a crashing program receives."""
    code = "sys.stdin.seek(0); pawn_count = sys.stdin.read().split()[1]\n"
    code += f"with open({str(log_path)!r}, 'a') as log: print(pawn_count, file=log)\n"
    assert not pawns.stress("winner", make_program(f"{code}sys.exit(1)"), **options)
    return max(map(int, log_path.read_text().split()))


def test_stress_shrinks_within_bounds_of_run(tmp_path):
    options = {"shape": "flicker", "pawns": 4, "updates": 20, "cases": 1, "seed": 0}
    [case] = pawns.cases("winner", **options)
    assert len(load_in_memory_stream(case).compute_pawns_after(19)) > 4  # the first candidate
    assert find_max_pawn_count(tmp_path / "log", **options) == 4


@pytest.mark.parametrize(("contest_pawn_count", "expected_count"), [(2, 4), (6, 6)])
def test_stress_shrinks_input_within_larger_of_contest_and_original(
    tmp_path, monkeypatch, contest_pawn_count, expected_count
):
    monkeypatch.setattr(runner, "CONTEST_PAWN_COUNT", contest_pawn_count)
    inputs = [make_growing_stream(pawn_count=4, insertion_count=9)]
    assert find_max_pawn_count(tmp_path / "log", inputs=inputs) == expected_count


def test_shrink_stream_counts_unrun_candidates(monkeypatch):
    class CountingStream(InMemoryStream):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            key_counts.append(len(self.keys))
            assert sum(key_counts) < 50 * 50_000

    key_counts = []
    update_keys = np.tile([encode_key(2, 1), encode_key(2, 0)], 50_000)
    stream = InMemoryStream(2, np.array([encode_key(1, 1)]), update_keys)
    monkeypatch.setattr(shrinker, "InMemoryStream", CountingStream)
    result = shrink_stream(stream, lambda stream: CRASH if stream.updates > 45_000 else None)
    assert result.status == "stalled"
    assert 45_000 < result.smallest.updates < 46_000


@pytest.mark.parametrize("min_line_count", [29, 1005, 100_005])
def test_shrink_stream_bisects_prefix_and_then_stalls(min_line_count):
    def find_fault(stream):
        line_counts.append(stream.pawns + stream.updates)
        return CRASH if line_counts[-1] >= min_line_count else None

    line_counts = []
    result = shrink_stream(pawns.Stream(shape="sorted"), find_fault)
    line_count = result.smallest.pawns + result.smallest.updates
    assert min_line_count <= line_count <= 1.001 * min_line_count
    assert result.status in ("stalled", "finished")
    assert len(line_counts) <= 1 + 18 + max(16, 200_000 // (line_count + 500))


@pytest.mark.parametrize(("line_count", "expected_status"), [(28, "finished"), (29, "stalled")])
def test_shrink_stream_stalls_only_above_30_lines_of_text(monkeypatch, line_count, expected_status):
    def find_fault(stream):
        return CRASH if stream.pawns + stream.updates == line_count else None

    monkeypatch.setattr(shrinker, "_STALL_LINE_COUNT", 0)
    stream = pawns.Stream(1, line_count - 1, shape="sorted")
    assert shrink_stream(stream, find_fault).status == expected_status


@pytest.mark.parametrize("kind", ["too slow", "hung", "too much memory"])
@pytest.mark.parametrize(("line_count", "is_shrunk"), [(2000, True), (2001, False)])
def test_shrink_stream_skips_long_stream_with_resource_fault(kind, line_count, is_shrunk):
    stream = pawns.Stream(1, line_count - 1)
    result = shrink_stream(stream, lambda _: Fault(FaultKind(kind), ""))
    assert (result.smallest != stream) == is_shrunk


@pytest.mark.parametrize(("kind", "run_count"), [("too slow", 4), ("hung", 4), ("crash", 1000)])
def test_shrink_stream_budget_allows_few_timeouts(monkeypatch, kind, run_count):
    def find_fault(stream):
        checked_streams.append(stream)
        has_fault = len(checked_streams) == 1 or kind != "crash"
        return Fault(FaultKind(kind), "") if has_fault else None

    checked_streams = []
    monkeypatch.setattr(shrinker, "_MIN_STALL_CANDIDATE_COUNT", float("inf"))
    assert shrink_stream(pawns.Stream(1000, 1000, shape="uniform"), find_fault).status == "stopped"
    assert len(checked_streams) == 1 + run_count


@pytest.mark.parametrize(("max_stored_count", "is_shrunk"), [(6, True), (5, False)])
def test_shrink_stream_stores_only_last_updates(monkeypatch, max_stored_count, is_shrunk):
    def find_fault(candidate):
        return CRASH if first_key in load_in_memory_stream(candidate).update_keys else None

    monkeypatch.setattr(shrinker, "_MAX_STORED_UPDATE_COUNT", max_stored_count)
    stream = pawns.Stream(1, 6, shape="sorted")
    first_key = load_in_memory_stream(stream).update_keys[0]
    result = shrink_stream(stream, find_fault)
    assert result.status == ("finished" if is_shrunk else "stopped")
    assert result.smallest.updates == (1 if is_shrunk else 6)


def test_stress_shrinks_long_stream_from_last_updates(monkeypatch):
    monkeypatch.setattr(shrinker, "_MAX_STORED_UPDATE_COUNT", 3)
    stream = b"1000000000 1\n7 1\n6\n1 9 1\n2 9\n1 9 2\n2 7\n1 1000000000 2\n2 9\n"
    failure = pawns.stress("winner", [*SOLUTION_COMMAND, "sentinel"], inputs=[stream]).failure
    assert failure.smallest.count(b"\n") == 4
    wrong_fifth_answer = make_correct_program("answers[4:5] = ['Eve'] * len(answers[4:5])")
    failure = pawns.stress("winner", wrong_fifth_answer, inputs=[stream]).failure
    assert (failure.smallest, failure.fault.update) == (stream, 5)
    assert "shrinking stopped short" in str(failure)


def test_stress_returns_smallest_so_far_on_keyboard_interrupt():
    def interrupt_third_run(amount):
        amounts.append(amount)
        if amounts.count(0) == 4:
            raise KeyboardInterrupt

    amounts = []
    command = make_program("sys.exit(1)")
    inputs = [pawns.Stream(40, 40)]
    report = pawns.stress("winner", command, inputs=inputs, progress=interrupt_third_run)
    assert 4 < report.failure.smallest.count(b"\n") < 82
    assert report.failure.is_reproduced is None
    assert "the smallest failing stream so far; shrinking stopped short:" in str(report)
