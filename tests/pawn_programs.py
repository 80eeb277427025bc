"""Programs for the stress tester to run, and helpers that run it."""

import errno
import sys
from pathlib import Path

from process_helpers import make_python_command

from chessbits import pawns
from chessbits.pawns._stress.user_cases import load_user_cases

_SOLUTION_PATH = Path(__file__).with_name("pawns") / "solution.py"
SOLUTION_COMMAND = [sys.executable, "-S", str(_SOLUTION_PATH)]
STRESS_ARGUMENTS = ("pawns", "stress", "winner")
SMALL_RUN_OPTIONS = {"pawns": 5, "updates": 5, "cases": 2, "seed": 1}
SINGLE_CASE_OPTIONS = {"pawns": 1, "updates": 1, "cases": 1}


def make_program(code):
    """Return a Python command in whose `code` the list `answers` has the expected answers."""
    setup_code = f"sys.path.append({str(_SOLUTION_PATH.parent)!r}); import solution"
    return make_python_command(f"{setup_code}; answers = list(solution.iter_answers())\n{code}")


def make_correct_program(setup_code):
    return make_program(f"{setup_code}\nprint(*answers, sep='\\n')")


def run_stress(command, **options):
    return pawns.stress("winner", command, **(SMALL_RUN_OPTIONS | options))


def get_stress_fault(command, **options):
    return run_stress(command, **options).failure.fault


def make_user_case(source):
    [user_case] = load_user_cases([source])
    return user_case


class DiskFullCase:
    """A case that cannot be written, because the disk is full."""

    cells = pawns = updates = 1

    def _iter_evaluated_chunks(self, _rule):
        raise OSError(errno.ENOSPC, "No space left on device")
