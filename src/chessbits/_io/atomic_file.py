"""Creates or replaces a regular file from a temporary one, without changing who can access it."""

import errno
import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO
lazy import shutil
lazy import tempfile

from chessbits._typing import Sink
lazy from chessbits._io.signals import defer_signals

_COPY_BLOCK_BYTES = 1 << 20


@contextmanager
def open_atomic_file(path: str) -> Iterator[Sink]:
    """Yield a temporary file, whose content becomes that of `path` if the block succeeds."""
    real_path = os.path.realpath(path)  # a symbolic link stays a link
    is_replacement = os.path.exists(real_path)
    if is_replacement and not os.access(real_path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    directory = os.path.dirname(real_path)
    can_rename = not is_replacement or os.access(directory, os.W_OK)
    if not can_rename:
        directory = tempfile.gettempdir()
    temporary_path = os.path.join(directory, f".chessbits-{os.urandom(6).hex()}")
    # A replacement is private until it has the original's permissions.
    mode = 0o600 if is_replacement else 0o666
    with ExitStack() as deferral:
        try:
            raw_file = io.FileIO(
                temporary_path, "x", opener=lambda name, flags: os.open(name, flags, mode)
            )
            raw_file.name = path  # callers infer a sequence ID from the final name
            with io.BufferedWriter(raw_file) as file:
                if is_replacement and can_rename:
                    can_rename = _try_copy_access(real_path, file.fileno())
                yield file
                if is_replacement:  # or a power failure could lose both versions
                    file.flush()
                    os.fsync(file.fileno())
            if can_rename and _try_rename(temporary_path, real_path):
                return
            deferral.enter_context(defer_signals())
        except BaseException as error:
            with suppress(OSError):  # it may not have been created
                os.unlink(temporary_path)
            if isinstance(error, OSError) and error.filename == temporary_path:
                error.filename = path
            raise
        _overwrite_in_place(temporary_path, path)


def _try_rename(temporary_path: str, path: str) -> bool:
    """Return False if `path` is a file that cannot be renamed over, such as a bind mount."""
    try:
        os.replace(temporary_path, path)
    except OSError:
        if not os.path.isfile(path):
            raise
        return False
    return True


def _try_copy_access(original_path: str, descriptor: int) -> bool:
    """Give `descriptor` the owner, ACL, extended attributes and mode of `original_path`.

    Return False if that is not permitted, or if Python cannot read ACLs on this platform.
    """
    if sys.platform == "linux":
        with suppress(OSError):
            status = os.stat(original_path)
            os.chown(descriptor, status.st_uid, status.st_gid)
            attributes = _read_extended_attributes(original_path)  # the ACL is one of them
            inherited_attributes = _read_extended_attributes(descriptor)
            for name in inherited_attributes.keys() - attributes.keys():
                os.removexattr(descriptor, name)
            for name, value in attributes.items() - inherited_attributes.items():
                os.setxattr(descriptor, name, value)
            os.chmod(descriptor, stat.S_IMODE(status.st_mode))
            return True
    return False


def _read_extended_attributes(file: str | int) -> dict[str, bytes]:
    if sys.platform == "linux":
        try:
            return {name: os.getxattr(file, name) for name in os.listxattr(file)}
        except OSError as error:
            if error.errno != errno.ENOTSUP:
                raise
    return {}


def _overwrite_in_place(temporary_path: str, path: str) -> None:
    """Copy the content of `temporary_path` into `path`, and delete it only after that succeeds."""
    try:
        with open(temporary_path, "rb") as source:
            old_size = os.path.getsize(path)
            _append_excess(source, path, old_size)
            with open(path, "wb", opener=_open_without_truncation) as destination:
                source.seek(0)
                for _ in range(0, old_size, _COPY_BLOCK_BYTES):
                    destination.write(source.read(_COPY_BLOCK_BYTES))
                destination.truncate(source.seek(0, os.SEEK_END))
                os.fsync(destination.fileno())
    except OSError as error:
        error.strerror = f"{error.strerror}; the complete output is in {temporary_path}"
        raise
    os.unlink(temporary_path)


def _append_excess(source: IO[bytes], path: str, old_size: int) -> None:
    """Append the bytes of `source` past `old_size`. On a full disk, `path` keeps its content."""
    try:
        with open(path, "ab") as destination:
            source.seek(old_size)
            shutil.copyfileobj(source, destination, _COPY_BLOCK_BYTES)
    except OSError:
        os.truncate(path, old_size)
        raise


def _open_without_truncation(path: str, flags: int) -> int:
    return os.open(path, flags & ~os.O_TRUNC)
