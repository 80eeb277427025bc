"""A command and the function that corresponds to it have the same defaults."""

import json
from pathlib import Path

import pytest
from helpers import capture_output, get_command_error, get_command_stdout, run_command

from chessbits import bishops, pawns, queens

STREAM = bytes(pawns.Stream(3, 20))
ANSWERS = pawns.solve(STREAM, "winner")
FUNCTIONS_BY_COMMAND = {
    "queens list 9": lambda: capture_output(queens.write, 9).decode(),
    "queens at 9": lambda: queens.term(9),
    "queens verify b065188.txt": lambda: queens.verify("b065188.txt"),
    "bishops list 3 2": lambda: capture_output(bishops.write, 3, 2).decode(),
    "bishops count 9 9": lambda: bishops.count(9, 9),
    "bishops sample 8 6 --seed 1": lambda: capture_output(
        bishops.write_sample, 8, 6, seed=1
    ).decode(),
    "bishops verify 1x2 2 listing": lambda: bishops.verify("listing", (1, 2), 2),
    "pawns winner stream": lambda: pawns.solve("stream", "winner").decode(),
    "pawns explain stream": lambda: pawns.explain("stream"),
    "pawns generate": lambda: bytes(pawns.Stream()).decode(),
    "pawns verify winner stream answers": lambda: pawns.verify("stream", "answers", "winner"),
}


@pytest.mark.parametrize("command", FUNCTIONS_BY_COMMAND)
def test_command_prints_result_of_function(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    Path("b065188.txt").write_bytes(b"1,1\n2,3\n")
    Path("listing").write_bytes(b"1,2\n")
    Path("stream").write_bytes(STREAM)
    Path("answers").write_bytes(ANSWERS)
    expected = str(FUNCTIONS_BY_COMMAND[command]())
    assert get_command_stdout(*command.split()).rstrip() == expected.rstrip()


def test_write_infers_sequence_from_file_name(backend, tmp_path):
    path = tmp_path / "b065188.txt"
    queens.write(path, 5)
    function_output = path.read_bytes()
    assert str(queens.verify(path)) == "right: 5 terms of A065188, n = 1 to 5"
    get_command_stdout("queens", "list", 5, "-o", path)
    assert path.read_bytes() == function_output
    with path.open("wb") as file:
        queens.write(file, 5)
    assert path.read_bytes() == function_output


def test_write_rejects_unknown_sequence_in_file_name(tmp_path):
    path = tmp_path / "b000045.txt"
    with pytest.raises(ValueError, match="unknown sequence 'A000045' in the file name") as error:
        queens.write(path, 5)
    assert str(error.value) in get_command_error("queens", "list", 5, "-o", path)
    assert not path.exists()


def test_cases_command_writes_cases_of_function(tmp_path):
    get_command_stdout("pawns", "cases", "winner", tmp_path, "--pawns", 9, "--updates", 9)
    actual_streams = [path.read_bytes() for path in sorted(tmp_path.glob("*.in"))]
    assert actual_streams == list(map(bytes, pawns.cases("winner", pawns=9, updates=9)))


def test_stress_command_gives_report_of_function():
    process = run_command("pawns", "stress", "winner", "--pawns=9", "--updates=9", "--json")
    actual = json.loads(process.stdout)
    expected = pawns.stress("winner", pawns=9, updates=9, seed=actual["seed"]).to_dict()
    assert actual.items() >= expected.items()
