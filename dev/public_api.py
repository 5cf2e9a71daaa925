"""The list of all that users may rely on: `python -m dev.public_api` adds what is new to it.

A signature gives way to one that takes all its calls. Any other line is dropped only if the
changelog explains the break, and quotes it as Was: `line`.
"""

from __future__ import annotations

import argparse
import ast
import inspect
import re
from collections.abc import Iterator
from contextlib import suppress
from inspect import Parameter
from pathlib import Path
from typing import Any, Final
from unittest import mock

import clxp
from clxp import _cli
from clxp._runtime import settings
from dev.catalogue import exported, fields, members, returned_classes

COMMAND: Final = "python -m dev.public_api"
LIST: Final = Path(__file__).parents[1] / "tests" / "compatibility" / "public_api.txt"
CHANGELOG: Final = Path(__file__).parents[1] / "CHANGELOG.md"
_BY_NAME: Final = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
_STARRED: Final = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def _signature(name: str, function: Any) -> str:
    """Return how a function is called, without annotations."""
    parameters = inspect.signature(function).parameters.values()
    bare = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
    # A sentinel's repr holds its address, which changes from run to run.
    return name + re.sub(r"<[^<>]* at 0x\w+>", "...", str(bare))


def _class(name: str, cls: type, *, is_exported: bool) -> Iterator[str]:
    """A class that is only ever returned has no public constructor."""
    builtin = [base.__name__ for base in cls.__mro__[1:-1] if base.__module__ == "builtins"]
    yield f"class {name}({', '.join(builtin)})"
    if fields(cls):
        yield f"{name} has fields {', '.join(fields(cls))}"
    found = members(cls)
    for constructor in ("__new__", "__init__") if is_exported else ():
        if inspect.isfunction(getattr(cls, constructor)):
            found[constructor] = getattr(cls, constructor)
    for own, member in found.items():
        yield f"{name}.{own if isinstance(member, property) else _signature(own, member)}"


def _is_function(value: object) -> bool:
    return inspect.isroutine(value) or isinstance(value, clxp.ufunc)


def _names() -> Iterator[str]:
    names = exported(clxp)
    for name, value in (names | returned_classes(names)).items():
        if inspect.isclass(value):
            yield from _class(name, value, is_exported=name in names)
        else:
            yield _signature(name, value) if _is_function(value) else name
    with clxp.profile() as counts:
        yield from (f"Profile.{name}" for name in vars(counts) if name[0] != "_")


def _arguments(parser: argparse.ArgumentParser) -> Iterator[str]:
    yield f"$ {parser.prog}"
    for action in parser._actions:
        if isinstance(action.choices, dict):
            for command in action.choices.values():
                yield from _arguments(command)
        else:
            words = action.option_strings or action.choices or [action.dest.upper()]
            yield from (f"$ {parser.prog} {word}" for word in words)


def _commands() -> Iterator[str]:
    stop = mock.patch.object(
        argparse.ArgumentParser, "parse_args", autospec=True, side_effect=SystemExit
    )
    with stop as parse, suppress(SystemExit):
        _cli.main([])
    return _arguments(parse.call_args.args[0])


def _settings() -> Iterator[str]:
    yield from re.findall(r'"(CLXP_\w+)"', inspect.getsource(settings))
    with mock.patch.object(settings, "_choice", wraps=settings._choice) as choice:
        settings.Settings.from_environment()
    for name, default, *others in [call.args for call in choice.call_args_list]:
        yield f"{name}={default} (default)"
        yield from (f"{name}={value}" for value in others)


def current() -> set[str]:
    """Return a line for each name, signature, command and setting that clxp has now."""
    return {*_names(), *_commands(), *_settings()}


def pinned() -> set[str]:
    return set(LIST.read_text("utf-8").splitlines())


def promised() -> set[str]:
    """Return the pinned lines, but for those that the changelog quotes."""
    changes = CHANGELOG.read_text("utf-8")
    return {line for line in pinned() if f"Was: `{line}`" not in changes}


def _parameters(line: str) -> list[Parameter]:
    """Read a signature back. Each default is its text."""
    function: Any = ast.parse(f"def f{line[line.index('(') :]}: ...").body[0]
    given = function.args
    positional: list[Any] = [(a, Parameter.POSITIONAL_ONLY) for a in given.posonlyargs]
    positional += [(a, Parameter.POSITIONAL_OR_KEYWORD) for a in given.args]
    rows = [
        *zip(
            positional,
            [None] * (len(positional) - len(given.defaults)) + given.defaults,
            strict=True,
        ),
        ((given.vararg, Parameter.VAR_POSITIONAL), None),
        *[
            ((a, Parameter.KEYWORD_ONLY), d)
            for a, d in zip(given.kwonlyargs, given.kw_defaults, strict=True)
        ],
        ((given.kwarg, Parameter.VAR_KEYWORD), None),
    ]
    return [
        Parameter(a.arg, kind, default=ast.unparse(default) if default else Parameter.empty)
        for (a, kind), default in rows
        if a
    ]


def takes_the_calls_of(new: str, old: str) -> bool:
    """Tell whether a signature has each parameter of another, in its place and with its default."""
    ours, matched = _parameters(new), []
    for place, wanted in enumerate(_parameters(old)):
        if wanted.kind in _STARRED:
            found = [p for p in ours if p.kind is wanted.kind]
        elif wanted.kind is Parameter.KEYWORD_ONLY:
            found = [p for p in ours if p.name == wanted.name and p.kind in _BY_NAME]
            if not found and ours[-1].kind is Parameter.VAR_KEYWORD:
                continue
        else:
            found = [
                p for p in ours[place : place + 1] if p.kind <= Parameter.POSITIONAL_OR_KEYWORD
            ]
            if wanted.kind in _BY_NAME and wanted.name != "self":
                found = [p for p in found if p.name == wanted.name and p.kind in _BY_NAME]
        if not found or wanted.default not in (Parameter.empty, found[0].default):
            return False
        matched += found
    required = [p for p in ours if p.default is p.empty and p.kind not in _STARRED]
    return all(p in matched for p in required)


def broken() -> set[str]:
    """Return the promised lines that today's clxp does not keep."""
    now = current()
    by_name = {
        line.partition("(")[0]: line
        for line in now
        if "(" in line and " " not in line.partition("(")[0]
    }
    return {
        line
        for line in promised() - now
        if not ((new := by_name.get(line.partition("(")[0])) and takes_the_calls_of(new, line))
    }


if __name__ == "__main__":
    argparse.ArgumentParser(COMMAND, description=__doc__).parse_args()
    lines = sorted(current() | broken())
    LIST.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")
    print(f"Wrote {LIST}")
