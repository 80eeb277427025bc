"""Waits on non-blocking descriptors, of any number: select() accepts only those below 1024."""

from typing import Literal, Protocol
lazy import selectors


class _HasDescriptor(Protocol):
    def fileno(self) -> int: ...


def wait_until_ready(file: _HasDescriptor, operation: Literal["read", "write"]) -> None:
    """Block until `operation` on `file` can make progress."""
    event = selectors.EVENT_READ if operation == "read" else selectors.EVENT_WRITE
    with selectors.DefaultSelector() as selector:
        selector.register(file, event)
        selector.select()
