"""GPU-style maps move several elements at once, and more of them if they are narrow."""

import numpy as np
import pytest

import clxp as xp
from tests.support import check, sample

CASES = {
    "int8": (lambda ns, a, b: a - b, 16),
    "uint8": (lambda ns, a, b: ns.astype(ns.astype(a, ns.float32) * 0.5, ns.uint8) > b, 16),
    "float16": (lambda ns, a, b: a * b, 8),
    "int16": (lambda ns, a, b: ns.astype(a, ns.int32) + b, 4),
}


@pytest.mark.parametrize("dtype", CASES)
def test_every_length_and_alignment(rng, device_with, dtype):
    function, lanes = CASES[dtype]
    device = device_with(CLXP_FUSION="always", CLXP_KERNEL_STYLE="gpu")
    a = sample(rng, (9000,), dtype)
    x = xp.asarray(a, device=device)
    assert f"#define LANES {lanes}\n" in xp.explain(function(xp, x[1:], x[:-1]))
    for length in (2, 15, 2048, 4095, 4096, 4097, 8200):
        for first, second in ((0, 16), (4, 16), (32, 1)):
            keys = slice(first, first + length), slice(second, second + length)
            check(function(xp, x[keys[0]], x[keys[1]]), function(np, a[keys[0]], a[keys[1]]))
