"""The keywords of NumPy's generalised ufuncs, around a product over the last axes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypedDict

import numpy as np
from numpy.exceptions import AxisError

from clxp import _dtypes
from clxp._conversion.operands import cast, require_numeric
from clxp._core.arguments import KeptOrder, chosen_dtype, chosen_layout, pool_of
from clxp._core.array import Array
from clxp._core.results import copy_of, deliver, require_out
from clxp._dtypes import Casting, DType, DTypeLike
from clxp._layout import Axes, Shape, as_indices
from clxp._manipulation.views import broadcast_to, moveaxis, reshape

Out: TypeAlias = Array | tuple[Array | None] | None
#: The number of core axes of each operand, and of the result.
Ranks: TypeAlias = tuple[int, int, int]


class Keywords(TypedDict, total=False):
    """What a product takes beside its operands and `out`."""

    axes: Sequence[Axes] | None
    keepdims: bool
    casting: Casting
    order: KeptOrder | None
    dtype: DTypeLike | None
    subok: bool
    signature: Any


def _core_axes(function: str, ranks: Ranks, axes: Any, keepdims: bool) -> list[Shape]:
    """Return where the core axes of both operands, and of the result, are."""
    if keepdims and ranks != (1, 1, 0):
        raise TypeError(f"{function} takes no keepdims, since its result has core axes")
    counts = (*ranks[:2], ranks[2] + keepdims)
    last = [tuple(range(-count, 0)) for count in counts]
    if axes is None:
        return last
    if not isinstance(axes, list):
        raise TypeError(f"{function}: axes must be a list, got {type(axes).__name__}")
    if len(axes) != 3 and (len(axes) != 2 or ranks[2]):
        raise ValueError(f"{function}: axes needs an entry for each operand and for the result")
    places = [as_indices(entry, "axes") for entry in axes] + last[len(axes) :]
    if tuple(map(len, places)) != counts:
        raise AxisError(f"{function} has {counts} core axes, which axes={axes} does not match")
    return places


def _loop_dtype(
    x1: Array, x2: Array, out: Array | None, dtype: DTypeLike | None, signature: Any, casting: Any
) -> DType:
    """Return the dtype to multiply in. All four products have the loops of NumPy's `matmul`."""
    if dtype is not None:
        if signature is not None:
            raise TypeError("give dtype or signature, not both")
        signature = (None, None, chosen_dtype(dtype, x1.dtype, pool_of(x1)))
    fixed: Any = {} if signature is None else {"signature": signature}
    given: Any = (x1.dtype, x2.dtype, None)
    found = _dtypes.canonical(np.matmul.resolve_dtypes(given, casting=casting, **fixed)[2])
    found = _dtypes.narrow(found, pool_of(x1).has_float64)
    if out is not None:
        _dtypes.check_casting("a product", found, out.dtype, casting)
    return found


def generalised(
    function: str,
    product: Callable[[Array, Array], Array],
    ranks: Ranks,
    x1: Array,
    x2: Array,
    out: Out,
    keywords: Keywords,
) -> Array:
    """Return `product(x1, x2)`, with the axes, the dtype and the place that are asked for."""
    if unknown := keywords.keys() - Keywords.__optional_keys__:
        raise TypeError(f"{function} takes no argument {min(unknown)!r}")
    if isinstance(out, tuple):
        if len(out) != 1:
            raise ValueError(f"{function} has one result, but out has {len(out)} entries")
        out = out[0]
    target = None if out is None else require_out(function, out)
    if (
        require_numeric(function, x1).ndim < ranks[0]
        or require_numeric(function, x2).ndim < ranks[1]
    ):
        raise ValueError(
            f"{function} needs at least {ranks[0]} and {ranks[1]} axes, "
            f"got shapes {x1.shape} and {x2.shape}"
        )
    axes, keepdims = keywords.get("axes"), bool(keywords.get("keepdims"))
    *sources, places = _core_axes(function, ranks, axes, keepdims)
    casting = keywords.get("casting", "same_kind")
    dtype = _loop_dtype(x1, x2, target, keywords.get("dtype"), keywords.get("signature"), casting)
    a, b = (
        moveaxis(cast(x, dtype), own, range(-len(own), 0))
        for x, own in zip((x1, x2), sources, strict=True)
    )
    c = product(a, b)
    c = reshape(c, (*c.shape, 1)) if keepdims else c
    if target is not None:
        # The axes of a stack broadcast to those of `out`, and the core axes do not.
        stack = moveaxis(target, places, range(-len(places), 0)).shape[: target.ndim - len(places)]
        try:
            c = broadcast_to(c, stack + c.shape[c.ndim - len(places) :])
        except ValueError:
            raise ValueError(
                f"{function}: out has shape {target.shape}, the result {c.shape}"
            ) from None
    if axes is not None:
        c = moveaxis(c, range(-len(places), 0), places)
    order = keywords.get("order") or "K"
    layout = chosen_layout(c.shape, order, c._layout)
    if order in "Aa" and x1.flags.f_contiguous and x2.flags.f_contiguous:
        layout = chosen_layout(c.shape, "F")
    if target is None and order not in "Kk" and layout != c._layout:
        c = copy_of(c, layout=layout)
    return deliver(function, c, target, unsafe=True)
