"""Compiles the core where a C compiler exists. Without one, clxp installs as plain Python."""

import os
import runpy
import warnings
from pathlib import Path

from Cython.Build import cythonize
from Cython.Compiler import Options
from Cython.Compiler.Options import get_directive_defaults
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError

COMPILED = runpy.run_path("src/clxp/_compiled.py")
# The `.pxd` files have the C types. An annotation such as `tuple` would refuse a named tuple.
DIRECTIVES = {
    "language_level": 3,
    "annotation_typing": False,
    "nonecheck": True,
    "auto_pickle": False,
}
# An operator's docstring would replace Python's own, from which `inspect` reads its signature.
Options.docstrings = False
# No cycle passes through the classes of these modules, so the collector need not know of them.
# Cython ignores these directives in a `.pxd`, and takes them for a module once they have defaults.
get_directive_defaults().update(no_gc=False, freelist=0)
SHORT_LIVED = {
    name: {"no_gc": True, "freelist": 256} for name in ("clxp._core.base", "clxp._core.graph")
}


class OptionalBuild(build_ext):
    def build_extensions(self) -> None:
        # The smallest shows soonest whether there is a compiler, and Python's headers.
        self.extensions.sort(key=lambda own: own.name != "clxp._runtime.direct")
        everything, self.force, self.parallel = self.extensions, True, os.cpu_count()
        try:
            for self.extensions in (everything[:1], everything[1:]):
                self.translate()
                super().build_extensions()
            self.extensions = everything
        except (BaseError, CCompilerError) as error:
            warnings.warn(f"clxp's core stays uncompiled, and slower: {error}", stacklevel=1)
            for own in everything:
                Path(self.get_ext_fullpath(own.name)).unlink(missing_ok=True)
            self.extensions = self.distribution.ext_modules = []

    def translate(self) -> None:
        options = {"include_path": ["src"], "build_dir": self.build_temp, "quiet": True}
        for own in self.extensions:
            directives = DIRECTIVES | SHORT_LIVED.get(own.name, {})
            (in_c,) = cythonize(own, compiler_directives=directives, force=True, **options)
            own.sources = in_c.sources


setup(
    ext_modules=[
        Extension(
            name,
            [os.path.relpath(path)],
            define_macros=[("CLXP_SOURCES", f'"{COMPILED["digest"]()}"')],
            extra_compile_args=[] if os.name == "nt" else ["-O2", "-g0"],
        )
        for name, path in COMPILED["sources"]().items()
    ],
    cmdclass={"build_ext": OptionalBuild},
)
