"""The guarantees of every function that writes a file."""

import errno
import io
import os
import shutil
import signal
import stat
import struct
import subprocess
import sys
import tempfile
import threading

import pytest
from helpers import capture_output, linux_only, posix_only

from chessbits import bishops, pawns, queens
from chessbits._io.output import open_output

STREAM = bytes(pawns.Stream(10, 3000))
WRITERS = {
    "queens": lambda file: queens.write(file, 5000),
    "u64": lambda file: queens.write(file, 5000, format="u64"),
    "bishops": lambda file: bishops.write(file, 5, 4),
    "drawings": lambda file: bishops.write(file, 4, 4, draw=True),
    "stream": pawns.Stream(10, 3000).write,
    "case": next(pawns.cases("winner", pawns=10, updates=3000, cases=1)).write,
    "answers": lambda file: pawns.write_answers(file, STREAM, "winner"),
}
for_each_writer = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)

# The encoding of linux/posix_acl_xattr.h: a version, then a tag, permissions and an ID per entry.
NO_ID = 0xFFFFFFFF
ACL_ENTRIES = [
    (0x01, 6, NO_ID),  # user::rw-
    (0x02, 6, 1234),  # user:1234:rw-
    (0x04, 0, NO_ID),  # group::---
    (0x10, 6, NO_ID),  # mask::rw-
    (0x20, 0, NO_ID),  # other::---
]
ACL = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in ACL_ENTRIES)


class ShortWriteStream(io.RawIOBase):
    """Accepts at most 999 bytes per write, as a pipe or a nearly full disk may."""

    def __init__(self):
        self.content = bytearray()

    def write(self, data):
        prefix = memoryview(data).cast("B")[:999]
        self.content += prefix
        return len(prefix)


@pytest.fixture
def existing_path(tmp_path):
    path = tmp_path / "file"
    path.write_text("old content")
    return path


def set_attribute_or_skip(path, name, value):
    try:
        os.setxattr(path, name, value)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        pytest.skip(f"the file system does not support {name}")


def read_access(path):
    attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return path.stat().st_mode, attributes


def raise_permission_error(*_arguments):
    raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))


@for_each_writer
def test_write_is_complete_for_path_and_raw_file(backend, write, tmp_path):
    raw_file = ShortWriteStream()
    write(raw_file)
    write(tmp_path / "a")
    write(str(tmp_path / "b"))
    file_contents = [path.read_bytes() for path in tmp_path.iterdir()]
    assert [raw_file.content, *file_contents] == [capture_output(write)] * 3


@for_each_writer
def test_write_rejects_text_file(write):
    with pytest.raises(TypeError, match=r"binary file, such as sys\.stdout\.buffer, not StringIO"):
        write(io.StringIO())


@linux_only
@for_each_writer
def test_write_raises_on_full_disk(write):
    with open("/dev/full", "wb", 0) as file, pytest.raises(OSError, match="No space"):
        write(file)


@posix_only
def test_write_is_complete_for_non_blocking_pipe():
    read_descriptor, write_descriptor = os.pipe()
    os.set_blocking(write_descriptor, False)

    def write_terms():
        with open(write_descriptor, "wb", 0) as file:
            queens.write(file, 10**5)

    threading.Thread(target=write_terms).start()
    with open(read_descriptor, "rb") as file:
        assert file.read() == capture_output(queens.write, 10**5)


def test_open_output_syncs_before_replacing(existing_path, monkeypatch):
    sync_calls = []

    def record_sync(descriptor):
        sync_calls.append((os.fstat(descriptor).st_size, existing_path.read_text()))

    monkeypatch.setattr(os, "fsync", record_sync)
    with open_output(existing_path) as file:
        file.write(b"newer")
    assert sync_calls[0] == (5, "old content")
    assert existing_path.read_text() == "newer"


@pytest.mark.skipif(getattr(os, "geteuid", lambda: 1)(), reason="only root may change an owner")
def test_open_output_preserves_owner(existing_path):
    os.chown(existing_path, 1234, 5678)
    queens.write(existing_path, 1)
    assert (existing_path.stat().st_uid, existing_path.stat().st_gid) == (1234, 5678)


@linux_only
def test_open_output_preserves_acl_and_extended_attributes(existing_path):
    set_attribute_or_skip(existing_path, "system.posix_acl_access", ACL)
    set_attribute_or_skip(existing_path, "user.origin", b"oeis")
    original_access = read_access(existing_path)
    original_inode = existing_path.stat().st_ino
    queens.write(existing_path, 1)
    assert (existing_path.read_text(), read_access(existing_path)) == ("0 0\n", original_access)
    assert existing_path.stat().st_ino != original_inode


