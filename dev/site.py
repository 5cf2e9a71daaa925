"""Adapts clxp's docstrings to the API reference. mkdocs.yml loads it into mkdocstrings."""

import re
from collections.abc import Iterator
from typing import Any, Final

import griffe

_Member = griffe.Object | griffe.Alias

_CODE_OR_MARKUP: Final = re.compile(r"(`[^`]*`)|([*\[\\]|(?<!\w)_)")


class PlainDocstrings(griffe.Extension):
    """Keeps a formula such as x**2 + y[i][j] from turning into emphasis or a link.

    A second name for something says which the first is.
    """

    def on_instance(self, *, obj: griffe.Object, **kwargs: Any) -> None:
        if obj.docstring:
            obj.docstring.value = _CODE_OR_MARKUP.sub(
                lambda match: match[1] or f"\\{match[2]}", obj.docstring.value
            )
        elif obj.parent and obj.parent.is_module:
            value = getattr(obj, "value", None)
            if isinstance(value, griffe.ExprName):
                obj.docstring = griffe.Docstring(f"The same as `{value}`.")


class PublicMembers(griffe.Extension):
    """Gives an entry to each name whose definition the pages cannot point at.

    A class that is only returned, such as `Profile`, becomes a member of `clxp`, so that no page
    names its private module. A name that is taken from another package says where it is from.
    """

    def on_package(self, *, pkg: griffe.Module, **kwargs: Any) -> None:
        for owner, member in list(_public(pkg)):
            if not _is_own(origin := _origin(member)):
                text = griffe.Docstring(f"The same as `{origin}`.")
                owner.set_member(member.name, griffe.Attribute(member.name, docstring=text))
                continue
            for cls in _annotated_classes(member):
                if cls.name not in pkg.members:
                    pkg.set_member(cls.name, griffe.Alias(cls.name, cls))


def _origin(member: _Member) -> str:
    """Return the path at which imports lead to a definition, or out of clxp."""
    while isinstance(member, griffe.Alias):
        if not _is_own(member.target_path):
            return member.target_path
        member = member.modules_collection[member.target_path]
    return member.path


def _public(owner: _Member) -> Iterator[tuple[_Member, _Member]]:
    for member in owner.members.values():
        if member.is_public:
            yield owner, member
            if _is_own(_origin(member)) and (member.is_module or member.is_class):
                yield from _public(member)


def _annotated_classes(member: _Member) -> Iterator[_Member]:
    target = member.final_target if isinstance(member, griffe.Alias) else member
    annotation = getattr(target, "annotation", None)
    for part in annotation.iterate(flat=True) if isinstance(annotation, griffe.Expr) else ():
        if isinstance(part, griffe.ExprName) and _is_own(part.canonical_path):
            found = target.modules_collection[part.canonical_path]
            if found.is_class:
                yield found


def _is_own(path: str) -> bool:
    return path.startswith("clxp.")
