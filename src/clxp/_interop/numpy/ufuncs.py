"""`__array_ufunc__`: what a ufunc of NumPy or SciPy does when it is given a clxp array."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from clxp._cache import remembered
from clxp._conversion.operands import is_another_librarys
from clxp._dtypes import UnsupportedError
from clxp._elementwise.ufuncs import ufunc
from clxp._interop.numpy.fallback import on_host
from clxp._interop.numpy.functions import namesake


@remembered
def _counterpart(theirs: np.ufunc) -> Any:
    """Find clxp's by name, but only for the ufunc that NumPy or SciPy has under that name."""
    name = theirs.__name__
    if getattr(np, name, None) is theirs:
        return namesake(name)
    if getattr(sys.modules.get("scipy.special._ufuncs"), name, None) is theirs:
        function = namesake(f"special.{name}")
        return function and ufunc(function, theirs)
    return None


def call(theirs: np.ufunc, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Run a ufunc on the device if clxp has it for these arguments, and else on the host."""
    outs = kwargs.get("out", ())
    if any(map(is_another_librarys, (*inputs, *outs, kwargs.get("where")))):
        return NotImplemented
    name = theirs.__name__ if method == "__call__" else f"{theirs.__name__}.{method}"
    cause = f"the ufunc {name} has no implementation in clxp"
    if (own := getattr(_counterpart(theirs) or (), method, None)) is not None:
        try:
            return own(*inputs, **kwargs | ({"out": outs[0]} if len(outs) == 1 else {}))
        except UnsupportedError as error:
            cause = f"the ufunc {name} cannot run on the device ({error})"
    return on_host(getattr(theirs, method), inputs, kwargs, cause)
