"""Writes the manual's lists of names: the table of NumPy's, and the API page of functions."""

import textwrap
from collections.abc import Iterable
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import Final

import numpy as np

import clxp
from clxp._interop import public as files_and_text
from clxp._namespace import OUT_OF_SCOPE
from dev.catalogue import NUMPYS

FOLDER: Final = Path(__file__).parents[1] / "docs" / "reference"
_NOTICE: Final = "<!-- `python -m dev.reference` writes this page. -->"

_CHAPTERS: Final = {
    "Creation": "_creation _ranges _conversion.public",
    "Data types": "_data_types.public",
    "Constants": "_constants",
    "Elementwise": "_elementwise.public",
    "Indexing": "_indexing.public",
    "Manipulation": "_manipulation.public",
    "Products": "_linear_algebra.public",
    "Searching, sorting and sets": "_searching _sorting.public _sets",
    "Statistics": "_statistics.public",
    "Samples, windows and polynomials": "_numerics.public",
    "Files and text": "_interop.public",
    "Printing and inspection": "_inspection.public",
}
_SPACES: Final = {
    "": (np, clxp),
    "linalg.": (np.linalg, clxp.linalg),
    "fft.": (np.fft, clxp.fft),
    "emath.": (np.emath, clxp.emath),
    "lib.stride_tricks.": (np.lib.stride_tricks, clxp.lib.stride_tricks),
    "random.": (np.random, clxp.random),
    "random.Generator.": (np.random.Generator, clxp.random.Generator),
    "ndarray.": (np.ndarray, clxp.Array),
}
_ON_THE_HOST: Final = {
    *NUMPYS,
    *[name for name in vars(files_and_text) if name[0] != "_"],
    *["array2string", "array_repr", "array_str", "roots", "linalg.eig", "linalg.eigvals"],
    *["random.bytes", "random.Generator.bytes"],
    *[f"ndarray.{name}" for name in ("dump", "dumps", "item", "tobytes", "tofile", "tolist")],
}
_LACKING: Final = OUT_OF_SCOPE | {
    "ndarray.base": "a view keeps the memory, and no other array; use shares_memory",
    "ndarray.ctypes": "the memory is the device's; use to_pyopencl, or map_to_host",
    "ndarray.data": "the memory is the device's; use to_pyopencl, or map_to_host",
}


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def numpy_names() -> dict[str, dict[str, list[str]]]:
    """Return the names of each part of NumPy, by where they run."""
    found: dict[str, dict[str, list[str]]] = {}
    for prefix, (theirs, ours) in _SPACES.items():
        places = found[prefix] = {"Device": [], "Host": [], "Out of scope": []}
        names = getattr(theirs, "__all__", None) or dir(theirs)
        for name in sorted(name for name in names if name[0] != "_"):
            if prefix + name in _LACKING:
                places["Out of scope"].append(name)
            elif hasattr(ours, name):
                places["Host" if prefix + name in _ON_THE_HOST else "Device"].append(name)
            elif not prefix.startswith("lib."):  # That module has no `__all__`.
                raise LookupError(f"numpy.{prefix}{name} is neither in clxp nor out of scope")
    return found


def names_page() -> str:
    count = sum(callable(getattr(clxp, name, None)) for name in np.__all__)
    version = ".".join(np.__version__.split(".")[:2])
    rows = [
        f"| `numpy.{prefix}`".replace(".`", "`") + f" | {place} | {_listed(names)} |"
        for prefix, places in numpy_names().items()
        for place, names in places.items()
        if names
    ]
    reasons = [
        f"| {_listed(names)} | {reason[0].upper()}{reason[1:]}. |".replace("*", r"\*")
        for reason, names in groupby(_LACKING, _LACKING.__getitem__)
    ]
    intro = (
        f"clxp has {count} of the top-level names that NumPy {version} offers to call. A name on "
        "the device makes or computes clxp arrays, or describes one. A name on the host is "
        "NumPy's own object, or downloads its arrays. "
        "[A few more calls](../start/numpy.md#what-runs-on-the-host) use the host for some "
        "arguments."
    )
    lines = ["# NumPy's names", "", _NOTICE, "", textwrap.fill(intro, 100), ""]
    lines += ["| Part | Where | Names |", "| --- | --- | --- |", *rows, ""]
    lines += ["## Out of scope", "", "| Names | Why, and what serves instead |", "| --- | --- |"]
    return "\n".join([*lines, *reasons, ""])


def functions_page() -> str:
    lines = ["# Functions, dtypes and constants", "", _NOTICE]
    for title, modules in _CHAPTERS.items():
        spaces = [vars(import_module(f"clxp.{module}")) for module in modules.split()]
        names = [name for space in spaces for name in space.get("__all__", space)]
        entries = [f"::: clxp.{name}" for name in sorted(names) if name[0] != "_"]
        lines += ["", f"## {title}", "", *entries]
    return "\n".join([*lines, ""])


def main() -> None:
    (FOLDER / "numpy.md").write_text(names_page(), encoding="utf-8")
    (FOLDER / "api" / "functions.md").write_text(functions_page(), encoding="utf-8")


if __name__ == "__main__":
    main()
