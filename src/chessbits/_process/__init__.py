"""Runs an external program under limits, and returns its fault, resource usage and stderr.

    limits = Limits(cpu_seconds=2, memory_bytes=512 * MEBIBYTE, output_bytes=MEBIBYTE)
    with ProgramRunner(command) as runner, create_input_file(write_input) as stdin:
        result = runner.run_program(stdin, stdout, limits)

`result.fault_kind` is None if the program exited with status 0 within the limits. The caller then
checks what was written to `stdout`. An OSError is never a fault of a running program: either it
cannot be started, or chessbits lacks a resource.
"""

lazy from chessbits._process.fault_kind import FaultKind
lazy from chessbits._process.monitor import MEBIBYTE, Limits, ProgramResult
lazy from chessbits._process.runner import (
    Command,
    ProgramRunner,
    create_input_file,
    validate_limits,
)
lazy from chessbits._process.stderr import StderrSummary, decode_stderr_lines

__all__ = [
    "MEBIBYTE",
    "Command",
    "FaultKind",
    "Limits",
    "ProgramResult",
    "ProgramRunner",
    "StderrSummary",
    "create_input_file",
    "decode_stderr_lines",
    "validate_limits",
]
