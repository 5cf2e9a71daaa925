"""The order of rank filters, in which NaN comes last."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from clxp import _dtypes
from clxp._codegen.operations import Calling, ElementwiseOp, MixedOp
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import cast
from clxp._dtypes import DType, float32, float64, int32, int64
from clxp._elementwise.dispatch import binary
from clxp.ndimage._loops import Choice
from clxp.ndimage._neighbours import applied
from clxp.ndimage._networks import selection

_CHOICES: Final = {
    choice: ElementwiseOp(
        f"{choice}_tap",
        2,
        {"biuf": Calling(f"NAME({choice})(a, b)", "ndimage/order.cl")},
        family="order",
    )
    for choice in ("lower", "higher")
}

# A negative float has its other bits flipped, so that the integers are in the order of the floats.
_FLIPPED: Final = "({0} ^ ({0} >> (BITS - 1) & (SIGNED)(ULONG_MAX >> (65 - BITS))))"
_KEY: Final = _FLIPPED.format("SIGNED_BITS(a != a ? fabs(a) : a)")
_TO_KEYS: Final = {
    real: MixedOp("order_key", (None,), key, _KEY).loops[real]
    for real, key in ((float32, int32), (float64, int64))
}
_FROM_KEYS: Final = {
    real: MixedOp("from_key", (key,), None, f"JOIN(as_, R)({_FLIPPED.format('a')})").loops[real]
    for real, key in ((float32, int32), (float64, int64))
}


def chosen(choice: Choice, a: Array, b: Array) -> Array:
    return binary(_CHOICES[choice], a, b, None)


def as_keys(x: Array) -> Array:
    """Return integers that are in the order of the elements."""
    if x.dtype.kind == "f":
        return applied(_TO_KEYS[x.dtype], x.shape, pool_of(x), x)
    return cast(x, _dtypes.uint8) if x.dtype.kind == "b" else x


def from_keys(keys: Array, dtype: DType) -> Array:
    if dtype.kind == "f":
        return applied(_FROM_KEYS[dtype], keys.shape, pool_of(keys), keys)
    return cast(keys, dtype)


def selected(taps: Sequence[Array], rank: int) -> Array:
    """Return, for each element, the value of a rank among `taps`."""
    keys = [*map(as_keys, taps)]
    for low, high, needs_low, needs_high in selection(len(keys), rank):
        pair = keys[low], keys[high]
        keys[low] = chosen("lower", *pair) if needs_low else pair[0]
        keys[high] = chosen("higher", *pair) if needs_high else pair[1]
    return from_keys(keys[rank], taps[0].dtype)
