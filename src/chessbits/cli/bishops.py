"""The `chessbits bishops` commands."""

import os
from argparse import ArgumentTypeError, Namespace
from typing import Any

from chessbits import bishops
from chessbits._io.decimal_text import format_decimal
from chessbits._io.reader import Reader
from chessbits.bishops._board import MAX_SIDE
from chessbits.bishops._queries import parse_board, read_listing_query, read_queries
from chessbits.cli._bishops_stress_command import run_stress
from chessbits.cli._io import (
    get_input_size,
    open_cli_input,
    open_cli_output,
    print_check_result,
    print_line,
    print_to_stderr,
)
from chessbits.cli._parser import Parser, parse_number_argument
from chessbits.cli._progress import open_progress_bar

_MAX_SHORT_SIDE_FOR_TOTAL = 8  # up to this, counting the lines for a progress bar is negligible


def run_command(parser: Parser, arguments: list[str]) -> int | None:
    subcommands = {
        "list": _run_list,
        "count": _run_count,
        "sample": _run_sample,
        "verify": _run_verify,
        "stress": run_stress,
    }
    return parser.dispatch_command(subcommands, arguments)


def _run_list(parser: Parser, arguments: list[str]) -> None:
    """Print every placement of K bishops, in lexicographic order.

    Cells are numbered from 1, row by row. The placement of 0 bishops prints as 'empty', and a
    listing without placements as 'none'. Without BOARD, the line 'n k' is read from standard
    input. A job past a limit is rejected at once, with the values that would work.

    chessbits bishops list 3x4 2
    """
    _add_board_arguments(parser, nargs="?")
    _add_range_arguments(parser)
    _add_output_arguments(parser)
    args = parser.parse_args(arguments)
    if args.board is None:
        with open_cli_input("-") as source:
            args.board, args.k = read_listing_query(Reader(source), args.blocked, _prompt_if_tty())
    elif args.k is None:
        parser.error("BOARD requires K, the number of bishops")
    options = _get_range_options(args)
    with (
        open_cli_output(args.output) as file,
        open_progress_bar(_count_expected_lines(args), "line", args.output) as progress,
    ):
        bishops.write(file, args.board, args.k, draw=args.draw, progress=progress, **options)


def _run_count(parser: Parser, arguments: list[str]) -> None:
    """Count the placements of K bishops, without listing them.

    Without K, print a 'k count' line for every k. Without BOARD, answer every 'n k' line of
    standard input. '0 0' ends the input on a terminal, or as the last line if there is no header.

    A job that would take over about a minute is rejected at once, with the maximum K.

    chessbits bishops count 500 600 --mod 1e9+7
    """
    _add_board_arguments(parser, nargs="?")
    parser.add_argument("--mod", metavar="M", type=parse_number_argument, help="count modulo M")
    args = parser.parse_args(arguments)
    if args.mod == 0:
        parser.error("--mod must be at least 1, not 0")
    options = {"mod": args.mod, "blocked": args.blocked}

    def format_count_result(board: bishops.Board, k: int) -> str:
        with open_progress_bar(100, "%") as progress:
            return format_decimal(bishops.count(board, k, **options, progress=progress))

    if args.k is not None:
        print_line(format_count_result(args.board, args.k))
    elif args.board is not None:
        with open_progress_bar(100, "%") as progress:
            counts = bishops.counts(args.board, **options, progress=progress)
        with open_cli_output() as file:
            for k, count in enumerate(counts):
                file.write(f"{k} {format_decimal(count)}\n".encode())
    else:
        with open_cli_input("-") as source, open_cli_output() as file:
            reader = Reader(source)
            for board, k in read_queries(reader, _prompt_if_tty()):
                with reader.wrap_value_errors():
                    file.write(f"{format_count_result(board, k)}\n".encode())


