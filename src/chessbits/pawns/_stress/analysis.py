"""Shrinks a failure, and tests whether it reproduces and whether it follows the other rule."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace

from chessbits._process import Fault, FaultKind
from chessbits.pawns._rules import RULES, Rule
from chessbits.pawns._stress.case_suite import CaseSuite, StreamSizes
from chessbits.pawns._stress.checkable_stream import CheckableStream
from chessbits.pawns._stress.checker import CaseChecker, CaseResult
from chessbits.pawns._stress.failure import Failure
from chessbits.pawns._stress.scheduler import check_stream
from chessbits.pawns._stress.shrinker import Shrinker
from chessbits.pawns._stress.user_cases import UserCase
from chessbits.pawns._verify import verify

_RULE_TEST_SIZES = StreamSizes(cells=1000, pawns=20, updates=200)  # the two rules differ on it


class FailureAnalysis:
    """`failure` has all that is known so far, whenever an exception ends a method.

    `bounds` are the largest sizes that the program can be expected to accept.
    """

    def __init__(
        self, failure: Failure, checker: CaseChecker, executor: Executor | None, bounds: StreamSizes
    ) -> None:
        self.failure = failure
        self._checker = checker
        self._executor = executor
        self._bounds = bounds

    def shrink_stream(self, before_run: Callable[[], object]) -> None:
        """Run the shrinker, and record each smaller failing stream as soon as it is found."""

        def find_fault(stream: CheckableStream) -> Fault | None:
            before_run()
            result = self._check_stream(stream, self.failure.rule)
            if not result.fault or result.fault.kind is not self.failure.fault.kind:
                return result.fault
            stdout_tail = result.judgement.stdout_tail if result.judgement else b""
            self.failure = replace(
                self.failure, fault=result.fault, smallest_stream=stream, stdout_tail=stdout_tail
            )
            return result.fault

        failure = self.failure = replace(self.failure, shrinking_status="stopped")
        shrinker = Shrinker(failure.case, failure.fault, failure.rule, self._bounds, find_fault)
        shrinking_status = shrinker.shrink_stream()
        self.failure = replace(self.failure, shrinking_status=shrinking_status)

    def check_reproduction(self) -> None:
        fault = self._check_stream(self.failure.smallest_stream, self.failure.rule).fault
        is_reproduced = fault is not None and fault.kind is self.failure.fault.kind
        self.failure = replace(self.failure, is_reproduced=is_reproduced)

    def check_other_rule(self) -> None:
        [other_rule] = set(RULES) - {self.failure.rule}
        if self.failure.fault.kind is FaultKind.WRONG_ANSWER and self._matches_rule(other_rule):
            self.failure = replace(self.failure, matching_rule=other_rule)

    def _matches_rule(self, rule: Rule) -> bool:
        """Return whether the output that caused the failure is correct under `rule`."""
        failing_case = self.failure.case
        if self.failure.answer_path:
            return bool(verify(failing_case, self.failure.answer_path, rule))
        if not self._checker.runner:
            return False
        # A short failing case can match by chance, so also run a case with both answers.
        cells, pawns, updates = map(min, _RULE_TEST_SIZES, self._bounds, strict=True)
        [test_case] = CaseSuite(rule, pawns, updates, cells, seed=0, cases=1)
        return not any(self._check_stream(case, rule).fault for case in (test_case, failing_case))

    def _check_stream(self, stream: CheckableStream, rule: Rule) -> CaseResult:
        if isinstance(stream, UserCase):  # its answer files have passed under the run's rule
            stream = replace(stream, answer_paths=())
        return check_stream(replace(self._checker, rule=rule), stream, self._executor)
