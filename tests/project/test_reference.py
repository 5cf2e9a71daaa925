"""Every public name has a docstring, and the API reference lists it by its public path."""

import inspect
import re
from pathlib import Path

import numpy as np

import clxp
from dev import reference
from dev.catalogue import exported, members, returned_classes

PAGES = (Path(__file__).parents[2] / "docs" / "reference" / "api").glob("*.md")
REFERENCE = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
NAMES = exported(clxp)
RETURNED = returned_classes(NAMES)


def test_every_public_name_has_a_docstring():
    # Constants and dtypes cannot have one, and Python's data model explains special methods.
    public = {n: v for n, v in NAMES.items() if callable(v) or inspect.ismodule(v)}
    for name, value in list(public.items()):
        if inspect.isclass(value):
            public |= {f"{name}.{n}": m for n, m in members(value).items() if n[0] != "_"}
    assert {"sum", "Array.shape", "Device.name", "dask.to_clxp"} <= public.keys()
    assert [name for name, value in public.items() if not (value.__doc__ or "").strip()] == []


def test_the_reference_lists_each_public_name_once_and_nothing_else():
    # The entry of a module, such as `clxp.fft`, draws in all that its `__all__` lists.
    listed = re.findall(r"^::: clxp\.(.+)$", REFERENCE, re.MULTILINE)
    assert sorted(listed) == sorted(name for name in NAMES if "." not in name)


def test_the_reference_lists_each_class_that_is_only_returned():
    assert sorted(re.findall(r"^ +- (\w+)$", REFERENCE, re.MULTILINE)) == sorted(RETURNED)


def test_the_table_of_numpys_names_is_current():
    page = (reference.FOLDER / "numpy.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `numpy\.?([\w.]*)` \| ([\w ]+) \| (.+) \|$", page, re.MULTILINE)
    listed = {(part, at, name) for part, at, names in rows for name in re.findall(r"\w+", names)}
    parts = reference.numpy_names()
    found = {(p[:-1], at, n) for p in parts for at, names in parts[p].items() for n in names}
    assert found <= listed, "run python -m dev.reference"
    assert sum(callable(getattr(clxp, name, None)) for name in np.__all__) >= 420
