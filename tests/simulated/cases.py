"""Every kernel that a GPU can run, beside NumPy.

Oclgrind runs a few thousand elements a second. So sizes lie just past the borders of tiles and of
groups of 256, and the thresholds that only large work reaches are lowered.
"""

import dataclasses
import re

import numpy as np
import pyopencl as cl
import pytest
import scipy.special
from numpy.testing import assert_allclose

import clxp as xp
from clxp._runtime.backend import Backend
from clxp._statistics.counting import totals_by_bin
from clxp.linalg import _cholesky_kernels
from clxp.linalg._triangular_kernels import tile_macros
from tests.codegen.test_large_reductions import nearest
from tests.conftest import new_device
from tests.custom.test_elementwise_kernel import REVERSE, SPLIT
from tests.custom.test_reduction_kernel import DOT
from tests.data_types.test_records import PACKED, records, same
from tests.fft.oracle import check_transform, signal
from tests.limited import check_launch
from tests.linalg.decompositions import adjoint, normal
from tests.planner.test_rows import softmax, z_scores
from tests.random import streams
from tests.special.domains import arguments
from tests.special.test_values import check_values
from tests.support import COMPLEX, FLOAT, HAS_FLOAT64, check, laid_out, sample


def near(x, want):
    """Require `want` within the rounding of a short sum of its largest elements."""
    __tracebackhide__ = True
    got = xp.asnumpy(x) if isinstance(x, xp.Array) else x
    assert got.shape == np.shape(want)
    if got.dtype.kind in "fc":
        eps = np.finfo(got.dtype).eps
        assert_allclose(got, want, rtol=0, atol=min(64 * eps, 2e-3) * np.abs(want).max())
    else:
        np.testing.assert_array_equal(got, want)


MODULES = {
    "reduce": "_codegen.reduce",
    "scan": "_codegen.scan",
    "sort": "_sorting.sort_kernels",
    "masks": "_indexing.masks",
    "combine": "_indexing.combine_kernels",
    "bins": "_statistics.bin_kernels",
    "matmul": "_linear_algebra.matmul_kernels",
    "lu": "linalg._lu_kernels",
    "cholesky": "linalg._cholesky_kernels",
    "qr": "linalg._qr_kernels",
    "jacobi": "linalg._jacobi_kernels",
    "fft__launch": "fft._launch",
    "fft__tiles": "fft._tiles",
}


def lower(monkeypatch, **thresholds):
    """Set private constants of the kernels' modules: `lu__BLOCK` is `_BLOCK` in that of `lu`."""
    for name, value in thresholds.items():
        module, constant = name.rsplit("__", 1)
        monkeypatch.setattr(f"clxp.{MODULES[module]}._{constant}", value)
    xp.default_device()._backend.plans.clear()  # Launches that were recorded have the old ones.


def chain_groups(monkeypatch, chained):
    backend = xp.default_device()._backend
    quirks = dataclasses.replace(backend.quirks, makes_progress=chained)
    monkeypatch.setattr(backend, "quirks", quirks)


def written(a, key, values):
    a[key] = values
    return a


def chain(ns, a):
    return sum(a[k] * k for k in range(a.shape[0]))


