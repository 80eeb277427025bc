"""The guarantees of every function that writes a file."""

import errno
import io
import os
import shutil
import stat
import struct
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
    assert error.value.strerror.endswith(f"the complete output is in {temporary_path}")


@linux_only
def test_open_output_leaves_old_content_to_other_hard_links(existing_path):
    link = existing_path.with_name("link")
    link.hardlink_to(existing_path)
    queens.write(existing_path, 1)
    assert (existing_path.read_text(), link.read_text()) == ("0 0\n", "old content")
