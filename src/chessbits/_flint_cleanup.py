"""Frees FLINT's thread-local caches, which would leak up to 0.8 MiB when a thread exits."""

import threading
import weakref

import flint

_thread_state = threading.local()


class _ThreadMarker:
    """Only `_thread_state` refers to an instance, so it is finalized by its exiting thread."""


def register_flint_cleanup() -> None:
    """Free the caches when the current thread exits. Call this wherever FLINT is used."""
    if not hasattr(_thread_state, "marker"):
        _thread_state.marker = _ThreadMarker()
        weakref.finalize(_thread_state.marker, flint.ctx.cleanup).atexit = False
