"""The core runs from its Python files when it is told to, or when its binaries are stale."""

import inspect
import os
import shutil
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest

import clxp
from clxp._compiled import PROBLEM, digest, sources
from tests.process import output_of

PACKAGE = Path(clxp.__file__).parent
# A stand-in for a binary holds Python. The choice of mode can read it, but an import of it fails.
READ_STAND_INS = """
import importlib.machinery as machinery
machinery.ExtensionFileLoader = machinery.SourceFileLoader
"""
ONLY_CHOOSE = """
import runpy, sys
print(runpy.run_path(sys.argv[1] + "/_compiled.py", run_name="clxp._compiled")["PROBLEM"])
"""
IMPORT = """
import sys
from pathlib import Path
from clxp._compiled import PROBLEM, sources
# `direct` has no Python file, and is loaded for its checksum.
names = sources().keys() - {"clxp._runtime.direct"}
files = [Path(sys.modules[name].__file__) for name in names if name in sys.modules]
assert all(file.is_relative_to(sys.argv[1]) for file in files)
print(PROBLEM)
print(*{file.suffix for file in files})
"""


class Copy:
    """A copy of the package, with a binary or a stand-in beside each compiled file."""

    def __init__(self, folder, has_stand_ins):
        self.package = folder / "clxp"
        self._first = READ_STAND_INS if has_stand_ins else ""
        shutil.copytree(PACKAGE, self.package)
        for path in sources().values() if has_stand_ins else ():
            self.binary_of(path.relative_to(PACKAGE)).write_text(f"SOURCES = {digest()!r}\n")

    def binary_of(self, name):
        return (self.package / name).with_suffix(EXTENSION_SUFFIXES[0])

    def append(self, name, line):
        with (self.package / name).open("a", encoding="utf-8") as file:
            file.write(f"{line}\n")

    def run(self, script, compiled=""):
        path = os.pathsep.join([str(self.package.parent), *filter(None, sys.path)])
        settings = {"PYTHONPATH": path, "CLXP_COMPILED": compiled}
        return output_of(self._first + script, str(self.package), **settings).splitlines()


@pytest.fixture(params=["stand-ins", *([] if PROBLEM else ["binaries"])])
def copy(request, tmp_path):
    made = Copy(tmp_path, request.param == "stand-ins")
    assert made.run(ONLY_CHOOSE) == ["None"]
    return made


def test_an_edit_takes_effect_beside_stale_binaries(copy):
    copy.append("_core/graph.py", "EDITED = 'edited'")
    lines = copy.run(IMPORT + "print(sys.modules['clxp._core.graph'].EDITED)")
    assert lines == ["its files have changed; install it again", ".py", "edited"]


def test_an_edit_of_a_declaration_counts_and_one_of_another_file_does_not(copy):
    copy.append("_layout.py", "# edited")
    assert copy.run(ONLY_CHOOSE) == ["None"]
    copy.append("_core/graph.pxd", "# edited")
    assert copy.run(ONLY_CHOOSE) == ["its files have changed; install it again"]


def test_no_binary_is_used_if_one_is_missing(copy):
    copy.binary_of("_core/graph.py").unlink()
    problem, suffixes = copy.run(IMPORT)
    assert "without a C compiler" in problem and suffixes == ".py"


def test_the_setting_loads_python_files(copy):
    assert copy.run(IMPORT, compiled="0") == ["CLXP_COMPILED is 0", ".py"]


def test_indexing_has_a_signature_in_either_mode():
    x = clxp.ones(2)
    assert [len(inspect.signature(own).parameters) for own in (x.__getitem__, x.__setitem__)] == [
        1,
        2,
    ]


def test_info_names_the_mode():
    def core(**settings):
        return output_of("-m", "clxp", "info", **settings).splitlines()[1]

    assert core() == (f"core: plain Python, since {PROBLEM}" if PROBLEM else "core: compiled")
    assert core(CLXP_COMPILED=0) == "core: plain Python, since CLXP_COMPILED is 0"
