"""A process that runs one workload on one backend, so that its peak memory is that workload's.

Its arguments are the workload's name, the backend and a scratch directory. Each line of standard
input is a JSON list of a `_JobServer` method and its arguments, and gets one line of JSON in reply.
"""

import hashlib
import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
lazy import resource

lazy import psutil

from chessbits._backend import get_available_backends, use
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

    def time_job(self) -> RunTime:
        run_time = time_job(self._job)
        is_warm_up = run_time.wall_seconds < _MAX_WARM_UP_SECONDS
        return time_job(self._job) if is_warm_up else run_time

    def get_peak_bytes(self) -> int:
        if sys.platform == "linux":  # there, getrusage would include the parent's peak
            status = Path("/proc/self/status").read_text()
            return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])
        elif sys.platform == "win32":
            return psutil.Process().memory_info().peak_wset
        else:
            unit_bytes = 1 if sys.platform == "darwin" else 1024
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit_bytes


def _serve_requests(workload_name: str, backend: str, scratch_directory: str) -> None:
    server = _JobServer(workload_name, scratch_directory)
    with use(backend):
        for line in sys.stdin:
            method_name, *arguments = json.loads(line)
            print(json.dumps(getattr(server, method_name)(*arguments)), flush=True)


if __name__ == "__main__":
    _serve_requests(*sys.argv[1:])
