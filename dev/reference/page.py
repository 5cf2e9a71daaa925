"""The layout of the reference page."""

import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, Final

from dev.reference.catalogue import Chapter, chapters, docstring, fields, members
from dev.reference.markdown import code_list, entry, prose, signature

COMMAND: Final = "python -m dev.reference"
PAGE: Final = Path(__file__).parents[2] / "docs" / "reference.md"

_INTRODUCTION: Final = f"""\
# API reference

Every public name, with its docstring. The
[Array API standard](https://data-apis.org/array-api/2025.12/) specifies its own functions in full.
`{COMMAND}` generates this page, so edit the docstrings instead."""


def render(package: ModuleType) -> str:
    """Return the page for a package. It opens no device."""
    found = chapters(package)
    contents = "\n".join(f"- [{chapter.title}](#{_anchor(chapter.title)})" for chapter in found)
    blocks = [_INTRODUCTION, contents, *(block for chapter in found for block in _chapter(chapter))]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _anchor(title: str) -> str:
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


def _chapter(chapter: Chapter) -> Iterator[str]:
    yield f"## {chapter.title}"
    yield prose(chapter.introduction)
    yield code_list("Values", chapter.values)
    yield "\n".join(
        entry(signature(name, f), docstring(f)) for name, f in chapter.functions.items()
    )
    for name, cls in chapter.classes.items():
        yield from _class(name, cls)


def _class(name: str, cls: type) -> Iterator[str]:
    yield f"### class `{name}`"
    yield prose(docstring(cls))
    if issubclass(cls, BaseException):
        yield code_list("Derives from", (base.__name__ for base in cls.__bases__))
    yield code_list("Fields", fields(cls))
    texts = {_term(name, member): docstring(member) for name, member in members(cls).items()}
    yield "\n".join(entry(f"{name}.{term}", text) for term, text in texts.items() if text)
    bare = [term.partition("(")[0] for term, text in texts.items() if not text]
    yield code_list("Also defines" if any(texts.values()) else "Defines", bare)


def _term(name: str, member: Any) -> str:
    return name if isinstance(member, property) else signature(name, member, is_method=True)
