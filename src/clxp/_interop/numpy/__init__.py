"""NumPy's protocols."""

from clxp._interop.numpy import (
    creation,
    functions,
    linear_algebra,
    reductions,
    transforms,
    ufuncs,
    values,
)

__all__ = [
    "creation",
    "functions",
    "linear_algebra",
    "reductions",
    "transforms",
    "ufuncs",
    "values",
]
