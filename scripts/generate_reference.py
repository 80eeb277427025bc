"""Generates docs/reference.md from the docstrings. `make reference` runs it."""

import inspect
import re
import sys
import typing

import chessbits
from chessbits.queens import proof

MODULES = [chessbits, chessbits.queens, proof, chessbits.bishops, chessbits.pawns]
INTRODUCTION = """# Python reference

This page is generated from the docstrings. Costs are those of the kernels.
[Conventions](conventions.md#python) has the rules that apply to every call."""


def format_page():
    paragraphs = [INTRODUCTION]
    for module in MODULES:
        paragraphs += [f"## `{module.__name__}`", inspect.getdoc(module)]
        exports = {name: getattr(module, name) for name in module.__all__}
        constant_lines = [
            f"- `{name}`: {', '.join(value)}"
            for name, value in exports.items()
            if isinstance(value, tuple)
        ]
        if constant_lines:
            paragraphs.append("\n".join(constant_lines))
        for name, value in exports.items():
            is_class = inspect.isclass(value) and not typing.get_origin(value)
            if is_class or inspect.isfunction(value):
                paragraphs += [f"### `{name}`", *describe_object(name, value)]
    return "\n\n".join(paragraphs) + "\n"


def describe_object(name, value):
    """Yield the paragraphs for a function or a class: signature, description and example."""
    description, _, example = inspect.getdoc(value).partition(">>>")
    if signature := format_signature(name, value):
        yield f"```python\n{signature}\n```"
    yield description.strip()
    if example:
        yield f"```python\n>>>{example}\n```"
    if inspect.isclass(value):
        yield from describe_members(name, value)


def format_signature(name, value):
    """Return the signature without annotations, or "" for a class that users never construct."""
    if inspect.isclass(value) and not getattr(value.__init__, "__code__", None):
        return f"{name}({', '.join(value._fields)})" if hasattr(value, "_fields") else ""
    if getattr(value, "_is_protocol", False) or hasattr(value, "__dataclass_fields__"):
        return ""
    if inspect.isclass(value) and issubclass(value, str):  # a StrEnum
        return ""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(value).parameters.values()
        if parameter.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


def describe_members(class_name, cls):
    """Yield the paragraphs for the documented public methods and properties of `cls`."""
    if class_name == "GapXor":
        yield "It has the methods and properties of `Game`, except `move` and `winning_move`."
        return
    instance_name = re.sub("(?<=.)([A-Z])", r"_\1", class_name).lower()
    for member_name, member in inspect.getmembers(cls):
        function = getattr(member, "fget", member)
        if member_name.startswith("_") or not inspect.isfunction(function) or not function.__doc__:
            continue
        qualified_name = f"{instance_name}.{member_name}"
        yield f"#### `{qualified_name}`"
        if isinstance(member, property):
            yield inspect.getdoc(member)
        else:
            yield from describe_object(qualified_name, member)


if __name__ == "__main__":
    sys.stdout.buffer.write(format_page().encode())
