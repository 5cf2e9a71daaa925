"""A mask is scanned once, and again whenever it may have changed."""

import weakref

import numpy as np
import pytest

import clxp as xp
from clxp._indexing import masks
from tests.support import check, laid_out

SPAN = 1 << 16


@pytest.fixture(params=["cpu", "gpu"], autouse=True)
def device(request, device_with):
    with xp.use_device(device_with(CLXP_FUSION="auto", CLXP_KERNEL_STYLE=request.param)):
        yield


PATTERNS = {
    "none": lambda i: i < 0,
    "all": lambda i: i >= 0,
    "first": lambda i: i == 0,
    "last": lambda i: i == i[-1],
    "ends of spans": lambda i: (i + 1) % SPAN < 2,
    "gaps": lambda i: (i // SPAN % 3 == 1) & (i % 3 > 0),
    "one crowded span": lambda i: (i // SPAN == 2) | (i % 40_000 == 7),
}


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("n", [SPAN, SPAN + 1, 9 * SPAN + 33])
def test_uneven_masks(pattern, n):
    a = np.arange(n, dtype="int32")
    m = PATTERNS[pattern](a)
    x, mask = xp.asarray(a), xp.asarray(m)
    check(x[mask], a[m])
    check(x[~mask], a[~m])
    check(xp.extract(mask * 2, x), a[m])
    check(xp.nonzero(mask)[0], np.flatnonzero(m))
    for part in (np.s_[::-1], np.s_[5::3], np.s_[-1:]):
        check(x[mask][part] + 0, a[m][part])
    x[mask] *= -2
    a[m] *= -2
    check(x, a)


@pytest.mark.parametrize("layout", ["C", "F", "reversed", "padded", "unaligned"])
def test_layouts(rng, layout):
    a, x = laid_out(rng.integers(-9, 9, (301, 259), "int32"), layout)
    m, mask = laid_out(rng.random(a.shape) < 0.4, layout)
    for got, want in zip(xp.nonzero(mask), np.nonzero(m), strict=True):
        check(got, want)
    check(x[x > 0], a[a > 0])
    check(x[::-1, None][:, 0][~mask], a[::-1][~m])
    x[mask] += 100
    a[m] += 100
    x[x > 0] *= 2
    a[a > 0] *= 2
    check(x, a)


def test_any_byte_but_zero_is_true(rng):
    raw = rng.choice(np.array([0, 0, 1, 2, 127, 128, 255], "uint8"), 1003)
    check(xp.nonzero(xp.asarray(raw).view(xp.bool))[0], np.flatnonzero(raw))


def on_the_host(mask):
    with mask.map_to_host() as m:
        m[1] = True


WRITES = {
    "element": lambda m: m.__setitem__(1, True),
    "view": lambda m: m[::-1].__setitem__(np.s_[-5:], True),
    "whole": lambda m: xp.logical_not(m, out=m),
    "scatter": lambda m: xp.put(m, [1], True),
    "itself": lambda m: m.__setitem__(m, ~m[m]),
    "at": lambda m: np.maximum.at(m, [1, 1], True),
    "other dtype": lambda m: m.view(xp.uint8).__setitem__(1, 4),
    "mapping": on_the_host,
    "DLPack": lambda m: np.from_dlpack(m, device="cpu").__setitem__(1, True),
}


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("n", [9, 2 * SPAN + 1])
def test_a_write_brings_a_new_scan(write, n):
    a = np.arange(n)
    x = xp.asarray(a)
    if write == "DLPack" and not x.device._backend.is_cpu:
        pytest.skip("NumPy gets a copy")
    mask = x % 3 == 0
    before = x[mask]
    WRITES[write](mask)
    after, m = x[mask], xp.asnumpy(mask)
    assert not np.array_equal(m, a % 3 == 0)
    check(after, a[m])
    check(before, a[::3])


def test_a_scan_holds_only_for_its_view():
    m = np.arange(12) % 5 == 0
    mask = xp.asarray(m)
    for part in [np.s_[:], np.s_[1:], np.s_[:-2], np.s_[::-1], np.s_[::2]] * 2:
        check(xp.nonzero(mask[part])[0], np.flatnonzero(m[part]))


def test_a_mask_that_the_host_can_see_is_always_scanned():
    x, mask = xp.arange(3), xp.asarray([True, False, False])
    with mask.map_to_host() as m:
        first = x[mask]
        m[2] = True
        check(x[mask], [0, 2], "int64")
        m[0] = False
    check(x[mask], [2], "int64")
    check(first, [0], "int64")


@pytest.mark.parametrize("n", [9, SPAN + 9])
def test_a_write_to_the_positions_leaves_the_scan_alone(n):
    mask, rows = xp.ones(n, dtype=xp.bool), xp.ones((n, 32), dtype=xp.int8)
    for _ in range(2):
        xp.nonzero(mask)[0][1:] = 0
        check(xp.nonzero(mask)[0], np.arange(n))
        assert rows[mask].shape == rows.shape


def test_a_scan_dies_with_its_mask():
    mask = xp.asarray(np.arange(99) % 2 == 0)
    xp.nonzero(mask)
    storages = [weakref.ref(x._storage) for x in (mask, masks._scans.newest_first()[0].memory)]
    del mask
    assert [storage() for storage in storages] == [None, None]


def test_the_scans_are_bounded(monkeypatch):
    kept = [xp.asarray(np.arange(99) % 2 == 0) for _ in range(40)]
    for mask in kept:
        xp.nonzero(mask)
    assert len(masks._scans.newest_first()) == 16
    monkeypatch.setattr(masks, "_MEMORY_PARTS", 1 << 60)
    xp.nonzero(kept[0])
    assert len(masks._scans.newest_first()) == 1
