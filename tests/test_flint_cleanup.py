"""No call leaks FLINT's caches on a short-lived thread."""

import subprocess
import sys

import pytest
from helpers import linux_only

MEASUREMENT_CODE = """
import io, threading, psutil
from chessbits import bishops, queens
for thread_count in 5, 30:
    initial_bytes = psutil.Process().memory_info().rss
    for _ in range(thread_count):
        thread = threading.Thread(target=lambda: {call})
        thread.start()
        thread.join()
print(psutil.Process().memory_info().rss - initial_bytes)
"""


@linux_only
@pytest.mark.parametrize(
    "call",
    [
        "bishops.count(600, 600)",
        "bishops.counts(300)",
        "queens.write(io.BytesIO(), 1, 10**1000)",
        "queens.verify(b'1%s 5' % (b'0' * 1000))",
    ],
)
def test_call_leaks_no_memory_on_short_lived_threads(backend, call):
    """Without the cleanup, 30 threads leak at least 6 MiB."""
    command = [sys.executable, "-c", MEASUREMENT_CODE.format(call=call)]
    process = subprocess.run(command, capture_output=True, check=True)
    assert process.stderr == b""
    assert int(process.stdout) < 4 << 20
