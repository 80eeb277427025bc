"""The public names can be listed, inspected and type-checked."""

import inspect
import pickle
import subprocess
import sys
import typing

import pytest

import chessbits
from chessbits import Verdict, bishops, pawns, queens
from chessbits.queens import proof

MODULES = [chessbits, queens, proof, bishops, pawns]


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_public_names_have_type_hints_source_and_docstring(module):
    assert set(module.__all__) <= set(dir(module))
    assert "TYPE_CHECKING" not in dir(module)
    for value in (getattr(module, name) for name in module.__all__):
        if inspect.isfunction(value):
            assert "return" in typing.get_type_hints(value)
        elif inspect.isclass(value) and not typing.get_origin(value):
            typing.get_type_hints(value)
            for _, method in inspect.getmembers(value, inspect.isfunction):
                if method.__module__.startswith("chessbits"):
                    typing.get_type_hints(method)
        else:
            continue
        assert inspect.getdoc(value)
        if value not in (pawns.Game, pawns.GapXor):  # these override __module__, for pickle
            assert inspect.getdoc(value).split()[0] in inspect.getsource(value)


def test_subpackages_are_attributes_of_package():
    script = "import chessbits as c; print(c.queens.term(5), c.pawns.RULES[0], hasattr(c, 'rooks'))"
    stdout = subprocess.check_output([sys.executable, "-c", script])
    assert stdout.split() == [b"8", b"winner", b"False"]


def test_proof_is_attribute_of_queens():
    script = "import chessbits; print(chessbits.queens.proof.prove.__name__)"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"prove"


def test_verdict_is_immutable_value():
    verdict = Verdict("wrong", 3)
    assert {verdict, pickle.loads(pickle.dumps(verdict))} == {eval(repr(verdict))}
    assert verdict not in (Verdict("wrong", 4), Verdict("right", 3), ("wrong", 3))
    with pytest.raises(AttributeError, match="cannot be changed"):
        verdict.line = None
    with pytest.raises(AttributeError, match="cannot be changed"):
        del verdict.line
