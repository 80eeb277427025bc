"""Checks a sequence of streams: on an executor, or else in a two-stage pipeline."""

import errno
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from copy import copy
from itertools import batched

from chessbits._process import FaultKind
from chessbits.pawns._stress.checkable_stream import CheckableStream
from chessbits.pawns._stress.checker import CaseChecker, CaseResult

_BATCH_CASE_COUNT = 1024  # submitted at once; Dask's `map` has no `buffersize`


def iter_results[AnyStream: CheckableStream](
    checker: CaseChecker, streams: Iterable[AnyStream], executor: Executor | None
) -> Generator[tuple[AnyStream, CaseResult]]:
    """Yield each of `streams` with its result, in order. Closing this cancels the remainder."""
    checker = copy(checker)  # so that only these streams are cancelled
    with _convert_thread_error():
        if executor is None:
            yield from _iter_pipelined_results(checker, iter(streams))
            return
        try:
            for batch in batched(streams, _BATCH_CASE_COUNT, strict=False):
                yield from zip(batch, executor.map(checker.check_case, batch), strict=True)
        finally:
            checker.is_cancelled = True


def check_stream(
    checker: CaseChecker, stream: CheckableStream, executor: Executor | None
) -> CaseResult:
    """Check one stream, on `executor` if there is one, since the program may exist only there."""
    [(_, result)] = iter_results(checker, [stream], executor)
    return result


def _iter_pipelined_results[AnyStream: CheckableStream](
    checker: CaseChecker, streams: Iterator[AnyStream]
) -> Generator[tuple[AnyStream, CaseResult]]:
    """Check each stream in this thread, while a second thread prepares the next one."""
    stream = next(streams)
    prepared_case = checker.prepare_case(stream)
    context = copy_context()  # it selects the backend
    preparer = ThreadPoolExecutor(max_workers=1)
    future = None
    try:
        for next_stream in streams:
            future = preparer.submit(context.run, checker.prepare_case, next_stream)
            result = checker.check_prepared_case(prepared_case)
            prepared_case.close()
            if result.fault and result.fault.kind is FaultKind.TIME_LIMIT:
                result.is_timeout_under_load = True
                future.exception()  # waits, so that the caller can run the case again without load
            yield stream, result
            stream = next_stream
            prepared_case = future.result()
        yield stream, checker.check_prepared_case(prepared_case)
    finally:
        checker.is_cancelled = True
        prepared_case.close()
        preparer.shutdown()
        if future and not future.exception():
            future.result().close()


@contextmanager
def _convert_thread_error() -> Iterator[None]:
    """Raise OSError, as for any other missing resource, if a thread cannot be started."""
    try:
        yield
    except RuntimeError as error:
        if "can't start new thread" not in str(error):
            raise
        reason = "cannot start a thread: the limit on memory or on processes is reached"
        raise OSError(errno.EAGAIN, reason) from None
