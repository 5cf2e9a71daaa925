"""The kernels of image filters, beside SciPy."""

import numpy as np
import pytest
import scipy.ndimage

import clxp as xp
from tests.calls import agree, lines

CALLS = """
sobel(a * 2) | gaussian_filter(a, 1.5, mode="constant") | correlate(a, a[:6, :5])
median_filter(a, 3) | median_filter(a, 4) | median_filter(a[:3], 12)
grey_erosion(a, structure=a[:2, :2]) | zoom(a, 1.2, order=2, mode="grid-constant")
distance_transform_edt(a > -1) | label(a > 0)[0]
label(a > 0, [[1, 0, 0], [0, 0, 0], [0, 0, 1]])[0]
"""


@pytest.mark.parametrize("line", lines(CALLS))
def test_filter(rng, line):
    a = rng.normal(size=(7, 19)).astype(np.float32)
    want = eval(line, vars(scipy.ndimage) | {"a": a})
    agree(eval(line, vars(xp.ndimage) | {"a": xp.asarray(a)}), want)
