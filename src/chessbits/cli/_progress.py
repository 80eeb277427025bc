"""Progress bars on standard error."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NoReturn
lazy from threading import RLock

lazy from tqdm import tqdm

from chessbits._backend import backend
from chessbits._typing import Progress

_DELAY_SECONDS = 0.5  # a shorter job never pays for importing tqdm
_FALLBACK_LABEL = "pure-Python fallback"  # installers hide the warning that no kernel was built
_MAX_TOTAL = 10**18  # a bar would not move toward a larger total, which must also fit a float
_MIN_SCALED_TOTAL = 10**4  # from here on, counts have SI prefixes


@contextmanager
def open_progress_bar(
    total: int | None, unit: str, output: str | None = os.devnull, secondary_unit: str = "%"
) -> Iterator[Progress]:
    """Yield a progress callback that draws a bar, if standard error is a terminal.

    The bar is hidden while results stream to a terminal, as `output` determines. An amount of 0
    is one setup step, which is counted on a separate bar in `secondary_unit`.
    """
    is_stderr_tty = os.isatty(2)
    is_output_tty = output in (None, "-") and os.isatty(1)
    if total and total >= _MAX_TOTAL:
        total = None
    primary_bar = _DelayedBar(total, unit, is_enabled=is_stderr_tty and not is_output_tty)
    secondary_total = 100 if secondary_unit == "%" else None
    secondary_bar = _DelayedBar(secondary_total, secondary_unit, is_enabled=is_stderr_tty)

    def update_progress(amount: int) -> None:
        if amount:
            secondary_bar.close()
            primary_bar.add_progress(amount)
        else:
            primary_bar.close()
            secondary_bar.add_progress(1)

    with closing(primary_bar), closing(secondary_bar):
        yield update_progress


class _DelayedBar:
    """A tqdm bar that appears _DELAY_SECONDS after its first update."""

    def __init__(self, total: int | None, unit: str, is_enabled: bool) -> None:
        self._total = total or None
        self._unit = unit
        self._is_enabled = is_enabled
        self._completed_count = 0
        self._display_time: float | None = None
        self._bar: tqdm[NoReturn] | None = None

    def add_progress(self, amount: int) -> None:
        if not self._is_enabled:
            return
        self._completed_count += amount
        if self._bar is not None:
            self._bar.update(amount)
        elif self._display_time is None:
            self._display_time = time.monotonic() + _DELAY_SECONDS
        elif time.monotonic() > self._display_time:
            tqdm.set_lock(RLock())  # the default is a semaphore, which SIGTERM would leak
            self._bar = tqdm(
                desc=_FALLBACK_LABEL if backend() == "pure" else None,
                total=self._total,
                initial=self._completed_count,
                unit=self._unit,
                unit_scale=self._total is None or self._total >= _MIN_SCALED_TOTAL,
                leave=False,
            )
        if self._completed_count == self._total:
            self.close()  # before any result is printed on the same line

    def close(self) -> None:
        """Erase the bar. The next update starts again from 0."""
        if self._bar is not None:
            self._bar.close()
        self._bar = None
        self._display_time = None
        self._completed_count = 0
