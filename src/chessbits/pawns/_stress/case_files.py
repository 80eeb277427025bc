"""Writes cases and failures to a directory, and never overwrites a file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from glob import glob
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile

from chessbits._backend import use
from chessbits._io.output import open_output
from chessbits._typing import Progress, Sink
from chessbits.pawns._formats import BaseStream
from chessbits.pawns._rules import Rule
from chessbits.pawns._stress.case_suite import CaseSuite
from chessbits.pawns._stress.checkable_stream import CheckableStream, write_with_answers
lazy from chessbits.pawns._stress.failure import Failure

_FAILURE_FILE_NAMES = ("original.in", "smallest.in", "smallest.out")
_LOCK_FILE_NAME = ".chessbits-lock"
_MIN_NAME_DIGITS = 3


def write_cases(suite: CaseSuite, output_directory: str, progress: Progress) -> None:
    """Write each case and its answers as 001.in, 001.out and so on. `progress` counts lines."""
    existing_names = glob("*.in", root_dir=output_directory)
    existing_names += glob("[0-9]*.out", root_dir=output_directory)
    if existing_names:
        raise ValueError(
            f"{output_directory} already contains {min(existing_names)}; "
            "specify a directory with no cases"
        )
    os.makedirs(output_directory, exist_ok=True)
    digit_count = max(_MIN_NAME_DIGITS, len(str(len(suite))))
    for number, case in enumerate(suite, 1):
        path = Path(output_directory, f"{number:0{digit_count}}.in")
        write_case_files(case, suite.rule, path, progress)


class FailureDirectory:
    """The directory of one failure: `parent_directory` or, if that has one, a subdirectory."""

    def __init__(self, parent_directory: str | os.PathLike[str]) -> None:
        self.path: Path | None = None  # set once original.in is complete
        self._parent_directory = Path(parent_directory)

    def check_writable(self) -> None:
        """Raise the OSError that writing would raise, without creating a directory."""
        try:
            for directory in self._parent_directory, *self._parent_directory.parents:
                with suppress(FileNotFoundError):  # mkdir will create it
                    directory.lstat()
                    break
            TemporaryFile(dir=directory).close()
        except OSError as error:
            reason = f"a failure cannot be saved in this directory: {error.strerror}"
            raise OSError(error.errno, reason, str(self._parent_directory)) from None

    def write_failure(self, failure: Failure) -> Path:
        """Write the files of `failure` that are not written yet, and return their directory."""
        path = self.write_original(failure.case)
        with use(failure.reference_backend):
            write_case_files(failure.smallest_stream, failure.rule, path / "smallest.in")
        return path

    def write_original(self, case: BaseStream) -> Path:
        """Choose the directory and write original.in, unless that is done. Return the directory."""
        if self.path is None:
            with _reserve_directory(self._parent_directory) as directory:
                with _open_named_output(directory / "original.in") as file:
                    case.write(file)
                self.path = directory
        return self.path


@contextmanager
def _reserve_directory(parent_directory: Path) -> Iterator[Path]:
    """Yield a directory that contains no failure, and that no concurrent run can choose."""
    parent_directory.mkdir(parents=True, exist_ok=True)
    lock_path = parent_directory / _LOCK_FILE_NAME
    try:
        lock_path.touch(exist_ok=False)
    except FileExistsError:  # another run is writing its original.in
        yield _create_numbered_subdirectory(parent_directory)
        return
    try:
        has_failure = any(os.path.lexists(parent_directory / name) for name in _FAILURE_FILE_NAMES)
        yield _create_numbered_subdirectory(parent_directory) if has_failure else parent_directory
    finally:
        lock_path.unlink()


def _create_numbered_subdirectory(parent_directory: Path) -> Path:
    for number in count(2):
        with suppress(FileExistsError):
            directory = parent_directory / str(number)
            directory.mkdir()
            break
    return directory


def write_case_files(
    stream: CheckableStream, rule: Rule, path: Path, progress: Progress | None = None
) -> None:
    """Write `stream` to `path`, and its answers to the .out file beside it."""
    with (
        _open_named_output(path.with_suffix(".out")) as answers_file,
        _open_named_output(path) as stream_file,
    ):
        write_with_answers(stream, rule, stream_file, answers_file, progress)


@contextmanager
def _open_named_output(path: Path) -> Iterator[Sink]:
    """Open `path` for atomic output. A write error, such as a full disk, names its directory."""
    try:
        with open_output(path) as file:
            yield file
    except OSError as error:
        error.filename = error.filename or str(path.parent)
        raise
