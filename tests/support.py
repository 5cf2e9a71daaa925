"""Data, layouts and comparisons that the tests share. NumPy is the oracle."""

import math
from pathlib import Path

import numpy as np
import pyopencl as cl
from numpy.testing import assert_array_equal

import clxp as xp
from clxp._runtime.host_view import maps_in_place

INF, NAN = math.inf, math.nan

PACKAGE = Path(xp.__file__).parent
CL_FILES = sorted(path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.cl"))

DTYPES = [np.dtype(dtype) for dtype in xp.__array_namespace_info__().dtypes().values()]
HAS_FLOAT64 = np.dtype("float64") in DTYPES
#: OpenCL makes them optional in float32, and only there.
HAS_SUBNORMALS = bool(
    xp.default_device().queue.device.single_fp_config & cl.device_fp_config.DENORM
)


def flushes(dtype):
    """Tell whether the default device may take the subnormal numbers of `dtype` for zero."""
    return not HAS_SUBNORMALS and np.dtype(dtype) in ("float32", "complex64")


def smallest(dtype):
    """Return the least positive number of `dtype` with which the default device computes."""
    info = np.finfo(dtype)
    return info.tiny if flushes(dtype) else info.smallest_subnormal


def unflushed(got, want):
    """Return `got`, with each zero that the device may have flushed as what it stands for.

    That is the number nearest to `want` that is too small for the device.
    """
    if not flushes(got.dtype):
        return got
    got, tiny = got.copy(), np.finfo(got.dtype).tiny
    for part in [np.real, np.imag] if got.dtype.kind == "c" else [np.real]:
        flushed = (part(got) == 0) & (abs(part(want)) > 0)
        np.copyto(part(got), np.clip(part(want), -tiny, tiny), where=flushed)
    return got


def nextafter(a, b):
    """Return NumPy's result, but OpenCL's step from zero on a device without subnormal numbers."""
    want = np.nextafter(a, b)
    return np.where((a == 0) & (abs(want) > 0), np.copysign(smallest(want.dtype), want), want)


def bytes_per_mapping(x):
    """Return what each hand-over of host-visible `x` moves: nothing, unless the driver cannot."""
    return 0 if maps_in_place(x.device._backend.pools[x.usm_type]) else x.nbytes


def of_kind(kinds):
    """Return the default device's dtypes whose NumPy kind is one of the letters `kinds`."""
    return [dtype for dtype in DTYPES if dtype.kind in kinds]


def narrow(dtype):
    """Return what an inferred `dtype` becomes on the default device."""
    dtype = np.dtype(dtype)
    held = dtype in DTYPES or dtype == "float16"
    return dtype if held else np.dtype({"f": "float32", "c": "complex64"}[dtype.kind])


INTEGERS, FLOATS, COMPLEXES = of_kind("iu"), of_kind("f"), of_kind("c")
FLOAT, COMPLEX = narrow("float64"), narrow("complex128")


def narrowed(values):
    """Return `values` as a NumPy array of the dtype that the default device infers."""
    a = np.asarray(values)
    return a.astype(narrow(a.dtype))


def sample(rng, shape, dtype):
    """Return random data: integers over their whole range, floats within [-10, 10]."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        values = rng.random(shape) < 0.5
    elif dtype.kind in "iu":
        info = np.iinfo(dtype)
        values = rng.integers(info.min, info.max, shape, dtype, endpoint=True)
    elif dtype.kind == "f":
        values = rng.uniform(-10, 10, shape)
    else:
        values = rng.uniform(-10, 10, shape) + 1j * rng.uniform(-10, 10, shape)
    return np.asarray(values, dtype)


def edge_values(dtype):
    """Return the values of `dtype` at which implementations tend to go wrong."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        values = [info.min, info.min + 1, -7, -2, -1, 0, 1, 2, 3, 7, info.bits - 1, info.bits, 65]
        values += [info.max // 2 + 1, info.max - 1, info.max]
        return np.array(sorted({v for v in values if v >= info.min}), dtype)
    if dtype.kind == "c":
        parts = [0.0, -0.0, 1.0, -2.5, INF, -INF, NAN]
        return np.array([complex(a, b) for a in parts for b in parts], dtype)
    info = np.finfo(dtype)
    values = [0, smallest(dtype), info.tiny, info.eps, 0.1, 0.5 - info.eps / 4, 0.5]
    values += [1 - info.eps / 2, 1, 1 + info.eps, 1.5, 2, 2.5, 3, math.pi, 100, 1 / info.eps + 1]
    positive = np.array([*values, 1e20, info.max, INF], dtype)
    return np.concatenate([positive, -positive, np.array([NAN], dtype)])


def _fetch(x, shape, dtype):
    assert isinstance(x, xp.Array), f"got a {type(x).__name__}"
    assert (x.shape, x.dtype) == (shape, dtype), f"got {x.dtype}{x.shape}, want {dtype}{shape}"
    return xp.asnumpy(x)


def check(x, want, dtype=None, *, zero_signs=True, note=""):
    """Require the same shape, dtype, values and signs of zero. All NaNs are alike."""
    __tracebackhide__ = True
    want = np.asarray(want, dtype)
    got = _fetch(x, want.shape, want.dtype)
    parts = [(got.real, want.real), (got.imag, want.imag)] if want.dtype.kind == "c" else None
    for a, b in parts or [(got, want)]:
        assert_array_equal(a, b, strict=True, err_msg=note)
        if zero_signs and b.dtype.kind == "f":
            signs = np.signbit(a) & (b == 0), np.signbit(b) & (b == 0)
            assert_array_equal(*signs, err_msg=f"signs of zero {note}")


@np.errstate(all="ignore")
def check_ulps(x, want, ulps, *, scale=0, note=""):
    """Require the shape and dtype of `want`, its NaNs and infinities, and the rest within `ulps`.

    An ulp is that of the modulus of `want`, or of `scale` where that is larger: a result that
    comes from cancellation is only as accurate as the terms that cancelled.
    """
    __tracebackhide__ = True
    want = np.asarray(want)
    got = unflushed(_fetch(x, want.shape, want.dtype), want)
    info = np.finfo(want.dtype)
    size = np.minimum(np.fmax(np.abs(want), scale), info.max / 2).astype(info.dtype)
    near = np.abs(got - want) <= ulps * np.spacing(size)
    wrong = ~(near | (got == want) | (np.isnan(got) & np.isnan(want)))
    assert not wrong.any(), (
        f"{wrong.sum()} of {wrong.size} values are off by more than {ulps} ulps {note}\n"
        f"at   {np.argwhere(wrong)[:5].tolist()}\n"
        f"got  {got[wrong][:5].tolist()}\nwant {want[wrong][:5].tolist()}"
    )


def _rotated(shape):
    return (*shape[1:], *shape[:1])


def _each_axis(key):
    return lambda ns, base, shape: base[(key,) * len(shape) + (...,)]


# For each name: the shape of the base array, and the view of it that has the wanted shape.
_LAYOUTS = {
    "C": (lambda shape: shape, lambda ns, base, shape: base),
    "F": (
        lambda shape: shape[::-1],
        lambda ns, base, shape: ns.permute_dims(base, tuple(range(len(shape)))[::-1]),
    ),
    "permuted": (
        _rotated,
        lambda ns, base, shape: ns.permute_dims(
            base, tuple((k - 1) % len(shape) for k in range(len(shape)))
        ),
    ),
    "reversed": (lambda shape: shape, _each_axis(slice(None, None, -1))),
    "strided": (lambda shape: tuple(2 * n + 1 for n in shape), _each_axis(slice(1, None, 2))),
    "padded": (lambda shape: tuple(n + 3 for n in shape), _each_axis(slice(1, -2))),
    "unaligned": (
        lambda shape: (math.prod(shape) + 1,),
        lambda ns, base, shape: ns.reshape(base[1:], shape),
    ),
}
LAYOUTS = list(_LAYOUTS)


def laid_out_with_bases(a, layout, device=None, usm_type=None):
    """Return `laid_out`'s two views, then the NumPy and the clxp array that they are views of."""
    base_shape, view = _LAYOUTS[layout]
    base = np.full(base_shape(a.shape), 77).astype(a.dtype)
    host = view(np, base, a.shape)
    host[...] = a
    x = xp.asarray(base, device=device, usm_type=usm_type)
    return host, view(xp, x, a.shape), base, x


def laid_out(a, layout, device=None):
    """Return a NumPy and a clxp view that hold the values of `a`, with the same strides."""
    return laid_out_with_bases(a, layout, device)[:2]
