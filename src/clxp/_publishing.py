"""Paths that will not move, for what pickles name. `_pickling.py` has the formats."""

from __future__ import annotations

import copyreg
import sys
from collections.abc import Mapping
from types import ModuleType
from typing import Any, Final

_HOME: Final = "clxp._pickling"
#: The named results, which have no public path. Their names must stay.
_RESULTS: Final[dict[str, Any]] = {}


def publish(module: str, public: Mapping[str, Any]) -> None:
    """Let the functions and errors among `public` go by the path of `module`."""
    for name, value in public.items():
        can_move = not isinstance(value, type) or issubclass(value, Exception)
        is_own = can_move and getattr(value, "__qualname__", None) == name
        # A function that two namespaces have keeps the first path.
        if is_own and value.__module__.startswith("clxp.") and "._" in value.__module__:
            value.__module__ = module


def name_restorers(*functions: Any) -> None:
    """Let pickles call these functions through `_pickling.py`, which must import them."""
    for function in functions:
        function.__module__ = _HOME


def name_results(*classes: type) -> None:
    """Let instances of these classes be pickled by the bare name of their class."""
    for cls in classes:
        _RESULTS[cls.__name__] = cls
        copyreg.pickle(cls, _reduce_result)


def forward(moved: Mapping[str, type]) -> None:
    """Let old pickles find each class under the path that it had."""
    for old, cls in moved.items():
        path, _, name = old.rpartition(".")
        # To load a name, `pickle` imports its module and each package above that.
        for module in (path.rpartition(".")[0], path):
            home = sys.modules.setdefault(module, ModuleType(module))
        setattr(home, name, cls)


def _reduce_result(value: Any) -> tuple[Any, ...]:
    _, (cls, *arguments), *state = value.__reduce_ex__(2)
    return restore_result, (cls.__name__, *arguments), *state


def restore_result(name: str, *arguments: Any) -> Any:
    """Load a pickled named result. `pickle` then sets any attributes."""
    if name not in _RESULTS:
        raise ValueError(f"this pickle has a {name}; upgrade clxp to load it")
    return _RESULTS[name].__new__(_RESULTS[name], *arguments)


name_restorers(restore_result)
