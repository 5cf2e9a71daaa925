"""NumPy's functions, ufuncs and methods on clxp arrays. Importing a module registers its twins."""

from clxp._numpy import (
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
