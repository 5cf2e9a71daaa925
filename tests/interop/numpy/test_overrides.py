"""NumPy's functions, ufuncs and methods stay on the device, and give NumPy's results."""

import numpy as np
import pytest
from scipy.special import _ufuncs as special  # The public names may be wrappers of these.

import clxp as xp
from tests.interop.numpy.cases import compare, lines, run_both
from tests.support import FLOAT, LAYOUTS, check, laid_out

UFUNCS = """
np.add(a, b) | np.power(t, 2) | np.arcsin(a) | np.arctan2(a, 2) | np.absolute(z) | np.conjugate(z)
np.invert(i) | np.left_shift(i, 2) | np.mod(i, 3) | np.true_divide(i, 2) | np.rint(i) | np.fabs(i)
np.fmax(n, 1.5) | np.fmin(1.5, n) | np.deg2rad(a) | np.degrees(a) | np.maximum(a, 0) | np.isnan(n)
np.float32(2) * a | np.float32(0) < a | np.int64(2) - i | np.True_ & mask | np.add(a, np.float32(1))
np.add(i, [1, 2, 3, 4]) | np.add(i, i, dtype="f4") | np.add(a, b, order="F").strides
np.add(a, b, out=a) is a | np.negative(v, a) is a | np.multiply(a, 2, out=b, where=mask)
np.multiply(a, 9, out=i, casting="unsafe") | np.matmul(a, b.T) | np.matmul(a, b.T, out=m) is m
np.vecdot(a, b, axis=0) | np.subtract.outer(v, a) | np.add.reduce(a) | np.add.reduce(a, None)
np.add.reduce(a, 0, out=v) is v | np.multiply.reduce(t, (0, 2), keepdims=True) | np.add.reduce(mask)
np.maximum.reduce(a, 1, initial=0.5) | np.logical_or.reduce(mask) | np.add.reduce(a[0, 0, ...])
np.add.accumulate(a) | np.multiply.accumulate(a, axis=1) | np.add.accumulate(a, out=b) is b
special.erf(a) | special.expit(a) | special.xlogy(2 * t, t) | special.ndtr(a, out=b) is b
"""
REDUCTIONS = """
np.sum(a) | np.sum(a, 1) | np.sum(i, 0, "f4") | np.sum(a, 0, None, v) is v | np.sum(a, where=mask)
np.sum(v[0, ...], 0) | np.max(v[0, ...], -1) | np.any(v[0, ...], 0)
np.argmax(v[0], 0) | np.count_nonzero(v[0], -1) | np.squeeze(v[0, ...], 0) | np.take(v[0], 0, 0)
np.max(i.astype("i1"), 0, v, initial=2.5) | np.nanmax(i.astype("i1"), 0, v, initial=2.5)
np.ptp(i.astype("i1") * 64, 0, i[0])
np.cumulative_prod(i.astype("u1").ravel() + 250, out=a.ravel())
np.sum(a, initial=3) | np.prod(a, 1, where=mask, initial=2)
np.amax(a, 0) | np.min(a, None, None, 1)
np.max(a, 1, where=mask, initial=-5) | np.min(a[:0], 0, initial=4) | np.ptp(a, 1) | np.mean(i, 0)
np.mean(i, dtype="f4") | np.mean(i, 1, "i8")
np.mean(a, where=mask) | np.var(a, ddof=1) | np.var(z)
np.std(a, 0, None, None, 1, True) | np.std(a, correction=1) | np.var(a, where=mask, ddof=1)
np.all(mask, 0) | np.any(a > 0, where=~mask) | np.argmax(a) | np.argmin(a, 1, keepdims=True)
np.cumsum(a) | np.cumprod(a, 1) | np.cumulative_sum(a, axis=0, include_initial=True)
np.count_nonzero(i, 0) | np.average(a) | np.average(t, 1, t[0, :, 0]) | np.average(t, weights=t)
np.nansum(n[:2], 0) | np.nanmax(n) | np.nanstd(a, 1, ddof=1) | np.median(a, 1) | np.quantile(a, 0.3)
np.bincount(i[0]) | np.histogram(a, 3) | np.einsum("ij,kj->ik", a, b) | np.isclose(a, b, 0.5)
np.allclose(a, a) | np.allclose(a, b) | np.array_equal(n, n) | np.array_equal(n, n, True)
"""
SHAPES = """
np.transpose(t) | np.transpose(t, [1, 0, 2]) | np.reshape(a, 12) | np.reshape(t, (4, -1), "F")
np.ravel(a.T) | np.squeeze(a[None, :1])
np.swapaxes(t, 0, -1) | np.moveaxis(t, 0, 2) | np.flip(a, 1)
np.expand_dims(a, (0, 2)) | np.flipud(a) | np.fliplr(a) | np.roll(a, 5) | np.roll(a, (1, 2), (1, 1))
np.roll(a, 1, (0, 1)) | np.repeat(a, 2) | np.repeat(a, [1, 0, 2], 0) | np.tile(a, 2) | np.tril(v, 1)
np.triu(a) | np.broadcast_to(v, (2, 4))
np.broadcast_arrays(a, v) | np.meshgrid(v, a) | np.unstack(a)
np.atleast_1d(v[0]) | np.atleast_2d(v, t) | np.atleast_3d(v[0], v, a) | np.concatenate([a, b], 1)
np.concatenate((a, t), None) | np.concatenate([i, i], dtype="f4") | np.stack([a, b], -1)
np.concatenate([b[1:], b[:1]], out=a) is a | np.vstack([a, v])
np.hstack([v, v]) | np.hstack([a, b])
np.dstack([a, b]) | np.column_stack([a, a[:, 0]]) | np.append(a, v) | np.append(i[0], 7)
np.hsplit(a, 2)[1][0] = 5; a | np.hsplit(v, 2) | np.vsplit(a, 3) | np.dsplit(t, [1])
np.split(a, 2, 1) | np.array_split(a, 3, 1) | np.split(v, [1, 9]) | np.diagonal(t, 1, 2, 1)
np.unravel_index(i * 3, (2, 5)) | np.ravel_multi_index((i, 1), (4, 3))
np.lib.stride_tricks.sliding_window_view(a, (2, 3)).sum(-1)
np.lib.stride_tricks.sliding_window_view(v[::-1], 2, 0)
np.diag(v, -1) | np.diag(a, 1) | np.shape(t) | np.ndim(t) | np.size(t, 1) | np.iscomplexobj(z)
np.result_type(a, 1j) | np.can_cast(a, "i8") | np.common_type(a) | np.may_share_memory(a, b)
np.shares_memory(a[:, ::2], a[:, 1::2])
np.shares_memory(a[::-1], a[2]) | np.shares_memory(a[0], a[1])
"""
CREATION = """
np.copy(a.T).strides | np.astype(i, "f4") | np.zeros_like(a.T).strides | np.ones_like(a, "i8")
np.empty_like(a, shape=(2, 0)) | np.full_like(i, 2.5)
np.full_like(a, v) | np.ones_like(a, shape=2)
np.zeros_like(a.T, shape=(2, 5)).strides | np.zeros_like(a, order="F").strides
np.zeros(3, like=a) | np.ones((2, 1), "i8", like=a) | np.full(2, 7, like=a) | np.arange(3, like=a)
np.asarray([1, 2], like=a) | np.asarray(a, like=a) is a | np.array(v, ndmin=2, like=a)
np.eye(2, dtype="f4", like=a) | np.asanyarray(np.ones(2, "f4"), like=a)
"""
VALUES = """
np.where(mask, np.float32(1), 0) | np.where(mask, mask.astype("u1"), np.int64(1000))
np.where(mask, a, 0) | np.where(mask, 1, 2) | np.where(i) | np.nonzero(i) | np.argwhere(mask)
np.flatnonzero(i) | np.clip(a, -0.5, b) | np.clip(i, 0.5, None) | np.clip(a, max=0, out=b) is b
np.round(a * 9) | np.round(a, 2) | np.around(i * 7, -1) | np.nan_to_num(n) | np.angle(z, True)
z.round(1) | (z * 99).round(-1) | (a * 1e-25).round(26) * 1e25 | np.round(a, 400)
np.clip(v, 0, 1, a) is a | np.round(i.astype("i1") * 42, -1, a) | np.outer(v[:3], v, t) is t
np.nan_to_num(n, False, 5, 6, 7) is n | np.real(z) | np.imag(z) | np.imag(a) | np.diff(a, 2, 1)
np.diff(i, prepend=0) | np.take(a, [5, 0]) | np.take(a, 1, 1) | np.take(v, i) | np.sort(a, None)
np.take(v, [9, -1], mode="wrap") | np.take(a, i * 9 - 4, 1, mode="clip")
np.take_along_axis(a, i, 1) | np.sort(a, 0) | np.argsort(a, kind="stable") | np.isin(i, [1, 3])
np.searchsorted(np.sort(v), a, "right") | np.unique_counts(i)
np.copyto(a, v) | np.copyto(a, 1, where=mask)
np.copyto(a, np.ones(4)) | np.copyto(a[1:], a[:-1]) | np.fill_diagonal(a, 9)
np.fill_diagonal(a.T, v[:3])
"""
ALGEBRA = """
np.dot(a, v) | np.dot(a, np.swapaxes(t, 1, 2)) | np.inner(a, b) | np.vdot(z, z) | np.outer(a, v)
np.tensordot(a, b, (0, 0)) | np.tensordot(a, b) | np.trace(t, 1, 1, 2) | np.cross(m, m[::-1])
np.linalg.norm(t) | np.linalg.norm(a, 1)
np.linalg.norm(a, 1, 0) | np.linalg.norm(t, 1, (2, 0), True)
np.linalg.solve(m, a) | np.linalg.inv(m) | np.linalg.slogdet(m) | np.linalg.cholesky(m)
np.linalg.eigvalsh(m) | np.linalg.eigvalsh(m, "U") | abs(np.linalg.eigh(m, "U").eigenvectors)
np.sort(np.linalg.eigvals(m + m.T).real) | np.linalg.eig(m * z[0, 0]).eigenvectors.dtype
np.linalg.eigvals(m - m.T).dtype | abs(np.linalg.qr(a, "r")) | np.linalg.svd(a, compute_uv=False)
np.linalg.svd(a, False).Vh.shape | np.linalg.pinv(m) | np.linalg.matrix_rank(a, 0.8)
np.linalg.matrix_rank(m) | np.linalg.lstsq(m, m[0])[0]
np.fft.fft(a) | np.fft.ifft(z, 2, 0, "ortho")
np.fft.rfft(a) | np.fft.irfft(a) | np.fft.fft2(t[:, :2]) | np.fft.irfftn(z, (2, 4), (0, 1))
np.fft.fftshift(a, 1) | np.fft.fft(z, out=z) is z
"""
MORE = """
np.cbrt(a) | np.exp2(a, out=b) is b | np.fmod(i, -3) | np.fmod(a, b) | np.ldexp(a, i) | np.frexp(a)
np.ldexp(a, 2) | np.modf(t) | np.modf(t[0], out=(a, b))[1] is b | np.frexp(a, out=(None, i))
np.modf(a * 3, a, b, where=mask) | np.angle(a) | np.logaddexp.reduce(a) | np.hypot.reduce(a, None)
np.logaddexp.reduce(a, 1, where=mask, initial=1) | np.logaddexp.accumulate(a, 1, out=b) is b
np.put(a, [0, 5], 7) | np.place(a, mask, [1, 2]) | np.put_along_axis(a, i[:, :1], 9, 1)
np.extract(mask, a) | np.hstack([i, i], dtype="f4") | np.dot(a, b.T, out=m) is m
"""
OTHER_DTYPES = """
h = a.astype("f2"); np.add(h, h) | h = a.astype("f2"); np.degrees(h) | np.frexp(a.astype("f2"))
np.add(i, 1, dtype="f2") | np.fmax(a.astype("f2"), mask) | np.sum(i, 1, "f2")
np.ones_like(a, "f2")
np.ldexp(a.astype("f2"), i) | np.concatenate([i, i], dtype="f2") | np.mean(i, dtype="f2")
np.nan_to_num(n.astype("f2")) | np.round(a.astype("f2"), 1) | np.clip(a.astype("f2"), 0, 0.3)
np.round(mask) | np.concatenate([mask.astype("u1"), 2], None) | np.append(mask.astype("u1"), 2)
np.concatenate([0.5, a.astype("f2")], None) | np.concatenate([mask, 300], None, dtype="f2")
np.zeros_like(a, "i2, f4")
r = np.ones_like(a, "i2, f4"); np.concatenate([r.T, np.zeros_like(r.T)])
r = np.ones_like(a, "i2, f4"); np.take(np.roll(r, 1), [0, 5]) | np.full_like(v, 2, "i2, f4")
"""
METHODS = """
a.astype("i8") | a.astype("f4", copy=False) is a | a.astype("f4") is a | i.astype("f4", "F").strides
a.reshape(2, 6) | a.reshape((-1,)) | a.reshape([6, 2], order="F") | a[:1, :1].reshape(())
t.transpose() | t.transpose(1, 0, 2) | t.transpose((2, 0, 1)) | v.transpose(0) | t.swapaxes(0, 1)
a[None].squeeze() | a[None, :1].squeeze(1) | a.T.copy().strides | a.T.copy("K").strides
a[1].fill(2) | a.fill(v[0]) | z.conj() | mask.conjugate() | a.clip(0) | a.round(1) | a.dot(v)
a.sum() | a.sum(0, None, v) is v | a.prod(1) | a.min(0) | a.max(keepdims=True) | a.mean(1)
a.var(0, ddof=1) | a.std() | mask.all() | mask.any(1) | a.argmin() | a.argmax(0) | a.cumsum()
a.cumprod(0) | a.real is a | a.imag | z.real | z.imag | a.real[0] = 1; a | a.real += 1; a
a.real = 2; a | z.real = a[0]; z | z[::2].imag = np.inf; z | z.imag = z.imag + z.real; z
a.ravel()[0] = 5; a | a.T.ravel()[0] = 5; a | v[::2].ravel()[0] = 5; v | a.flatten()[0] = 5; a
a.reshape(-1)[1] = 5; a | a.transpose()[1] = 5; a | a.copy()[0] = 5; a
"""


