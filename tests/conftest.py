import os
import signal

import pytest
from hypothesis import HealthCheck, settings

import chessbits

# A background job ignores SIGINT, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

FUZZ_FACTOR = int(os.environ.get("CHESSBITS_FUZZ", "1"))
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100 * FUZZ_FACTOR,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers():
    """Add one worker, since many tests wait for a process or a timeout."""
    return os.process_cpu_count() + 1


@pytest.fixture(params=["compiled", "pure"])
def backend(request, monkeypatch):
    """Run a test and its subprocesses on each backend. The test fails if the kernels are absent."""
    monkeypatch.setenv("CHESSBITS_BACKEND", request.param)
    with chessbits.use(request.param):
        yield request.param
