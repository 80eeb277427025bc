"""Drives a stress run: checks the cases in order, then shrinks and analyzes the first failure."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from contextlib import closing, nullcontext, suppress
from dataclasses import replace

from chessbits._backend import validate_backend
from chessbits._process import Command, FaultKind, ProgramRunner, validate_limits
from chessbits._typing import Integer, Progress
from chessbits.pawns._generator import CONTEST_CELL_COUNT, CONTEST_PAWN_COUNT, CONTEST_UPDATE_COUNT
from chessbits.pawns._rules import RULES, Rule, validate_rule
from chessbits.pawns._stress.case_builder import Case, CaseShape
from chessbits.pawns._stress.case_suite import DEFAULT_CASE_COUNT, CaseSuite, StreamSizes
from chessbits.pawns._stress.checkable_stream import CheckableStream
from chessbits.pawns._stress.checker import CaseChecker, check_disk_space
from chessbits.pawns._stress.failure import Failure
from chessbits.pawns._stress.report import Report, RunStatistics
from chessbits.pawns._stress.scheduler import check_stream, iter_results
from chessbits.pawns._stress.shrinker import Shrinker
from chessbits.pawns._stress.user_cases import ReplayableSource, UserCase, load_user_cases
from chessbits.pawns._verify import Fault, verify

type FailureCallback = Callable[[int, Case | UserCase, Fault], object]
"""Receives the number of the failing case (from 1), that case, and its fault."""

_RULE_TEST_SIZES = StreamSizes(cells=1000, pawns=20, updates=200)  # the two rules differ on it


def stress(
    rule: Rule,
    command: Command | None = None,
    *,
    pawns: Integer | None = None,
    updates: Integer = CONTEST_UPDATE_COUNT,
    cells: Integer = CONTEST_CELL_COUNT,
    shape: CaseShape | None = None,
    seed: Integer | None = None,
    cases: Integer = DEFAULT_CASE_COUNT,
    inputs: Sequence[ReplayableSource] | None = None,
    timeout: float | None = None,
    memory: Integer | None = None,
    shrink: bool = True,
    executor: Executor | None = None,
    progress: Progress | None = None,
    on_failure: FailureCallback | None = None,
) -> Report:
    """Test `command`, or else the kernel, on cases that grow to the given sizes, or on `inputs`.

    `command` is a list of arguments, which no shell interprets. Each of `inputs` is a stream or a
    directory of *.in files. Each case is limited to `timeout` seconds of CPU time and `memory` MiB:
    by default 2 and 512, and proportionally more past the contest's size. The report is true if
    every case passed, and for a given `seed` it does not depend on `executor`. OSError means that
    the program cannot be started, or that chessbits lacks a resource such as disk space. Memory
    grows with `pawns`, and not with `updates`.

    `progress` receives 1 for each case that passes, and 0 when one fails and for each run that
    shrinks it. `on_failure(case_number, case, fault)` is called before shrinking. Ctrl-C ends only
    the shrinking, and the report then has the smallest stream so far.

    >>> print(stress("winner", pawns=20, updates=20, cases=10, seed=1))
    passed: 10 cases, with seed 1
    """
    report_progress = progress or (lambda _amount: None)

    def handle_failure(case_number: int, case: Case | UserCase, fault: Fault) -> None:
        if on_failure:
            on_failure(case_number, case, fault)
        report_progress(0)

    suite = CaseSuite(rule, pawns, updates, cells, shape, seed, cases) if inputs is None else inputs
    return StressRun(rule, command, suite, timeout, memory, executor).run_cases(
        shrink,
        on_pass=lambda _case: report_progress(1),
        on_failure=handle_failure,
        on_shrinking_run=lambda: report_progress(0),
    )


class StressRun:
    """One run of `stress`, on a suite or on inputs. The constructor validates all arguments."""

    def __init__(
        self,
        rule: Rule,
        command: Command | None,
        suite_or_inputs: CaseSuite | Sequence[ReplayableSource],
        timeout: float | None,
        memory: Integer | None,
        executor: Executor | None,
    ) -> None:
        if command is None:
            validate_backend("compiled")
        runner = None if command is None else ProgramRunner(command)
        self._checker = CaseChecker(validate_rule(rule), runner, *validate_limits(timeout, memory))
        self._executor = executor
        self._statistics = RunStatistics()
        self._failure: Failure | None = None
        self.cases: CaseSuite | list[UserCase]
        if isinstance(suite_or_inputs, CaseSuite):
            check_disk_space(suite_or_inputs.bounds.updates)
            self.cases = suite_or_inputs
        else:
            self.cases = load_user_cases(suite_or_inputs)
        self.seed = self.cases.seed if isinstance(self.cases, CaseSuite) else None

    def run_cases(
        self,
        shrink: bool,
        on_pass: Callable[[Case | UserCase], object],
        on_failure: FailureCallback,
        on_shrinking_run: Callable[[], object],
    ) -> Report:
        """Check the cases up to the first failure. Ctrl-C ends only the analysis of a failure."""
        with self._checker.runner or nullcontext():
            self._check_cases(on_pass)
            if self._failure:
                with suppress(KeyboardInterrupt):
                    on_failure(self._statistics.case_count, self._failure.case, self._failure.fault)
                    if shrink and not self._failure.answer_path:
                        self._shrink_failure(self._failure, on_shrinking_run)
                    self._failure = self._analyze_failure(self._failure)
                self._failure = self._failure._add_details()
        return self.make_report()

    def make_report(self, is_interrupted: bool = False) -> Report:
        """Return the results so far."""
        statistics = self._statistics
        return Report(self.seed, statistics.case_count, self._failure, statistics, is_interrupted)

    def _check_cases(self, on_pass: Callable[[Case | UserCase], object]) -> None:
        checker = self._checker
        cases: Iterable[Case | UserCase] = self.cases
        with closing(iter_results(checker, cases, self._executor)) as results:
            for case, result in results:
                limits = checker.compute_limits(case) if checker.runner else None
                self._statistics.add_result(case, result, limits)
                if result.fault:
                    self._failure = Failure(
                        result.fault,
                        case,
                        checker.rule,
                        _is_kernel_check=not (checker.runner or result.answer_path),
                        _smallest=case,
                        answer_path=result.answer_path,
                    )
                    return
                on_pass(case)

    def _shrink_failure(self, failure: Failure, on_shrinking_run: Callable[[], object]) -> None:
        """Replace `_failure` with the smallest one found, even if an exception ends the search."""

        def find_fault(stream: CheckableStream) -> Fault | None:
            on_shrinking_run()
            return self._find_fault(stream, failure._rule)

        bounds = self._get_bounds(failure.case)
        shrinker = Shrinker(failure.case, failure.fault, failure._rule, bounds, find_fault)
        try:
            shrinker.shrink_stream()
        finally:
            self._failure = replace(
                failure,
                fault=shrinker.fault,
                _smallest=shrinker.smallest,
                _shrinking_status="finished" if shrinker.is_finished else "stopped",
            )

    def _analyze_failure(self, failure: Failure) -> Failure:
        """Return `failure` with its `is_reproduced` and `matching_rule`."""
        if not failure.answer_path:
            fault = self._find_fault(failure._smallest, failure._rule)
            is_reproduced = fault is not None and fault.kind is failure.fault.kind
            failure = replace(failure, is_reproduced=is_reproduced)
        [other_rule] = set(RULES) - {failure._rule}
        if failure.fault.kind is FaultKind.WRONG_ANSWER and self._matches_rule(failure, other_rule):
            return replace(failure, matching_rule=other_rule)
        return failure

    def _matches_rule(self, failure: Failure, rule: Rule) -> bool:
        """Return whether the output that caused `failure` is correct under `rule`."""
        if failure.answer_path:
            return bool(verify(failure.case, failure.answer_path, rule))
        if failure._is_kernel_check:
            return False
        # A short failing case can match by chance, so also run a case with both answers.
        bounds = self._get_bounds(failure.case)
        cells, pawns, updates = map(min, _RULE_TEST_SIZES, bounds, strict=True)
        [test_case] = CaseSuite(rule, pawns, updates, cells, seed=0, cases=1)
        return not (self._find_fault(test_case, rule) or self._find_fault(failure.case, rule))

    def _find_fault(self, stream: CheckableStream, rule: Rule) -> Fault | None:
        if isinstance(stream, UserCase):  # its answer files have passed under the run's rule
            stream = replace(stream, answer_paths=())
        return check_stream(replace(self._checker, rule=rule), stream, self._executor).fault

    def _get_bounds(self, case: Case | UserCase) -> StreamSizes:
        """Return the largest sizes that the program can be expected to accept."""
        if isinstance(self.cases, CaseSuite):
            return self.cases.bounds
        return StreamSizes(
            cells=max(case.cells, CONTEST_CELL_COUNT),
            pawns=max(case.pawns, CONTEST_PAWN_COUNT),
            updates=max(case.updates, CONTEST_UPDATE_COUNT),
        )
