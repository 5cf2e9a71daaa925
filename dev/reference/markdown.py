"""Signatures and docstrings as Markdown."""

import inspect
import re
import textwrap
from collections.abc import Iterable
from typing import Any, Final

_WIDTH: Final = 100
_CODE_OR_MARKUP: Final = re.compile(r"(`[^`]*`)|([*<\\]|(?<!\w)_)")
_SECTION: Final = re.compile(r"(\w[\w ]*:)\n((?: {4}.*\n?)+)")


def signature(name: str, function: Any, *, is_method: bool = False) -> str:
    """Return how a function is called, without annotations."""
    parameters = list(inspect.signature(function).parameters.values())
    if is_method and parameters and parameters[0].name == "self":
        del parameters[0]
    bare = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
    # A sentinel's repr holds its address, which changes from run to run.
    return name + re.sub(r"<[^<>]* at 0x\w+>", "...", str(bare))


def code_list(label: str, names: Iterable[str]) -> str:
    """Return a sentence that lists the names, or nothing if there are none."""
    listed = ", ".join(f"`{name}`" for name in names)
    return _fill(f"{label}: {listed}.") if listed else ""


def entry(term: str, docstring: str) -> str:
    """Return an item of a list: a name or a signature, and below it the docstring."""
    return f"- `{term}`<br>\n{textwrap.indent(prose(docstring), '  ')}"


def prose(docstring: str) -> str:
    """Return a docstring whose examples and sections, such as `Attributes:`, keep their shape."""
    return "\n\n".join(_paragraph(text) for text in docstring.split("\n\n") if text)


def _paragraph(text: str) -> str:
    if text.startswith((">>>", " ")):
        return f"```text\n{textwrap.dedent(text)}\n```"
    if section := _SECTION.fullmatch(text):
        items = re.split(r"\n(?=\S)", textwrap.dedent(section[2]))
        named = (re.sub(r"^(\w+):", r"`\1`:", item) for item in items)
        return "\n".join([section[1], "", *(f"- {_escape(item)}" for item in named)])
    return _escape(text)


def _escape(text: str) -> str:
    """Keep a formula such as x**2 + y**2 from turning into emphasis."""
    return _CODE_OR_MARKUP.sub(lambda match: match[1] or f"\\{match[2]}", text)


def _fill(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
