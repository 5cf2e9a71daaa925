"""NumPy's protocols."""

from clxp._interop.numpy import (
    creation,
    functions,
    indexing,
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
    "indexing",
    "linear_algebra",
    "reductions",
    "shapes",
    "transforms",
    "ufuncs",
    "values",
    "writes",
]
