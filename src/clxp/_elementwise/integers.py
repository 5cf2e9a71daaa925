"""Functions of integers alone."""

from __future__ import annotations

import numpy as np

from clxp import _dtypes
from clxp._codegen.operations import Cost, ElementwiseOp, PerLane
from clxp._core.array import Array, Operand
from clxp._core.results import cast
from clxp._dtypes import BOOLEAN, INTEGRAL, SIGNED, UNSIGNED
from clxp._elementwise.dispatch import binary, unary
from clxp._elementwise.ufuncs import into, ufunc

__all__ = ["bitwise_count", "gcd", "lcm"]


def _by_euclid(name: str, function: str) -> ElementwiseOp:
    code = PerLane(f"NAME({function})(a, b)", "_elementwise/divisors.cl")
    return ElementwiseOp(
        name, 2, {INTEGRAL: code}, cost=Cost.HEAVY, refuses=BOOLEAN, family="integers"
    )


_GCD = _by_euclid("gcd", "common_divisor")
_LCM = _by_euclid("lcm", "common_multiple")
_BITWISE_COUNT = ElementwiseOp(
    "bitwise_count", 1, {BOOLEAN: "a", UNSIGNED: "popcount(a)"}, family="integers"
)


@ufunc
def gcd(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return the greatest common divisor of the magnitudes."""
    return binary(_GCD, x1, x2, out)


@ufunc
def lcm(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return the least common multiple of the magnitudes."""
    return binary(_LCM, x1, x2, out)


@ufunc
def bitwise_count(x: Array, /, *, out: Array | None = None) -> Array:
    """Count the bits that are set in the magnitude, as uint8."""
    if x.dtype.kind == SIGNED:
        x = cast(abs(x), np.dtype(f"u{x.itemsize}"))
    return into(out, cast(unary(_BITWISE_COUNT, x, None), _dtypes.uint8))
