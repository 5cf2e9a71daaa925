"""Random calls of `ndimage`, and their comparison with SciPy's."""

import warnings

import numpy as np
import scipy.ndimage
from numpy.testing import assert_array_equal

import clxp as xp
from tests.support import DTYPES, HAS_FLOAT64, LAYOUTS, laid_out, narrow

MODES = ["reflect", "constant", "nearest", "mirror", "wrap"]
MODES += ["grid-mirror", "grid-constant", "grid-wrap"]
REALS = [dtype for dtype in DTYPES if dtype.kind != "c"]


class Draw:
    """The arguments of one call. An image's axes may be shorter than a filter."""

    def __init__(self, rng, dtype, least_rank=1):
        self.rng, self.dtype = rng, np.dtype(dtype)
        self.rank = max(self.one_of(1, 2, 2, 2, 3, 3, 4), least_rank)
        most = {1: 70, 2: 24, 3: 9, 4: 5}[self.rank]
        self.shape = tuple(rng.integers(1, most, self.rank, endpoint=True).tolist())
        if self.rank > 1 and self.sometimes():
            self.shape = (*self.shape[:-1], int(rng.integers(30, 50)))
        self.image = self.values(self.shape, self.dtype)
        self.axis = int(rng.integers(-self.rank, self.rank))
        self.axes = None
        if self.sometimes():
            self.axes = tuple(rng.permutation(self.rank)[: rng.integers(1, self.rank + 1)].tolist())
        self.count = len(self.axes or self.shape)

    def sometimes(self, share=0.3):
        return self.rng.random() < share

    def one_of(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def values(self, shape, dtype):
        """Return data with level stretches, on which a sum is close to a whole number."""
        rng, dtype = self.rng, np.dtype(dtype)
        if dtype.kind == "b":
            return rng.random(shape) < self.one_of(0.2, 0.5, 0.8)
        if dtype.kind in "iu":
            info = np.iinfo(dtype)
            values = rng.integers(max(info.min, -30_000), min(info.max, 60_000), shape)
        else:
            values = rng.normal(size=shape) + (
                1j * rng.normal(size=shape) if dtype.kind == "c" else 0
            )
        values[: shape[0] // 2] = values.flat[0]
        return values.astype(dtype)

    def per_axis(self, make):
        return [make() for _ in range(self.count)] if self.sometimes(0.5) else make()

    def mode(self):
        return self.one_of(*MODES)

    def box(self):
        most = self.one_of(3, 3, 6) if self.count < 4 else 3
        return tuple(self.rng.integers(1, most, self.count, endpoint=True).tolist())

    def origin(self, length):
        return int(self.rng.integers(-(length // 2), (length + 1) // 2)) * self.sometimes(0.5)

    def footprint(self):
        mask = self.rng.random(self.box()) < self.one_of(0.6, 0.6, 1)
        mask.flat[self.rng.integers(mask.size)] = True
        return mask

    def placed(self, table):
        """Return the options that go with weights or a footprint."""
        along = self.axes or range(self.rank)
        order = np.argsort(np.argsort(along)) if len(along) < self.rank else range(self.rank)
        return {"origin": [self.origin(table.shape[k]) for k in order], "axes": self.axes}

    def boundary(self, modes=None):
        """Return `mode`, `cval` and `output`."""
        output = self.one_of(None, None, None, *[d for d in REALS if d.kind == "f" or d == "i4"])
        output = None if self.dtype.kind == "c" else output
        return {"mode": modes or self.mode(), "cval": self.one_of(0, 3, 7, 2.5), "output": output}


def on_device(value, rng):
    """Move half of the tables to the device, with any strides."""
    if isinstance(value, np.ndarray) and value.ndim and rng.random() < 0.5:
        return laid_out(value, LAYOUTS[rng.integers(len(LAYOUTS))])[1]
    return value


def outcome(function, *args, **options):
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        return function(*args, **options)


def check_same(x, want, note, slack=0):
    """Require SciPy's dtype and values. Floats may be off by `slack` ulps of the largest."""
    __tracebackhide__ = True
    want = np.asarray(want)
    assert (x.shape, x.dtype) == (want.shape, narrow(want.dtype)), note
    got = xp.asnumpy(x)
    if not slack or want.dtype.kind in "biu":
        assert_array_equal(got, want, err_msg=note)
        return
    scale = np.abs(want[np.isfinite(want)]).max(initial=1)
    limit = slack * np.finfo(got.dtype).eps * scale
    np.testing.assert_allclose(got, want, rtol=0, atol=limit, err_msg=note)


def both(draw, name, *args, **options):
    """Return clxp's result for the drawn image, SciPy's, and a description of the call."""
    rng, image = draw.rng, draw.image
    want = outcome(getattr(scipy.ndimage, name), image, *args, **options)
    x = laid_out(image, draw.one_of("C", "C", *LAYOUTS))[1]
    note = f"{name}({image.dtype}{image.shape}, {args}, {options})"
    args = [on_device(value, rng) for value in args]
    options = {key: on_device(value, rng) for key, value in options.items()}
    got = outcome(getattr(xp.ndimage, name), x, *args, **options)
    assert_array_equal(xp.asnumpy(x), image)
    return got, want, note


def sums_exactly():
    """Tell whether sums have SciPy's bits, whatever the dtypes."""
    return HAS_FLOAT64 and xp.default_device()._backend.style == "cpu"
