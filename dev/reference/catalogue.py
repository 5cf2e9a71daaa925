"""The public names of a package, found through `__all__` and sorted into chapters."""

import dataclasses
import inspect
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, Final

from clxp._data_types.scalar_types import ScalarType

#: Only for modules whose own name makes a poor title. The empty name is the package itself.
_TITLES: Final = {
    "": "Array",
    "asarray": "Creation",
    "cumulative": "Statistical",
    "dlpack": "DLPack",
    "explain": "Devices and profiling",
    "extras": "NumPy functions beyond the standard",
    "host": "Memory",
    "info": "Inspection",
    **dict.fromkeys(("interop", "pinned", "pools", "reinterpret"), "Memory"),
    "runtime": "Devices and profiling",
}


@dataclass
class Chapter:
    """Names that belong together. `classes` includes those that are returned but not exported."""

    title: str
    introduction: str = ""
    values: list[str] = field(default_factory=list)
    functions: dict[str, Any] = field(default_factory=dict)
    classes: dict[str, type] = field(default_factory=dict)


def chapters(package: ModuleType) -> list[Chapter]:
    """Return the main namespace's chapters by title, and then one per sub-namespace."""
    names = dict(public_names(package))
    seen = {value for value in names.values() if inspect.isclass(value)}
    main: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    nested: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for name, value in names.items():
        namespace = name.rpartition(".")[0]
        if not inspect.ismodule(value):
            (nested[namespace] if namespace else main[_title(value)])[name] = value

    found = [_chapter(title, main[title], seen) for title in sorted(main, key=str.lower)]
    for namespace, contents in nested.items():
        found.append(_chapter(f"{package.__name__}.{namespace}", contents, seen))
        found[-1].introduction = docstring(names[namespace])
    return found


def public_names(namespace: ModuleType, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield what `__all__` lists, with the names in sub-namespaces dotted, as in `fft.rfft`."""
    for name in sorted(namespace.__all__, key=_natural_order):
        value = getattr(namespace, name)
        yield prefix + name, value
        if inspect.ismodule(value):
            yield from public_names(value, f"{prefix}{name}.")


def fields(cls: type) -> tuple[str, ...]:
    """Return the fields of a dataclass or a named tuple. Other classes have none."""
    if dataclasses.is_dataclass(cls):
        return tuple(f.name for f in dataclasses.fields(cls) if not f.name.startswith("_"))
    return getattr(cls, "_fields", ())


def members(cls: type) -> dict[str, Any]:
    """Return the public properties and methods of a class and its bases in the same package."""
    found = {}
    package = cls.__module__.partition(".")[0]
    bases = [base for base in cls.__mro__ if base.__module__.partition(".")[0] == package]
    for name in [name for base in bases for name in vars(base)]:
        member = getattr(cls, name, None)
        # A record's special methods are generated, and differ between versions of Python.
        special = name.endswith("__") and name not in ("__init__", "__new__") and not fields(cls)
        is_code = isinstance(member, property) or inspect.isfunction(member)
        if (is_code or inspect.ismethod(member)) and (special or not name.startswith("_")):
            found[name] = member
    return found


def docstring(value: Any) -> str:
    """Return the object's own docstring. An inherited one may be Python's, which changes."""
    return inspect.cleandoc(value.__doc__ or "")


def _natural_order(name: str) -> str:
    """Sort key that puts `int8` before `int16`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(4), name)


def _title(value: Any) -> str:
    if isinstance(value, ScalarType):
        return "Data types"
    if not callable(value):
        return "Constants"
    module: str = value.__module__.partition(".")[2].partition(".")[0].strip("_")
    return _TITLES.get(module, module.replace("_", " ").capitalize())


def _chapter(title: str, contents: dict[str, Any], seen: set[type]) -> Chapter:
    chapter = Chapter(title)
    for name, value in contents.items():
        if inspect.isclass(value):
            chapter.classes[name] = value
        elif inspect.isroutine(inspect.unwrap(value)):
            chapter.functions[name] = value
        else:
            chapter.values.append(name)

    sources = [*chapter.functions.values()]
    sources += [member for cls in chapter.classes.values() for member in members(cls).values()]
    for source in sources:
        for cls in _returned_classes(source):
            if cls not in seen:
                seen.add(cls)
                chapter.classes[cls.__name__] = cls
    return chapter


def _returned_classes(source: Any) -> Iterator[type]:
    """Yield the package's own classes that a function's return annotation mentions."""
    function = inspect.unwrap(getattr(source, "fget", source))
    package = function.__module__.partition(".")[0]
    for word in re.findall(r"\w+", str(function.__annotations__.get("return", ""))):
        value = function.__globals__.get(word)
        if inspect.isclass(value) and value.__module__.partition(".")[0] == package:
            yield value
