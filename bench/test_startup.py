"""The startup time of short commands, beside that of Python with argparse."""

import sys

import pytest
from commands import make_chessbits_command, make_command


@pytest.mark.parametrize(
    "arguments", ["queens list 50000", "queens at 1e18", "bishops list 5 4", "bishops count 8 6"]
)
def test_startup_time(compare_timings, arguments):
    alternatives = {"`import argparse`": make_command(sys.executable, ["-c", "import argparse"])}
    compare_timings(f"`{arguments}`", make_chessbits_command(arguments), rounds=41, **alternatives)
