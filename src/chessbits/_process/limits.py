"""The limits of one run: their defaults, and the test for exceeding them."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from math import inf
from typing import NamedTuple

lazy import psutil

from chessbits._process.fault_kind import Fault, FaultKind
from chessbits._typing import Integer
from chessbits._validation import validate_integer

MEBIBYTE = 1 << 20
DEFAULT_TIMEOUT_SECONDS = 2
DEFAULT_MEMORY_MEBIBYTES = 512
_MAX_MEMORY_MEBIBYTES = 10**12
_MAX_DEFAULT_MEMORY_FRACTION = 0.75  # of the machine's; the system and chessbits need the rest
_CONTAINER_MEMORY_PATH = "/sys/fs/cgroup/memory.max"
_TOTAL_IDLE_FACTOR = 20  # the limit on the total idle time, as a multiple of the CPU time limit


class Limits(NamedTuple):
    """The limits of one run. Each is infinite by default."""

    cpu_seconds: float = inf  # also the limit on consecutive idle time
    memory_bytes: float = inf  # also the stack limit, up to 1 GiB
    output_bytes: float = inf  # of standard output


@dataclass
class ResourceUsage:
    """What one run has used so far, in all the processes that the program started."""

    wall_seconds: float = 0
    cpu_seconds: float = 0
    idle_seconds: float = 0  # since cpu_seconds last increased
    total_idle_seconds: float = 0
    peak_bytes: int = 0  # of resident memory; 0 if a small program ended before the first sample
    output_bytes: int = 0


def validate_limits(
    timeout: float | None, memory: Integer | None
) -> tuple[float | None, int | None]:
    """Return the arguments `timeout` (seconds) and `memory` (MiB), if each is valid or None."""
    if timeout is not None and not 0 < timeout < inf:
        raise ValueError(f"timeout must be a positive number, not {timeout}")
    if memory is not None:
        memory = validate_integer(memory, "memory", 1, _MAX_MEMORY_MEBIBYTES)
    return timeout, memory


def compute_limits(
    timeout_seconds: float | None, memory_mebibytes: int | None, answer_bytes: int, scale: float = 1
) -> Limits:
    """Return the limits for an input whose answers take at most `answer_bytes`.

    A limit of None gets its default, multiplied by `scale`.
    """
    scaled_mebibytes = int(DEFAULT_MEMORY_MEBIBYTES * scale)
    default_mebibytes = min(scaled_mebibytes, get_max_default_mebibytes())
    return Limits(
        cpu_seconds=timeout_seconds or DEFAULT_TIMEOUT_SECONDS * scale,
        memory_bytes=(memory_mebibytes or default_mebibytes) * MEBIBYTE,
        output_bytes=answer_bytes + MEBIBYTE,
    )


@cache
def get_max_default_mebibytes() -> int:
    """Return the largest memory limit that a program reaches before the system kills a process."""
    total_bytes: int = psutil.virtual_memory().total
    with suppress(OSError, ValueError), open(_CONTAINER_MEMORY_PATH) as file:  # it may say "max"
        total_bytes = min(total_bytes, int(file.read()))
    return int(_MAX_DEFAULT_MEMORY_FRACTION * total_bytes / MEBIBYTE)


def find_exceeded_limit(usage: ResourceUsage, limits: Limits) -> Fault | None:
    time_limit, memory_limit, output_limit = limits
    timeout_text = f"{time_limit:g} s (--timeout)"
    if usage.output_bytes > output_limit:
        return Fault(FaultKind.OUTPUT_LIMIT, f"standard output exceeded {output_limit} bytes")
    if usage.peak_bytes > memory_limit:
        memory_text = f"{memory_limit / MEBIBYTE:.0f} MiB (--memory)"
        return Fault(FaultKind.MEMORY_LIMIT, f"resident memory exceeded {memory_text}")
    # Parallel threads, such as a garbage collector's, do not fail a program that ends in time.
    if min(usage.cpu_seconds, usage.wall_seconds) > time_limit:
        return Fault(FaultKind.TIME_LIMIT, f"CPU time exceeded {timeout_text}")
    if usage.idle_seconds > time_limit:
        return Fault(FaultKind.IDLE_LIMIT, f"consecutive idle time exceeded {timeout_text}")
    if usage.total_idle_seconds > _TOTAL_IDLE_FACTOR * time_limit:
        limit_text = f"{_TOTAL_IDLE_FACTOR} times {timeout_text}"
        return Fault(FaultKind.IDLE_LIMIT, f"total idle time exceeded {limit_text}")
    return None
