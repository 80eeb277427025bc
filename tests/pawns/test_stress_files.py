"""The files that `stress` reads, and those that it saves."""

import errno
import re
import shlex
import signal
import subprocess
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import (
    get_command_error,
    get_command_stdout,
    linux_only,
    posix_only,
    run_command,
    start_command,
)
from pawn_programs import SOLUTION_COMMAND, STRESS_ARGUMENTS, make_program
from process_helpers import wait_until

from chessbits import pawns
from chessbits.cli import main

CRASHING_COMMAND = make_program("sys.exit(1)")
STREAM = bytes(pawns.Stream(2, 3))
FAILURE_FILE_NAMES = {"original.in", "smallest.in", "smallest.out"}


def read_files(directory):
    paths = filter(Path.is_file, directory.rglob("*"))
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def get_failure(source):
    return pawns.stress("winner", CRASHING_COMMAND, inputs=[source]).failure


@posix_only
def test_stress_command_prints_repeat_command_and_saves_files(tmp_path):
    options = "--seed", 2, "--timeout", 9, "--save", tmp_path / "new"
    process = run_command(*STRESS_ARGUMENTS, *options, "--", *SOLUTION_COMMAND, "stale")
    report = process.stdout.decode()
    assert process.returncode == 1
    assert "winner --seed 2 --timeout 9.0 -- " in report
    _, *repeat_arguments = shlex.split(report.splitlines()[-1])
    assert run_command(*repeat_arguments).stdout == process.stdout
    files = read_files(tmp_path / "new")
    case_number = int(re.search(r"\d+", report)[0])
    assert files.keys() == FAILURE_FILE_NAMES
    assert files["original.in"] == bytes(list(pawns.cases("winner", seed=2))[case_number - 1])
    assert files["smallest.out"] == pawns.solve(files["smallest.in"], "winner")


@posix_only
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("source_options", ["--input -", "--cases 1 --pawns 2 --updates 3"])
def test_save_writes_original_before_shrinking(tmp_path, source_options, signal_number):
    (tmp_path / "smallest.in").write_bytes(b"earlier")
    original_path = tmp_path / "2" / "original.in"
    code = f"time.sleep(99 * os.path.exists({str(original_path)!r})); sys.exit(1)"
    options = *source_options.split(), "--timeout", 99, "--save", tmp_path
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with start_command(*STRESS_ARGUMENTS, *options, "--", *make_program(code), **pipes) as process:
        process.stdin.write(STREAM)
        process.stdin.close()
        assert b"case 1 failed: crash: exit status 1\n" in process.stderr
        wait_until(lambda: original_path.exists() and not list(tmp_path.glob(".*")))
        original = original_path.read_bytes()
        process.send_signal(signal_number)
        stdout = process.stdout.read()
    assert process.returncode == 1
    assert re.search(rb"shrinking stopped short:|\nthe failing stream:", stdout)
    assert read_files(tmp_path) == {
        "smallest.in": b"earlier",
        "2/original.in": original,
        "2/smallest.in": original,
        "2/smallest.out": pawns.solve(original, "winner"),
    }


def test_save_error_does_not_suppress_report(tmp_path):
    file_path = tmp_path / "file"
    options = "--input", "-", "--save", file_path
    command = make_program(f"open({str(file_path)!r}, 'w'); sys.exit(1)")
    process = run_command(*STRESS_ARGUMENTS, *options, "--", *command, stdin=STREAM)
    assert process.returncode == 2
    assert process.stdout.startswith(b"failed: case 1\n")
    assert b"shrinking or saving ended early" in process.stdout


@pytest.mark.parametrize("name", ["file", "file/subdirectory", "x" * 300], ids=len)
def test_unusable_save_directory_is_rejected_before_first_case(tmp_path, name):
    (tmp_path / "file").touch()
    command = make_program("open('ran', 'w')")
    stderr = get_command_error(*STRESS_ARGUMENTS, "--save", name, "--", *command, cwd=tmp_path)
    assert stderr.startswith(f"chessbits: {name}: a failure cannot be saved in this directory: ")
    assert read_files(tmp_path) == {"file": b""}


def test_save_creates_no_directory_for_pass(tmp_path):
    report = pawns.stress("winner", SOLUTION_COMMAND, inputs=[STREAM], save=tmp_path / "a" / "b")
    assert (bool(report), report.saved_directory, list(tmp_path.iterdir())) == (True, None, [])


@posix_only
def test_error_during_shrinking_keeps_failure(tmp_path):
    program_path = tmp_path / "program"
    program_path.write_text('#!/bin/sh\nrm "$0"; exit 3\n')
    program_path.chmod(0o755)
    report = pawns.stress("winner", [program_path], inputs=[STREAM], save=tmp_path)
    assert str(report.failure.fault) == "crash: exit status 3"
    assert isinstance(report.error, FileNotFoundError)
    assert read_files(report.saved_directory).keys() == FAILURE_FILE_NAMES


@pytest.mark.parametrize("input_name", ["original.in", "smallest.in", "edited.in", ".", "-"])
def test_save_option_never_overwrites(tmp_path, input_name):
    (tmp_path / "2").mkdir()
    for name in "original.in", "smallest.in", "edited.in":
        (tmp_path / name).write_bytes(STREAM + f"# {name}".encode())
    files_before = read_files(tmp_path)
    arguments = *STRESS_ARGUMENTS, "--input", input_name, "--save", ".", "--", *CRASHING_COMMAND
    process = run_command(*arguments, stdin=files_before["smallest.in"], cwd=tmp_path)
    files_after = read_files(tmp_path)
    assert files_after.items() > files_before.items()
    assert files_after.keys() - files_before.keys() == {f"3/{name}" for name in FAILURE_FILE_NAMES}
    assert files_after["3/smallest.in"].count(b"\n") == 4
    assert process.stderr.endswith(b"saved in 3\n")


