"""Drives a stress run: checks the cases in order, then analyzes and saves the first failure."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field

from chessbits._backend import backend, validate_backend
from chessbits._process import Command, Fault, ProgramRunner, validate_limits
from chessbits._typing import Integer, Progress
from chessbits.pawns._generator import CONTEST_CELL_COUNT, CONTEST_PAWN_COUNT, CONTEST_UPDATE_COUNT
from chessbits.pawns._rules import Rule, validate_rule
from chessbits.pawns._stress.analysis import FailureAnalysis
from chessbits.pawns._stress.case_builder import Case, CaseShape
from chessbits.pawns._stress.case_files import FailureDirectory
from chessbits.pawns._stress.case_suite import (
    DEFAULT_CASE_COUNT,
    CaseSuite,
    StreamSizes,
    count_total_lines,
)
from chessbits.pawns._stress.checker import CaseChecker, CaseResult, check_disk_space
from chessbits.pawns._stress.failure import Failure
from chessbits.pawns._stress.failure_text import add_stream_texts
from chessbits.pawns._stress.report import Report, RunStatistics
from chessbits.pawns._stress.scheduler import check_stream, iter_results
from chessbits.pawns._stress.user_cases import ReplayableSource, UserCase, load_user_cases

type FailureCallback = Callable[[int, Case | UserCase, Fault], object]
"""Receives the number of the failing case (from 1), that case, and its fault."""

# On a shared core a program runs at worst half as fast, so our load explains no larger slowdown.
_MIN_RERUN_FRACTION = 0.5  # of the time limit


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
    save: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    on_failure: FailureCallback | None = None,
    on_report: Callable[[Report], object] | None = None,
) -> Report:
    """Test `command`, or else the kernel, on cases that grow to the given sizes, or on `inputs`.

    `command` is a list of arguments, which no shell interprets. Each of `inputs` is a stream or a
    directory of *.in files. Each case is limited to `timeout` seconds of CPU time and `memory` MiB,
    with the defaults of the command. A failure is written to the directory `save`, as by
    `Failure.save`. The report is true if every case passed, and for a given `seed` it does not
    depend on `executor`. OSError means that the program cannot be started, or that chessbits lacks
    a resource such as disk space. Memory grows with `pawns`, and not with `updates`.

    `progress` receives 1 for each case that passes, and 0 when one fails and for each run that
    shrinks it. `on_failure(case_number, case, fault)` is called before shrinking. `on_report`
    receives the report so far: at the start, after each case, and before each run that shrinks.
    After a failure, Ctrl-C ends only the shrinking, and the report has the smallest stream so far.

    >>> print(stress("winner", pawns=20, updates=20, cases=10, seed=1))
    passed: 10 cases, with seed 1
    """
    if command is None:
        validate_backend("compiled")
    runner = None if command is None else ProgramRunner(command)
    checker = CaseChecker(validate_rule(rule), runner, *validate_limits(timeout, memory))
    save_directory = None if save is None else FailureDirectory(save)
    if save_directory:
        save_directory.check_writable()
    run_cases: CaseSuite | list[UserCase]
    if inputs is None:
        run_cases = CaseSuite(rule, pawns, updates, cells, shape, seed, cases)
        check_disk_space(run_cases.bounds.updates)
    else:
        run_cases = load_user_cases(inputs)
    run = _StressRun(checker, run_cases, executor, save_directory, progress, on_report)
    with runner or nullcontext():
        run.check_cases()
        if run.analysis:
            run.finish_failure(run.analysis, shrink, on_failure)
    return run.make_report(is_finished=True)


@dataclass
class _StressRun:
    """The state of one call of `stress`."""

    checker: CaseChecker
    cases: CaseSuite | list[UserCase]
    executor: Executor | None
    save_directory: FailureDirectory | None
    progress: Progress | None
    on_report: Callable[[Report], object] | None
    statistics: RunStatistics = field(default_factory=RunStatistics)
    total_line_count: int | None = None
    analysis: FailureAnalysis | None = None  # of the case that failed
    error: OSError | None = None  # the first one after that failure
    is_interrupted: bool = False  # by Ctrl-C or an error, after that failure

    def check_cases(self) -> None:
        """Check the cases up to the first failure."""
        if self.on_report:
            self.total_line_count = count_total_lines(self.cases)
            self.on_report(self.make_report())
        cases: Iterable[Case | UserCase] = self.cases
        results = iter_results(self.checker, cases, self.executor)
        with self._preserve_failure(), closing(results):
            for case, result in results:
                self._add_result(case, result)
                if result.is_timeout_under_load:
                    self._repeat_without_load(case)
                if self.analysis:
                    return
                self._report_progress(1)

    def finish_failure(
        self, analysis: FailureAnalysis, shrink: bool, on_failure: FailureCallback | None
    ) -> None:
        failure = analysis.failure
        with self._preserve_failure():
            if on_failure:
                on_failure(self.statistics.case_count + 1, failure.case, failure.fault)
            self._report_progress(0)
            if self.save_directory:
                with suppress(OSError):  # the final save tries again
                    self.save_directory.write_original(failure.case)
            if not self.is_interrupted:
                self._analyze_failure(analysis, shrink)
        with self._preserve_failure():
            analysis.failure = add_stream_texts(analysis.failure)
            if self.save_directory:
                self.save_directory.write_failure(analysis.failure)

    def make_report(self, is_finished: bool = False) -> Report:
        return Report(
            seed=self.cases.seed if isinstance(self.cases, CaseSuite) else None,
            cases=self.statistics.case_count + bool(self.analysis),
            failure=self.analysis.failure if self.analysis else None,
            _statistics=self.statistics,
            _is_finished=is_finished,
            passed_lines=self.statistics.line_count,
            total_lines=self.total_line_count,
            saved_directory=self.save_directory.path if self.save_directory else None,
            error=self.error,
        )

    def _add_result(self, case: Case | UserCase, result: CaseResult) -> None:
        """Record `result`, which replaces any earlier failure of the same `case`."""
        self.statistics.add_result(case, result)
        self.analysis = None
        if result.fault:
            is_kernel_fault = not (self.checker.runner or result.answer_path)
            failure = Failure(
                result.fault,
                case,
                self.checker.rule,
                smallest_stream=case,
                reference_backend="pure" if is_kernel_fault else backend(),
                answer_path=result.answer_path,
                stdout_tail=result.judgement.stdout_tail if result.judgement else b"",
            )
            bounds = self._get_bounds(case)
            self.analysis = FailureAnalysis(failure, self.checker, self.executor, bounds)

    def _repeat_without_load(self, case: Case | UserCase) -> None:
        """Replace a timeout by the result of a second run, if our own load explains it."""
        result = check_stream(self.checker, case, self.executor)
        assert result.judgement
        usage, limits = result.judgement.usage, result.judgement.limits
        if min(usage.cpu_seconds, usage.wall_seconds) >= _MIN_RERUN_FRACTION * limits.cpu_seconds:
            self._add_result(case, result)

    def _analyze_failure(self, analysis: FailureAnalysis, shrink: bool) -> None:
        if not analysis.failure.answer_path:
            if shrink:
                analysis.shrink_stream(before_run=lambda: self._report_progress(0))
            analysis.check_reproduction()
        analysis.check_other_rule()

    def _report_progress(self, amount: int) -> None:
        if self.on_report:
            self.on_report(self.make_report())
        if self.progress:
            self.progress(amount)

    @contextmanager
    def _preserve_failure(self) -> Iterator[None]:
        """Once a case has failed, let Ctrl-C or an OSError end only the block."""
        try:
            yield
        except (KeyboardInterrupt, OSError) as error:
            if not self.analysis:
                raise
            self.is_interrupted = True
            if isinstance(error, OSError):
                self.error = self.error or error

    def _get_bounds(self, case: Case | UserCase) -> StreamSizes:
        """Return the largest sizes that the program can be expected to accept."""
        if isinstance(self.cases, CaseSuite):
            return self.cases.bounds
        return StreamSizes(
            cells=max(case.cells, CONTEST_CELL_COUNT),
            pawns=max(case.pawns, CONTEST_PAWN_COUNT),
            updates=max(case.updates, CONTEST_UPDATE_COUNT),
        )
