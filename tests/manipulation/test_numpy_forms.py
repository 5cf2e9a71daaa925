"""The functions that rearrange take NumPy's arguments, and give its results, views and errors."""

import pytest

import clxp as xp
from tests.lines import agrees, each_line, fails_alike

pytestmark = pytest.mark.usefixtures("few_compiles")

VIEWS = """
np.reshape(t, (4, -1), "F") | np.reshape(a.T, 12, "A") | np.reshape([1, 2], (2, 1)) | np.ravel(3)
np.ravel(a.T, "K")[1] = 0; a | np.ravel(a.T)[1] = 0; a | np.permute_dims(t)
np.squeeze(a[None, :1]) | [np.rollaxis(t, k, s).shape for k in range(-3, 3) for s in range(-3, 4)]
[np.rot90(t, k, (2, 0)) for k in range(-1, 4)] | np.rot90(a)[0] = 0; a | np.fliplr(a)[0, 0] = 0; a
np.flipud(A) | np.atleast_1d(1, v) | np.atleast_2d(v)[0, 0] = 1; v | np.atleast_3d(1, v, a, t)
np.atleast_1d() | np.broadcast_arrays(v, [[1], [2]], 3) | np.broadcast_to(1, (2,))
np.split(a, 2, 1)[1][0] = 0; a | np.split(v, v[1:]) | np.array_split(v, 6) | np.split(v, 2.0)
np.hsplit(v, [3, 1]) | np.vsplit(a, [1]) | np.dsplit(t, 2) | np.split(v, [])
np.shape([v, v]), np.ndim(3), np.size(t, (0, -1)), np.size([[1, 2]]), np.shape(["a"])
np.isfortran(a.T), np.isfortran(v) | np.shares_memory(a[0], a[1]), np.may_share_memory(a, a.T)
np.trim_zeros(i[2]) | np.trim_zeros(i[1], "F")[0] = 9; i | np.trim_zeros([0, 1, 0], "b")
np.trim_zeros(np.pad(a, 2), axis=-1) | np.trim_zeros(np.pad(a, 1)) | np.trim_zeros(0 * i, "f", 0)
np.trim_zeros(v[:0]) | np.diff(v, 0) is v
"""
JOINS = """
np.concatenate((v, [1], V)) | np.concatenate(t, 1) | np.concatenate((u, 2), None) | np.stack(v)
np.concatenate([i, i], dtype="f4") | np.concatenate([i[0, 2:], u[0]], out=v) is v
np.stack([v, v], 1, dtype="i1", casting="unsafe") | np.stack([v, v, v], out=a) is a
np.hstack([1, v]) | np.dstack([v, v]) | np.column_stack([i[:, 0], i])
np.append(u, 2) | np.append(i, [v], 0) | np.block([[i, i[:, :1]], [v, 5]]) | np.block([1, v])
np.block([[[1]], [[2]]]) | np.block(v)[0] = 0; v | np.resize(v, (3, 3)) | np.resize(a, 2)[0] = 0; a
np.resize(v[:0], 2) | np.resize(5, (2, 0)) | np.tile([1, 2], (2, 2)) | np.roll(a, (1, 2), (0, 1))
np.repeat(3, 2) | np.repeat(a, [2, 0, 1], 0) | np.repeat([5, 6, 7, 8], i[0]) | np.repeat(v, mask[0])
np.repeat(v[:0], []) | np.diff(i, 2, 0) | np.diff(v, 1, 0, 0, [1, 2]) | np.ediff1d(i, [8, 9], -1)
np.ediff1d(a[:0], to_begin=1) | np.ediff1d([1, 5])
"""
EDITS = """
np.delete(i, 1, 0) | np.delete(i, [0, -1, 5, 5]) | np.delete(i, np.s_[::-2], 1) | np.delete(v, [])
np.delete(i, mask[0], 1) | np.delete(i, MASK[0], 1) | np.delete(v, i) | np.delete(v, np.argmin(v))
np.insert(i, 1, 9) | np.insert(i, 1, [7, 8, 9], 1) | np.insert(i, [-1], [[7], [8], [9]], 1)
np.insert(i, [1], [7, 8, 9], 1) | np.insert(v, [4, 0, -4, 2], [1.5, 2, 3, 4]) | np.insert(v, [], 1)
np.insert(i, i[0], v[:, None], 0) | np.insert(v, np.s_[1:3], 5) | np.insert(v, mask[0], [1, 2])
np.insert(v[:0], [0, 0], [1, 2]) | np.insert(v, 4, v)
np.packbits(i) | np.packbits(mask, 0, "little") | np.packbits(v[:0]) | np.unpackbits(u)
np.unpackbits(u, 0, -3, "little") | np.unpackbits(u, 1, 19) | np.unpackbits(u, count=0)
np.apply_along_axis(lambda x, k: x[:, None] * x[:k], 1, t, k=2) | np.apply_along_axis(len, 0, a)
np.apply_along_axis(np.sum, 0, v) | np.apply_over_axes(lambda x, k: x.sum(k), t, (0, -1))
"""
PADS = """
np.pad(i, {-1: (1, 2), 0: 1}, constant_values=(v[0], 5)) | np.pad(u, 1, constant_values=-1)
np.pad([1, 2], i[0, :2]) | np.pad(i, 1, "empty")[1:-1, 1:-1] | np.pad(5, 2, "edge")
np.pad(i.T, 1).flags.f_contiguous, np.pad(i.T, 9, "wrap").flags.f_contiguous
np.pad(i, (2, 1), "maximum") | np.pad(i, 1, "minimum", stat_length=(1, 9)) | np.pad(t, 1, "mean")
np.pad(a, 2, "median", stat_length=((2, 3), (1, 2))) | np.pad(i[:0], {1: 2}, "mean")
np.pad(i, (3, 5), "linear_ramp", end_values=(9, -4)) | np.pad(a, {1: 4}, "linear_ramp")
np.pad(v, (2, 17), "reflect", reflect_type="odd")
np.pad(i, (11, 1), "symmetric", reflect_type="odd")
np.pad(i[:1], 2, "reflect", reflect_type="odd")
np.pad(i, 1, lambda x, ends, axis, given: x[: ends[0]].fill(given["k"] + axis), k=7)
"""
ERRORS = """
np.reshape(a, 12, "K") | np.rollaxis(t, 0, 4) | np.rot90(v) | np.rot90(a, 1, (0, 0)) | np.fliplr(v)
np.split(v, 3) | np.array_split(v, 0) | np.vsplit(v, 2) | np.dsplit(a, 2) | np.trim_zeros(v, "x")
np.concatenate([a, a], dtype="i8") | np.concatenate([v], out=v, dtype="i8") | np.stack([v], out=v)
np.block([v, [v]]) | np.block([(v, v)]) | np.block([[]]) | np.resize(v, -1) | np.repeat(v, [1, 2])
np.repeat(v, [1, -1, 1, 1]) | np.repeat(v, a[0]) | np.ediff1d(v, 0.5) | np.ediff1d(mask)
np.diff(1)
np.delete(v, 4) | np.delete(v, v) | np.delete(v, [True]) | np.delete(v, [0.5]) | np.insert(v, 5, 0)
np.insert(v, v, 0) | np.insert(v, i, 0) | np.insert(v, [1, 2], [1, 2, 3])
np.insert(i, 0, [1, 2], 0)
np.packbits(a) | np.unpackbits(v) | np.packbits(v, bitorder="x") | np.unpackbits(u, count=-33)
np.apply_along_axis(np.sum, 1, a[:0]) | np.apply_over_axes(lambda x, k: x.sum(), t, 0)
np.pad(v, 1.5) | np.pad(v, 1, "x") | np.pad(v, 1, "edge", end_values=1) | np.pad(v[:0], 1, "mean")
np.pad(v, 1, "maximum", stat_length=0) | np.pad(v, 1, "mean", stat_length=-1)
"""


@each_line(VIEWS + JOINS.lstrip() + EDITS.lstrip() + PADS.lstrip())
def test_result_is_numpys(code):
    agrees(code)


@each_line(ERRORS)
def test_error_is_numpys(code):
    fails_alike(code)


def test_a_shape_that_the_host_can_work_out_takes_no_wait():
    x = xp.arange(9)
    with xp.profile() as p:
        xp.repeat(x, [2] * 9).finish()
        xp.delete(x, [1, 5]).finish()
        xp.insert(x, [7, 2], 0).finish()
        xp.pad(x, 2, "constant", constant_values=x[3]).finish()
    assert p.bytes_to_host == 0
