"""Exports the queens' automaton, and a script that proves it, for the theorem prover Walnut."""

import os

from chessbits._definitions.queens_table import TransitionTable
from chessbits._io.output import open_output
from chessbits.queens._tables import QUEENS

_SCRIPT_NAME = "greedy_queens.txt"


def export(folder: str | os.PathLike[str]) -> list[str]:
    """Write the automaton GQ and a script under the directory `folder`, and return their paths.

    That may be Walnut's own directory, where `load greedy_queens.txt;` then proves that GQ
    computes A275895. Missing directories are created. The two files total under 100 kB, and each
    is replaced atomically.

    >>> import os, tempfile
    >>> with tempfile.TemporaryDirectory() as output_directory:
    ...     [os.path.basename(path) for path in export(output_directory)]
    ['GQ.txt', 'greedy_queens.txt']
    """
    automaton_path = os.path.join(folder, "Word Automata Library", "GQ.txt")
    script_path = os.path.join(folder, "Command Files", _SCRIPT_NAME)
    with open(os.path.join(os.path.dirname(__file__), _SCRIPT_NAME), "rb") as script_file:
        script = script_file.read()
    contents_by_path = {
        automaton_path: _format_word_automaton(QUEENS.load_table()),
        script_path: script,
    }
    for path, contents in contents_by_path.items():
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open_output(path) as file:
            file.write(contents)
    return list(contents_by_path)


def _format_word_automaton(table: TransitionTable) -> bytes:
    """Return `table` in Walnut's format, with the output encoding that the script documents."""
    lines = ["msd_fib"]
    for state, (side, offset) in enumerate(table.outputs):
        lines += ["", f"{state} {10 * side + offset + 3}"]
        lines += [f"{digit} -> {child}" for digit, child in enumerate(table.children[state])]
    return "\n".join([*lines, ""]).encode()
