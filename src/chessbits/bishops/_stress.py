"""Runs a user's program on every `n k` input up to given bounds, and verifies each listing."""

from itertools import product
from tempfile import TemporaryFile
from textwrap import indent
from typing import NamedTuple

from chessbits._io.decimal_text import format_count
from chessbits._process import (
    MEBIBYTE,
    Command,
    FaultKind,
    Limits,
    ProgramResult,
    ProgramRunner,
    create_input_file,
    decode_stderr_lines,
    validate_limits,
)
from chessbits._typing import Progress
from chessbits._validation import validate_integer
from chessbits.bishops._board import MAX_SIDE
from chessbits.bishops._counting import count
from chessbits.bishops._verify import verify

_MAX_BYTES_PER_CELL = 6  # four digits and a space, and one byte toward the line terminator


class ListingReport(NamedTuple):
    """The result of `stress_program`."""

    has_passed: bool
    text: str


def stress_program(
    command: Command,
    max_side: int,
    max_bishops: int,
    timeout: float,
    memory: int,
    progress: Progress | None = None,
) -> ListingReport:
    """Run `command` for each n from 1 and each k from 0, and stop at the first failure.

    `timeout` is in seconds of CPU time, and `memory` is in MiB. `progress` counts inputs.
    """
    sides = range(1, validate_integer(max_side, "--max-side", 1, MAX_SIDE) + 1)
    bishop_counts = range(validate_integer(max_bishops, "--max-bishops", 0, MAX_SIDE**2) + 1)
    validate_limits(timeout, memory)
    results = []
    with ProgramRunner(command) as runner:
        for side, k in product(sides, bishop_counts):
            max_listing_bytes = count(side, k) * k * _MAX_BYTES_PER_CELL
            limits = Limits(timeout, memory * MEBIBYTE, MEBIBYTE + max_listing_bytes)
            result = _check_input(runner, side, k, limits)
            if result.fault_kind:
                return ListingReport(False, _format_failure(side, k, result))
            results.append(result)
            if progress:
                progress(1)
    max_cpu_seconds = max(result.cpu_seconds for result in results)
    return ListingReport(
        True,
        f"passed {format_count(len(results), 'input')}: "
        f"n = 1 to {max_side}, k = 0 to {max_bishops}\n"
        f"maximum CPU time per input: {max_cpu_seconds:.3f} s, of {timeout:g} s allowed",
    )


def _check_input(runner: ProgramRunner, side: int, k: int, limits: Limits) -> ProgramResult:
    """Run the program on one input. An incorrect listing becomes the fault of the result."""
    with (
        create_input_file(lambda file: file.write(b"%d %d\n" % (side, k))) as stdin,
        TemporaryFile() as stdout,
    ):
        result = runner.run_program(stdin, stdout, limits)
        if result.fault_kind:
            return result
        stdout.seek(0)
        verdict = verify(stdout, side, k, strict=True)
    if verdict:
        return result
    return result._replace(fault_kind=FaultKind.WRONG_ANSWER, fault_detail=str(verdict))


def _format_failure(side: int, k: int, result: ProgramResult) -> str:
    text = f"failed on the input '{side} {k}': {result.fault_kind}: {result.fault_detail}"
    if stderr_text := "\n".join(decode_stderr_lines(result.stderr_tail)).strip():
        text += f"\n\nstandard error:\n{indent(stderr_text, '    ')}"
    return text
