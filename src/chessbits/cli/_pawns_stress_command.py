"""`chessbits pawns stress` and `chessbits pawns cases`"""

import io
import os
import shlex
import subprocess
import sys
from argparse import Namespace
from collections.abc import Buffer
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from tempfile import TemporaryDirectory
lazy import json

from chessbits import pawns
from chessbits._io.decimal_text import format_count
from chessbits._process import DEFAULT_MEMORY_MEBIBYTES, DEFAULT_TIMEOUT_SECONDS
from chessbits._typing import Sink
from chessbits._validation import validate_integer
from chessbits.cli._io import (
    handle_termination_signals,
    open_cli_input,
    open_cli_output,
    print_check_result,
    print_line,
    print_to_stderr,
)
from chessbits.cli._parser import Parser, parse_number_argument
from chessbits.cli._pawns_arguments import (
    STREAM_OPTION_NAMES,
    add_rule_argument,
    add_stream_arguments,
    get_explicit_options,
)
from chessbits.cli._progress import ProgressBar, open_progress_bar
from chessbits.pawns._stream_reader import validate_stream
from chessbits.pawns._stress.case_files import write_cases
from chessbits.pawns._stress.case_suite import DEFAULT_CASE_COUNT, CaseSuite, count_total_lines

_SUITE_OPTION_NAMES = (*STREAM_OPTION_NAMES, "cases")
_MAX_JOB_COUNT = 1024


def run_stress(parser: Parser, arguments: list[str]) -> int:
    """Test your program on streams of growing size, and shrink the first that it fails.

    The program follows '--'. It reads a stream, and prints Alice or Bob after each update.
    With no program, the kernel is checked. The sizes are upper bounds. Ctrl-C prints the
    results so far or, during shrinking, the smallest failing stream so far.

    chessbits pawns stress winner --save failure -- python3 solution.py
    """
    args = _parse_stress_arguments(parser, arguments)
    display = _ProgressDisplay()
    with handle_termination_signals(), ExitStack() as cleanup:
        inputs = [_spool_input(name, cleanup) for name in args.input]
        executor = cleanup.enter_context(ThreadPoolExecutor(args.jobs)) if args.jobs > 1 else None
        try:
            with closing(display):
                report = pawns.stress(
                    args.rule,
                    args.command,
                    **get_explicit_options(args, _SUITE_OPTION_NAMES),
                    inputs=inputs or None,
                    timeout=args.timeout,
                    memory=args.memory,
                    shrink=not args.no_shrink,
                    save=args.save or None,
                    executor=executor,
                    on_failure=display.show_failure,
                    on_report=display.show_report,
                )
        except KeyboardInterrupt:
            if display.last_report is not None:
                _print_report(display.last_report, args)
            raise
        exit_status = _print_report(report, args)
    if report.error:
        raise report.error
    if report.saved_directory:
        print_to_stderr(f"saved in {report.saved_directory}")
    return exit_status


def run_cases(parser: Parser, arguments: list[str]) -> None:
    """Write the cases of 'stress' and their answers, as 001.in, 001.out and so on.

    chessbits pawns cases winner test --seed 1
    """
    _add_suite_arguments(parser, default_seed_text="0")
    parser.set_defaults(seed=0)
    parser.add_argument(
        "output_directory", metavar="OUTPUT_DIRECTORY", help="it must not contain cases"
    )
    args = parser.parse_args(arguments)
    suite = CaseSuite(args.rule, **get_explicit_options(args, _SUITE_OPTION_NAMES))
    with (
        handle_termination_signals(),
        open_progress_bar(count_total_lines(suite), "line") as progress,
    ):
        write_cases(suite, args.output_directory, progress)
    case_text = format_count(len(suite), "case")
    print_line(f"wrote {case_text} to {args.output_directory}, with seed {suite.seed}")


def _add_suite_arguments(parser: Parser, default_seed_text: str) -> None:
    add_rule_argument(parser)
    add_stream_arguments(parser, pawns.CASE_SHAPES, "all", default_seed_text)
    parser.add_argument(
        "--cases",
        metavar="N",
        type=parse_number_argument,
        help=f"the number of cases (default: {DEFAULT_CASE_COUNT})",
    )


