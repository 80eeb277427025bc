"""Shrinks a failing stream. It stays valid and within its bounds, with the same kind of fault."""

from collections.abc import Callable, Iterator

lazy import numpy as np

from chessbits._definitions.pawns_keys import encode_key, get_cell, get_color
from chessbits._process import Fault, FaultKind
from chessbits._typing import IntArray
from chessbits.pawns._reference import ReferencePosition, compute_final_pawns
from chessbits.pawns._rules import Rule
from chessbits.pawns._stress.case_suite import StreamSizes
from chessbits.pawns._stress.checkable_stream import CheckableStream, count_lines, is_short
from chessbits.pawns._stress.failure import ShrinkingStatus
from chessbits.pawns._stress.in_memory_stream import InMemoryStream
from chessbits.pawns._stress.probes import find_updates_for_value

# The budget is in runs and not in seconds, so that the result is the same on every machine.
_BUDGET_RUNS = 1000
_RUNS_PER_TIMEOUT = 300
# A long stream is left as it is once this many lines of candidates have not reduced it by a tenth.
_STALL_LINE_COUNT = 200_000
_LINES_PER_START = 500  # starting a program costs about as much as this many lines
_MIN_STALL_CANDIDATE_COUNT = 16
_SIGNIFICANT_SIZE_RATIO = 0.9
_BISECTION_TOLERANCE = 0.001  # of the length of the prefix
_TIMEOUT_KINDS = (FaultKind.TIME_LIMIT, FaultKind.IDLE_LIMIT)
_RESOURCE_KINDS = (*_TIMEOUT_KINDS, FaultKind.MEMORY_LIMIT)
_MAX_RESOURCE_FAULT_LINES = 2000  # beyond this the size is the cause, so shrinking makes it flaky
_MAX_STORED_UPDATE_COUNT = 10**6
_GAP_BIT_COUNTS = (0, 1, 2, 4, 8, 17, 33)  # the last two still overflow 16 and 32 bits


