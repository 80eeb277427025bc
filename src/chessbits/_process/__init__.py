"""Runs an external program under limits, and judges it. It knows no problem.

    limits = compute_limits(timeout, memory, answer_bytes)
    with ProgramRunner(command) as runner, create_input_file(write_input) as stdin:
        judgement = judge_program(runner, stdin, limits, OutputChecker(find_fault, pattern))

`judgement.fault` is None if the program exited with status 0 within the limits, and its output
passed. An OSError is never a fault of a running program: either it cannot be started, or chessbits
lacks a resource.
"""

lazy from chessbits._process.fault_kind import NO_OUTPUT_DETAIL, Fault, FaultKind
lazy from chessbits._process.judge import Judgement, OutputChecker, judge_program
lazy from chessbits._process.limits import (
    DEFAULT_MEMORY_MEBIBYTES,
    DEFAULT_TIMEOUT_SECONDS,
    MEBIBYTE,
    Limits,
    compute_limits,
    get_max_default_mebibytes,
    validate_limits,
)
lazy from chessbits._process.presentation import (
    NOT_REPRODUCED_NOTE,
    decode_lines,
    describe_tails,
    format_memory,
    format_stderr_summary,
    format_tails,
)
lazy from chessbits._process.runner import Command, ProgramRunner, create_input_file
lazy from chessbits._process.sampling import get_own_peak_bytes
lazy from chessbits._process.stderr import StderrSummary

__all__ = [
    "DEFAULT_MEMORY_MEBIBYTES",
    "DEFAULT_TIMEOUT_SECONDS",
    "MEBIBYTE",
    "NOT_REPRODUCED_NOTE",
    "NO_OUTPUT_DETAIL",
    "Command",
    "Fault",
    "FaultKind",
    "Judgement",
    "Limits",
    "OutputChecker",
    "ProgramRunner",
    "StderrSummary",
    "compute_limits",
    "create_input_file",
    "decode_lines",
    "describe_tails",
    "format_memory",
    "format_stderr_summary",
    "format_tails",
    "get_max_default_mebibytes",
    "get_own_peak_bytes",
    "judge_program",
    "validate_limits",
]