@linux_only
def test_open_output_does_not_add_default_acl_of_directory(existing_path):
    existing_path.chmod(0o660)
    set_attribute_or_skip(existing_path.parent, "system.posix_acl_default", ACL)
    original_access = read_access(existing_path)
    queens.write(existing_path, 1)
    assert read_access(existing_path) == original_access


@linux_only
def test_open_output_overwrites_in_place_if_access_cannot_be_copied(existing_path, monkeypatch):
    monkeypatch.setattr(os, "chown", raise_permission_error)
    original_inode = existing_path.stat().st_ino
    with open_output(existing_path) as file:
        file.write(b"new")
        [temporary_path] = existing_path.parent.glob(".chessbits-*")
        assert stat.S_IMODE(temporary_path.stat().st_mode) == 0o600
        assert existing_path.read_text() == "old content"
    assert (existing_path.read_text(), existing_path.stat().st_ino) == ("new", original_inode)
    assert list(existing_path.parent.iterdir()) == [existing_path]


@linux_only
def test_open_output_keeps_complete_copy_if_overwrite_fails(existing_path, monkeypatch):
    monkeypatch.setattr(os, "chown", raise_permission_error)
    monkeypatch.setattr(shutil, "copyfileobj", raise_permission_error)
    with pytest.raises(PermissionError) as error:
        queens.write(existing_path, 1)
    [temporary_path] = existing_path.parent.glob(".chessbits-*")
    assert temporary_path.read_text() == "0 0\n"
    assert existing_path.read_text() == "old content"
    assert error.value.strerror.endswith(f"the complete output is in {temporary_path}")


@linux_only
def test_open_output_leaves_old_content_to_other_hard_links(existing_path):
    link = existing_path.with_name("link")
    link.hardlink_to(existing_path)
    queens.write(existing_path, 1)
    assert (existing_path.read_text(), link.read_text()) == ("0 0\n", "old content")


@pytest.mark.parametrize("old_size", [0, 5, 2**20, 2**20 + 1, 3 * 2**20])
def test_open_output_overwrites_in_place_if_rename_fails(tmp_path, monkeypatch, old_size):
    def raise_busy_error(*_arguments):
        raise OSError(errno.EBUSY, os.strerror(errno.EBUSY))  # as for a bind mount

    monkeypatch.setattr(os, "replace", raise_busy_error)
    path = tmp_path / "file"
    path.write_bytes(b"x" * old_size)
    queens.write(path, 200_000)
    assert path.read_bytes() == capture_output(queens.write, 200_000)
    assert list(tmp_path.iterdir()) == [path]


def test_open_output_overwrites_in_place_in_read_only_directory(existing_path, monkeypatch):
    temporary_directory = existing_path.with_name("temporary")
    temporary_directory.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory))
    monkeypatch.setattr(os, "access", lambda path, _mode: not os.path.isdir(path))
    with open_output(existing_path) as file:
        file.write(b"new")
        assert len(list(temporary_directory.iterdir())) == 1
    assert (existing_path.read_text(), list(temporary_directory.iterdir())) == ("new", [])


@linux_only
def test_open_output_keeps_old_content_if_disk_fills_during_copy(existing_path, monkeypatch):
    def copy_partially(source, destination, _length):
        destination.write(source.read(9))
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "chown", raise_permission_error)
    monkeypatch.setattr(shutil, "copyfileobj", copy_partially)
    with pytest.raises(OSError, match="No space left"):
        queens.write(existing_path, 100)
    assert existing_path.read_text() == "old content"


@posix_only
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.parametrize(
    "call", ["queens.write(path, 99)", "sys.exit(cli.main(['queens', 'list', '99', '-o', path]))"]
)
def test_signal_takes_effect_after_copy_in_place(existing_path, signal_name, call):
    signal_number = getattr(signal, signal_name)
    script = f"""
import os, shutil, signal, sys
from chessbits import cli, queens
def copy_after_signal(*arguments, copy=shutil.copyfileobj):
    os.kill(os.getpid(), {signal_number:d})
    copy(*arguments)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
shutil.copyfileobj = copy_after_signal
os.replace = lambda *_: os.stat("")
path = sys.argv[1]
{call}
"""
    process = subprocess.run([sys.executable, "-c", script, existing_path], capture_output=True)
    assert process.returncode in (-signal_number, 128 + signal_number)
    assert existing_path.read_bytes() == capture_output(queens.write, 99)
    assert list(existing_path.parent.iterdir()) == [existing_path]
