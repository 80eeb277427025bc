"""Replaces the handlers of the signals that end a process, for the duration of a block."""

import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

TERMINATION_SIGNALS = [
    getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)
]


@contextmanager
def handle_signals(
    signal_numbers: Iterable[int], handler: Callable[[int, object], object]
) -> Iterator[None]:
    """Install `handler` in the main thread. In another thread, do nothing."""
    with ExitStack() as cleanup:
        for signal_number in signal_numbers:
            # An ignored signal, as under nohup, stays ignored. None could not be restored.
            if signal.getsignal(signal_number) not in (signal.SIG_IGN, None):
                with suppress(ValueError):  # this is not the main thread
                    previous_handler = signal.signal(signal_number, handler)
                    cleanup.callback(signal.signal, signal_number, previous_handler)
        yield


@contextmanager
def defer_signals() -> Iterator[None]:
    """Let Ctrl-C, SIGTERM and SIGHUP take effect only after the block.

    A signal mask would not suffice, since another thread could receive the signal.
    """
    with ExitStack() as deferred_calls:

        def defer_signal(signal_number: int, _frame: object) -> None:
            deferred_calls.callback(signal.raise_signal, signal_number)

        with handle_signals([signal.SIGINT, *TERMINATION_SIGNALS], defer_signal):
            yield
