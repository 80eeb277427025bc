"""Times the user's program and the matching chessbits command, as whole processes."""

import hashlib
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO

from chessbits import pawns
from chessbits._process import (
    MEBIBYTE,
    Command,
    Limits,
    ProgramRunner,
    create_input_file,
    decode_stderr_lines,
)
from chessbits.bench._measurement import (
    IncorrectResultError,
    Measurement,
    MeasurementKey,
    RunTime,
)
from chessbits.bench._scheduler import RunBudget, collect_run_times
from chessbits.bench._workloads import Workload, make_stream
from chessbits.pawns._solver import iter_answer_chunks

_MAX_OUTPUT_BYTES_PER_UPDATE = 48  # eight times the longer answer
# The backend is an argument, since the user's program gets the same environment.
_CLI_CODE = """
import sys, chessbits.cli
with chessbits.use(sys.argv[1]):
    sys.exit(chessbits.cli.main(sys.argv[2:]))
"""


def measure_programs(
    workload: Workload, sizes: Sequence[int], command: Command, backend: str, budget: RunBudget
) -> list[Measurement]:
    """Time `command`, and the chessbits command on `backend`, on one stream for each of `sizes`.

    IncorrectResultError is raised if any run fails or gives a wrong answer.
    """
    rule = workload.program_rule
    assert rule
    # -P keeps the working directory off the import path.
    cli_command = [sys.executable, "-P", "-c", _CLI_CODE, backend, "pawns", rule]
    with ExitStack() as cleanup:
        runners = {
            f"cli-{backend}": cleanup.enter_context(ProgramRunner(cli_command)),
            "program": cleanup.enter_context(ProgramRunner(command)),
        }
        programs = []
        for size in sizes:
            stream = make_stream(size, rule)
            _require_both_answers(stream)
            input_file = cleanup.enter_context(create_input_file(stream.write))
            for name, runner in runners.items():
                key = MeasurementKey(workload.name, name, size)
                programs.append(_TimedProgram(key, runner, stream, input_file))
        run_times = collect_run_times([program.time_run for program in programs], budget)
    measurements = [
        Measurement(program.key, workload.unit, times, program.peak_bytes)
        for program, times in zip(programs, run_times, strict=True)
    ]
    return sorted(measurements)


def _require_both_answers(stream: pawns.Stream) -> None:
    """Reject a stream on which a program that prints a constant answer would be correct."""
    answers: set[bytes] = set()
    for text, _ in iter_answer_chunks(stream, stream.rule):
        answers.update(bytes(text).split())
        if len(answers) > 1:
            return
    raise ValueError(
        f"--size {stream.pawns + stream.updates} is too small to check a program: "
        f"every answer is {answers.pop().decode()}"
    )


class _TimedProgram:
    """One program on one stream, whose text is in `input_file`."""

    def __init__(
        self,
        key: MeasurementKey,
        runner: ProgramRunner,
        stream: pawns.Stream,
        input_file: IO[bytes],
    ) -> None:
        self.key = key
        self.peak_bytes = 0
        self._runner = runner
        self._stream = stream
        self._input_file = input_file
        self._verified_digest = b""  # of the last correct output

    def time_run(self) -> RunTime:
        """Run the program once, and check its output afterward."""
        max_output_bytes = _MAX_OUTPUT_BYTES_PER_UPDATE * self._stream.updates + MEBIBYTE
        with TemporaryFile() as output_file:
            result = self._runner.run_program(
                self._input_file, output_file, Limits(output_bytes=max_output_bytes)
            )
            if result.fault_kind:
                reason = f"{result.fault_kind}: {result.fault_detail}"
                raise self._make_error(reason, result.stderr_tail)
            output_file.seek(0)
            digest = hashlib.file_digest(output_file, "sha256").digest()
            if digest != self._verified_digest:
                self._input_file.seek(0)
                output_file.seek(0)
                verdict = pawns.verify(self._input_file, output_file, self._stream.rule)
                if not verdict:
                    raise self._make_error(verdict.message, result.stderr_tail)
                self._verified_digest = digest
        self.peak_bytes = max(self.peak_bytes, result.peak_bytes)
        return RunTime(result.wall_seconds, result.cpu_seconds)

    def _make_error(self, reason: str, stderr_tail: bytes) -> IncorrectResultError:
        stream = self._stream
        lines = [
            f"{self.key.backend} failed at size {self.key.size}: {reason}",
            f"its input was: chessbits pawns generate --pawns {stream.pawns} "
            f"--updates {stream.updates} --rule {stream.rule}",
        ]
        if stderr_lines := decode_stderr_lines(stderr_tail):
            lines += ["the end of its standard error:", *stderr_lines]
        return IncorrectResultError("\n".join(lines))
