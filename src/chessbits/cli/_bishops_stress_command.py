"""The `chessbits bishops stress` command."""

from contextlib import closing
lazy import json

from chessbits import bishops
from chessbits._validation import validate_integer
from chessbits.bishops._board import MAX_SIDE
from chessbits.cli._io import handle_termination_signals, print_check_result
from chessbits.cli._parser import Parser, parse_number_argument
from chessbits.cli._progress import ProgressBar
lazy from chessbits._process import DEFAULT_MEMORY_MEBIBYTES, DEFAULT_TIMEOUT_SECONDS
lazy from chessbits.bishops._stress import DEFAULT_MAX_BISHOPS, DEFAULT_MAX_SIDE


def run_stress(parser: Parser, arguments: list[str]) -> int:
    """Test your program on every 'n k' input, smallest first, and report its first failure.

    The program follows '--'. It reads the line 'n k', and prints what 'chessbits bishops list'
    prints, which is checked as by 'chessbits bishops verify --strict'. With --count, it prints
    the number of placements instead.

    chessbits bishops stress --count -- python3 solution.py
    """
    _add_stress_arguments(parser)
    args, command = parser.parse_args_and_command(arguments)
    if command is None:
        parser.error("expected '--' and then the program to test")
    progress_bar = ProgressBar(None, "input")
    last_report = None

    def show_report(report: bishops.StressReport) -> None:
        nonlocal last_report
        last_report = report
        progress_bar.total = report.total_cases
        progress_bar.add_progress(report.cases - progress_bar.completed_count)

    def print_report(report: bishops.StressReport) -> int:
        if not args.json:
            return print_check_result(report, str(report))
        repeat_command = ["chessbits", "bishops", "stress", *arguments] if report.failure else None
        fields = report.to_dict() | {"repeat_command": repeat_command}
        return print_check_result(report, json.dumps(fields, indent=2))

    with handle_termination_signals():
        try:
            with closing(progress_bar):
                report = bishops.stress(
                    command,
                    max_side=validate_integer(args.max_side, "--max-side", 1, MAX_SIDE),
                    max_bishops=validate_integer(args.max_bishops, "--max-bishops", 0, MAX_SIDE**2),
                    count=args.count,
                    timeout=args.timeout,
                    memory=args.memory,
                    on_report=show_report,
                )
        except KeyboardInterrupt:
            if last_report is not None:
                print_report(last_report)
            raise
        return print_report(report)


def _add_stress_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s [options] -- COMMAND..."
    parser.add_argument(
        "--count", action="store_true", help="the program prints the number of placements"
    )
    parser.add_argument(
        "--max-side",
        metavar="N",
        type=parse_number_argument,
        default=DEFAULT_MAX_SIDE,
        help="the largest n (default: %(default)s)",
    )
    parser.add_argument(
        "--max-bishops",
        metavar="K",
        type=parse_number_argument,
        default=DEFAULT_MAX_BISHOPS,
        help="the largest k (default: %(default)s)",
    )
    parser.add_timeout_argument("input", str(DEFAULT_TIMEOUT_SECONDS))
    parser.add_memory_argument("input", str(DEFAULT_MEMORY_MEBIBYTES))
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
