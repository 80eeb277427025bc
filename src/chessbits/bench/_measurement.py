"""The result of timing one workload, at one size, on one backend or program."""

from collections.abc import Iterable
from statistics import median
from typing import NamedTuple

USER_BACKENDS = frozenset({"program", "baseline"})  # of the rows that time the user's programs


class IncorrectResultError(Exception):
    """The backends differ on a workload, so its times are not reported."""


class RunTime(NamedTuple):
    wall_seconds: float
    cpu_seconds: float


class MeasurementKey(NamedTuple):
    """Identifies a measurement across invocations."""

    workload: str
    backend: str  # "compiled" or "pure", "cli-" and one of those, or one of USER_BACKENDS
    size: int


class Measurement:
    """One row. It is usable after every run, so that an interruption loses none."""

    def __init__(
        self, key: MeasurementKey, unit: str, run_times: Iterable[RunTime] = (), peak_bytes: int = 0
    ) -> None:
        self.key = key
        self.unit = unit  # of the size
        self.run_times = list(run_times)
        self.peak_bytes = peak_bytes  # of resident memory, or 0 if it is unknown

    def add_run(self, run_time: RunTime, peak_bytes: int) -> None:
        self.peak_bytes = max(self.peak_bytes, peak_bytes)
        self.run_times.append(run_time)

    @property
    def samples(self) -> list[float]:
        """The wall-clock time of each run, in seconds."""
        return [run_time.wall_seconds for run_time in self.run_times]

    @property
    def cpu_samples(self) -> list[float]:
        return [run_time.cpu_seconds for run_time in self.run_times]

    @property
    def median_seconds(self) -> float:
        return median(self.samples)

    @property
    def units_per_second(self) -> float:
        return self.key.size / self.median_seconds
