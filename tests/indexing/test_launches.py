"""What masks and index arrays cost, in launches and read-backs."""

import numpy as np
import pytest

import clxp as xp
from clxp._runtime.transfer import Transfers
from tests.support import check


@pytest.fixture(params=["cpu", "gpu"])
def device(request, device_with):
    with xp.use_device(device_with(CLXP_FUSION="always", CLXP_KERNEL_STYLE=request.param)):
        yield


@pytest.fixture
def cost(device, counted):
    return counted


@pytest.fixture
def counted(monkeypatch):
    """Return the launches and the read-backs of a call, and of finishing what it returns."""
    reads = []
    for name in ("download", "start_read"):
        read = getattr(Transfers, name)
        monkeypatch.setattr(Transfers, name, lambda *a, read=read: reads.append(1) or read(*a))

    def measure(function, *args):
        reads.clear()
        with xp.profile() as p:
            function(*args).finish()
        return p.kernels, len(reads)

    return measure


def scale(a, b, m):
    a[m] *= 3
    return a


def transfer(a, b, m):
    b[m] = a[m]
    return b


def scale_positive(a, b, m):
    a[a > 0] *= 3
    return a


def transfer_positive(a, b, m):
    return transfer(a, b, a > 0)


def add_twice(a, b, m):
    a[m] += b[m] * b[m]
    return a


@pytest.mark.parametrize("shape", [(300,), (17, 19), (1_000_003,), (100, 101, 99)], ids=str)
@pytest.mark.parametrize(
    ("update", "launches"),
    [(scale, 3), (transfer, 2), (scale_positive, 4), (transfer_positive, 3), (add_twice, 3)],
)
def test_updates_under_a_mask(rng, cost, shape, update, launches):
    host = [*rng.integers(-9, 9, (2, *shape), "int32"), rng.random(shape) < 0.5]
    arrays = [xp.asarray(a) for a in host]
    assert cost(update, *arrays) == (launches, 1)
    update(*host)
    for x, want in zip(arrays, host, strict=True):
        check(x, want)


@pytest.mark.parametrize(("shape", "launches"), [((333_333, 3), 3), ((70_000, 32), 4)], ids=str)
def test_a_mask_of_rows(rng, cost, shape, launches):
    a, m = rng.integers(-9, 9, shape, "int16"), rng.random(shape[0]) < 0.5
    x = xp.asarray(a)
    assert cost(scale, x, None, xp.asarray(m)) == (launches, 1)
    check(x, scale(a, None, m))


@pytest.mark.parametrize("n", [300, 1_000_003])
def test_a_mask_is_scanned_once(rng, cost, n):
    x = xp.asarray(rng.random(n, "float32"))
    mask = x < 0.5
    assert cost(lambda: x[mask]) == (3, 1)
    assert cost(lambda: x[mask]) == (1, 0)
    assert cost(lambda: xp.nonzero(mask)[0]) == (1, 0)
    assert cost(scale, x, None, xp.nonzero(mask)) == (2, 0)


@pytest.mark.parametrize("start", [0, 3])
def test_a_gpu_stores_nothing_of_a_mask_without_a_name(rng, device_with, start):
    a = rng.random(300_003, "float32")[start:]
    x = xp.asarray(a.base, device=device_with(CLXP_FUSION="always", CLXP_KERNEL_STYLE="gpu"))
    x, want = x[start:], a[a > 0.5]
    with xp.profile() as p:
        kept = x[x > 0.5].finish()
    assert (p.kernels, p.bytes_to_host, p.bytes_to_device) == (4, 8, 0)
    assert p.peak_bytes < want.nbytes + a.size // 10
    check(kept, want)


def test_a_mask_that_a_call_returns_again_is_scanned_at_its_second_use(rng, cost):
    x = xp.asarray(rng.random(100_003, "float32"))
    masks = {0: x < 0.5}
    assert [cost(lambda: x[masks.get(0)]) for _ in range(3)][2] == (1, 0)


