"""Imports go down the rooms of the code map, and never in a circle."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import clxp
from clxp._namespace import NUMPYS_MODULES
from tests.process import output_of
from tests.support import CL_FILES, PACKAGE

CHAPTERS = """_constants _conversion _creation _data_types _elementwise _indexing _inspection
_linear_algebra _manipulation _ranges _searching _sets _sorting _statistics _ufunc_methods"""
SUBJECTS = "emath lib linalg fft random special _custom"
ROOMS = [
    "_borrowed _cache _caller _compiled _dtypes _layout _native _publishing _version",
    "_runtime",
    "_codegen",
    "_planner",
    "_core",
    CHAPTERS,
    SUBJECTS,
    "_numerics",
    "ndimage",
    "signal",
    "_interop _namespace _pickling dask polynomial testing",
    "__init__",
    "_cli __main__",
]
LEVELS = {name: level for level, room in enumerate(ROOMS) for name in room.split()}
#: `Array`'s operators, and its and the ufuncs' methods, call up through the namespace.
WAY_UP = {
    f"clxp.{name}" for name in ("_core.array", "_core.methods", "_core.base", "_elementwise.ufuncs")
}
#: What a room could import by its level, and must know nothing of.
UNKNOWN = {
    "_planner": {"Buffer", "Kernel", "Transfers"},
    "_core": {"cl_file", "defines", "Routine"},
}

FILES = {
    ".".join(("clxp", *path.relative_to(PACKAGE).with_suffix("").parts)): path
    for path in sorted(PACKAGE.rglob("*.py"))
}
TREES = {
    name.removesuffix(".__init__"): ast.parse(path.read_text("utf-8"))
    for name, path in FILES.items()
}


def imports(module):
    """Yield each module that `module` imports, if only for types, with the name taken from it."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                yield (whole, None) if whole in TREES else (node.module, alias.name)


def used_by(module):
    allowed = {"clxp"} if module in WAY_UP else set()
    return {name for name, _ in imports(module) if name in TREES} - allowed


def package_of(module):
    return [*module.split("."), "__init__"][1]


def test_every_package_has_a_room():
    assert set(map(package_of, TREES)) == LEVELS.keys()


@pytest.mark.parametrize("package", LEVELS)
def test_imports_go_down_only(package):
    modules = [module for module in TREES if package_of(module) == package]
    edges = [(module, other) for module in modules for other in used_by(module)]
    assert [edge for edge in edges if LEVELS[package_of(edge[1])] > LEVELS[package]] == []
    taken = [pair for module in modules for pair in imports(module)]
    assert not {name for _, name in taken} & UNKNOWN.get(package, set())
    assert any(other.startswith("pyopencl") for other, _ in taken) == (package == "_runtime")


def test_imports_have_no_cycle():
    order = TopologicalSorter({module: used_by(module) for module in TREES}).static_order()
    assert set(order) == TREES.keys()


def test_subjects_keep_out_of_each_others_private_modules():
    for module in TREES:
        if (own := package_of(module)) in SUBJECTS.split():
            others = tuple(f"clxp.{name}." for name in SUBJECTS.split() if name != own)
            assert [name for name in used_by(module) if name.startswith(others)] == []


def test_a_file_of_opencl_c_is_used_by_its_own_package_or_from_above():
    for name, path in FILES.items():
        source, own = path.read_text("utf-8"), package_of(name)
        for file in CL_FILES:
            if f'{file}"' in source or f"{file} " in source:
                home = file.partition("/")[0]
                assert home == own or LEVELS[home] < LEVELS[own], (name, file)


def test_the_namespace_has_no_public_name_outside_all():
    public = {name for name in dir(clxp) if not name.startswith("_")}
    # Importing the optional submodule `clxp.dask` binds its name.
    assert public - {"dask", *NUMPYS_MODULES} == {name for name in clxp.__all__ if name[0] != "_"}


def test_the_subjects_are_imported_when_first_used():
    script = """
import sys, clxp
rare = "clxp.linalg clxp.fft clxp.random clxp.special clxp._custom clxp._numerics numpy.testing"
assert not set(rare.split()) & sys.modules.keys()
print(clxp.interp.__module__, clxp.linalg.solve.__module__, clxp.testing.__name__)
"""
    assert output_of("-c", script) == "clxp clxp.linalg clxp.testing"


def test_no_comprehension_stands_directly_under_the_lock():
    """Python 3.12 can skip the end of a `with` block when Ctrl-C strikes in one."""
    found = [
        f"{path.name}:{node.lineno}"
        for path in PACKAGE.rglob("*.py")
        for block in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(block, ast.With)
        and ast.unparse(block.items[0]).startswith(("LOCK", "buffers_of"))
        for statement in block.body
        for node in ast.walk(statement)
        if isinstance(node, ast.ListComp | ast.DictComp | ast.SetComp)
    ]
    assert found == []


def test_every_path_in_the_code_map_exists():
    root = Path(__file__).parents[2]
    paths = re.findall(r"`([\w/]+(?:\.py|\.cl|/))`", (root / "docs/code-map.md").read_text("utf-8"))
    assert len(paths) > 40
    assert [
        path for path in paths if not (root / path).exists() and not any(PACKAGE.rglob(path))
    ] == []
