"""The `chessbits bishops stress` command."""

from chessbits.cli._io import handle_termination_signals, print_check_result
from chessbits.cli._parser import Parser, parse_number_argument
from chessbits.cli._progress import open_progress_bar
lazy from chessbits.bishops._stress import stress_program


def run_stress(parser: Parser, arguments: list[str]) -> int:
    """Test your program on every 'n k' input, smallest first, and report its first failure.

    The program follows '--'. It reads the line 'n k', and prints what 'chessbits bishops list'
    prints. Its output is checked as by 'chessbits bishops verify --strict'.

    chessbits bishops stress -- python3 solution.py
    """
    parser.usage = "%(prog)s [options] -- COMMAND..."
    parser.add_argument(
        "--max-side",
        metavar="N",
        type=parse_number_argument,
        default=5,
        help="the largest n (default: %(default)s)",
    )
    parser.add_argument(
        "--max-bishops",
        metavar="K",
        type=parse_number_argument,
        default=4,
        help="the largest k (default: %(default)s)",
    )
    parser.add_argument(
        "--timeout",
        metavar="SECONDS",
        type=float,
        default=2,
        help="the CPU time limit per input (default: %(default)s)",
    )
    parser.add_argument(
        "--memory",
        metavar="MIB",
        type=parse_number_argument,
        default=512,
        help="the memory limit (default: %(default)s)",
    )
    args, command = parser.parse_args_and_command(arguments)
    if command is None:
        parser.error("expected '--' and then the program to test")
    input_count = args.max_side * (args.max_bishops + 1)
    with handle_termination_signals(), open_progress_bar(input_count, "input") as progress:
        report = stress_program(
            command, args.max_side, args.max_bishops, args.timeout, args.memory, progress
        )
    return print_check_result(report.has_passed, report.text)
