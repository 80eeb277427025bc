"""Each kernel against its fallback, on the workloads of `chessbits bench`."""

import pytest
from helpers import run_on_both_backends

from chessbits import bench, use


@pytest.mark.parametrize("name", bench.WORKLOADS)
def test_kernel_against_fallback(compare_timings, name, tmp_path):
    workload = bench.WORKLOADS[name]
    job = workload.prepare_job(workload.default_size, tmp_path / "input")

    def run_job(backend):
        with use(backend):
            bench.time_job(job)

    kernel_digest, fallback_digest = run_on_both_backends(lambda: bench.compute_job_digest(job)[0])
    assert kernel_digest == fallback_digest
    compare_timings(
        f"{name}, each of {workload.default_size:,} {workload.unit}",
        lambda: run_job("compiled"),
        workload.default_size,
        rounds=3,
        fallback=lambda: run_job("pure"),
    )