@pytest.mark.parametrize(
    "code",
    lines(
        UFUNCS + REDUCTIONS + SHAPES + CREATION + VALUES + ALGEBRA + MORE + OTHER_DTYPES + METHODS
    ),
)
def test_results_are_numpys_and_on_the_device(strict, code):
    compare(*run_both(code, strict, special=special), strict)


@pytest.mark.parametrize("order", "CFAK")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_orders_of_flattening(strict, layout, order):
    a, x = laid_out(np.arange(24).reshape(2, 3, 4), layout, strict)
    check(x.ravel(order), a.ravel(order))
    check(x.flatten(order), a.flatten(order))
    assert np.shares_memory(x.ravel(order), x) == np.shares_memory(a.ravel(order), a)


def test_a_numpy_scalar_on_the_left_keeps_its_dtype_and_moves_nothing(strict):
    x = xp.ones(3, dtype=xp.float32, device=strict)
    with xp.profile() as p:
        y = np.sum(np.sqrt(np.float64(4) * x))
    assert (p.kernels, p.bytes_to_host, p.bytes_to_device) == (0, 0, 0)
    check(y, 6, FLOAT)


def test_too_few_degrees_of_freedom_give_nan(strict):
    x = xp.asarray([[1, 2], [3, 3]], dtype=xp.float32, device=strict)
    for spread in (x.var(1, ddof=2), x.std(1, ddof=3), np.var(x, 1, ddof=1, where=[True, False])):
        check(spread, [np.nan, np.nan], "float32")


