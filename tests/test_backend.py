"""Backend selection, and the interface that a kernel shares with its fallback."""

import doctest
import inspect
import os
import re
import subprocess
import sys
import threading
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES

import pytest
from helpers import (
    ROOT,
    get_command_error,
    get_command_stdout,
    run_on_both_backends,
    run_subprocess,
)

import chessbits
from chessbits import _backend
from chessbits._backend import kernels

CYTHON_DIRECTORY = ROOT / "cython"
KERNEL_NAMES = sorted({path.stem for path in CYTHON_DIRECTORY.glob("*.pyx")} - {"cpu"})


def get_parameters(value):
    """Return the names and defaults of a callable's parameters, or None for a property."""
    if not callable(value):
        return None
    parameters = inspect.signature(value).parameters
    return [(name, parameter.default) for name, parameter in parameters.items() if name != "self"]


def parse_constructor_parameters(module, class_name):
    """Read a kernel class's parameters from its source, since Cython exposes no signature."""
    if module.__file__.endswith(".py"):
        return None
    source = (CYTHON_DIRECTORY / f"{module.__name__.rpartition('.')[2]}.pyx").read_text()
    for cls in getattr(module, class_name).__mro__:
        body = source.partition(f"cdef class {cls.__name__}")[2].partition("\ncdef class ")[0]
        if match := re.search(r"def __cinit__\(\s*self,(.*?),?\s*\):", body, re.DOTALL):
            declarations = re.sub(r" not None|\[.*?\]", "", match[1]).split(",")
            return [(text.split()[-1], inspect.Parameter.empty) for text in declarations]
    return None


def describe_interface(module):
    """Map each public function, class, method and property of `module` to its parameters."""
    interface = {}
    for name, value in vars(module).items():
        if name.startswith("_") or getattr(value, "__module__", None) != module.__name__:
            continue
        if not inspect.isclass(value):
            interface[name] = get_parameters(value)
            continue
        for member_name in dir(value):
            if not member_name.startswith("_"):
                interface[f"{name}.{member_name}"] = get_parameters(getattr(value, member_name))
        if not value.__subclasses__():
            interface[name] = parse_constructor_parameters(module, name) or get_parameters(value)
    return interface


@pytest.mark.parametrize("name", KERNEL_NAMES)
def test_kernel_interface_matches_fallback(name):
    kernel, fallback = run_on_both_backends(lambda: getattr(kernels, name))
    assert kernel.__file__.endswith(tuple(EXTENSION_SUFFIXES))
    assert fallback.__file__.endswith(".py")
    assert describe_interface(kernel) == describe_interface(fallback) != {}


def test_use_is_nestable_and_thread_local():
    original_backend = chessbits.backend()
    observed_backends = []
    has_entered = threading.Event()
    may_exit = threading.Event()

    def observe_in_thread():
        with chessbits.use("pure"):
            has_entered.set()
            may_exit.wait()
            observed_backends.append(chessbits.backend())

    with chessbits.use("compiled"):
        thread = threading.Thread(target=observe_in_thread)
        thread.start()
        has_entered.wait()
        observed_backends.append(chessbits.backend())
        with chessbits.use("pure"):
            observed_backends.append(chessbits.backend())
        may_exit.set()
        thread.join()
    assert observed_backends == ["compiled", "pure", "pure"]
    assert chessbits.backend() == original_backend


def test_use_instance_is_shared_by_overlapping_threads():
    def observe_in_thread():
        with chessbits.use("compiled"):
            with shared_context:
                has_entered.set()
                may_exit.wait()
                observed_backends.append(chessbits.backend())
            observed_backends.append(chessbits.backend())

    shared_context = chessbits.use("pure")
    observed_backends = []
    has_entered = threading.Event()
    may_exit = threading.Event()
    thread = threading.Thread(target=observe_in_thread, daemon=True)
    with chessbits.use("compiled"):
        with shared_context:
            thread.start()
            has_entered.wait()
        observed_backends.append(chessbits.backend())
    may_exit.set()
    thread.join()
    assert observed_backends == ["compiled", "pure", "compiled"]


def test_kernels_have_no_special_attributes(backend):
    assert not hasattr(kernels, "__wrapped__")
    assert doctest.testmod(import_module("chessbits.pawns._solver")).failed == 0


def test_missing_kernels_error_says_how_to_rebuild(monkeypatch):
    monkeypatch.setattr(_backend, "get_available_backends", lambda: ("pure",))
    with pytest.raises(ImportError, match=r"not built: .*'--reinstall --no-cache'"):
        chessbits.use("compiled")


def test_version_option_prints_backend(backend):
    stdout = get_command_stdout("--version", run=run_subprocess)
    assert stdout == f"chessbits {chessbits.__version__} ({backend})\n"


def test_unknown_backend_is_rejected(monkeypatch):
    monkeypatch.setenv("CHESSBITS_BACKEND", "fast")
    assert "'compiled' or 'pure', not 'fast'" in get_command_error("--version", run=run_subprocess)


@pytest.mark.parametrize(
    "arguments",
    [
        "queens list 50000",
        "queens at 1e18 1e99 --sequence A275884",
        "bishops list 5 4",
        "bishops count 8 6",
    ],
)
def test_short_command_imports_no_third_party_library(arguments, monkeypatch):
    monkeypatch.setenv("CHESSBITS_BACKEND", "compiled")
    script = (
        "import sys; before = set(sys.modules); from chessbits.cli import main; main();"
        "print(*set(sys.modules) - before, file=sys.stderr)"
    )
    command = [sys.executable, "-c", script, *arguments.split()]
    imported_modules = set(subprocess.run(command, capture_output=True, text=True).stderr.split())
    assert "chessbits.cli" in imported_modules
    assert not imported_modules & {"flint", "numpy", "psutil", "sortedcontainers", "tqdm"}


def test_mypy_checks_kernel_calls_and_option_values(tmp_path, cache):
    pytest.importorskip("mypy")
    valid_lines = [
        "from chessbits import pawns, queens",
        "from chessbits._backend import kernels",
        "kernels.line_normalizer.normalize_lines(b'', b' ')",
        "pawns.solve(pawns.Stream(shape='uniform'), 'gap-xor', show='values')",
        "queens.write('file', 1, format='u64', method='greedy')",
    ]
    invalid_lines = [
        "kernels.pawns_bored",
        "kernels.line_normalizer.normalize_lines('', b' ')",
        "kernels.line_normalizer.normalize_lines(b'')",
        *(f"kernels.{name}.misspelled" for name in KERNEL_NAMES),
        "pawns.solve(b'', 'gap_xor')",
        "pawns.solve(b'', 'winner', show='value')",
        "pawns.Stream(shape='unifrom')",
        "pawns.cases('winner', shape='unifrom')",
        "pawns.stress('gap_xor')",
        "queens.write('file', 1, format='b-file')",
        "queens.write('file', 1, method='automata')",
    ]
    lines = valid_lines + invalid_lines
    (tmp_path / "calls.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "calls.py"]
    command.append("--no-site-packages")  # NumPy and matplotlib would take most of the time
    command.append(f"--cache-dir={cache.mkdir('mypy')}")
    environment = os.environ | {"MYPYPATH": str(ROOT / "src")}
    stdout = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True
    ).stdout
    line_numbers = sorted({int(number) for number in re.findall(r"calls.py:(\d+): error", stdout)})
    assert [lines[number - 1] for number in line_numbers] == invalid_lines
