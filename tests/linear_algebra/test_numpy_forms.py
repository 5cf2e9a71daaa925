"""The products, `linalg` and `fft` with NumPy's arguments."""

import numpy as np
import pytest

import clxp as xp
from tests.calls import agree, check_line, lines
from tests.support import narrowed

pytestmark = pytest.mark.usefixtures("few_compiles")

_normal = np.random.default_rng(0).normal
OPERANDS = {
    name: narrowed(values)
    for name, values in {
        "a": _normal(size=(3, 4)),
        "m": _normal(size=(3, 3)) + 3 * np.eye(3),
        "t": _normal(size=(2, 3, 4)),
        "u": _normal(size=3),
        "v": _normal(size=4),
        "z": _normal(size=(3, 3)) + 1j * _normal(size=(3, 3)),
        "i": np.array([[2, 1, 0], [1, 3, 1], [0, 1, 4]]),
        "singular": np.array([[[1.0, 2], [2, 4]], [[1, 2], [3, 4]], [[0, 0], [0, 0]]]),
    }.items()
}

PRODUCTS = """
np.dot([[1, 2]], [3, 4]) | np.dot(t, v) | np.dot(t, a.T) | np.dot(a, t.mT) | np.dot(2, a)
np.inner(t, a) | np.inner(z, z[0]) | np.inner(a, 2) | np.inner(a, u) raises ValueError
np.outer(a, [1, 2]) | np.outer(2, u) | np.outer(u, u, m) is m | np.outer(u[:0], v)
np.kron(a, z) | np.kron(u, t) | np.kron(t.mT, [1, 2]) | np.kron(2, i) | np.kron(a[:0], m)
np.trace(t) | np.trace(t, 1, 2, 1) | np.trace(i, -1, dtype="f4") | np.trace(i > 1) | np.trace(a, 9)
np.trace(u) raises ValueError | np.trace(t, 0, 1, 1) raises ValueError
np.cross(m, [1, 2, 3]) | np.cross(a, t, 0, 1, 0) | np.cross(a, a[::-1], axis=0)
np.cross(a, a) raises ValueError | np.cross(1, u) raises ValueError
np.tensordot(t, a) | np.tensordot(t, m, (1, 0)) | np.tensordot(a=t, b=a, axes=i[:2, :1] - 1)
np.matmul([[1, 2, 3]], a) | np.matmul(m, m, m) is m | (np.matmul(m, m, out=(z,)), z)
np.matmul(i, i, dtype="f4") | np.matmul(m, m, dtype="i4", casting="unsafe")
np.matmul(m, m, dtype="i4") raises TypeError | np.matmul(m, i, casting="no") raises TypeError
np.matmul(m, m, out=i) raises TypeError | np.matmul(m, m, out=a) raises ValueError
np.matmul(m, a, t) | np.matmul(t, m, axes=[(2, 1), (0, 1), (0, 2)]) | np.matmul(u, a, v)
np.matmul(m, a, order="F").flags.f_contiguous | np.matmul(i, i, signature="ff->f")
np.matmul(m, m, axis=0) raises TypeError | np.matmul(m, m, keepdims=True) raises TypeError
np.matmul(m, m, axes=[0, 0, 0]) raises AxisError | np.matmul(m, 2) raises ValueError
np.vecdot(z, [1, 2, 3]) | np.vecdot(t, a, axis=-2, keepdims=True) | np.vecdot(a, u, axes=[0, 0])
np.vecdot(t, t, keepdims=True) | np.vecdot(a, a, v, axis=0) | np.vecdot(i, i, dtype="f4")
np.vecdot(a, u, axes=[0, 0, 0], keepdims=True) | np.vecdot(a, u) raises ValueError
np.matvec(t, v) | np.matvec(m, t.mT) | np.matvec(t, a[:2]) | np.matvec(z, z)
np.matvec(t, u, axes=[(2, 1), 0, 0]) | np.matvec(u, u) raises ValueError
np.vecmat(z, z) | np.vecmat(z[:2], t) | np.vecmat(u, a, v) | np.vecmat(v, a) raises ValueError
np.einsum("ij,jk,kl", m, a, a.T, optimize=["einsum_path", (1, 2), (0, 1)])
np.einsum("ij,jk,kl->", m, a, a.T, optimize=["einsum_path", (0, 1, 2)])
np.einsum_path("ij,jk,k", m, a, v) == np.einsum_path("ij,jk,k", m.tolist(), a.tolist(), v.tolist())
"""

