"""Selects the backend: the compiled kernels or their pure-Python fallbacks."""

import os
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

# The names of the `use` blocks that the current thread or task is in, from the outermost.
_backend_stack: ContextVar[tuple[str, ...]] = ContextVar("chessbits.backend", default=())


def backend() -> str:
    """Return the backend of the current thread or task: "compiled" or "pure"."""
    stack = _backend_stack.get()
    return stack[-1] if stack else _get_default_backend()


class _KernelResolver:
    """Resolves the attribute NAME to `_kernels.NAME` or `_fallback.NAME`, by current backend."""

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):  # `inspect` and `doctest` look for attributes such as __wrapped__
            raise AttributeError(f"there is no kernel {name!r}")
        package = "_kernels" if backend() == "compiled" else "_fallback"
        return import_module(f"chessbits.{package}.{name}")


# mypy checks each call against the stub in _kernels/, which names the fallback's signatures.
if TYPE_CHECKING:
    import chessbits._kernels as _kernels

    kernels = _kernels
else:
    kernels = _KernelResolver()


class use:
    """Run a `with` block on the backend `name`, in the current thread or task only.

    Games and iterators keep the backend on which they were created.

    >>> with use("pure"):
    ...     backend()
    'pure'
    """

    def __init__(self, name: str) -> None:
        self._name = validate_backend(name)

    def __enter__(self) -> None:
        _backend_stack.set((*_backend_stack.get(), self._name))

    def __exit__(self, *exception_info: object) -> None:
        _backend_stack.set(_backend_stack.get()[:-1])


def validate_backend(name: str, parameter: str = "backend") -> str:
    """Return `name` if it is an installed backend. An error message refers to `parameter`."""
    if name not in ("compiled", "pure"):
        raise ValueError(f"{parameter} must be 'compiled' or 'pure', not {name!r}")
    if name not in get_available_backends():
        raise ImportError(
            f"{parameter} is {name!r}, but the kernels are not built: install gcc or clang, and "
            "install chessbits again with uv's options '--reinstall --no-cache', "
            "or pip's '--force-reinstall --no-cache-dir'"
        )
    return name


@cache
def get_available_backends() -> tuple[str, ...]:
    """Return the installed backends, the fastest first."""
    try:
        import_module("chessbits._kernels.cpu")
    except ModuleNotFoundError:
        return ("pure",)
    return ("compiled", "pure")


@cache
def _get_default_backend() -> str:
    name = os.environ.get("CHESSBITS_BACKEND") or get_available_backends()[0]
    return validate_backend(name, "CHESSBITS_BACKEND")
