"""`chessbits bench`"""

import os
import re
from argparse import ArgumentTypeError, Namespace
from contextlib import closing
lazy import shlex

import chessbits
from chessbits._backend import get_available_backends, validate_backend
from chessbits._process import validate_limits
from chessbits._validation import validate_choice, validate_integer
from chessbits.bench._backends import measure_backends
from chessbits.bench._measurement import IncorrectResultError, Measurement, MeasurementKey
from chessbits.bench._scheduler import RunBudget
from chessbits.bench._workloads import PROBLEMS, WORKLOADS, Workload
from chessbits.cli._bench_output import BenchOutput
from chessbits.cli._io import handle_termination_signals, print_to_stderr
from chessbits.cli._parser import Parser, parse_number_argument
from chessbits.cli._progress import ProgressBar, open_progress_bar
lazy from chessbits.bench._programs import DEFAULT_PROGRAM_SIZE, ProgramBenchmark, make_cli_command

_QUICK_SIZE_DIVISOR = 20  # of the default size; process startup then dominates the total time
_QUICK_BUDGET_SECONDS = 0.03
_DEFAULT_BUDGET_SECONDS = 0.15
_LONG_BUDGET_SECONDS = 1.0  # with --size or a program
_MAX_SIZE_COUNT = 32  # each size has its own processes, which all exist at once
_MAX_RUN_COUNT = 10**6
_DESCRIPTION = """\
Each row has the median time, its median absolute deviation (MAD), and the number of runs.
With '-- COMMAND', pawns-winner or pawns-gap-xor instead times your program and the chessbits
command as whole processes, and checks their answers. With --baseline, it says whether your
program is faster or slower than another.

Each workload's description begins with the unit of its size. A pawn stream has 1e9 cells,
and half of its lines are initial pawns, up to 1e6 of them."""


def run_command(parser: Parser, arguments: list[str]) -> int:
    args = _parse_arguments(parser, arguments)
    workloads = _select_workloads(args.names, has_program=args.command is not None)
    output = BenchOutput(args.json, args.compare, args.plot)
    if args.backend:
        validate_backend(args.backend, "--backend")
    if "compiled" not in get_available_backends():
        print_to_stderr("chessbits: the kernels are not built, so only the fallbacks are timed")
    with handle_termination_signals():
        try:
            if args.command is None:
                _measure_workloads(workloads, args, output)
            else:
                _measure_programs(workloads[0], args, output)
        finally:  # the finished rows survive an error or a signal
            output.print_summary()
    if output.faults:
        return 1
    if not args.fail_if_slower:
        return 0
    verdicts = output.list_verdicts()
    if not verdicts:
        raise ValueError("--fail-if-slower has no verdict, since no row was compared")
    return 1 if "slower" in verdicts else 0


def _parse_arguments(parser: Parser, arguments: list[str]) -> Namespace:
    workload_lines = "\n".join(
        f"  {workload.name:<22}{workload.unit} {workload.description}"
        for workload in WORKLOADS.values()
    )
    parser.usage = "%(prog)s [NAME ...] [options] [-- COMMAND ...]"
    parser.description = f"{parser.description}\n\n{_DESCRIPTION}\n\n{workload_lines}"
    parser.set_example("chessbits bench pawns-winner --size 1e4,1e5,1e6 -- ./solution")
    name_help = f"{', '.join(PROBLEMS)} or one workload (default: all)"
    parser.add_argument("names", metavar="NAME", nargs="*", help=name_help)
    size_group = parser.add_mutually_exclusive_group()
    size_group.add_argument("--quick", action="store_true", help="use small sizes")
    size_group.add_argument(
        "--size",
        metavar="N[,N...]",
        dest="sizes",
        type=_parse_sizes,
        action="extend",
        help="may be repeated; the fallback's size is capped to about a second per run",
    )
    parser.add_argument(
        "--runs",
        metavar="N",
        type=parse_number_argument,
        help="the number of runs per row (default: as many as fit a time budget)",
    )
    parser.add_argument("--backend", choices=("compiled", "pure"), help="time only this backend")
    parser.add_argument("--json", action="store_true", help="print a list of objects, for scripts")
    parser.add_timeout_argument("run of a program", "five times that of 'pawns stress'")
    parser.add_argument(
        "--baseline",
        metavar="'OLD COMMAND'",
        type=_split_command,
        help="compare the program with this one, in pairs of runs; no shell interprets it",
    )
    parser.add_argument("--compare", metavar="FILE", help="compare with an earlier --json")
    parser.add_argument(
        "--fail-if-slower",
        action="store_true",
        help="exit with status 1 on a verdict of 'slower' from --baseline or --compare",
    )
    parser.add_argument(
        "--plot", metavar="FILE", help="draw time against size; this requires the extra 'plot'"
    )
    args, command = parser.parse_args_and_command(arguments)
    args.command = command
    for size in args.sizes or ():
        validate_integer(size, "--size", minimum=1)
    if len(set(args.sizes or ())) > _MAX_SIZE_COUNT:
        parser.error(f"--size takes at most {_MAX_SIZE_COUNT} sizes, not {len(set(args.sizes))}")
    if args.runs is not None:
        validate_integer(args.runs, "--runs", 1, _MAX_RUN_COUNT)
    validate_limits(args.timeout, None)
    if command is None and (args.baseline or args.timeout):
        option = "--baseline" if args.baseline else "--timeout"
        parser.error(f"{option} requires '--' and then the program to time")
    if args.fail_if_slower and not (args.baseline or args.compare):
        parser.error("--fail-if-slower requires --baseline or --compare")
    return args


