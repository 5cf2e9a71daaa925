"""Choosing between the compiled core and the Python files that it was built from.

Each file with a `.pxd` beside it is compiled at install, if there is a C compiler. The binaries
share the layout of their objects, so they are used all together or not at all.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib import import_module as module
from importlib.machinery import EXTENSION_SUFFIXES, ExtensionFileLoader, ModuleSpec
from importlib.util import module_from_spec, spec_from_file_location, spec_from_loader
from pathlib import Path
from typing import Final
from zlib import crc32

__all__ = ["PROBLEM", "digest", "module", "sources"]

_PACKAGE: Final = Path(__file__).parent
#: The modules in Cython. The first has a Python file too, and only compiled code needs the second.
_NATIVE, _DIRECT = "_native", "_runtime/direct"
_DECLARATIONS: Final = sorted(_PACKAGE.rglob("*.pxd"))


def sources() -> dict[str, Path]:
    """Return each module that is compiled, and its file."""
    files = [path.with_suffix(".py") for path in _DECLARATIONS if path.stem != _NATIVE]
    files += _PACKAGE / f"{_NATIVE}.pyx", _PACKAGE / f"{_DIRECT}.pyx"
    return {
        ".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts): path for path in files
    }


def digest() -> str:
    """Return what changes with any edit of those files, or of their declarations."""
    files = [*sources().values(), *_DECLARATIONS]
    return f"{crc32(b''.join([path.read_bytes() for path in files])):08x}"


def _problem() -> str | None:
    if os.environ.get("CLXP_COMPILED", "").strip() == "0":
        return "CLXP_COMPILED is 0"
    binaries = [path.with_suffix(EXTENSION_SUFFIXES[0]) for path in sources().values()]
    if not all(path.exists() for path in binaries):
        return "it was installed without a C compiler, or for another Python"
    loader = ExtensionFileLoader("clxp._runtime.direct", str(binaries[-1]))
    spec = spec_from_loader(loader.name, loader)
    assert spec is not None
    loader.exec_module(direct := module_from_spec(spec))
    return None if digest() == direct.SOURCES else "its files have changed; install it again"


class _PythonFiles:
    """Finds the Python file of a module before its binary."""

    def __init__(self) -> None:
        files = {name: path.with_suffix(".py") for name, path in sources().items()}
        self._files = {name: path for name, path in files.items() if path.exists()}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        return spec_from_file_location(name, self._files[name]) if name in self._files else None


#: Why the core runs as Python, or None if it is compiled.
PROBLEM: Final = _problem() if __name__ == "clxp._compiled" else "it is being built"
if PROBLEM and __name__ == "clxp._compiled":
    sys.meta_path.insert(0, _PythonFiles())