LINALG = """
norm(t) | norm(t, keepdims=True) | norm([3, 4]) | norm(-2) | norm(i, 1) | norm(a, "f") | norm(z, 2)
norm(a, 3, 0) | norm(t, np.inf, (2, 0), True) | norm(t, "nuc", (1, 2)) | norm(t, None, (0, 1))
norm(t, 1) raises ValueError | norm(u, "fro") raises ValueError | norm(a, 3) raises ValueError
norm(a, 1, (0, 0)) raises ValueError | norm(a, axis=2) raises AxisError
cond(t) | cond(a, -2) | cond(i, "fro") | cond(z, -np.inf) | cond(singular, 1) | cond(singular, -1)
cond(singular[2]) | cond(m * np.nan, 1) | cond(a, 1) raises LinAlgError
cond(a[:0]) raises LinAlgError | multi_dot([u, m, a, v]) | multi_dot([a.T, z, i, u])
multi_dot([t, v]) | multi_dot([m, m, m], out=m) is m | multi_dot([m]) raises ValueError
multi_dot([m, u, m]) raises LinAlgError | multi_dot([m, a, m]) raises ValueError
tensorsolve(np.kron(m, i).reshape(3, 3, 9), z) | tensorsolve(np.kron(m, i).reshape(9, 3, 3), m, [0])
tensorsolve(t, u) raises LinAlgError | tensorinv(np.kron(m, i).reshape(3, 3, 9))
tensorinv(t) raises LinAlgError | tensorinv(m, 0) raises ValueError
solve(a=i, b=[1, 2, 3]) | inv([[1, 2], [3, 5]]) | det([[1, 2], [3, 5]]) | slogdet(a=i)
cholesky(i.tolist()) | matrix_power(a=[[1, 1], [1, 0]], n=9) | eigvalsh(z, "U")
eigh(z, UPLO="u")[1].__abs__() | eigh(m, "X") raises ValueError
svd(t, False, False) | svd(z, compute_uv=False, hermitian=True) | pinv(z, None, True)
pinv(a, 0.5) | pinv(t, [0.1, 0.7]) | pinv(m - 3 * np.eye(3), 0.3, hermitian=True)
pinv(a, 0.1, rtol=0.1) raises ValueError | matrix_rank(t, [1.0, 2.0]) | matrix_rank(u)
matrix_rank(i, 2, True) | matrix_rank(u * 0) | matrix_rank(a, 1, rtol=1) raises ValueError
qr(t, "r").__abs__() | qr(t.mT, "r").__abs__() | qr(a[:0], "r") | qr(t, "raw") | qr(a[:0], "raw")
outer([1, 2], u) | cross([1, 2, 3], m) | trace([[1, 2], [3, 4]]) | diagonal([[1, 2], [3, 4]])
"""

FFT = """
fft([1, 2, 3], 4) | ifft(a, 2, 0, "ortho") | rfft(i, None, 0, None) | hfft(z, 5) | ihfft(a=u)
fft2(t) | ifft2(t, (2, 5), (0, 2), "forward") | rfft2(t) | irfft2(z, (4, 5))
fftn(t, (None, 2), (0, 1))
fft(m, out=z) is z | rfftn(a, out=z) | irfft(z, 3, out=m) | fft(m, out=m) raises TypeError
fft(a, out=z) raises ValueError | fft2(u) raises IndexError | rfft2(z) raises TypeError
irfft(u.astype("f2"))
fftshift([1, 2, 3]) | ifftshift(t, 1) | fftfreq(5, 0.1) | rfftfreq(n=6, d=u[1] - u[0])
"""


@pytest.mark.parametrize(
    "line",
    [
        *lines(PRODUCTS),
        *[f"np.linalg.{line}" for line in lines(LINALG)],
        *[f"np.fft.{line}" for line in lines(FFT)],
    ],
)
def test_a_call_gives_what_numpy_gives(line):
    check_line(line, OPERANDS)


def test_numbers_alone_give_numpys_scalar():
    assert repr(xp.dot(3, 4)) == repr(np.dot(3, 4))


def test_a_hermitian_svd_has_orthonormal_vectors_also_for_zero():
    a = narrowed(np.diag([0.0, -3, 2]))
    u, s, vh = xp.linalg.svd(a, hermitian=True)
    agree(s, narrowed([3.0, 2, 0]))
    agree((u * s) @ vh, a)
    agree(vh @ vh.mT, np.eye(3))


@pytest.mark.parametrize(("count", "order"), [(256, 2), (2, 9), (2, 33)])
def test_the_kernels_give_a_singular_matrix_an_infinite_condition(device_with, rng, count, order):
    a = narrowed(rng.normal(size=(count, order, order)) + order * np.eye(order))
    a[0, :, 1] = 0
    x = xp.asarray(a, device=device_with(CLXP_KERNEL_STYLE="gpu", CLXP_FUSION="auto"))
    np.testing.assert_allclose(xp.asnumpy(xp.linalg.cond(x, -1)), np.linalg.cond(a, -1), rtol=1e-2)


def test_multi_dot_avoids_a_large_intermediate():
    column, row = xp.ones((2000, 2)), xp.ones((2, 2000))
    with xp.profile() as p:
        product = xp.linalg.multi_dot([column, row, column]).finish()
    assert p.peak_bytes < 2000 * 2000
    agree(product, np.full((2000, 2), 4000.0))


def test_a_path_that_does_not_fit_is_refused():
    with pytest.raises(ValueError, match="does not fit 2 operands"):
        xp.einsum("i,i", [1], [2], optimize=["einsum_path", (0, 2)])


def test_cross_takes_plane_vectors_as_numpy_did_before_2_5():
    assert xp.cross([1, 2], [4, 5]).tolist() == -3
    assert xp.cross([1, 2], [4, 5, 6]).tolist() == np.cross([1, 2, 0], [4, 5, 6]).tolist()
    assert xp.cross([4, 5, 6], [1, 2]).tolist() == np.cross([4, 5, 6], [1, 2, 0]).tolist()
