"""`chessbits bench`"""

import os
from argparse import Namespace
from collections.abc import Sequence
from datetime import UTC, datetime

import chessbits
from chessbits._backend import get_available_backends, validate_backend
from chessbits._validation import validate_choice, validate_integer
from chessbits.bench import _report as report
from chessbits.bench._backends import measure_backends
from chessbits.bench._json_format import SavedResults, format_results, read_results
from chessbits.bench._machine import get_machine_info
from chessbits.bench._measurement import IncorrectResultError, Measurement
from chessbits.bench._plot import plot_measurements
from chessbits.bench._scheduler import RunBudget
from chessbits.bench._statistics import compare_invocations
from chessbits.bench._workloads import PROBLEMS, WORKLOADS, Workload
from chessbits.cli._image import render_image
from chessbits.cli._io import (
    handle_termination_signals,
    open_cli_input,
    open_cli_output,
    print_line,
    print_to_stderr,
)
from chessbits.cli._parser import Parser, parse_number_argument
from chessbits.cli._progress import open_progress_bar
lazy from chessbits.bench._programs import measure_programs

_QUICK_SIZE_DIVISOR = 20  # of the default size; process startup then dominates the total time
_QUICK_BUDGET_SECONDS = 0.03
_DEFAULT_BUDGET_SECONDS = 0.15
_LONG_BUDGET_SECONDS = 1.0  # with --size or a program
_MAX_SIZE_COUNT = 32  # each size has its own processes, which all exist at once
_MAX_RUN_COUNT = 10**6
_DESCRIPTION = """\
Each row has the median time, its median absolute deviation (MAD), and the number of runs.
With '-- COMMAND', pawns-winner or pawns-gap-xor instead times your program and the chessbits
command as whole processes, and checks their answers.

Each workload's description begins with the unit of its size. A pawn stream has 1e9 cells,
and half of its lines are initial pawns, up to 1e6 of them."""


def run_command(parser: Parser, arguments: list[str]) -> int:
    args = _parse_arguments(parser, arguments)
    workloads = _select_workloads(args.names, has_program=args.command is not None)
    machine_info = get_machine_info()
    machine_text = report.format_machine_info(machine_info)
    if args.plot is not None:
        _validate_plot_path(args.plot)
    saved_results = None
    if args.compare is not None:
        saved_results = _load_saved_results(args.compare, machine_info)
    if args.backend:
        validate_backend(args.backend, "--backend")
    if "compiled" not in get_available_backends():
        print_to_stderr("chessbits: the kernels are not built, so only the fallbacks are timed")

    start_time = datetime.now(UTC)
    measurements: list[Measurement] = []
    progress_output = os.devnull if args.json else "-"
    with (
        handle_termination_signals(),
        open_progress_bar(len(workloads), "workload", progress_output) as progress,
    ):
        for workload in workloads:
            try:
                new_measurements = _measure_workload(workload, args, saved_results)
            except IncorrectResultError as error:
                print_to_stderr(f"chessbits: {error}")
                return 1
            if not args.json:
                table = report.format_workload_table(new_measurements, not measurements)
                print_line(table if measurements else f"{machine_text}\n\n{table}")
            measurements += new_measurements
            progress(1)

    _print_summary(measurements, saved_results, machine_info, start_time, is_json=args.json)
    if args.plot is not None:
        image = render_image(lambda: plot_measurements(measurements, machine_text), args.plot)
        with open_cli_output(args.plot) as file:
            file.write(image)
    return 0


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
    parser.add_argument("--compare", metavar="FILE", help="compare with an earlier --json")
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
    return args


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


def _load_saved_results(path: str, machine_info: dict[str, str]) -> SavedResults:
    """Read the file of --compare, and warn if it is from another processor or Python version."""
    with open_cli_input(path) as file:
        saved_results = read_results(file)
    for name, saved_value in sorted(saved_results.machine_values):
        if saved_value != machine_info[name]:
            print_to_stderr(
                f"chessbits: warning: {name} is {machine_info[name]!r}, "
                f"but was {saved_value!r} in {file.name}"
            )
    return saved_results


def _measure_workload(
    workload: Workload, args: Namespace, saved_results: SavedResults | None
) -> list[Measurement]:
    default_size = workload.default_size // (_QUICK_SIZE_DIVISOR if args.quick else 1)
    sizes = sorted({min(size, workload.max_size) for size in args.sizes or [default_size]})
    if args.quick:
        budget = RunBudget(_QUICK_BUDGET_SECONDS, args.runs)
    elif args.sizes or args.command:
        budget = RunBudget(_LONG_BUDGET_SECONDS, args.runs)
    else:
        budget = RunBudget(_DEFAULT_BUDGET_SECONDS, args.runs)
    if args.command is not None:
        backend = args.backend or chessbits.backend()
        return measure_programs(workload, sizes, args.command, backend, budget)
    backends = [args.backend] if args.backend else get_available_backends()
    saved_sizes = (
        saved_results.list_fallback_sizes(workload.name, sizes[-1]) if saved_results else []
    )
    return measure_backends(workload, sizes, backends, budget, saved_sizes)


def _print_summary(
    measurements: Sequence[Measurement],
    saved_results: SavedResults | None,
    machine_info: dict[str, str],
    start_time: datetime,
    is_json: bool,
) -> None:
    """Print the JSON, or else the sections that follow the table of `measurements`."""
    comparisons = {}
    unmatched_rows = ""
    if saved_results:
        run_times_by_key = {measurement.key: measurement.run_times for measurement in measurements}
        comparisons = compare_invocations(
            saved_results.run_times_by_key, run_times_by_key, saved_results.is_same_version
        )
        unmatched_rows = report.format_unmatched_rows(measurements, saved_results.run_times_by_key)
    if is_json:
        print_line(format_results(measurements, machine_info, start_time, comparisons))
        if unmatched_rows:
            print_to_stderr(unmatched_rows)
    else:
        sections = [
            _describe_checks(measurements),
            report.format_exponent_table(measurements),
            report.format_comparison_table(comparisons),
            unmatched_rows,
        ]
        for section in filter(None, sections):
            print_line(f"\n{section}")


def _describe_checks(measurements: Sequence[Measurement]) -> str:
    backends = {measurement.key.backend for measurement in measurements}
    if "program" in backends:
        return "Every run gave the expected answers."
    if len(backends) > 1:
        return "The backends gave equal results on every workload, at the sizes of the pure one."
    return ""


def _validate_plot_path(path: str) -> None:
    """Raise now any error that would otherwise follow the measurements."""
    directory = os.path.dirname(os.path.abspath(path))
    is_file_name = path not in ("", "-") and not os.path.isdir(path)
    if not (is_file_name and os.access(directory, os.W_OK)):
        raise ValueError(f"--plot must be a file in a writable directory, not {path!r}")
    render_image(lambda: plot_measurements([], ""), path)
