"""Times the user's program as a whole process, beside a baseline or the chessbits command."""

import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from math import inf

from chessbits._process import (
    Command,
    Judgement,
    ProgramRunner,
    StderrSummary,
    format_stderr_summary,
    format_tails,
    get_max_default_mebibytes,
)
from chessbits.bench._measurement import USER_BACKENDS, Measurement, MeasurementKey, RunTime
from chessbits.bench._pairing import repeat_pairs
from chessbits.bench._scheduler import RunBudget, repeat_runs
from chessbits.bench._workloads import Workload, make_stream
from chessbits.pawns._stress.checker import CONTEST_LINE_COUNT, CaseChecker, PreparedCase
from chessbits.pawns._stress.user_cases import UserCase
from chessbits.pawns._verify import record_winners

DEFAULT_PROGRAM_SIZE = CONTEST_LINE_COUNT
_TIMEOUT_FACTOR = 5  # of the default of `pawns stress`, so that a slow program still gets a row
# The backend is an argument, since the user's program gets the same environment.
_CLI_CODE = """
import sys, chessbits.cli
with chessbits.use(sys.argv[1]):
    sys.exit(chessbits.cli.main(sys.argv[2:]))
"""


def make_cli_command(workload: Workload, backend: str) -> Command:
    """Return the chessbits command that does the job of the user's program."""
    assert workload.program_rule
    # -P keeps the working directory off the import path.
    return [sys.executable, "-P", "-c", _CLI_CODE, backend, "pawns", workload.program_rule]


class ProgramBenchmark:
    """Times `commands`, whose keys are the backends of their rows, and verifies every run.

    The results are valid whenever an exception ends `measure_sizes`. `show_progress` receives the
    row that is being measured, and 1 after each run or else 0.
    """

    def __init__(
        self,
        workload: Workload,
        commands: Mapping[str, Command],
        timeout_seconds: float | None,
        show_progress: Callable[[MeasurementKey, int], object],
    ) -> None:
        assert workload.program_rule
        self._workload = workload
        self._rule = workload.program_rule
        self._runners = {name: ProgramRunner(command) for name, command in commands.items()}
        self._timeout_seconds = timeout_seconds
        self._show_progress = show_progress
        self._cases: dict[int, PreparedCase] = {}  # by size
        self._measurements: dict[MeasurementKey, Measurement] = {}
        self._faults: dict[MeasurementKey, Judgement] = {}
        self._stderr_summaries = defaultdict[str, StderrSummary](StderrSummary)

    def measure_sizes(self, sizes: Sequence[int], budget: RunBudget) -> None:
        """Run each program once at each of the ascending `sizes`, and then repeat the runs."""
        with ExitStack() as cleanup:
            for runner in self._runners.values():
                cleanup.enter_context(runner)
            for size in sizes:
                if not self._is_needed(size):
                    break
                self._cases[size] = cleanup.enter_context(closing(self._prepare_case(size)))
                for name in self._runners:
                    key = MeasurementKey(self._workload.name, name, size)
                    self._measurements[key] = Measurement(key, self._workload.unit)
                    self._add_run(key)
            self._repeat_runs(budget)

    def list_measurements(self) -> list[Measurement]:
        """Return the rows that have a run, below the size of each program's fault."""
        return [
            measurement
            for key, measurement in sorted(self._measurements.items())
            if measurement.run_times and self._is_measurable(key)
        ]

    def list_faults(self) -> list[str]:
        """Return a report of each fault, with the command that regenerates its input."""
        reports = []
        for key, judgement in self._faults.items():
            assert judgement.fault
            stream = make_stream(key.size, self._rule)
            reason = str(judgement.fault).replace(" (--memory)", "")  # bench has no such option
            summary = (
                f"{key.backend} failed at size {key.size}: {reason}\n"
                f"its input was: chessbits pawns generate --pawns {stream.pawns} "
                f"--updates {stream.updates} --rule {stream.rule}"
            )
            sections = [summary, *format_tails(judgement.fault, judgement.stdout_tail)]
            reports.append("\n\n".join(sections))
        return reports

    def list_stderr_reports(self) -> list[str]:
        """Return what each program wrote to standard error, except in the report of its fault."""
        faults = {key.backend: judgement.fault for key, judgement in self._faults.items()}
        reports = []
        for name, summary in self._stderr_summaries.items():
            if section := format_stderr_summary(summary.lines, faults.get(name)):
                outcome = "failed" if name in faults else "gave the expected answers"
                reports.append(f"{name} {outcome}; {section}")
        return reports

    def _prepare_case(self, size: int) -> PreparedCase:
        """Write the stream of `size`, and reject it if a constant answer would be correct."""
        stream = make_stream(size, self._rule)
        user_case = UserCase("bench", stream.cells, stream.pawns, stream.updates, stream)
        case = CaseChecker(self._rule, None).prepare_case(user_case)
        winners = set[str]()
        if not any(len(winners) > 1 for _ in record_winners(case.iter_answer_chunks(), winners)):
            case.close()
            raise ValueError(
                f"--size {size} is too small to check a program: every answer is {winners.pop()}"
            )
        return case

    def _repeat_runs(self, budget: RunBudget) -> None:
        """Repeat the runs of a program in pairs with its baseline's, and interleave the others."""
        jobs = {
            measurement.key: (measurement, partial(self._add_run, measurement.key))
            for measurement in self.list_measurements()
        }
        for size in self._cases:
            baseline_key = MeasurementKey(self._workload.name, "baseline", size)
            program_key = baseline_key._replace(backend="program")
            if {baseline_key, program_key} <= jobs.keys():
                baseline, run_baseline = jobs.pop(baseline_key)
                program, run_program = jobs.pop(program_key)
                repeat_pairs(baseline, program, (run_baseline, run_program), budget.run_count)
        repeat_runs(list(jobs.values()), budget)

    def _add_run(self, key: MeasurementKey) -> None:
        """Run the program of `key` once, unless its series has ended, and record the result."""
        if not self._is_measurable(key):
            return
        case = self._cases[key.size]
        checker = CaseChecker(self._rule, self._runners[key.backend])
        default_seconds = _TIMEOUT_FACTOR * checker.compute_limits(case.stream).cpu_seconds
        checker.timeout_seconds = self._timeout_seconds or default_seconds
        if key.backend.startswith("cli-"):  # the limit is for the user's programs
            checker.timeout_seconds = inf
        checker.memory_mebibytes = get_max_default_mebibytes()
        checker.on_poll = partial(self._show_progress, key, 0)
        judgement = checker.check_prepared_case(case).judgement
        assert judgement
        self._stderr_summaries[key.backend].add_lines(judgement.stderr_lines)
        if judgement.fault:
            self._faults[key] = judgement
        else:
            usage = judgement.usage
            run_time = RunTime(usage.wall_seconds, usage.cpu_seconds)
            self._measurements[key].add_run(run_time, usage.peak_bytes)
        self._show_progress(key, 1)

    def _is_measurable(self, key: MeasurementKey) -> bool:
        return self._is_needed(key.size) and not self._has_failed(key.backend, key.size)

    def _is_needed(self, size: int) -> bool:
        """Return whether the series of one of the user's programs reaches `size`."""
        user_names = self._runners.keys() & USER_BACKENDS
        return not all(self._has_failed(name, size) for name in user_names)

    def _has_failed(self, name: str, max_size: int) -> bool:
        return any(key.backend == name and key.size <= max_size for key in self._faults)