def test_new_arrays_keep_the_kind_of_memory(strict):
    x = xp.ones(3, device=strict, usm_type="shared")
    made = [np.zeros_like(x, shape=2), np.ones(2, like=x), np.arange(2, like=x), np.diag(x)]
    assert {y.usm_type for y in [*made, np.append(x, 1), x.sum(initial=1)]} == {"shared"}


def test_memory_shared_with_the_host_is_reported(strict):
    x = xp.zeros(4, device=strict, usm_type="shared")
    assert not np.shares_memory(x, np.zeros(4))
    with x.map_to_host() as view:
        assert np.shares_memory(x[:2], view) and not np.shares_memory(x[:2], view[2:])


@pytest.mark.parametrize(
    "code, error, message",
    [
        ("np.broadcast_to(z, z.shape).real[...] = 1; 0", ValueError, "read-only"),
        ("a.imag[0] = 1; 0", ValueError, "read-only"),
        ("a.imag = 1; 0", TypeError, "no imaginary part"),
        ("a.astype('i8', casting='safe')", TypeError, "cannot cast"),
        ("a.reshape()", TypeError, "needs a shape"),
        ("a.reshape(12, order='K')", ValueError, "order"),
        ("a.ravel('X')", ValueError, "order"),
        ("a.fill(v)", ValueError, "scalar"),
        ("a.max(where=mask)", ValueError, "initial"),
        ("a.sum(out=v)", ValueError, "shape"),
        ("np.sum(a, 2)", np.exceptions.AxisError, "axis 2"),
        ("np.add(a, b, out=v)", ValueError, "does not fit"),
        ("np.add(a, b, out=np.broadcast_to(v, (3, 4)))", ValueError, "read-only"),
        ("np.unravel_index(i, (1, 2))", ValueError, "out of bounds"),
        ("np.ravel_multi_index((i, i), (2, 9))", ValueError, "out of bounds"),
        ("np.lib.stride_tricks.sliding_window_view(v, 5)", ValueError, "does not fit"),
        ("np.empty_like(a, [('vals', 'f4'), ('arg', 'i8')])", TypeError, "structured"),
        ("np.split(a, 2)", ValueError, "equal sections"),
        ("np.average(a, weights=0 * a)", ZeroDivisionError, "zero"),
    ],
)
def test_errors(strict, code, error, message):
    with pytest.raises(error, match=message):
        run_both(code, strict)


