"""Two steps of `dask.array` that know only NumPy's arrays, and offer no hook.

Importing this module wraps them. Without a clxp array among their arguments they do as before.
"""

from __future__ import annotations

from functools import partial
from typing import Any, Final

from dask.array import slicing, utils

from clxp._conversion.asarray import asarray
from clxp._core.array import Array
from clxp._interop.numpy.fallback import on_host

_SETITEM: Final[Any] = slicing.setitem
_SCIPY_LINALG: Final[Any] = utils.scipy_linalg_safe


def setitem(x: Any, v: Any, indices: list[Any]) -> Any:
    """Drop the indices that are for other chunks, which dask has set to this one's length."""
    for axis, (index, length) in enumerate(zip(indices, x.shape, strict=False)):
        if isinstance(index, Array) and index.dtype.kind != "b":
            indices = [*indices[:axis], index[index < length], *indices[axis + 1 :]]
    return _SETITEM(x, v, indices)


def scipy_linalg_safe(name: str, *args: Any, **options: Any) -> Any:
    """Give SciPy host copies, since it refuses a mix of array types, and upload its result."""
    chunks = [x for x in args if isinstance(x, Array)]
    if not chunks:
        return _SCIPY_LINALG(name, *args, **options)
    found = on_host(partial(_SCIPY_LINALG, name), args, options, f"dask calls scipy.linalg.{name}")
    return asarray(found, like=chunks[0])


vars(slicing)["setitem"] = setitem
vars(utils)["scipy_linalg_safe"] = scipy_linalg_safe
