"""A process that runs one workload on one backend, so that its peak memory is that workload's.

Its arguments are the workload's name, the backend and a scratch directory. Each line of standard
input is a JSON list of a `_JobServer` method and its arguments, and gets one line of JSON in reply.
"""

import hashlib
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace

from chessbits._backend import get_available_backends, use
from chessbits._process import get_own_peak_bytes
from chessbits.bench._measurement import RunTime
from chessbits.bench._workloads import WORKLOADS, Job

_MAX_WARM_UP_SECONDS = 0.01  # a shorter run is dominated by what other processes left in the caches


def time_job(job: Job) -> RunTime:
    """Run `job` once, and discard its output."""
    return _run_job(job, write=len)[1]


def compute_job_digest(job: Job) -> tuple[str, float]:
    """Run `job` once. Return a digest of what it writes and returns, and its wall-clock time."""
    output_hash = hashlib.sha256()
    result, run_time = _run_job(job, write=output_hash.update)
    if isinstance(result, list):  # a large count has no repr, but has one hash in every process
        result = hash(tuple(result))
    return f"{output_hash.hexdigest()} {result}", run_time.wall_seconds


def _run_job(job: Job, write: Callable[[bytes], object]) -> tuple[object, RunTime]:
    sink = SimpleNamespace(write=write, flush=lambda: None)
    start_cpu_seconds = time.process_time()
    start_time = time.perf_counter()
    result = job(sink)
    wall_seconds = time.perf_counter() - start_time
    return result, RunTime(wall_seconds, time.process_time() - start_cpu_seconds)


class _JobServer:
    _job: Job

    def __init__(self, workload_name: str, scratch_directory: str) -> None:
        self._workload = WORKLOADS[workload_name]
        self._input_path = Path(scratch_directory, "input")

    def prepare_job(self, size: int) -> None:
        # On the fallback, building the input would take longer than the job.
        with use(get_available_backends()[0]):
            self._job = self._workload.prepare_job(size, self._input_path)

    def compute_digest(self) -> tuple[str, float]:
        return compute_job_digest(self._job)

    def measure_job(self) -> tuple[RunTime, int]:
        """Return the time of one run, and the peak memory of this process."""
        run_time = time_job(self._job)
        if run_time.wall_seconds < _MAX_WARM_UP_SECONDS:
            run_time = time_job(self._job)
        return run_time, get_own_peak_bytes()


def _serve_requests(workload_name: str, backend: str, scratch_directory: str) -> None:
    server = _JobServer(workload_name, scratch_directory)
    with use(backend):
        for line in sys.stdin:
            method_name, *arguments = json.loads(line)
            print(json.dumps(getattr(server, method_name)(*arguments)), flush=True)


if __name__ == "__main__":
    _serve_requests(*sys.argv[1:])