def _split_command(text: str) -> list[str]:
    """Split `text` as `shlex.split` does, but keep the backslashes of a Windows path."""
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if re.search(r"\\\w", text):  # a shell user has no reason to escape a letter
        lexer.escape = ""
    try:
        command = list(lexer)
    except ValueError as error:
        raise ArgumentTypeError(f"{error} in {text!r}") from None
    if not command:
        raise ArgumentTypeError("the command is empty")
    return command


def _parse_sizes(text: str) -> list[int]:
    return [parse_number_argument(field.strip()) for field in text.split(",")]


def _select_workloads(names: list[str], has_program: bool) -> list[Workload]:
    if has_program:
        choices = [workload.name for workload in WORKLOADS.values() if workload.program_rule]
        if len(names) != 1 or names[0] not in choices:
            raise ValueError(
                f"with a program, NAME must be {' or '.join(choices)}, not {' '.join(names)!r}"
            )
    selected_names = {validate_choice(name, "NAME", [*PROBLEMS, *WORKLOADS]) for name in names}
    return [
        workload
        for workload in WORKLOADS.values()
        if not names or selected_names & {workload.problem, workload.name}
    ]


def _measure_workloads(workloads: list[Workload], args: Namespace, output: BenchOutput) -> None:
    backends = [args.backend] if args.backend else get_available_backends()
    budget = _choose_budget(args)
    progress_output = os.devnull if args.json else "-"
    with open_progress_bar(len(workloads), "workload", progress_output) as progress:
        for workload in workloads:
            sizes = _choose_sizes(workload, workload.default_size, args)
            saved_sizes = output.saved_results.list_fallback_sizes(workload.name, sizes[-1])
            measurements: list[Measurement] = []
            try:
                measure_backends(workload, sizes, backends, budget, saved_sizes, measurements)
            except IncorrectResultError as error:
                output.faults.append(str(error))
                return
            finally:
                output.add_rows([row for row in measurements if row.run_times])
            progress(1)


def _measure_programs(workload: Workload, args: Namespace, output: BenchOutput) -> None:
    def show_progress(key: MeasurementKey, run_count: int) -> None:
        progress_bar.label = f"{key.backend} at size {key.size:,}"
        progress_bar.add_progress(run_count)

    # The user's programs run first, so that a fault is found without delay.
    if args.baseline:
        commands = {"baseline": args.baseline, "program": args.command}
    else:
        backend = args.backend or chessbits.backend()
        commands = {"program": args.command, f"cli-{backend}": make_cli_command(workload, backend)}
    progress_bar = ProgressBar(None, " runs")
    benchmark = ProgramBenchmark(workload, commands, args.timeout, show_progress)
    sizes = _choose_sizes(workload, DEFAULT_PROGRAM_SIZE, args)
    try:
        with closing(progress_bar):
            benchmark.measure_sizes(sizes, _choose_budget(args))
    finally:
        output.faults += benchmark.list_faults()
        output.warnings += benchmark.list_stderr_reports()
        output.add_rows(benchmark.list_measurements())


def _choose_sizes(workload: Workload, default_size: int, args: Namespace) -> list[int]:
    if args.quick:
        default_size //= _QUICK_SIZE_DIVISOR
    return sorted({min(size, workload.max_size) for size in args.sizes or [default_size]})


def _choose_budget(args: Namespace) -> RunBudget:
    if args.quick:
        return RunBudget(_QUICK_BUDGET_SECONDS, args.runs)
    if args.sizes or args.command:
        return RunBudget(_LONG_BUDGET_SECONDS, args.runs)
    return RunBudget(_DEFAULT_BUDGET_SECONDS, args.runs)
