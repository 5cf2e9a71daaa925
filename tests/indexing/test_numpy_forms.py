"""Indexing, and the functions that pick and write, take NumPy's arguments and give its results."""

import numpy as np
import pytest

import clxp as xp
from tests.lines import agrees, each_line, fails_alike
from tests.support import check

pytestmark = pytest.mark.usefixtures("few_compiles")

RESULTS = """
a[MASK] | a[I, [0, 1, 2, 3]] | a[range(2), (1, 2)] | a[MASK[:, 0].tolist(), 1:] | v[flat(i)]
a[MASK] = A[MASK] * 2; a | a[[0, 2]] = [V, v]; a | a[:, I[0]] = range(4); a | v[[v[1], 2]]
np.take(a, [[5], [0]]) | np.take([4, 5, 6], i) | np.take(v, [True, 2.0]) | np.take(v, mask)
np.take(i, 7, 0, v, "wrap") is v | np.take_along_axis(a, v, None) | np.take_along_axis(A, i, 0)
np.compress([0, 1], a, 0) | np.compress(v, a) | np.compress(mask[1], i, 0) | np.extract(MASK, i)
np.compress([1, 1, 1, 1], i, out=v) is v | np.choose(i, [a, 0, v[0] * 0.5])
np.choose(i, [4, 5, 6])
np.choose(v, i, mode="wrap") | np.choose(v, [1, v], mode="clip")
np.choose(mask[0], [v, 1], v) is v
np.choose(0 * i, [5]) | np.choose(0 * i, [v]) | np.choose(1, i) | np.choose(i[:, :1], I)
np.select([mask, a > 4], [a, -1], 0.5) | np.select([[True, False]], [u], 7) | np.select(mask, i)
np.piecewise(v, [v < 0, v > 4], [abs, 1, lambda x: x - x.max()]) | np.piecewise(a, [mask], [2.5])
np.piecewise(v, v > 0, [lambda x, k: x * k], 3)
np.piecewise(v[0], [False, True], [1, lambda x: -x])
np.putmask(a.T, mask.T, [1, 2, 3, 4, 5]) | np.putmask(i, MASK, -i) | np.putmask(i, mask, [])
np.put(i.T, [0, 5, -1], [8, 9]) | np.copyto(a, V) | np.copyto(a, [[[1]]], where=mask[0])
np.copyto(i, 2.5, "unsafe", MASK) | np.copyto(u, 7, where=[True, False])
np.diag(v, -2) | np.diag(a, 1) | np.diag(a, 9) | np.diagflat([[1, 2]], 1) | np.diagonal(t, -1, 2, 0)
np.fill_diagonal(a, [1, 2]) | np.fill_diagonal(t[:, :2, :2], 0) | np.fill_diagonal(a, i)
x = np.tile(i[:, :2], (3, 1)); np.fill_diagonal(x, v, True); x
np.fill_diagonal(i.T[:, :2], 9, True)
np.diag_indices(2, 3) | np.diag_indices_from(u) | np.tri(2, 3, 1, int) | np.tri(2) | np.tril([1, 2])
[np.tril_indices(3, k, m) for k in (-9, -1, 0, 2, 9) for m in (0, 2, 4)] | np.tril_indices(0)
[np.triu_indices(3, k, m) for k in (-9, -1, 0, 2, 9) for m in (0, 2, 4)]
np.tril_indices_from(a, 1) | np.triu_indices_from(a.T) | np.mask_indices(3, np.triu, 1)
np.meshgrid(v, [1, 2], 3, sparse=True) | np.meshgrid(i, v, copy=False, indexing="ij")
np.mgrid[:2, 1:2:3j] | np.mgrid[5:0:-2] | np.mgrid[0:1:1j] | np.mgrid[:3,] | np.mgrid[2:2, :2]
np.ogrid[v[2] : v[3] : 3j, 0:1:0.25] | np.indices((2, 3)) | np.indices((2, 1), "i1", True)
np.indices(()) | a[np.ix_([2, 0], mask[0])] | np.ix_([], v)
np.r_[0, v, 1:3, [5]] | np.r_[u[0], 1] | np.r_[a[0], 0.5] | np.r_[0:1:3j, v[0]] | np.r_[1, 2.5]
np.r_["-1", i, i] | np.r_["0,2", v, 0:4] | np.r_["0,3,1", v, v] | np.r_["1,2,0", v, v]
np.c_[v, 0:4] | np.c_[i[:1], 0, 1] | np.c_[v] | a[np.s_[1:, ::2]], np.index_exp[1]
np.unravel_index(i * 5, (2, 3, 2), "F") | np.unravel_index(np.argmax(a), a.shape)
np.unravel_index(7, (3, 4)) | np.unravel_index(v[:0], (0, 2)) | np.ravel_multi_index((1, 2), (3, 4))
np.ravel_multi_index(i, (3, 4, 5), order="F")
np.ravel_multi_index((v, 9), (3, 4), ("wrap", "clip"))
list(np.ndindex(2, 1)) | list(np.ndenumerate(u.T)) | list(np.broadcast(u, [1, 2]))
b = np.broadcast(t, v, 1); next(b); b.shape, b.ndim, b.size, b.numiter, b.index
b = np.broadcast(u, 1); list(b); b.reset(); b.index, next(b.iters[0])
flat(a.T)[5], flat(a.T)[-1], flat(a.T)[1::5], flat(a)[...], flat(a.T)[i], flat(a)[mask.ravel()]
flat(a)[:3][0] = 0; a | flat(a)[::5] += 1; a | flat(a.T)[::-5] += 1; a
flat(a.T)[:] = [1, 2, 3, 4, 5]; a
flat(a[:, 1:])[[0, 8, 3]] = [1, 2]; a | flat(a.T)[MASK.ravel()] = v; a | flat(a.T)[7] = v[0]; a
flat(a)[2:9] = flat(u); a | flat(a)[:] = []; a | flat(a.T)[5:5] = 1; a | flat(v[0, ...])[0] = 1; v
f = flat(t[:, ::2]); [next(f) for _ in range(5)], f.index, f.coords, len(f), f.copy()
flat(a).base is a, flat(a) > 4, flat(i.T) == flat(i) | list(flat(a[:0]))
"""
ERRORS = """
np.take(v, a) | np.take(v, [4]) | np.take_along_axis(a, a, 0) | np.take_along_axis(a, i[:2], 1)
np.compress(mask, a) | np.compress(mask[0], a, 0) | np.compress(MASK[0], a, 0) | np.choose(v, i)
np.choose(-i, [1, 2, 3]) | np.choose(a, [1]) | np.choose(i, []) | np.choose(i, i.T[:3])
np.select([i], [a]) | np.select([mask], [a, a]) | np.select([], [])
np.piecewise(v, [v > 0], [1, 2, 3])
np.putmask(a, mask[0], 1) | np.copyto(i, a) | np.copyto(i, 0.5) | np.copyto(v, i)
np.copyto(u, 300)
np.copyto(a, 1, where=i) | np.copyto(v, 1, where=mask) | np.diag(t) | np.diagonal(v)
np.diagonal(a, 0, 1, 1) | np.diag(a)[0] = 1; a | np.fill_diagonal(v, 0) | np.fill_diagonal(t, 0)
np.diag_indices_from(a) | np.tril_indices_from(t) | np.ix_(i) | np.r_[v, "0"] | np.r_["x", v]
np.unravel_index(v, (3, 4)) | np.unravel_index(a, (3, 4)) | np.ravel_multi_index((v, v), (9, 9))
np.ravel_multi_index((v,), (9, 9)) | np.ravel_multi_index((v,), (0,), "wrap") | np.broadcast(a, u)
flat(a)[12] | flat(a)[0, 0] | flat(a)[[12]] = 1; a | flat(a)[mask[0]] | flat(a)[0] = v; a
flat(np.broadcast_to(v, (2, 4)))[0] = 1; v
"""


