"""NumPy's protocols."""

from clxp._interop.numpy import (
    creation,
    functions,
    reductions,
    ufuncs,
    values,
)

__all__ = [
    "creation",
    "functions",
    "reductions",
    "ufuncs",
    "values",
]
