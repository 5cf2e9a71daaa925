"""NumPy's other ways to ask for an array. Each is `asarray` with some of its options set."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Final

from clxp._conversion.asarray import asarray
from clxp._conversion.operands import Values
from clxp._core.arguments import KeptOrder, chosen_dtype, chosen_pool, pool_like
from clxp._core.array import Array
from clxp._core.results import cast, positions
from clxp._dtypes import DTypeLike, float64
from clxp._layout import ShapeLike, as_index, as_shape, dense

__all__ = [
    "array",
    "asanyarray",
    "asarray_chkfinite",
    "ascontiguousarray",
    "asfortranarray",
    "copy",
    "fromfunction",
    "require",
]

_REQUIREMENTS: Final = {
    **dict.fromkeys(["C", "C_CONTIGUOUS", "CONTIGUOUS"], "C"),
    **dict.fromkeys(["F", "F_CONTIGUOUS", "FORTRAN"], "F"),
    **{name: name[0] for name in ("ALIGNED", "WRITEABLE", "OWNDATA", "ENSUREARRAY", *"AWOE")},
}

asanyarray = asarray


def array(
    object: Any,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: KeptOrder | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    ndmax: int = 0,
    like: Array | None = None,
    **place: Any,
) -> Array:
    """Return a new array with at least `ndmin` axes. `place` is as for `asarray`."""
    x = asarray(object, dtype, order, copy=copy, like=like, **place)
    if 0 < ndmax < x.ndim:
        raise ValueError(f"array got {x.ndim} axes, which is more than ndmax={ndmax}")
    lacking = as_index(ndmin, "ndmin") - x.ndim
    return x if lacking <= 0 else x[(*[None] * lacking, ...)]


def copy(a: Values, order: KeptOrder | None = "K", subok: bool = False) -> Array:
    """Return a copy in the given order of memory."""
    return asarray(a, order=order, copy=True)


def ascontiguousarray(
    a: Values, dtype: DTypeLike | None = None, *, like: Array | None = None
) -> Array:
    """Return `a` in C order and with at least one axis, as itself if it is so already."""
    return array(a, dtype, copy=None, order="C", ndmin=1, like=like)


def asfortranarray(
    a: Values, dtype: DTypeLike | None = None, *, like: Array | None = None
) -> Array:
    """Return `a` in Fortran order and with at least one axis, as itself if it is so already."""
    return array(a, dtype, copy=None, order="F", ndmin=1, like=like)


def asarray_chkfinite(
    a: Values, dtype: DTypeLike | None = None, order: KeptOrder | None = None
) -> Array:
    """Return `asarray(a)`, or refuse NaN and infinities. This waits for the answer."""
    x = asarray(a, dtype, order)
    if x.dtype.kind in "fc" and (x - x != 0).any():
        raise ValueError("the array must not contain infinities or NaN")
    return x


def require(
    a: Values,
    dtype: DTypeLike | None = None,
    requirements: Iterable[str] | None = None,
    *,
    like: Array | None = None,
) -> Array:
    """Return `a`, or a copy if it lacks one of NumPy's flags. `OWNDATA` always copies."""
    letters = {_REQUIREMENTS[name.upper()] for name in requirements or ()}
    if letters >= {"C", "F"}:
        raise ValueError("require cannot give both C and Fortran order")
    x = asarray(a, dtype, "C" if "C" in letters else "F" if "F" in letters else "K", like=like)
    return copy(x) if "O" in letters or ("W" in letters and not x._writable) else x


def fromfunction(
    function: Callable[..., Any],
    shape: ShapeLike,
    *,
    dtype: DTypeLike = float,
    like: Array | None = None,
    **kwargs: Any,
) -> Any:
    """Call `function` once, with an array of indices for each axis and with `kwargs`."""
    pool, layout = chosen_pool(None, like=pool_like(like)), dense(as_shape(shape))
    axes, wanted = range(len(layout.shape)), chosen_dtype(dtype, float64, pool)
    grids = [positions(tuple([int(n == axis) for n in axes]), layout, pool) for axis in axes]
    return function(*[cast(grid, wanted) for grid in grids], **kwargs)
