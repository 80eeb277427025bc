"""The result of timing one workload, at one size, on one backend or program."""

from statistics import median
from typing import NamedTuple


class IncorrectResultError(Exception):
    """The timed code gave a wrong result or crashed, so its times are not reported."""


class RunTime(NamedTuple):
    wall_seconds: float
    cpu_seconds: float


class MeasurementKey(NamedTuple):
    """Identifies a measurement across invocations."""

    workload: str
    backend: str  # "compiled" or "pure"; for whole processes, "cli-" and one of those, or "program"
    size: int


class Measurement(NamedTuple):
    key: MeasurementKey
    unit: str  # of the size
    run_times: list[RunTime]
    peak_bytes: int  # of resident memory, or 0 if it is unknown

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
