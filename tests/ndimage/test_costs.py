"""Launches, compiles and transfers."""

import gc

import numpy as np
import pytest
import scipy.ndimage

import clxp as xp
from clxp._core.replay import Tape
from tests.calls import agree, lines


@pytest.fixture
def device(device_with):
    return device_with(CLXP_FUSION="always", CLXP_IMPLICIT_TRANSFER="raise")


def run(line, device, **operands):
    """Require SciPy's result of a line. Return the profile of clxp's."""
    names = {k: xp.asarray(a, device=device).finish() for k, a in operands.items() if k != "host"}
    host = {"host": operands.get("host")}
    with xp.profile() as profile:
        got = eval(line, vars(xp.ndimage) | {"np": xp} | names | host).finish()
    agree(got, eval(line, vars(scipy.ndimage) | {"np": np} | operands))
    return profile


FUSED = """
np.hypot(sobel(a, 0), sobel(a, 1)) > 50.5 | sobel(a * 2 + 1) | a - uniform_filter(a[::-1] / 4)
binary_erosion(a > 20) & (a < 90) | median_filter(a.astype("u1"), 3) * 2 | correlate(a + a[0], host)
laplace(a - a[3, 4]) + a | shift(a, 0.5, order=1) - a | abs(gaussian_filter1d(a, 3) - a)
"""


@pytest.mark.parametrize("line", lines(FUSED))
def test_a_small_filter_shares_one_kernel_with_the_work_around_it(rng, device, line):
    a = rng.integers(0, 100, (60, 70)).astype("f4")
    profile = run(line, device, a=a, host=rng.normal(size=(3, 3)))
    assert profile.kernels == 1
    assert profile.peak_bytes < 1.5 * a.nbytes


def test_a_costly_source_is_stored_once(rng, device):
    profile = run("sobel(np.exp(np.sin(a)))", device, a=rng.random((60, 70), "f4"))
    assert profile.kernels == 2


@pytest.mark.parametrize(
    ("line", "first", "others"),
    [
        ("gaussian_filter(a, host)", 0.5, [0.3, 1.0, 2.5, 30]),
        ("gaussian_gradient_magnitude(a, host)", 1.0, [4]),
        ("correlate1d(a, host)", [1, 2, 1], [[1, 0, -1], [0.5, 0, 0], [3, 1, 4]]),
        ("convolve(a, host)", np.ones((3, 3)), [np.eye(3), np.arange(9).reshape(3, 3)]),
        ("convolve(a, host)", np.ones((7, 7)), [np.eye(7), np.zeros((7, 7)), np.ones((9, 11))]),
        ("rotate(a, host, reshape=False, mode='mirror')", 10, [0, 133.5]),
    ],
    ids=["sigma", "gradient", "vector", "small", "large", "angle"],
)
def test_new_numbers_compile_nothing(rng, device, line, first, others):
    a = rng.random((60, 70), "f4")
    run(line, device, a=a, host=first)
    assert [run(line, device, a=a, host=own).compiles for own in others] == [0] * len(others)


ON_THE_DEVICE = """
correlate(a, a[:9, :9]) | convolve1d(a, a[0]) | median_filter(a, footprint=a[:9, :9] > 0.5)
grey_dilation(a, footprint=a[:9, :9] > 0.5, structure=a[:9, :9])
binary_opening(a > 0.1, a[:7, :7] > 0.8) | binary_fill_holes(a > 0.4) | label(a > 0.5)[0]
distance_transform_edt(a > 0.1) | zoom(a, 1.5) | mean(a, labels, labels[0])
maximum(a, labels, labels[0]) | center_of_mass(a, labels, 3)[0].astype("f4")
"""


@pytest.mark.parametrize("line", lines(ON_THE_DEVICE))
def test_no_call_downloads_more_than_a_few_bytes(rng, auto, line):
    labels = rng.integers(0, 50, (30, 40), "i4")
    assert run(line, auto, a=rng.random((30, 40), "f4"), labels=labels).bytes_to_host <= 16


def test_labelling_a_spiral_takes_as_many_launches_at_any_size(device):
    counts = []
    for side in 33, 257:
        y, x = np.indices((side, side))
        ring = np.minimum(np.minimum(y, x), side - 1 - np.maximum(y, x))
        spiral = (ring % 2 == 0) ^ ((y == x + 1) & (x == ring))
        assert scipy.ndimage.label(spiral)[1] == 1
        counts.append(run("label(a)[0]", device, a=spiral).kernels)
    assert max(counts) <= 9


def test_a_sweep_over_a_number_keeps_few_of_its_tapes(device):
    def recorded_steps():
        return sum(len(own.steps or ()) for own in gc.get_objects() if type(own) is Tape)

    volume, most = xp.ones((4, 4, 4), device=device).finish(), 70_000
    before = recorded_steps()
    xp.ndimage.sobel(volume, mode="constant", cval=-1)
    for cval in range(2 * most // (recorded_steps() - before)):
        xp.ndimage.sobel(volume, mode="constant", cval=cval)
    assert recorded_steps() - before < most
