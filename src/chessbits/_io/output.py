"""Writes every result: either all of it arrives, or an exception is raised."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager

from chessbits._io.polling import wait_until_ready
from chessbits._typing import Chunks, Progress, Sink, Target
lazy from chessbits._io.atomic_file import open_atomic_file

_DESCRIPTOR_DIRECTORIES = ("/dev/fd/", "/proc/")


def write_chunks(
    target: Target, chunks: Chunks, progress: Progress | None = None, *, flush: bool = False
) -> None:
    """Write `chunks` to `target`, and pass each chunk's item count to `progress`."""
    with open_output(target) as file:
        for chunk, item_count in chunks:
            file.write(chunk)
            if flush:
                file.flush()
            if progress and item_count:
                progress(item_count)


@contextmanager
def open_output(target: Target) -> Iterator[Sink]:
    """Open `target`. A regular file is replaced only if the block succeeds."""
    if isinstance(target, (str, os.PathLike)):
        path = os.fspath(target)
        with open(path, "wb") if _is_special_file(path) else open_atomic_file(path) as file:
            yield file
    elif isinstance(target, io.RawIOBase):
        yield _RawSink(target)
    elif isinstance(target, io.TextIOBase) or not hasattr(target, "write"):
        raise TypeError(
            "expected a path or a binary file, such as sys.stdout.buffer, "
            f"not {type(target).__name__}"
        )
    else:
        yield target


class _RawSink:
    """Completes the short writes of an unbuffered file, and waits if it is non-blocking."""

    def __init__(self, file: io.RawIOBase) -> None:
        self._file = file

    def write(self, data: bytes | memoryview, /) -> None:
        remaining = memoryview(data).cast("B") if len(data) else b""
        while remaining:
            written_count = self._file.write(remaining)
            if written_count is None:
                wait_until_ready(self._file, "write")
            remaining = remaining[written_count:]

    def flush(self) -> None:
        self._file.flush()


def _is_special_file(path: str) -> bool:
    """Return whether `path` is anything but a regular file's name, such as a pipe or descriptor."""
    if not os.path.basename(path):
        return True
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            return True
    except FileNotFoundError:
        return False
    # Follow one link at a time: realpath would resolve a descriptor to the file behind it.
    while True:
        directory = os.path.realpath(os.path.dirname(path))
        if f"{directory}/".startswith(_DESCRIPTOR_DIRECTORIES):
            return True
        if not os.path.islink(path):
            return False
        path = os.path.join(directory, os.readlink(path))
