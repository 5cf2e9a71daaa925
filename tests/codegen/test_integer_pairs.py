"""Compilers merge neighbouring integer instructions, and some get it wrong."""

import numpy as np
import pytest

import clxp as xp
from tests.support import check, edge_values, sample

FIRST = {
    "negative": lambda ns, a, b: -a,
    "abs": lambda ns, a, b: ns.abs(a),
    "invert": lambda ns, a, b: ~a,
    "add": lambda ns, a, b: a + b,
    "subtract": lambda ns, a, b: a - b,
    "distance": lambda ns, a, b: ns.abs(a - b),
    "multiply": lambda ns, a, b: a * b,
}
SECOND = {
    "min": lambda ns, v, c: ns.min(v, axis=1),
    "max": lambda ns, v, c: ns.max(v, axis=1),
    "clamp": lambda ns, v, c: ns.maximum(ns.minimum(ns.minimum(v, c), c + 9), v - c),
    "compare and widen": lambda ns, v, c: ns.astype(v, ns.int64) * 2 + (v < 2),
}


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "uint32"])
@pytest.mark.parametrize("first", FIRST)
def test_one_operation_feeding_another(rng, device_with, first, dtype):
    device = device_with(CLXP_FUSION="always")
    a, b, c = (sample(rng, (8, 4099), dtype) for _ in range(3))
    a[0], b[0] = (rng.choice(edge_values(dtype), 4099) for _ in range(2))
    a[1], b[1] = np.abs(a[1] // 4), np.abs(b[1] // 4)
    x, y, z = (xp.asarray(v, device=device) for v in (a, b, c))
    for name, second in SECOND.items():
        want = second(np, FIRST[first](np, a, b), c)
        check(second(xp, FIRST[first](xp, x, y), z), want, note=name)
