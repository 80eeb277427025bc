"""Checks a program, or the kernel, on one stream."""

import errno
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from tempfile import TemporaryFile, gettempdir
from typing import IO

from chessbits._process import (
    Fault,
    Judgement,
    Limits,
    OutputChecker,
    ProgramRunner,
    compute_limits,
    create_input_file,
    judge_program,
)
from chessbits._typing import Chunks
from chessbits.pawns._formats import BaseStream
from chessbits.pawns._generator import CONTEST_PAWN_COUNT, CONTEST_UPDATE_COUNT
from chessbits.pawns._rules import Rule
from chessbits.pawns._stress.checkable_stream import (
    CheckableStream,
    count_lines,
    write_with_answers,
)
from chessbits.pawns._stress.kernel_check import check_kernel
from chessbits.pawns._stress.user_cases import UserCase
from chessbits.pawns._verify import compare_answers, record_winners

CONTEST_LINE_COUNT = CONTEST_PAWN_COUNT + CONTEST_UPDATE_COUNT  # the default limits grow past it
_OUTPUT_BYTES_PER_UPDATE = 48  # eight times the longer answer
_DISK_BYTES_PER_UPDATE = 45  # two streams with their answers, and one output
_ANSWER_CHUNK_BYTES = 1 << 17
_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_ANSWER_PATTERN = rb"(?i)(?:alice|bob|\s)*+(?:al?i?c?|bo?)?"  # a crash may cut off the last name


@dataclass
class CaseResult:
    """The result of checking one stream."""

    fault: Fault | None = None
    answer_path: str | None = None  # the user's answer file, if the fault is in that
    judgement: Judgement | None = None  # if a program was run
    own_seconds: float = 0  # in which chessbits wrote the stream and its answers
    is_timeout_under_load: bool = False  # too slow while chessbits prepared another case
    compared_count: int = 0  # of the updates after which an answer or a position was compared
    winners: set[str] = field(default_factory=set)  # the names among the expected answers


@dataclass(frozen=True)
class PreparedCase:
    """A stream and its expected answers, in temporary files."""

    stream: CheckableStream
    input_file: IO[bytes]
    answers_file: IO[bytes]
    preparation_seconds: float

    def iter_answer_chunks(self) -> Chunks:
        self.answers_file.seek(0)
        while chunk := self.answers_file.read(_ANSWER_CHUNK_BYTES) + self.answers_file.readline():
            yield chunk, chunk.count(b"\n")

    def close(self) -> None:
        self.input_file.close()
        self.answers_file.close()


@dataclass
class CaseChecker:
    """Other processes receive a pickled copy. Only threads see a change of `is_cancelled`."""

    rule: Rule
    runner: ProgramRunner | None  # None to check the kernel
    timeout_seconds: float | None = None
    memory_mebibytes: int | None = None
    is_cancelled: bool = False
    on_poll: Callable[[], object] | None = None  # called periodically during any long step

    def check_case(self, stream: CheckableStream) -> CaseResult:
        with closing(self.prepare_case(stream)) as prepared_case:
            return self.check_prepared_case(prepared_case)

    def prepare_case(self, stream: CheckableStream) -> PreparedCase:
        """Write `stream` and its answers to temporary files, which the caller must close."""

        def write_input(file: IO[bytes]) -> None:
            write_with_answers(stream, self.rule, file, answers_file, self.handle_poll)
            answers_file.flush()

        self.handle_poll()
        start_time = time.perf_counter()
        with _explain_disk_full_error(), ExitStack() as cleanup_on_error:
            answers_file = cleanup_on_error.enter_context(TemporaryFile())
            input_file = create_input_file(write_input)
            cleanup_on_error.pop_all()
        return PreparedCase(stream, input_file, answers_file, time.perf_counter() - start_time)

    def check_prepared_case(self, case: PreparedCase) -> CaseResult:
        if isinstance(case.stream, UserCase):
            for answer_path in case.stream.answer_paths:
                if fault := compare_answers(case.iter_answer_chunks(), answer_path):
                    return CaseResult(fault, answer_path)
        if self.runner:
            return self._check_program(self.runner, case)
        fault, compared_count = check_kernel(
            case.stream, case.input_file, self.rule, self.handle_poll
        )
        return CaseResult(fault, compared_count=compared_count)

    def compute_limits(self, stream: BaseStream) -> Limits:
        scale = max(1, count_lines(stream) / CONTEST_LINE_COUNT)
        answer_bytes = _OUTPUT_BYTES_PER_UPDATE * stream.updates
        return compute_limits(self.timeout_seconds, self.memory_mebibytes, answer_bytes, scale)

    def handle_poll(self, _progress_amount: int = 0) -> None:
        """Call `on_poll`, and raise CancelledError if the check is no longer needed."""
        if self.on_poll:
            self.on_poll()
        if self.is_cancelled:
            raise CancelledError

    def _check_program(self, runner: ProgramRunner, case: PreparedCase) -> CaseResult:
        def find_fault(output_file: IO[bytes]) -> Fault | None:
            return compare_answers(record_winners(case.iter_answer_chunks(), winners), output_file)

        winners = set[str]()
        limits = self.compute_limits(case.stream)
        output_checker = OutputChecker(find_fault, _ANSWER_PATTERN)
        with _explain_disk_full_error():
            judgement = judge_program(
                runner, case.input_file, limits, output_checker, self.handle_poll
            )
        return CaseResult(
            fault=judgement.fault,
            judgement=judgement,
            own_seconds=case.preparation_seconds,
            compared_count=case.stream.updates,
            winners=winners,
        )


def check_disk_space(update_count: int) -> None:
    """Raise ValueError if the temporary files for `update_count` updates would not fit."""
    temporary_directory = gettempdir()
    max_update_count = shutil.disk_usage(temporary_directory).free // _DISK_BYTES_PER_UPDATE
    if update_count > max_update_count:
        raise ValueError(
            f"updates={update_count} exceeds the free disk space in {temporary_directory} "
            f"(about {max_update_count} updates); reduce updates or set TMPDIR to another directory"
        )


@contextmanager
def _explain_disk_full_error() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _DISK_FULL_ERRNOS:
            raise
        reason = "no disk space for a stream and its answers; set TMPDIR to another directory"
        raise OSError(error.errno, reason, gettempdir()) from None
