"""Times a workload on the kernels and on their fallbacks, and checks that their results match."""

import json
import subprocess
import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

from chessbits.bench._measurement import (
    IncorrectResultError,
    Measurement,
    MeasurementKey,
    RunTime,
)
from chessbits.bench._scheduler import MIN_RUN_COUNT, RunBudget, repeat_runs
from chessbits.bench._statistics import MIN_EXPONENT_SPAN
from chessbits.bench._workloads import Workload

_INITIAL_SIZE_DIVISOR = 25  # of the default size; a fallback then takes some hundredths of a second
_SIZE_GROWTH_FACTOR = 3
_MAX_SAVED_SIZE_FACTOR = 10  # by which a saved size may differ from the calibrated one


class _WorkerProcess:
    """A running `_worker` module. `cleanup` kills it and deletes its files."""

    def __init__(self, workload_name: str, backend: str, cleanup: ExitStack) -> None:
        self._workload_name = workload_name
        self._prepared_size = 0
        self._digest_by_size: dict[int, str] = {}
        scratch_directory = cleanup.enter_context(TemporaryDirectory())
        self._stderr = cleanup.enter_context(TemporaryFile())  # noqa: SIM115
        # -P keeps the working directory off the import path.
        command = [sys.executable, "-P", "-m", f"{__package__}._worker"]
        self._process = subprocess.Popen(
            [*command, workload_name, backend, scratch_directory],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
        )
        cleanup.callback(self._process.communicate)
        cleanup.callback(self._process.kill)

    def prepare_job(self, size: int) -> None:
        if size != self._prepared_size:
            self._call_method("prepare_job", size)
            self._prepared_size = size

    def run_calibration(self, size: int) -> float:
        """Run the job of `size` once, record its digest, and return its time in seconds."""
        self.prepare_job(size)
        self._digest_by_size[size], seconds = self._call_method("compute_digest")
        return float(seconds)

    def get_digest(self, size: int) -> str:
        """Return the digest of the job of `size`, which is run unless it already has been."""
        if size not in self._digest_by_size:
            self.run_calibration(size)
        return self._digest_by_size[size]

    def add_run(self, measurement: Measurement) -> None:
        run_time, peak_bytes = self._call_method("measure_job")
        measurement.add_run(RunTime(*run_time), peak_bytes)

    def _call_method(self, *request: object) -> Any:
        assert self._process.stdin
        assert self._process.stdout
        with suppress(OSError):  # the process has ended, which the missing reply will show
            self._process.stdin.write(f"{json.dumps(request)}\n".encode())
            self._process.stdin.flush()
        if reply := self._process.stdout.readline():
            return json.loads(reply)
        exit_status = self._process.wait()
        self._stderr.seek(0)
        last_line = self._stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
        reason = last_line or f"exit status {exit_status}"
        raise ChildProcessError(f"{self._workload_name} failed: {reason}")


def measure_backends(
    workload: Workload,
    sizes: Sequence[int],
    backends: Sequence[str],
    budget: RunBudget,
    saved_fallback_sizes: Collection[int],
    measurements: list[Measurement],
) -> None:
    """Time `workload` at the ascending `sizes` on each of `backends`, one process for each pair.

    The rows are appended to `measurements` before their first run. The fallback's sizes are capped
    by `choose_fallback_size`. IncorrectResultError is raised if the backends differ at one of them.
    """
    with ExitStack() as cleanup:
        workers: dict[MeasurementKey, _WorkerProcess] = {}

        def get_worker(backend: str, size: int) -> _WorkerProcess:
            key = MeasurementKey(workload.name, backend, size)
            if key not in workers:
                workers[key] = _WorkerProcess(workload.name, backend, cleanup)
            return workers[key]

        if "compiled" in backends:
            for size in sizes:  # these start while the fallback is calibrated
                get_worker("compiled", size)
        fallback_size = 1  # without a fallback, a run of this size only loads the lazy imports
        if "pure" in backends:
            worker = _WorkerProcess(workload.name, "pure", cleanup)
            fallback_size = choose_fallback_size(
                worker.run_calibration, workload, sizes[-1], budget, saved_fallback_sizes
            )
            workers[MeasurementKey(workload.name, "pure", fallback_size)] = worker
        for size in sizes:
            checked_size = min(size, fallback_size)
            digests = set()
            for backend in backends:
                worker = get_worker(backend, checked_size if backend == "pure" else size)
                digests.add(worker.get_digest(checked_size))
            if len(digests) > 1:
                raise IncorrectResultError(
                    f"the backends differ on {workload.name} at size {checked_size}"
                )
        is_span_too_narrow = fallback_size < min(MIN_EXPONENT_SPAN * sizes[0], sizes[-1])
        if "pure" in backends and len(sizes) > 1 and is_span_too_narrow:  # for an exponent
            smaller_size = max(fallback_size // _SIZE_GROWTH_FACTOR**2, 1)
            get_worker("pure", smaller_size).run_calibration(smaller_size)
        jobs = []
        for key, worker in sorted(workers.items()):
            worker.prepare_job(key.size)
            measurement = Measurement(key, workload.unit)
            measurements.append(measurement)
            jobs.append((measurement, partial(worker.add_run, measurement)))
        repeat_runs(jobs, budget)


def choose_fallback_size(
    time_size: Callable[[int], float],
    workload: Workload,
    max_size: int,
    budget: RunBudget,
    saved_sizes: Collection[int],
) -> int:
    """Return a size up to `max_size` at which MIN_RUN_COUNT runs use all of `budget`.

    `time_size` runs the fallback once, and returns the seconds. A nearby size of `saved_sizes` is
    preferred, so that the result can be compared with a saved one.
    """
    if not workload.is_linear:
        return max_size
    time_size(1)  # loads the lazy imports
    # Without the time of size 1, a long setup would be mistaken for a low rate.
    seconds = time_size(1)
    target_seconds = seconds + budget.seconds / MIN_RUN_COUNT
    size = 1
    while size < max_size and seconds < target_seconds:
        initial_size = workload.default_size // _INITIAL_SIZE_DIVISOR
        size = min(max(_SIZE_GROWTH_FACTOR * size, initial_size), max_size)
        seconds = time_size(size)
    min_saved_size = size / _MAX_SAVED_SIZE_FACTOR
    max_saved_size = min(size * _MAX_SAVED_SIZE_FACTOR, max_size)
    return max(
        (saved for saved in saved_sizes if min_saved_size <= saved <= max_saved_size), default=size
    )
