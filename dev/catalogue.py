"""The public names of a package, found through `__all__`, and the classes that they return."""

import dataclasses
import importlib
import inspect
import pkgutil
import re
import runpy
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, Final

from clxp import _borrowed
from clxp._data_types import scalar_kinds
from clxp._namespace import NUMPYS_MODULES

#: NumPy's own objects, and what stands for them.
NUMPYS: Final = (*NUMPYS_MODULES, *_borrowed.__all__, *scalar_kinds.__all__)


def public_names(namespace: ModuleType, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield what `__all__` lists, with the names in sub-namespaces dotted, as in `fft.rfft`.

    NumPy's own objects are left out.
    """
    for name in namespace.__all__:
        if not prefix and name in NUMPYS:
            continue
        value = getattr(namespace, name)
        yield prefix + name, value
        if inspect.ismodule(value):
            yield from public_names(value, f"{prefix}{name}.")


def fields(cls: type) -> tuple[str, ...]:
    """Return the fields of a dataclass or a named tuple. Other classes have none."""
    if dataclasses.is_dataclass(cls):
        return tuple(f.name for f in dataclasses.fields(cls) if not f.name.startswith("_"))
    return getattr(cls, "_fields", ())


@cache
def _as_python(cls: type) -> type:
    """Return a compiled class as its source file defines it, and any other as it is."""
    file = Path(inspect.getfile(cls))
    if file.suffix == ".py":
        return cls
    source = file.with_name(f"{file.name.partition('.')[0]}.py")
    written: type = runpy.run_path(str(source), run_name=cls.__module__)[cls.__name__]
    return written


def member_of(cls: type, name: str) -> Any:
    """Return an attribute of a class. Only an operator's source has its types and docstring."""
    owner = next(base for base in cls.__mro__ if name in vars(base))
    member = getattr(cls, name, None)
    if inspect.ismethoddescriptor(member) and owner.__module__ != "builtins":
        return getattr(_as_python(owner), name, None)
    return member


def members(cls: type) -> dict[str, Any]:
    """Return the public properties and methods of a class and its bases in the same package."""
    found = {}
    package = cls.__module__.partition(".")[0]
    bases = [base for base in cls.__mro__ if base.__module__.partition(".")[0] == package]
    for name in [name for base in bases for name in vars(base)]:
        member = member_of(cls, name)
        # A record's special methods are generated, and differ between versions of Python.
        special = name.endswith("__") and name not in ("__init__", "__new__") and not fields(cls)
        is_code = isinstance(member, property) or inspect.isfunction(member)
        is_bound = inspect.ismethod(member) and inspect.isfunction(member.__func__)
        if (is_code or is_bound) and (special or not name.startswith("_")):
            found[name] = member
    return found


def exported(package: ModuleType) -> dict[str, Any]:
    """Return the public names, with those of modules that `import package` leaves out."""
    names = dict(public_names(package))
    for module in pkgutil.iter_modules(package.__path__):
        if module.name[0] != "_" and module.name not in (*names, *NUMPYS):
            names[module.name] = importlib.import_module(f"{package.__name__}.{module.name}")
            names |= public_names(names[module.name], f"{module.name}.")
    return names


def returned_classes(names: dict[str, Any]) -> dict[str, type]:
    """Return the classes that these functions and classes give out, and that have no name here."""
    classes = [value for value in names.values() if inspect.isclass(value)]
    sources = [*names.values(), *(member for cls in classes for member in members(cls).values())]
    found = [cls for source in sources for cls in _in_return_annotation(source)]
    return {cls.__name__: cls for cls in found if cls not in classes}


def _in_return_annotation(source: Any) -> Iterator[type]:
    function = inspect.unwrap(getattr(source, "fget", getattr(source, "__func__", source)))
    if not inspect.isfunction(function):
        return
    package = function.__module__.partition(".")[0]
    for word in re.findall(r"\w+", str(function.__annotations__.get("return", ""))):
        value = function.__globals__.get(word)
        if inspect.isclass(value) and value.__module__.partition(".")[0] == package:
            yield value