def _parse_stress_arguments(parser: Parser, arguments: list[str]) -> Namespace:
    """Return the options, and as `command` the arguments after '--', or None without '--'."""
    parser.usage = "%(prog)s RULE [options] [-- COMMAND...]"
    _add_suite_arguments(parser, default_seed_text="random")
    parser.add_argument(
        "--input",
        metavar="PATH",
        action="append",
        default=[],
        help="run this stream, or this directory's *.in, instead of generated cases; repeatable",
    )
    scaling_text = "up to the contest's size, and proportionally more above that"
    parser.add_timeout_argument("case", f"{DEFAULT_TIMEOUT_SECONDS} {scaling_text}")
    parser.add_memory_argument("case", f"{DEFAULT_MEMORY_MEBIBYTES} {scaling_text}")
    parser.add_argument(
        "--jobs", metavar="N", type=parse_number_argument, default=1, help="cases to run at once"
    )
    parser.add_argument(
        "--save",
        metavar="DIR",
        help="write original.in, smallest.in and smallest.out to DIR or, if it already "
        "contains a failure, to a numbered subdirectory",
    )
    parser.add_argument("--no-shrink", action="store_true", help="report a failing case as it is")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    args, command = parser.parse_args_and_command(arguments)
    if args.input and (suite_options := get_explicit_options(args, _SUITE_OPTION_NAMES)):
        parser.error(f"--{next(iter(suite_options))} is for generated cases, and --input runs none")
    validate_integer(args.jobs, "--jobs", 1, _MAX_JOB_COUNT)
    args.command = command
    return args


class _ProgressDisplay:
    """Shows the state of a run on standard error, and keeps the `last_report` for Ctrl-C."""

    def __init__(self) -> None:
        self.last_report: pawns.Report | None = None
        self._case_bar = ProgressBar(None, "line")
        self._shrinking_bar = ProgressBar(None, " runs")

    def show_report(self, report: pawns.Report) -> None:
        is_first_report = self.last_report is None
        self.last_report = report
        if is_first_report and report.seed is not None:
            print_to_stderr(f"seed {report.seed}")
        if report.failure:
            stream = report.failure.smallest_stream
            self._shrinking_bar.label = f"shrinking, at M = {stream.pawns}, Q = {stream.updates}"
            self._shrinking_bar.add_progress(1)
        else:
            self._case_bar.total = report.total_lines
            self._case_bar.add_progress(report.passed_lines - self._case_bar.completed_count)

    def show_failure(self, case_number: int, _case: object, fault: pawns.Fault) -> None:
        self._case_bar.close()
        print_to_stderr(f"case {case_number} failed: {fault}")

    def close(self) -> None:
        self._case_bar.close()
        self._shrinking_bar.close()


def _print_report(report: pawns.Report, args: Namespace) -> int:
    """Print `report` as text or as JSON, and return the exit status."""
    repeat_command = _build_repeat_command(report, args)
    if args.json:
        fields = report.to_dict() | {"repeat_command": repeat_command}
        return print_check_result(report, json.dumps(fields, indent=2))
    if not repeat_command:
        return print_check_result(report, str(report))
    join_arguments = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return print_check_result(
        report, f"{report}\n\nto repeat:\n    {join_arguments(repeat_command)}"
    )


def _build_repeat_command(report: pawns.Report, args: Namespace) -> list[str] | None:
    """Return the command that repeats the failure in `report`, if there is one."""
    if not report.failure:
        return None
    input_name = report.failure.case.shape if args.input else None
    if input_name and report.failure.answer_path:
        return ["chessbits", "pawns", "verify", args.rule, input_name, report.failure.answer_path]
    args = Namespace(**vars(args) | {"input": input_name, "seed": report.seed})
    command = ["chessbits", "pawns", "stress", args.rule]
    option_names = (*_SUITE_OPTION_NAMES, "input", "timeout", "memory")
    for name, value in get_explicit_options(args, option_names).items():
        command += [f"--{name}", str(value)]
    if args.no_shrink:
        command.append("--no-shrink")
    return [*command, "--", *args.command] if args.command else command


def _spool_input(name: str, cleanup: ExitStack) -> str | os.PathLike[str]:
    """Return a path that can be read repeatedly. A pipe is validated as it is copied to a file."""
    if name != "-" and (os.path.isfile(name) or os.path.isdir(name)):
        return name
    path = os.path.join(cleanup.enter_context(TemporaryDirectory()), "pipe.in")
    with open_cli_output(path) as copy_file, open_cli_input(name) as pipe:
        validate_stream(io.BufferedReader(_TeeFile(pipe.fileno(), copy_file)))
    return _SpooledPath(name, path)


class _TeeFile(io.FileIO):
    """Reads `descriptor`, and writes all the data to `copy_file` too."""

    def __init__(self, descriptor: int, copy_file: Sink) -> None:
        super().__init__(descriptor, closefd=False)
        self._copy_file = copy_file

    def readinto(self, buffer: Buffer, /) -> int | None:
        byte_count = super().readinto(buffer)
        self._copy_file.write(memoryview(buffer)[: byte_count or 0])
        return byte_count


class _SpooledPath(os.PathLike[str]):
    """The `path` of a copy of the input `name`. Reports show it as `name`."""

    def __init__(self, name: str, path: str) -> None:
        self._name = name
        self._path = path

    def __fspath__(self) -> str:
        return self._path

    def __str__(self) -> str:
        return self._name
