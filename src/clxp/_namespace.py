"""The names of `clxp` that are imported when first asked for, and NumPy's that it lacks."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import Any, Final

from clxp._data_types.functions import FloatInfo, IntegerInfo
from clxp._dtypes import UnsupportedError
from clxp._interop.dlpack import CopyRequiredError
from clxp._publishing import forward, name_results, publish
from clxp._sets import UniqueAllResult, UniqueCountsResult, UniqueInverseResult
from clxp._sorting.top_k import TopKResult

_SUBJECTS: Final = ("emath", "fft", "lib", "linalg", "ndimage", "random", "signal", "special")
NUMPYS_MODULES: Final = ("polynomial", "testing", "typing")
_MODULES: Final = {
    **{name: f"clxp.{name}" for name in (*_SUBJECTS, *NUMPYS_MODULES)},
    # Arrays and ufuncs reach these through the namespace.
    "_applying_at": "clxp._ufunc_methods.at",
    "_folding": "clxp._ufunc_methods.folding",
    "_numpy": "clxp._interop.numpy",
    "_pickling": "clxp._pickling",
}
# `from clxp.typing import NDArray` asks for a module by its path. These are loaded already.
for _name in ("dtypes", "exceptions", "typing"):
    sys.modules[f"clxp.{_name}"] = import_module(f"numpy.{_name}")
#: Modules whose public names are `clxp`'s. They are tried in turn for a name that it lacks.
_GROUPS: Final = ("clxp._interop.public", "clxp._custom.public", "clxp._numerics.public")

#: What pickles of 0.1.0 name and is no longer there.
_MOVED: Final[dict[str, type]] = {
    "clxp._data_types.FloatInfo": FloatInfo,
    "clxp._data_types.IntegerInfo": IntegerInfo,
    "clxp._dlpack.CopyRequiredError": CopyRequiredError,
    "clxp._extras.top_k.TopKResult": TopKResult,
    "clxp._numpy.twins.Refused": UnsupportedError,
}

_KEEP: Final = "keep that data in NumPy's own arrays"
#: What clxp has no use for, why, and what serves instead.
OUT_OF_SCOPE: Final = {
    name: reason
    for names, reason in {
        "str_ bytes_ character char strings": f"a device array holds no strings; {_KEEP}",
        "object_ frompyfunc": f"a device array holds no Python objects; use vectorize, or {_KEEP}",
        "datetime64 timedelta64 datetime_as_string datetime_data isnat busday_count "
        "busday_offset busdaycalendar is_busday": "a device array holds no dates; "
        f"count them in int64, or {_KEEP}",
        "ma": "there are no masked arrays; use where=, or NaN and the nan* functions",
        "matrix asmatrix bmat": "there is no matrix class; use arrays with @, and block",
        "longdouble clongdouble float96 float128 complex192 complex256": "no device has long "
        "doubles; use float64 or complex128",
        "rec recarray record": "fields are no attributes; use a structured dtype and x['name']",
        "nditer nested_iters": "a loop over elements would wait for each; use whole arrays",
        "memmap": "a device maps no raw files; use load with mmap_mode, or fromfile",
        "ctypeslib f2py get_include core": "NumPy's C interface is for its own arrays; use "
        "asnumpy, or ElementwiseKernel",
        "show_config show_runtime test": "it describes NumPy's build; run the command `clxp info`",
    }.items()
    for name in names.split()
}


def _public(namespace: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in namespace.items() if name[0] != "_"}


def prepare_pickles(namespace: dict[str, Any]) -> None:
    """Let old pickles find what has moved, and give new ones paths that will not move."""
    forward(_MOVED)
    name_results(FloatInfo, IntegerInfo, TopKResult)
    name_results(UniqueAllResult, UniqueCountsResult, UniqueInverseResult)
    publish("clxp", namespace)


def find(name: str) -> Any:
    """Import what `clxp` has under this name, or say why it has nothing."""
    namespace = vars(sys.modules["clxp"])
    if name in OUT_OF_SCOPE:
        raise AttributeError(f"clxp.{name} is out of scope: {OUT_OF_SCOPE[name]}")
    if name in _MODULES:
        return namespace.setdefault(name, import_module(_MODULES[name]))
    for group in _GROUPS if name == "__all__" or name[:1] != "_" else ():
        publish("clxp", given := _public(vars(import_module(group))))
        namespace.update(given)
        if name in given:
            return given[name]
    if name == "__all__":
        own = {*_public(namespace), *_SUBJECTS} - {"dask", *NUMPYS_MODULES}
        return [*sorted(own), "__array_api_version__", "__array_namespace_info__", "__version__"]
    raise AttributeError(f"module 'clxp' has no attribute {name!r}")


def listing() -> list[str]:
    """Return all names, for `dir`."""
    return sorted({*find("__all__"), *NUMPYS_MODULES, *vars(sys.modules["clxp"])})
