"""The import rules of docs/architecture.md."""

import ast
from collections import Counter
from pathlib import Path

import pytest

import chessbits

PACKAGE_DIRECTORY = Path(chessbits.__file__).parent
SOURCE_PATHS = sorted(PACKAGE_DIRECTORY.rglob("*.py"))
LAYERS = [  # from the top
    {"__main__"},
    {"cli"},
    {"bench", "__init__"},
    {"queens", "bishops", "pawns"},
    {"_process"},
    {"_validation", "_verdict"},
    {"_io"},
    {"_backend"},
    {"_kernels", "_fallback"},
    {"_definitions"},
    {"_buffers", "_flint_cleanup", "_frozen_record", "_typing"},
]
DEPTH_BY_NAME = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def get_relative_path(path):
    return path.relative_to(PACKAGE_DIRECTORY).as_posix()


def iter_imported_names(path):
    """Yield the second component of each `chessbits.` name that the module at `path` imports."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                package, *components = f"{prefix}{alias.name}".split(".")
                if package == "chessbits" and components:
                    yield components[0]


@pytest.mark.parametrize("path", SOURCE_PATHS, ids=get_relative_path)
def test_module_imports_only_lower_layers(path):
    own_name = get_relative_path(path).partition("/")[0].removesuffix(".py")
    other_names = set(iter_imported_names(path)) - {own_name}
    assert [name for name in other_names if DEPTH_BY_NAME[name] <= DEPTH_BY_NAME[own_name]] == []


def test_type_names_are_unique():
    name_counts = Counter(
        (node.name if isinstance(node, ast.ClassDef) else node.name.id).lstrip("_")
        for path in SOURCE_PATHS
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, (ast.ClassDef, ast.TypeAlias))
    )
    assert [name for name, count in name_counts.items() if count > 1] == []