def _run_sample(parser: Parser, arguments: list[str]) -> None:
    """Print uniformly random placements of K bishops.

    The samples are independent, so a placement may occur twice.

    chessbits bishops sample 8 10 --draw
    """
    _add_board_arguments(parser)
    parser.add_argument(
        "count",
        metavar="COUNT",
        type=parse_number_argument,
        nargs="?",
        default=1,
        help="the number of samples (default: 1)",
    )
    parser.add_argument(
        "--seed", metavar="S", type=parse_number_argument, help="make the samples reproducible"
    )
    _add_output_arguments(parser)
    args = parser.parse_args(arguments)
    options = {"seed": args.seed, "blocked": args.blocked, "draw": args.draw}
    with (
        open_cli_output(args.output) as file,
        open_progress_bar(args.count, "line", args.output) as progress,
    ):
        bishops.write_sample(file, args.board, args.k, args.count, progress=progress, **options)


def _run_verify(parser: Parser, arguments: list[str]) -> int:
    """Verify a listing, or a range of one, and report its first mismatch.

    ./my-solution | chessbits bishops verify 5 4 --strict
    """
    _add_board_arguments(parser)
    parser.add_input_argument("the listing")
    _add_range_arguments(parser)
    parser.add_argument(
        "--strict",
        action="store_true",
        help="require plain digits and single spaces; CRLF and trailing spaces are allowed",
    )
    args = parser.parse_args(arguments)
    options = _get_range_options(args) | {"strict": args.strict}
    with (
        open_cli_input(args.file) as source,
        open_progress_bar(get_input_size(args.file), "B") as progress,
    ):
        verdict = bishops.verify(source, args.board, args.k, progress=progress, **options)
    return print_check_result(verdict, str(verdict))


def _add_board_arguments(parser: Parser, nargs: str | None = None) -> None:
    parser.add_argument(
        "board",
        metavar="BOARD",
        type=_parse_board_argument,
        nargs=nargs,
        help="the side of a square, or ROWSxCOLUMNS",
    )
    parser.add_argument(
        "k", metavar="K", type=parse_number_argument, nargs=nargs, help="the number of bishops"
    )
    parser.add_argument(
        "--blocked",
        metavar="CELLS",
        type=_parse_cells_argument,
        action="extend",
        default=[],
        help="cells that cannot hold a bishop, such as 1,5,9",
    )


def _add_range_arguments(parser: Parser) -> None:
    parser.add_argument(
        "--start",
        metavar="N",
        type=parse_number_argument,
        default=0,
        help="start at the placement with index N (default: 0, the first)",
    )
    parser.add_argument(
        "--limit", metavar="N", type=parse_number_argument, help="stop after N placements"
    )


def _add_output_arguments(parser: Parser) -> None:
    parser.add_argument("--draw", action="store_true", help="draw each placement as a board")
    parser.add_output_argument()


def _get_range_options(args: Namespace) -> dict[str, Any]:
    return {"start": args.start, "limit": args.limit, "blocked": args.blocked}


def _parse_board_argument(text: str) -> tuple[int, int]:
    try:
        return parse_board(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def _parse_cells_argument(text: str) -> list[int]:
    return [parse_number_argument(cell) for cell in text.replace(",", " ").split()]


def _prompt_if_tty() -> bool:
    """Prompt for queries if standard input is a terminal, and return whether it is."""
    is_tty = os.isatty(0)
    if is_tty:
        print_to_stderr("chessbits: reading 'n k' from the keyboard")
    return is_tty


def _count_expected_lines(args: Namespace) -> int | None:
    """Return the total of a listing's progress bar, or `args.limit` if counting is not cheap."""
    limit: int | None = args.limit
    short_side, long_side = sorted(args.board)
    is_full_square = short_side == long_side and not args.blocked
    is_count_cheap = short_side <= _MAX_SHORT_SIDE_FOR_TOTAL or is_full_square
    if not (os.isatty(2) and is_count_cheap and long_side <= MAX_SIDE):
        return limit
    placement_count = bishops.count(args.board, args.k, blocked=args.blocked)
    remaining_count = max(0, placement_count - int(args.start))
    return remaining_count if limit is None else min(limit, remaining_count)
