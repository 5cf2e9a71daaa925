"""NumPy's functions, ufuncs and methods on clxp arrays. Each module registers its overrides."""

from clxp._interop.numpy import (
    creation,
    functions,
    linear_algebra,
    reductions,
    shapes,
    transforms,
    ufuncs,
    values,
    writes,
)

__all__ = [
    "creation",
    "functions",
    "linear_algebra",
    "reductions",
    "shapes",
    "transforms",
    "ufuncs",
    "values",
    "writes",
]
