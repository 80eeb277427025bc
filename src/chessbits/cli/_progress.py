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
    total: int | None, unit: str, output: str | None = os.devnull
) -> Iterator[Progress]:
    """Yield a progress callback that draws a bar, if standard error is a terminal.

    The bar is hidden while results stream to a terminal, as `output` determines. An amount of 0
    is one percent of the setup, which has a separate bar.
    """
    is_output_tty = output in (None, "-") and os.isatty(1)
    primary_bar = ProgressBar(total, unit, is_hidden=is_output_tty)
    setup_bar = ProgressBar(100, "%")

    def update_progress(amount: int) -> None:
        if amount:
            setup_bar.close()
            primary_bar.add_progress(amount)
        else:
            primary_bar.close()
            setup_bar.add_progress(1)

    with closing(primary_bar), closing(setup_bar):
        yield update_progress


class ProgressBar:
    """A tqdm bar that appears on a terminal _DELAY_SECONDS after its first update."""

    def __init__(self, total: int | None, unit: str, is_hidden: bool = False) -> None:
        self.total = total
        self.label = ""
        self.completed_count = 0
        self._unit = unit
        self._is_enabled = os.isatty(2) and not is_hidden
        self._display_time: float | None = None
        self._bar: tqdm[NoReturn] | None = None

    def add_progress(self, amount: int) -> None:
        """Count `amount` more units, and show the current `label`."""
        self.completed_count += amount
        if not self._is_enabled:
            return
        if self._bar is not None:
            self._bar.desc = self._format_label()
            self._bar.update(amount)
        elif self._display_time is None:
            self._display_time = time.monotonic() + _DELAY_SECONDS
        elif time.monotonic() > self._display_time:
            self._bar = self._create_bar()
        if self.completed_count == self.total:
            self.close()  # before any result is printed on the same line

    def close(self) -> None:
        """Erase the bar. The next update starts again from 0."""
        if self._bar is not None:
            self._bar.close()
        self._bar = None
        self._display_time = None
        self.completed_count = 0

    def _create_bar(self) -> tqdm[NoReturn]:
        total = self.total if self.total and self.total < _MAX_TOTAL else None
        tqdm.set_lock(RLock())  # the default is a semaphore, which SIGTERM would leak
        return tqdm(
            desc=self._format_label(),
            total=total,
            initial=self.completed_count,
            unit=self._unit,
            unit_scale=(total >= _MIN_SCALED_TOTAL) if total else not self.label,
            miniters=0,  # an amount of 0 updates the label and the elapsed time too
            leave=False,
        )

    def _format_label(self) -> str:
        fallback_label = _FALLBACK_LABEL if backend() == "pure" else ""
        return ", ".join(filter(None, [self.label, fallback_label]))