def test_operands_on_different_devices_do_not_meet_on_the_host(strict, lenient):
    x, y = xp.ones(2, device=strict), xp.ones(2, device=lenient)
    for call in (np.add, np.dot, lambda x, y: np.concatenate([x, y])):
        with pytest.raises(xp.ExecutionPlacementError):
            call(x, y)


@pytest.mark.parametrize("function", [np.shares_memory, np.may_share_memory])
def test_views_as_other_dtypes_and_on_other_queues_share_memory(strict, device_with, function):
    def views(base):
        fields = base.view("i4, i4")
        return [base[1:3], base.view("u1")[12:], base.view("f4")[::-2], fields["f0"], fields[:0]]

    a = np.arange(8, dtype="i4")
    x = xp.asarray(a, device=strict)
    want = [[function(p, q) for p in views(a)] for q in views(a)]
    for y in (x, x.to_device(device_with(CLXP_FUSION="auto"))):
        assert [[function(p, q) for p in views(x)] for q in views(y)] == want
    assert not function(x.view("f4"), x.copy().view("f4"))


def test_a_function_of_another_library_is_declined():
    def theirs(x):
        return x.__array_function__(theirs, (type(x),), (x,), {})

    assert theirs(xp.zeros(3)) is NotImplemented


def test_divmod_lets_the_other_operand_answer():
    class Theirs:
        __array_ufunc__ = None

        def __rdivmod__(self, other):
            return "theirs"

    assert divmod(xp.zeros(3), Theirs()) == divmod(np.zeros(3), Theirs()) == "theirs"
