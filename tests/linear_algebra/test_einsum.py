import numpy as np
import pytest

import clxp as xp
from tests.agreement import agree, downloaded
from tests.support import FLOAT, check

pytestmark = pytest.mark.usefixtures("few_compiles")

CALLS = [
    *[("ii", (3, 3)), ("iji->ji", (3, 2, 3)), ("bA", (2, 3)), ("i...->...", (2, 3, 4)), ("", ())],
    *[("ij,jk", (2, 3), (3, 4)), (" i j , j -> i ", (2, 3), (3,)), ("i,j", (2,), (3,))],
    *[(",i", (), (3,)), ("ij,ij->", (2, 3), (2, 3)), ("ij,jk", (2, 0), (0, 4))],
    *[("...ij,...kj", (5, 1, 2, 3), (4, 2, 3)), ("ij,jk->ki", (2, 1), (3, 4))],
    *[("abcd,dbe->eca", (2, 3, 4, 2), (2, 3, 5)), ("i...i,i->...i", (2, 3, 2), (2,))],
    *[("ij,kl,jk,l", (2, 3), (4, 5), (3, 4), (5,)), ("ia,ib,ic->abc", (3, 2), (3, 4), (3, 1))],
    *[("ii", (1, 3)), ("i,i", (2,), (3,)), ("i", (2, 2)), ("ijk", (2, 2)), ("i,i", (2,))],
    *[("i->j", (2,)), ("i->ii", (2,)), ("...i->i", (2, 2)), ("i..", (2,)), ("i1", (2, 2))],
    *[("......", (2,)), ("i->->", (2,)), ("i-", (2,))],
]


@pytest.mark.parametrize("call", CALLS, ids=str)
def test_subscripts(rng, call):
    agree("einsum", call[0], *[np.asarray(rng.integers(-9, 9, shape), FLOAT) for shape in call[1:]])


def test_interleaved_form(rng):
    a = rng.integers(-9, 9, (2, 3, 3)).astype(FLOAT)
    agree("einsum", a, [..., 30, 1], a, [..., 1, 2])
    agree("einsum", a, [0, 1, 1], a[0], (1, 2), [2, 0])
    agree("einsum", a, [0, 1, 52])


def test_dtypes_and_out():
    a = np.array([[100, 0], [7, -3]], "int8")
    agree("einsum", "ij,ij->i", a, a)
    agree("einsum", "ij,ij->i", a > 0, a > 9)
    agree("einsum", "ij,ij->i", a, a, dtype=FLOAT, optimize="greedy")
    agree("einsum", "ij,ij->i", a, a, out=np.zeros(2, FLOAT))
    agree("einsum", "ij,ij->i", a, a, out=np.zeros(3, FLOAT))
    for casting in ("safe", "unsafe"):
        agree("einsum", "ij->i", a.astype(FLOAT), dtype="int8", casting=casting)


def test_order():
    x = xp.ones((3, 3))
    assert xp.einsum("ij,jk", x, x, order="F").flags.f_contiguous
    assert xp.einsum("ij,jk->ki", x, x, order="C").flags.c_contiguous


def test_a_diagonal_is_a_writable_view():
    x = xp.zeros((3, 3))
    xp.einsum("ii->i", x)[:] = 1
    check(x, np.eye(3), FLOAT)


def test_a_chain_is_contracted_from_its_narrow_end():
    tall, vector = xp.ones((2000, 2)).finish(), xp.ones(2000).finish()
    with xp.profile() as p:
        assert downloaded(lambda: xp.einsum("ij,kj,k->i", tall, tall, vector)) == 0
    assert p.peak_bytes < 10 * tall.nbytes
    check(xp.einsum("ij,kj,k->i", tall, tall, vector), np.full(2000, 4000), FLOAT)


@pytest.mark.parametrize("subscripts", ["ij->i", "ij->", "ii"])
def test_a_sum_of_one_term_is_no_view(subscripts):
    x = xp.ones((1, 1))
    xp.einsum(subscripts, x)[...] = 5
    check(x, [[1]], FLOAT)
