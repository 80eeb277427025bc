"""Explains why a program cannot start. The system's error code alone is often misleading."""

import errno
import os
import shutil
import stat
import sys
from codecs import BOM_UTF8

from chessbits._io.decimal_text import quote_text

_MAX_FIRST_LINE_BYTES = 256  # Linux reads no more of a #! line
_SOURCE_HINT = (
    "compile a source file and run the result, as in '-- ./a.out', "
    "or run a script with its interpreter, as in '-- python3 solution.py'"
)
CRLF_REASON = "its #! line ends with CRLF; save the file with LF line endings"


def describe_launch_error(error: OSError, program: str) -> str | None:
    """Return the reason why `program` did not start, and how to correct that."""
    if error.errno not in (errno.ENOENT, errno.EACCES, errno.ENOEXEC):
        return error.strerror
    path = find_program_file(program)
    if path:
        return _describe_unusable_file(path, error)
    if os.path.isdir(program):
        return "this is a directory, and not a program"
    if os.path.isfile(program) and os.access(program, os.X_OK):
        return f"this name is not on PATH; add its directory, as in '-- ./{program}'"
    if os.path.isfile(program):
        return f"this name is not on PATH, and the file is not executable; {_SOURCE_HINT}"
    if " " in program:
        return f"{error.strerror}; there is no shell, so pass each argument unquoted"
    return error.strerror


def find_program_file(program: str) -> str | None:
    """Return the file that the name `program` refers to, even if that is not executable."""
    return shutil.which(program) or shutil.which(program, os.F_OK)


def has_crlf_shebang(path: str) -> bool:
    first_line = _read_first_line(path)
    return first_line.startswith(b"#!") and first_line.endswith(b"\r\n")


def _describe_unusable_file(path: str, error: OSError) -> str | None:
    first_line = _read_first_line(path)
    if not os.access(path, os.X_OK):
        if os.stat(path).st_mode & stat.S_IXOTH:
            return "its file system does not allow execution (noexec); copy the file elsewhere"
        reason = "this file lacks execute permission"
        if first_line.startswith((b"#!", b"\x7fELF")):
            return f"{reason}; add it with 'chmod +x'"
        return f"{reason}; add it to a program with 'chmod +x', or {_SOURCE_HINT}"
    if sys.platform == "win32":
        return f"{error.strerror}; {_SOURCE_HINT}"
    if has_crlf_shebang(path):
        return CRLF_REASON
    if first_line.startswith(BOM_UTF8 + b"#!"):
        return "a byte-order mark precedes its #! line; save the file without one"
    if first_line.startswith(b"#!"):
        interpreter = quote_text(first_line[2:].strip().decode(errors="replace"))
        return f"the interpreter {interpreter} of its #! line cannot be run: {error.strerror}"
    if error.errno == errno.ENOENT:
        return "the dynamic loader that this program needs is missing; compile it on this machine"
    if error.errno == errno.ENOEXEC:
        return f"this file has no #! line, and is not compiled for this machine; {_SOURCE_HINT}"
    return error.strerror


def _read_first_line(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.readline(_MAX_FIRST_LINE_BYTES)
    except OSError:  # a program need not be readable
        return b""
