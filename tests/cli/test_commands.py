"""The top-level command, and what all command groups share."""

import pytest
from helpers import get_command_error, get_command_stdout

SUBCOMMANDS = {
    "queens": ["list", "at", "verify", "plot", "prove", "export"],
    "bishops": ["list", "count", "sample", "verify", "stress"],
    "pawns": ["winner", "gap-xor", "explain", "generate", "stress", "cases", "verify"],
    "bench": [],
}
COMMAND_PATHS = [
    [],
    *([group] for group in SUBCOMMANDS),
    *([group, name] for group, names in SUBCOMMANDS.items() for name in names),
]


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [("", "name a command"), ("queens", "name a command"), ("queens count", "invalid choice")],
)
def test_main_rejects_missing_or_unknown_command(arguments, expected_message):
    assert expected_message in get_command_error(*arguments.split())


@pytest.mark.parametrize("command_path", COMMAND_PATHS, ids=" ".join)
def test_help_has_example(command_path):
    example = get_command_stdout(*command_path, "--help").partition("example:")[2]
    assert " ".join(["chessbits", *command_path]) in example
