"""Describes the machine on which a benchmark runs."""

import platform
import re
from contextlib import suppress
from pathlib import Path

from chessbits._backend import get_available_backends
lazy from chessbits._kernels.cpu import get_simd_level


def get_machine_info() -> dict[str, str]:
    """Return the processor, the Python version and the kernels' instruction set, by JSON key."""
    processor = platform.processor() or platform.machine()
    with suppress(OSError):
        if match := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            processor = match[1]
    simd_level = get_simd_level() if "compiled" in get_available_backends() else "none"
    return {"processor": processor, "python": platform.python_version(), "vector_path": simd_level}