@pytest.mark.parametrize("n", [300, 1_000_003])
@pytest.mark.parametrize(
    "rows",
    [
        xp.arange,
        np.arange,
        lambda n: xp.arange(n).finish(),
        lambda n: xp.arange(n - 1, -1, -1),
        lambda n: xp.arange(n, dtype=xp.int32),
    ],
    ids=["pending", "NumPy", "stored", "backwards", "int32"],
)
def test_one_element_of_each_row(rng, cost, n, rows):
    a, y = rng.random((n, 3), "float32"), rng.integers(-3, 3, n)
    p, i, labels = xp.asarray(a), rows(n), xp.asarray(y)

    def update():
        p[i, labels] -= 1
        return p

    assert cost(update) == (3, 1)
    assert cost(update) == (2, 0)
    for _ in range(2):
        a[np.asarray(i), y] -= 1
    check(p, a)


def test_pending_indices_are_checked_by_one_launch_that_stores_nothing(rng, cost):
    a, (y, x) = rng.random((300, 301), "float32"), rng.uniform(0, 299, (2, 300, 301)).astype("f4")
    image, i, j = xp.asarray(a), *(xp.astype(xp.floor(xp.asarray(v)), xp.int64) for v in (y, x))
    corners = []
    for key in [(i, j), (i, j + 1), (i + 1, j), (i + 1, j + 1)]:
        with xp.profile() as p:
            corners.append(image[key])
        assert (p.kernels, p.bytes_to_host) == ((1, 8) if len(corners) == 1 else (0, 0))
        assert p.peak_bytes < 1000
    assert cost(lambda: sum(corners) + image[i, j]) == (1, 0)
    i, j = y.astype(int), x.astype(int)
    check(sum(corners), a[i, j] + a[i, j + 1] + a[i + 1, j] + a[i + 1, j + 1])


def test_a_pending_vector_of_indices_is_not_stored(rng, device):
    x, i = xp.asarray(rng.random(999, "float32")), xp.asarray(rng.integers(0, 1 << 30, 100_000))
    with xp.profile() as p:
        x[i * 7 & 511]
    assert p.kernels == 1
    assert p.peak_bytes < 1000


def subtract_one_hot(ns, p, y):
    p[ns.arange(len(y)), y] -= 1
    return p


def scale_column(ns, p, y):
    p[y, 1] *= 3
    return p


def scale_rows(ns, p, y):
    p[y] *= 3
    return p


@pytest.mark.parametrize("style", ["cpu", "gpu"])
@pytest.mark.parametrize(("fusion", "launches"), [("auto", 4), ("always", 3)])
@pytest.mark.parametrize("update", [subtract_one_hot, scale_column, scale_rows])
def test_updates_at_unordered_indices(rng, device_with, counted, style, fusion, launches, update):
    a, y = rng.random((50, 7), "float32"), rng.integers(-7, 7, 50)
    with xp.use_device(device_with(CLXP_FUSION=fusion, CLXP_KERNEL_STYLE=style)):
        p = xp.asarray(a)
        kernels, reads = counted(update, xp, p, xp.asarray(y))
    assert kernels <= launches
    assert reads == 1
    check(p, update(np, a, y))


@pytest.mark.parametrize(
    "index",
    [
        lambda ns, i: i % 300,
        lambda ns, i: ns.clip(i, 0, 299),
        lambda ns, i: ns.astype(i, ns.uint8),
        lambda ns, i: 298 - 2 * (i % 9),
        lambda ns, i: ns.arange(5, 300, 7)[::-2],
    ],
)
def test_indices_that_cannot_be_out_of_bounds_are_not_checked(rng, cost, index):
    a, i = rng.random(300, "float32"), rng.integers(-999, 999, 99)
    x, given = xp.asarray(a), xp.asarray(i)
    assert cost(lambda: x[index(xp, given)]) == (1, 0)
    check(x[index(xp, given)], a[index(np, i)])


@pytest.mark.parametrize("kind", ["mask", "indices"])
def test_a_numpy_key_is_uploaded_again_only_if_it_has_changed(rng, cost, kind):
    a = rng.random(300, "float32")
    x, key = xp.asarray(a), rng.random(300) < 0.5 if kind == "mask" else rng.integers(1, 300, 99)
    for _ in range(2):
        assert cost(lambda: x[key]) == (1 + (kind == "mask"), 0)
        with xp.profile() as p:
            assert cost(scale, x, None, key) == (2, 0)
        assert p.bytes_to_device == 0
        check(x, scale(a, None, key))
        key[7] = not key[7]
