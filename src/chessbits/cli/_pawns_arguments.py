"""The arguments that several subcommands of `chessbits pawns` share."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from chessbits import pawns
from chessbits.cli._parser import Parser, parse_number_argument

STREAM_OPTION_NAMES = ("pawns", "updates", "cells", "shape", "seed")


def add_rule_argument(parser: Parser) -> None:
    parser.add_argument("rule", metavar="RULE", choices=pawns.RULES, help=" or ".join(pawns.RULES))


def add_stream_arguments(
    parser: Parser, shapes: Sequence[str], default_shape_text: str, default_seed_text: str
) -> None:
    """Add the options of STREAM_OPTION_NAMES. Each defaults to None, so that the API decides."""
    for option, metavar, help_text in (
        ("--pawns", "M", "the initial pawn count (default: 1e5)"),
        ("--updates", "Q", "the update count (default: 1e5)"),
        ("--cells", "N", "the cell count (default: 1e9)"),
    ):
        parser.add_argument(option, metavar=metavar, type=parse_number_argument, help=help_text)
    shape_help = f"{', '.join(shapes)} (default: {default_shape_text})"
    parser.add_argument("--shape", metavar="NAME", choices=shapes, help=shape_help)
    seed_help = f"the random seed (default: {default_seed_text})"
    parser.add_argument("--seed", metavar="S", type=parse_number_argument, help=seed_help)


def get_explicit_options(
    args: Namespace, names: Sequence[str] = STREAM_OPTION_NAMES
) -> dict[str, Any]:
    """Return those options of `names` that are on the command line, as keyword arguments."""
    return {name: value for name in names if (value := getattr(args, name)) is not None}
