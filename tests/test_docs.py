"""Runs the examples in the README, the manual and the docstrings."""

import ast
import doctest
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import generate_reference
import pytest
from helpers import ROOT, find_code_blocks, posix_only

import chessbits

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PACKAGE_DIRECTORY = Path(chessbits.__file__).parent
SOURCES_WITH_DOCTESTS = [
    path for path in sorted(PACKAGE_DIRECTORY.rglob("*.py")) if ">>>" in path.read_text()
]


def parametrize_pages(language):
    """Return a decorator that runs a test on each page with a code block in `language`."""
    pages = [page for page in PAGES if find_code_blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def assert_doctests_pass(text, namespace):
    test = doctest.DocTestParser().get_doctest(text, namespace, "examples", None, 0)
    results = doctest.DocTestRunner().run(test)
    assert results.attempted
    assert not results.failed


@posix_only
@parametrize_pages("console")
def test_console_examples_match_output(page, tmp_path):
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    transcript = "".join(find_code_blocks(page, "console"))
    for example in re.split(r"(?m)^\$ ", transcript)[1:]:
        command, _, expected_output = example.partition("\n")
        process = subprocess.run(
            ["sh", "-c", command],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=tmp_path,
            env=os.environ | {"PATH": search_path},
            text=True,
        )
        assert process.stdout == expected_output, command


@parametrize_pages("pycon")
def test_python_examples_match_output(backend, page):
    assert_doctests_pass("\n".join(find_code_blocks(page, "pycon")), {})


@pytest.mark.parametrize("path", SOURCES_WITH_DOCTESTS, ids=lambda path: path.stem)
def test_docstring_examples_match_output(backend, path):
    module_name = ".".join(path.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("").parts)
    module = importlib.import_module(module_name.removesuffix(".__init__"))
    docstrings = re.findall(r'(?s)""".*?"""', path.read_text())
    examples = "\n".join(ast.literal_eval(docstring) for docstring in docstrings)
    # getattr resolves the module's lazy imports, which vars() would return as proxies.
    assert_doctests_pass(examples, {name: getattr(module, name) for name in dir(module)})


def test_reference_page_matches_docstrings():
    actual_page = (ROOT / "docs/reference.md").read_text()
    assert actual_page == generate_reference.format_page(), "run make reference"


def test_relative_links_resolve():
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), (page.name, link)