@pytest.mark.parametrize("existing_name", [*sorted(FAILURE_FILE_NAMES), "other.in"])
def test_failure_save_returns_unused_directory(tmp_path, existing_name):
    existing_path = tmp_path / existing_name
    existing_path.write_bytes(STREAM + b"# mine")
    directory = get_failure(existing_path).save(folder=tmp_path)
    assert directory == (tmp_path if existing_name == "other.in" else tmp_path / "2")
    assert read_files(directory).keys() >= FAILURE_FILE_NAMES
    assert existing_path.read_bytes() == STREAM + b"# mine"


def test_failure_save_separates_concurrent_calls(tmp_path):
    with ThreadPoolExecutor(8) as executor:
        directories = set(executor.map(get_failure(STREAM).save, [tmp_path] * 16))
    assert len(directories) == 16
    assert len(read_files(tmp_path)) == 16 * 3


def test_failure_save_leaves_no_partial_file_on_disk_full(tmp_path, monkeypatch):
    def write_partially(_case, file):
        file.write(b"9 ")
        raise OSError(errno.ENOSPC, "No space left on device")

    failure = get_failure(STREAM)
    monkeypatch.setattr(type(failure.case), "write", write_partially)
    with pytest.raises(OSError, match="No space left") as error:
        failure.save(tmp_path)
    assert error.value.filename == str(tmp_path)
    assert read_files(tmp_path) == {}


def test_input_files_are_normalized_and_shrunk(tmp_path):
    stream = bytes(pawns.Stream(30, 60))
    input_path = tmp_path / "mine.in"
    input_path.write_bytes(b"\xef\xbb\xbf" + stream.replace(b" ", b","))
    arguments = *STRESS_ARGUMENTS, "--input", "-", "--input", input_path
    stdout = get_command_stdout(*arguments, "--", *SOLUTION_COMMAND, stdin=b"9 0\n0\n")
    assert stdout.startswith("passed: 2 cases\n")
    assert f"\n{input_path} " in stdout
    assert "\n- " in stdout
    arguments += "--save", tmp_path, "--", *SOLUTION_COMMAND, "alice"
    process = run_command(*arguments, stdin=b"9 0\n0\n")
    assert process.returncode == 1
    assert process.stdout.startswith(b"failed: case 2\n")
    assert (tmp_path / "original.in").read_bytes() == stream
    assert (tmp_path / "smallest.in").read_bytes().count(b"\n") <= 5


def test_input_directory_runs_visible_streams_in_name_order(tmp_path):
    assert "contains no *.in files" in get_command_error(*STRESS_ARGUMENTS, "--input", tmp_path)
    for name in "b.in", "a.in", "c.in":
        (tmp_path / name).write_bytes(STREAM)
    (tmp_path / "a.out").write_bytes(pawns.solve(STREAM, "winner"))
    (tmp_path / "._a.in").write_bytes(b"\0\5\x16\7")
    (tmp_path / "d.in").mkdir()
    stdout = get_command_stdout(*STRESS_ARGUMENTS, "--input", tmp_path, "--", *SOLUTION_COMMAND)
    rows = stdout.splitlines()[3:]
    assert [Path(row.split()[0]).name for row in rows] == ["a.in", "b.in", "c.in"]


@pytest.mark.parametrize("command", [[], ["--", *SOLUTION_COMMAND]], ids=["kernel", "program"])
@pytest.mark.parametrize("answer_name", ["1.out", "1.ans"])
def test_input_directory_reports_disagreeing_answer_file(tmp_path, answer_name, command):
    (tmp_path / "1.in").write_bytes(b"9 0\n2\n1 5 1\n1 6 1\n")
    answer_path = tmp_path / answer_name
    answer_path.write_bytes(b"Bob\nBob\n")
    process = run_command(*STRESS_ARGUMENTS, "--input", tmp_path, *command)
    lines = process.stdout.decode().splitlines()
    assert process.returncode == 1
    assert lines[1:3] == [
        f"{answer_path} disagrees with chessbits: "
        "wrong answer at update 1: expected 'Alice', got 'Bob'",
        "note: the output matches the rule gap-xor, not winner",
    ]
    assert lines[-1].startswith("    chessbits pawns verify winner ")
    assert run_command(*STRESS_ARGUMENTS, "--input", tmp_path / "1.in", *command).returncode == 0


def test_input_directory_with_answer_files_names_matching_rule(tmp_path):
    (tmp_path / "1.in").write_bytes(b"9 0\n1\n1 5 1\n")
    (tmp_path / "1.out").write_bytes(b"Alice\n")
    failure = pawns.stress("winner", [*SOLUTION_COMMAND, "editorial"], inputs=[tmp_path]).failure
    assert (failure.answer_path, failure.matching_rule) == (None, "gap-xor")


@linux_only
def test_input_rejects_endless_line():
    stderr = get_command_error(*STRESS_ARGUMENTS, "--input", "/dev/zero")
    assert "/dev/zero, line 1: the line is longer than 1 MiB" in stderr


@linux_only
def test_input_pipe_is_not_buffered_in_memory(tmp_path):
    padded_path = tmp_path / "padded"
    padded_path.write_bytes(STREAM + (b" " * 999 + b"\n") * 30_000)
    assert main([*STRESS_ARGUMENTS, "--input", str(padded_path)]) == 0  # resolves the imports
    with subprocess.Popen(["cat", padded_path], stdout=subprocess.PIPE) as cat_process:
        tracemalloc.start()
        exit_status = main([*STRESS_ARGUMENTS, "--input", f"/dev/fd/{cat_process.stdout.fileno()}"])
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert exit_status == 0
    assert peak_bytes < 10**7