class Shrinker:
    """`smallest` and `fault` are the best result so far.

    `find_fault` runs the program on a stream. Each stream that it receives is within `bounds`, and
    becomes `smallest` if it has the same kind of fault.
    """

    _best: InMemoryStream  # `smallest`, after it has been read

    def __init__(
        self,
        stream: CheckableStream,
        fault: Fault,
        rule: Rule,
        bounds: StreamSizes,
        find_fault: Callable[[CheckableStream], Fault | None],
    ) -> None:
        self.smallest = stream
        self.fault = fault
        self._rule = rule
        self._bounds = bounds
        self._find_fault = find_fault
        self._remaining_runs = _BUDGET_RUNS
        self._reference_line_count = count_lines(stream)  # after the last significant reduction
        self._candidate_count = 0  # since then
        self._tried_hashes = set[int]()

    def shrink_stream(self) -> ShrinkingStatus:
        """Repeat the three passes until none helps, or until there is a reason to stop."""
        is_long = count_lines(self.smallest) > _MAX_RESOURCE_FAULT_LINES
        if is_long and self.fault.kind in _RESOURCE_KINDS:
            return "too long"
        if not self._try_load_stream():
            return "stopped"
        if not (self.fault.update or is_short(self._best)):
            self._bisect_prefix()
        while True:
            previous_best = self._best
            self._trim_updates()
            self._delete_slices()
            self._compress_coordinates()
            if status := self._get_stop_reason():
                return status
            if self._best is previous_best:
                return "finished"

    def _get_stop_reason(self) -> ShrinkingStatus | None:
        if self._remaining_runs <= 0:
            return "stopped"
        affordable_count = _STALL_LINE_COUNT // (len(self._best.keys) + _LINES_PER_START)
        has_stalled = self._candidate_count >= max(affordable_count, _MIN_STALL_CANDIDATE_COUNT)
        return "stalled" if has_stalled and not is_short(self._best) else None

    def _try_load_stream(self) -> bool:
        """Read the stream or, if it is long, its last updates. Return whether that still fails."""
        stream = self.smallest
        is_long = stream.updates > _MAX_STORED_UPDATE_COUNT
        last_update = (is_long and self.fault.update) or stream.updates
        self._best = InMemoryStream.read_stream(stream, last_update, _MAX_STORED_UPDATE_COUNT)
        if not is_long:
            return True
        shortened_stream = self._adjust_pawn_count(self._best)
        return shortened_stream is not None and self._try_reproduce_failure(shortened_stream)

    def _bisect_prefix(self) -> None:
        """Find the shortest failing prefix, for a fault that does not say where it occurred."""
        stream = self._best
        passing_length = 0
        failing_length = len(stream.keys)
        while failing_length - passing_length > max(_BISECTION_TOLERANCE * failing_length, 1):
            length = (passing_length + failing_length) // 2
            keys = stream.keys[:length]
            if self._try_candidate(stream.cells, keys[: stream.pawns], keys[stream.pawns :]):
                failing_length = length
            else:
                passing_length = length
            self._candidate_count = 0  # a bisection cannot stall

    def _trim_updates(self) -> None:
        """End at the wrong answer, and start from the position shortly before it."""
        best = self._best
        self._try_candidate(best.cells, best.pawn_keys, best.update_keys[: self.fault.update])
        best = self._best
        for retained_count in 1, 2, 4:
            dropped_count = best.updates - retained_count
            if dropped_count <= 0:
                return
            pawn_keys = best.compute_pawns_after(dropped_count)
            if self._try_candidate(best.cells, pawn_keys, best.update_keys[dropped_count:]):
                return

    def _delete_slices(self) -> None:
        """Delete slices of the pawns and updates, halving the slice length on each pass."""
        slice_length = len(self._best.keys)
        while slice_length > 1:
            slice_length = (slice_length + 1) // 2
            start = 0
            while not self._get_stop_reason() and start < len(self._best.keys):
                best = self._best
                deleted_slice = slice(start, start + slice_length)
                pawn_keys = np.delete(best.pawn_keys, deleted_slice)
                update_keys = np.delete(best.keys, deleted_slice)[len(pawn_keys) :]
                if not self._try_candidate(best.cells, pawn_keys, update_keys):
                    start += slice_length

    def _compress_coordinates(self) -> None:
        """Reduce the distances between the cells in use, and then the cell count."""
        best = self._best
        used_cells, cell_indices = np.unique(get_cell(best.keys), return_inverse=True)
        distances = np.diff(used_cells, prepend=0)
        for bit_count in _GAP_BIT_COUNTS:
            cells = np.minimum(distances, 1 << bit_count).cumsum()
            keys = encode_key(cells[cell_indices], get_color(best.keys))
            if self._try_candidate(best.cells, keys[: best.pawns], keys[best.pawns :]):
                break
        best = self._best
        self._try_candidate(max(best.max_cell, 1), best.pawn_keys, best.update_keys)

    def _try_candidate(self, cell_count: int, pawn_keys: IntArray, update_keys: IntArray) -> bool:
        """Adopt the candidate or a variant of it, if that is smaller and has the same fault."""
        if self._get_stop_reason():
            return False
        self._candidate_count += 1
        for variant in self._iter_variants(InMemoryStream(cell_count, pawn_keys, update_keys)):
            variant_hash = hash((variant.cells, variant.pawns, variant.keys.tobytes()))
            is_new = variant_hash not in self._tried_hashes
            if is_new and variant.get_size() < self._best.get_size():
                self._tried_hashes.add(variant_hash)
                if self._try_reproduce_failure(variant):
                    return True
        return False

    def _try_reproduce_failure(self, stream: InMemoryStream) -> bool:
        """Adopt `stream` if it is within the bounds, and fails with the same kind of fault."""
        if stream.updates > self._bounds.updates:  # N never grows, and M has been adjusted
            return False
        fault = self._find_fault(stream)
        self._remaining_runs -= _RUNS_PER_TIMEOUT if fault and fault.kind in _TIMEOUT_KINDS else 1
        if not fault or fault.kind != self.fault.kind:
            return False
        self._best = stream
        self.smallest, self.fault = stream, fault
        if len(stream.keys) <= _SIGNIFICANT_SIZE_RATIO * self._reference_line_count:
            self._reference_line_count = len(stream.keys)
            self._candidate_count = 0
        return True

    def _iter_variants(self, candidate: InMemoryStream) -> Iterator[InMemoryStream]:
        """Yield `candidate` and, for a wrong answer, the same stream ending in a probe."""
        stream = self._adjust_pawn_count(candidate)
        if stream is None:
            return
        yield stream
        if self.fault.kind is not FaultKind.WRONG_ANSWER:
            return
        # A corrupt value is visible where the expected value is 0, and a lost bit at the value of
        # the current failure. Deleting pawns changes the value, so a probe restores one of those.
        failing_keys = self._best.compute_pawns_after(self.fault.update or 0)
        failing_value = ReferencePosition(failing_keys, self._rule).value
        can_append_probe = len(stream.keys) + 1 < len(self._best.keys)
        update_keys = stream.update_keys if can_append_probe else stream.update_keys[:-1]
        final_keys = compute_final_pawns(stream.pawn_keys, update_keys)
        for value in dict.fromkeys((failing_value, 0)):
            if probe_keys := find_updates_for_value(final_keys, stream.cells, self._rule, value):
                yield InMemoryStream(
                    stream.cells, stream.pawn_keys, np.append(update_keys, probe_keys)
                )

    def _adjust_pawn_count(self, stream: InMemoryStream) -> InMemoryStream | None:
        """Move the boundary between the initial pawns and the updates, to make M valid.

        M must be within its bound. As in the contest, there must be a pawn and an update, unless
        the failing stream has none. Return None if `stream` is too short for that.
        """
        min_pawn_count = min(self._best.pawns, self._bounds.pawns, 1)
        min_update_count = min(self._best.updates, 1)
        max_pawn_count = min(len(stream.keys) - min_update_count, self._bounds.pawns)
        if min_pawn_count > max_pawn_count:
            return None
        pawn_count = min(max(stream.pawns, min_pawn_count), max_pawn_count)
        if pawn_count == stream.pawns:
            return stream
        return InMemoryStream(stream.cells, stream.keys[:pawn_count], stream.keys[pawn_count:])