#: A function of a namespace and an array; the array's shape, dtype and layout.
FUSED = {
    "map packed": (lambda ns, a: a * 2 + 1, (1031,), "float32", "C"),
    "map bytes": (lambda ns, a: a ^ 5, (1031,), "int8", "C"),
    "map unaligned": (lambda ns, a: a ^ 5, (1031,), "int8", "unaligned"),
    "map broadcast": (lambda ns, a: a - a[:1] * a[:, :1], (3, 259), FLOAT, "padded"),
    "map crossing": (lambda ns, a: a + a.T, (35, 35), "int16", "C"),
    "map many axes": (lambda ns, a: a + ns.flip(a, axis=(0, 2, 4)), (2, 3) * 3, "int64", "F"),
    "map many operands": (chain, (40, 5), "int32", "C"),
    "map division": (lambda ns, a: a // 7 + a % -3, (70,), "int64", "reversed"),
    "map float division": (lambda ns, a: a // 0.75 + a % -3, (70,), "float32", "C"),
    "map complex": (lambda ns, a: ns.sqrt(a) / ns.log(a) + ns.exp2(a), (70,), COMPLEX, "strided"),
    "map powers": (lambda ns, a: (a * a + 1) ** (ns.floor(a) % 8 / 2 - 2), (70,), FLOAT, "C"),
    "map binary parts": (lambda ns, a: ns.ldexp(*ns.frexp(a)), (70,), "float32", "C"),
    "map float16": (lambda ns, a: ns.nextafter(a * a, a), (1031,), "float16", "C"),
    "sum in chunks": (lambda ns, a: ns.sum(ns.abs(a)), (8200,), "float32", "C"),
    "sum of columns": (lambda ns, a: ns.sum(a, axis=0) + 1, (261, 33), "int8", "C"),
    "sum of far axes": (lambda ns, a: ns.sum(a, axis=(0, 2)), (5, 3, 9), COMPLEX, "padded"),
    "prod": (lambda ns, a: ns.prod(a / 4, axis=1), (3, 11), FLOAT, "C"),
    "max of short rows": (lambda ns, a: ns.max(a, axis=1), (259, 3), "float16", "C"),
    "argmin": (lambda ns, a: ns.argmin(a, axis=1), (3, 300), "uint8", "reversed"),
    "var": (lambda ns, a: ns.var(a, axis=0), (70, 5), FLOAT, "C"),
    "passes over rows": (softmax, (9, 261), FLOAT, "padded"),
    "passes over short rows": (z_scores, (261, 5), FLOAT, "C"),
    "siblings": (lambda ns, a: ns.argmax(a, axis=0) + ns.min(a, axis=0), (261, 3), "int8", "C"),
    "scan in chunks": (lambda ns, a: ns.cumulative_sum(a, dtype=a.dtype), (2100,), "int64", "C"),
    "scan of columns": (lambda ns, a: ns.cumulative_sum(a, axis=0), (17, 33), FLOAT, "C"),
    "scan of rows": (lambda ns, a: ns.cumulative_prod(a / 6, axis=1), (3, 9), COMPLEX, "reversed"),
    "scan of few terms": (lambda ns, a: ns.cumulative_sum(a, axis=0), (3, 261), "float32", "C"),
    "gather": (lambda ns, a: a[np.arange(300) * 7 % 9, ::2], (9, 3), "int16", "padded"),
    "scatter": (lambda ns, a: written(a, np.arange(300) * 7 % 99, 3), (99,), "int32", "strided"),
    "scatter last wins": (
        lambda ns, a: written(a, np.arange(300) % 7, ns.arange(300)),
        (9,),
        "int64",
        "C",
    ),
    "mask": (lambda ns, a: a[a > 0], (300,), "int32", "C"),
    "join": (lambda ns, a: ns.roll(ns.concat([a, a[::2]]), 5), (261,), "uint8", "C"),
    "search": (lambda ns, a: ns.searchsorted(ns.arange(-99, 99, 3), a), (261,), "int8", "C"),
    "sort short rows": (lambda ns, a: ns.sort(a, axis=1), (9, 33), FLOAT, "C"),
    "sort short groups": (lambda ns, a: ns.argsort(a, axis=1, stable=True), (1030, 2), "int8", "C"),
    "radix": (lambda ns, a: ns.sort(a), (6150,), "int8", "C"),
}
GENERIC = {
    "map": (lambda ns, a: (a + ns.arange(261, dtype="int16")) > 3, (261,), "float32", "strided"),
    "map many axes": (lambda ns, a: a * ns.flip(a, axis=(0, 2, 4)), (2,) * 6, "int32", "F"),
    "map complex": (lambda ns, a: ns.abs(a), (9,), COMPLEX, "C"),
    "reduce": (lambda ns, a: ns.sum(a, axis=1), (3, 70), "int16", "F"),
    "scan": (lambda ns, a: ns.cumulative_sum(a, axis=1), (2, 35), "int16", "C"),
}


@pytest.mark.parametrize(
    ("tier", "case"),
    [pytest.param("fusing", case, id=name) for name, case in FUSED.items()]
    + [pytest.param("generic", case, id=f"generic {name}") for name, case in GENERIC.items()],
)
def test_like_numpy(rng, request, tier, case):
    function, shape, dtype, layout = case
    with xp.use_device(request.getfixturevalue(tier)):
        a, x = laid_out(sample(rng, shape, dtype), layout)
        near(function(xp, x), function(np, a))


@pytest.mark.parametrize(("function", "shape"), [(softmax, (9, 261)), (nearest, (21, 12))])
def test_kernels_for_vast_work(rng, monkeypatch, fusing, launched, function, shape):
    lower(monkeypatch, reduce__GPU_LARGE=0)
    with xp.use_device(fusing):
        a, x = laid_out(sample(rng, shape, "float32"), "C")
        near(function(xp, x), function(np, a))
    assert any(re.search("#define (HELD [1-9]|NESTED_TERMS)", source) for _, source in launched)


def test_chained_scan(rng, monkeypatch, launched):
    chain_groups(monkeypatch, True)
    lower(monkeypatch, scan__GPU_LINK=2)
    lower(monkeypatch, scan__GPU_MOST_TERMS_PER_ITEM=1, scan__GPU_GROUPS_PER_UNIT=5)
    a, x = laid_out(sample(rng, (1, 2600), "float32"), "C")
    near(xp.cumulative_sum(x, axis=1), np.cumsum(a, 1))
    assert any("#define CHAINED 1" in source for name, source in launched if name == "scan")


def test_folds_beyond_numpy(rng, monkeypatch):
    monkeypatch.setattr("clxp._sorting.top_k._LEAST_ELEMENTS", 0)
    a, x = laid_out(sample(rng, (2, 35), "float32"), "C")
    near(xp.logsumexp(x, axis=1), scipy.special.logsumexp(a, axis=1))
    near(xp.reduce_hypot(x, axis=1), np.hypot.reduce(a, axis=1))
    check(xp.top_k(x, 1, axis=1)[0], a.max(axis=1, keepdims=True))


@pytest.mark.parametrize(
    ("shape", "dtype", "varying", "chained"),
    [
        ((1030,), "int16", 0xFFFF, False),
        ((2, 70), "int64", 0xFF << 40, False),
        ((70,), "float32", 0x3F << 24, False),
        ((520,), "int32", 0x1FF00FF, True),
    ],
    ids=["tiles and spans", "skipped passes", "floats", "chained"],
)
def test_radix_with_positions(rng, monkeypatch, shape, dtype, varying, chained):
    chain_groups(monkeypatch, chained)
    lower(monkeypatch, sort__GPU_SHORT=16, sort__GPU_KEYS_PER_ITEM=(2, 2))
    lower(monkeypatch, sort__SPANS_PER_BLOCK=1)
    a = (sample(rng, shape, f"u{np.dtype(dtype).itemsize}") & varying).view(dtype)
    check(xp.argsort(xp.asarray(a)), np.argsort(a, stable=True))


@pytest.mark.parametrize(
    ("size", "bins", "weighted"),
    [(4100, 5, False), (261, 70, False), (261, 140, False), (300, 7, True), (70, 520, True)],
)
def test_bins(rng, monkeypatch, size, bins, weighted):
    lower(monkeypatch, bins__MOST_COUNTERS=64, bins__MOST_PARTS=2)
    a, weights = rng.integers(0, bins, size, "int32"), rng.random(size, "float32")
    if weighted:
        a[20:] = np.minimum(a[20:], 5)
        near(xp.bincount(xp.asarray(a), xp.asarray(weights), bins), np.bincount(a, weights, bins))
    else:
        check(xp.bincount(xp.asarray(a), minlength=bins), np.bincount(a, minlength=bins))


@pytest.mark.parametrize(
    ("size", "span", "layout"), [(8300, 1 << 16, "C"), (333, 64, "unaligned")], ids=str
)
def test_masks(rng, monkeypatch, size, span, layout):
    def upload_whole(transfers, buffer, source):
        """After a write to part of a buffer, Oclgrind takes all the rest for uninitialised."""
        whole = np.empty(buffer.size, np.uint8)
        cl.enqueue_copy(transfers._queue, whole, buffer)
        whole[: source.size] = source
        cl.enqueue_copy(transfers._queue, buffer, whole)

    monkeypatch.setattr("clxp._runtime.transfer.Transfers.upload", upload_whole)
    lower(monkeypatch, masks__SPAN=span)
    m, mask = laid_out((rng.random(size) < 99 / size) & (np.arange(size) // 64 != 2), layout)
    a, x = laid_out(sample(rng, size, "int16"), "C")
    check(written(x, mask, x[mask] * 2), written(a, m, a[m] * 2))


def test_checks_of_indices(rng):
    (a, x), key = laid_out(sample(rng, (261, 3), "int16"), "C"), rng.integers(-3, 3, 261, "int8")
    x[xp.arange(261), xp.asarray(key)] -= 1
    a[np.arange(261), key] -= 1
    check(x, a)
    with pytest.raises(IndexError):
        x[0, xp.asarray(key) * 2]
    rows = rng.integers(-9, 9, 261)
    x[xp.asarray(rows), xp.asarray(key)] *= 3
    a[rows, key] *= 3
    check(x, a)


@pytest.mark.parametrize(
    ("ufunc", "shape", "dtype", "given"),
    [
        (np.add, (5, 3), "float32", "float32"),
        (np.subtract, (520, 2), "int16", "int16"),
        (np.maximum, (5,), COMPLEX, COMPLEX),
        (np.minimum, (5,), "int8", "int16"),
    ],
    ids=["tables", "runs", "complex", "in turn"],
)
def test_at(rng, monkeypatch, ufunc, shape, dtype, given):
    lower(monkeypatch, combine__LOG_BLOCK=2)
    a, x = laid_out(sample(rng, shape, dtype), "C")
    key, terms = rng.integers(0, 4, 90) // 3 * rng.integers(0, 5, 90), sample(rng, 90, given)
    terms = terms.reshape(-1, *[1] * (len(shape) - 1))
    ufunc.at(x, key, xp.asarray(terms))
    ufunc.at(a, key, terms)
    near(x, a)


@pytest.mark.parametrize(
    ("stack", "rows", "depth", "columns", "dtype", "layout"),
    [
        ((2, 3), 7, 3, 7, "int16", "padded"),
        ((), 67, 9, 19, "float32", "C"),
        ((2,), 17, 9, 9, COMPLEX, "F"),
        ((), 3, 19, 5, FLOAT, "reversed"),
        ((2,), 3, 19, 5, FLOAT, "C"),
    ],
    ids=["direct", "tiles", "stacked tiles", "in parts", "stacked in parts"],
)
def test_matmul(rng, monkeypatch, stack, rows, depth, columns, dtype, layout):
    lower(monkeypatch, matmul__LITTLE_WORK=0, matmul__SMALL_DEPTH=4, matmul__LONG_PART=16)
    lower(monkeypatch, matmul__WHOLE_DEPTH=16)
    a, x = laid_out(sample(rng, (*stack, rows, depth), dtype), layout)
    b, y = laid_out(sample(rng, (*stack, depth, columns), dtype), layout)
    near(x @ y, a @ b)


@pytest.mark.skipif(not HAS_FLOAT64, reason="tensor cores add in float64")
@pytest.mark.parametrize(
    ("rows", "depth", "columns", "dtype", "layout"),
    [(20, 36, 20, "float64", "C"), (36, 8, 20, "float32", "F"), (17, 5, 19, "float32", "reversed")],
    ids=["round the ring", "runs", "elements"],
)
def test_matmul_as_on_tensor_cores(rng, monkeypatch, fusing, rows, depth, columns, dtype, layout):
    monkeypatch.setattr(fusing._backend, "has_float64_mma", True)
    test_matmul(rng, monkeypatch, (), rows, depth, columns, dtype, layout)


def well_conditioned(rng, count, order, dtype):
    """Return matrices whose rows must be swapped."""
    a = normal(rng, (count, order, order), dtype) + np.eye(order, dtype=dtype) * order * 2
    return a[:, rng.permutation(order)] / (2 * order)


@pytest.mark.parametrize(
    ("count", "order", "dtype"),
    [(259, 2, "float32"), (3, 5, COMPLEX), (1, 17, FLOAT), (1, 35, "float32")],
    ids=["tiny", "small", "small of 32", "blocked"],
)
def test_lu(rng, monkeypatch, count, order, dtype):
    a, b = well_conditioned(rng, count, order, dtype), normal(rng, (count, order, 3), dtype)
    x = xp.asarray(a)
    near(xp.linalg.det(x), np.linalg.det(a))
    if order < 32:
        near(xp.linalg.inv(x), np.linalg.inv(a))
    lower(monkeypatch, lu__BLOCK=24, lu__CHEAP_STEP_BYTES=0)
    monkeypatch.setattr("clxp.linalg._lu_small_kernels.MANY_COLUMNS", 0)
    near(xp.linalg.solve(x, xp.asarray(b)), np.linalg.solve(a, b))


@pytest.mark.parametrize(
    ("count", "order", "dtype", "upper"),
    [(259, 2, FLOAT, 0), (2, 5, COMPLEX, 0), (1, 35, "float32", 0), (1, 50, "float32", 1)],
)
def test_cholesky(rng, monkeypatch, count, order, dtype, upper):
    monkeypatch.setattr(
        _cholesky_kernels, "tile_macros", lambda *given: tile_macros(*given[:2], 16)
    )
    lower(monkeypatch, cholesky__BLOCK=32)
    root = well_conditioned(rng, count, order, dtype)
    a = root @ adjoint(root)
    near(xp.linalg.cholesky(xp.asarray(a), upper=upper), np.linalg.cholesky(a, upper=upper))


@pytest.mark.parametrize(
    ("shape", "dtype", "mode"),
    [
        ((67, 3, 2), COMPLEX, "complete"),
        ((2, 13, 3), COMPLEX, "reduced"),
        ((1, 1030, 2), "float32", "reduced"),
        ((1, 35, 5), FLOAT, "reduced"),
    ],
    ids=["by item", "by group", "tree", "panels"],
)
def test_qr(rng, monkeypatch, shape, dtype, mode):
    lower(monkeypatch, qr__GPU_WIDEST=4)
    a = normal(rng, shape, dtype)
    q, r = map(xp.asnumpy, xp.linalg.qr(xp.asarray(a), mode=mode))
    near(np.abs(r), np.abs(np.linalg.qr(a, mode).R))
    near(q @ r, a)


@pytest.mark.parametrize(
    ("count", "side", "dtype", "in_scratch"),
    [(67, 2, "float32", False), (2, 5, COMPLEX, False), (2, 5, FLOAT, True)],
    ids=["tiny", "local", "in scratch"],
)
def test_jacobi(rng, monkeypatch, count, side, dtype, in_scratch):
    if in_scratch:
        lower(monkeypatch, jacobi__ELEMENTS_PER_ROW=1 << 20)
    a = normal(rng, (count, side, side), dtype)
    u, s, vh = map(xp.asnumpy, xp.linalg.svd(xp.asarray(a)))
    near(s, np.linalg.svdvals(a))
    near(u * s[:, None] @ vh, a)
    a = a + adjoint(a)
    w, v = map(xp.asnumpy, xp.linalg.eigh(xp.asarray(a)))
    near(w, np.linalg.eigvalsh(a))
    near(v * w[:, None] @ adjoint(v), a)


@pytest.mark.parametrize("specialised", [False, True], ids=["generic", "specialised"])
@pytest.mark.parametrize(
    ("name", "shape", "n", "dtype"),
    [
        ("fft", (5, 60), 60, FLOAT),
        ("ifft", (35, 7), 7, "float32"),
        ("rfft", (2, 20, 3), 24, "float32"),
        ("irfft", (2, 30), 74, "float32"),
        ("rfft", (1, 74), 74, "float32"),
        ("fft", (1, 96, 2), 96, "float32"),
    ],
    ids=["radices", "prime", "padded across", "Bluestein", "unfolded apart", "two passes"],
)
def test_fft(rng, monkeypatch, specialised, name, shape, n, dtype):
    lower(monkeypatch, fft__launch__SPECIALISED_POINTS=0 if specialised else 1 << 30)
    lower(monkeypatch, fft__tiles__USUAL_GROUP_SIZE=32)
    if n == 96:
        monkeypatch.setattr("clxp.fft._tiles.longest_line", lambda *_, **__: 16)
    a = signal(rng, name, shape, dtype)
    check_transform(name, a, xp.asarray(a), n=n, axis=1)


def test_fft_in_place_in_one_stage(rng, monkeypatch):
    lower(monkeypatch, fft__launch__SPECIALISED_POINTS=0, fft__tiles__USUAL_GROUP_SIZE=32)
    a = signal(rng, "fftn", (5, 7), "float32")
    check_transform("fftn", a, xp.asarray(a))


@pytest.mark.parametrize("algorithm", streams.CIPHERS)
def test_random(algorithm):
    rng, places = xp.random.default_rng(7, algorithm), np.arange(261)
    check(rng.random(261, FLOAT), streams.uniforms(7, 0, places, FLOAT, algorithm))
    normals, _ = streams.normals(7, 1, places[:35], 32, algorithm)
    near(rng.standard_normal(35, xp.float32), normals)
    span = 2**31 + 1
    want = streams.bounded(7, 2, [span] * 35, 32, algorithm)
    check(rng.integers(span, size=35, dtype=xp.uint32), want, "uint32")


@pytest.mark.parametrize(
    "name", ["erfinv", "log_ndtr", "gamma", "psi", "xlogy", "gammainc", "betainc", "i1", "yn"]
)
def test_special(rng, name):
    args = arguments(name, FLOAT, rng, 2)
    check_values(name, args, xp.asnumpy(getattr(xp.special, name)(*map(xp.asarray, args))))


def test_special_of_complex(rng):
    a = sample(rng, 9, COMPLEX) / 5
    near(xp.special.erf(xp.asarray(a)), scipy.special.erf(a))


def test_records(rng):
    a, x = laid_out(records(rng, (261,), PACKED), "reversed")
    key = np.arange(261) * 7 % 261
    same(x[key], a[key])
    same(written(x, key[:9], x[-9:]), written(a, key[:9], a[-9:].copy()))


def test_users_elementwise_kernels(rng):
    a, x = laid_out(rng.integers(0, 9, 1031, "int32"), "C")
    for got, want in zip(SPLIT(x * 2, x), (3 * a, a), strict=True):
        check(got, want)
    check(REVERSE(x, x), a + a[::-1])
    count = xp.ElementwiseKernel("int32 x", "raw int32 bins", "atomicAdd(&bins[x], 1)")
    count(x, counts := xp.zeros(9, dtype=xp.int32))
    check(counts, np.bincount(a), "int32")
    z, y = laid_out(sample(rng, 9, COMPLEX), "C")
    near(xp.ElementwiseKernel("T x", "T z", "z = cmul(x, x)")(y), z * z)


def test_users_reductions(rng):
    a, x = laid_out(rng.integers(-9, 9, (3, 70)).astype("float32"), "C")
    check(DOT(x, x, axis=1), (a * a).sum(1))
    # The struct has no padding, which Oclgrind would report as uninitialised.
    extremes = xp.ReductionKernel(
        "float32 x",
        "float32 low, float32 high",
        "(Range){x, x}",
        "(Range){fmin(a.low, b.low), fmax(a.high, b.high)}",
        "low = a.low; high = a.high",
        "{INFINITY, -INFINITY}",
        reduce_type="Range",
        preamble="typedef struct { float low, high; } Range;",
    )
    for got, want in zip(extremes(x, axis=1), (a.min(1), a.max(1)), strict=True):
        check(got, want)


def test_the_steps_of_a_loop_over_elements_share_a_launch(fusing):
    a = np.arange(1100, dtype="int32")
    x = xp.asarray(a, device=fusing)
    for array in (a, x):
        for i in range(1, 700):
            array[i] = array[i - 1] + array[i + 1]
    check(x, a)
    b, y = a[::-1].copy(), xp.flip(x) * 1
    for first, second in ((a, b), (x, y.finish())):
        for i in range(1, 80):
            first[i : i + 9] = second[i - 1 : i + 8] + 1
            second[i : i + 9] = first[i + 1 : i + 10] - 3
    check(xp.stack([x, y]), np.stack([a, b]))


@pytest.mark.parametrize("dtype", dict.fromkeys(["int8", "float32", FLOAT.name, COMPLEX.name]))
def test_local_memory_suffices_for_the_largest_tiles(monkeypatch, dtype):
    """Work that is too large to simulate is only built, with full groups and 16 KB."""
    backend = (device := new_device())._backend
    backend.limits = dataclasses.replace(backend.limits, local_bytes=16384, buffer_bytes=1 << 30)
    monkeypatch.setattr(Backend, "launch", check_launch)
    lower(monkeypatch, fft__launch__SPECIALISED_POINTS=1 << 16)
    x = xp.empty((256, 256), dtype=dtype, device=device)
    line, stack = xp.reshape(x, (-1,)), xp.reshape(x, (-1, 4, 4))
    results = [x @ x, x[:9] @ x, xp.prod(x), xp.cumulative_sum(line), xp.cumulative_prod(line)]
    if x.dtype.kind != "c":
        results += [xp.argsort(line), xp.sort(line), xp.sort(x), xp.argmax(x), xp.var(x)]
    if x.dtype.kind == "i":
        results += [totals_by_bin(line, None, bins) for bins in (5, 2048)]
    else:
        results += [xp.fft.fft(line[:99]), xp.fft.fft(line), xp.fft.fft(x, n=3000), xp.fft.fftn(x)]
        for a in (x[:64, :64], x[:32, :32], stack):
            results += [xp.linalg.inv(a), xp.linalg.cholesky(a), xp.linalg.qr(a).Q]
        results += [xp.linalg.eigvalsh(x[:side, :side]) for side in (16, 32)]
        results.append(xp.linalg.qr(x[:, :40]).Q)
    for result in results:
        result.finish()