@each_line(RESULTS)
def test_result_is_numpys(code):
    agrees(code)


@each_line(ERRORS)
def test_error_is_numpys(code):
    fails_alike(code)


def test_indices_that_are_made_to_fit_take_no_wait():
    x = xp.ones((5, 5)).T
    with xp.profile() as p:
        x[xp.triu_indices(5, 1)] = x[xp.tril_indices_from(x, -1)] * 2
        x[xp.diag_indices(5)] = 0
        xp.flatiter(x)[::6] += 3
        xp.choose(xp.arange(5) % 2, [x, 0]).finish()
    assert p.bytes_to_host == 0
    check(x, np.ones((5, 5)) + np.triu(np.ones((5, 5))) + np.eye(5), x.dtype)


def test_numpy_reads_flat_and_cannot_write_to_it_in_vain():
    host = np.asarray(xp.flatiter(xp.reshape(xp.arange(4), (2, 2)).T))
    assert host.tolist() == [0, 2, 1, 3] and not host.flags.writeable


@pytest.mark.parametrize(
    "name, arguments", [("putmask", (True, 1)), ("copyto", (1,)), ("fill_diagonal", (1,))]
)
def test_a_target_on_the_host_is_refused_since_a_write_to_its_upload_would_be_lost(name, arguments):
    with pytest.raises(TypeError, match="needs a clxp array"):
        getattr(xp, name)(np.zeros((1, 1)), *arguments)


def test_flat_stays_on_the_device_as_an_operand():
    x = xp.arange(6).reshape(2, 3).T
    with xp.profile() as p:
        total = (xp.asarray(x.flat) + xp.add(x.flat, 1)).finish()
    assert p.bytes_to_host == 0
    assert total.tolist() == [1, 7, 3, 9, 5, 11]
