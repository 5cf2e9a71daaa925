"""Signatures, outputs, errors, and images that are empty or not finite."""

import inspect

import numpy as np
import pytest
import scipy.ndimage
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal

import clxp as xp
from tests.calls import agree, lines
from tests.ndimage.draws import outcome
from tests.process import output_of
from tests.support import check

pytestmark = pytest.mark.usefixtures("few_compiles")


def names(module, array, rng):
    a = rng.integers(0, 9, (6, 7)).astype("f4")
    operands = {"a": a, "out": np.full_like(a, 77), "labels": a.astype("i4"), "z": a * 1j}
    return vars(module) | {"np": np} | {name: array(own) for name, own in operands.items()}


def test_signatures_are_scipys():
    def parameters(function):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()
        ]

    for name in xp.ndimage.__all__:
        assert parameters(getattr(xp.ndimage, name)) == parameters(getattr(scipy.ndimage, name))


def test_scipy_is_not_imported():
    program = "import sys, clxp.ndimage, clxp.signal; print('scipy' in sys.modules)"
    assert output_of("-c", program).strip() == "False"


BAD = """
correlate(a, [1, 2], out) | correlate(a, np.ones((3, 3)), out, origin=2)
correlate1d(a, [], 0, out) | correlate1d(a, [1], 2, out)
convolve(a, np.ones((3, 3)), out, ["wrap", "wrap"]) | sobel(a, 0, out, "odd")
correlate(a, np.ones((3, 3)), out[1:]) | correlate(z, np.ones((3, 3)), out)
sobel(a, 0, out, cval=1j) | gaussian_filter(a, [1, 2, 3], 0, out)
gaussian_filter(a, 1, [0, -1], out) | sobel(a, 0, z)
gaussian_filter(a, 1, 0, out, ["wrap", "odd"]) | gaussian_filter(a, 1, 0, out, radius=[2, 1.5])
gaussian_filter(a, 1, 0, out, axes=(0, 0)) | uniform_filter(a, 3, out, axes=(2,))
sobel(a, 0, "U3") | uniform_filter1d(a, 0, 0, out) | uniform_filter(a, 3, out, origin=[0, 2])
median_filter(a, output=out) | median_filter(z, 3) | rank_filter(a, 9, 3, output=out)
rank_filter(a, 1.5, 3, output=out) | percentile_filter(a, 101, 3, output=out)
minimum_filter(a, footprint=np.zeros((3, 3)), output=out) | grey_erosion(a, output=out)
grey_opening(a, (3, 3, 3), output=out) | binary_erosion(a, [1], output=out)
binary_erosion(a, iterations=1.5, output=out) | binary_dilation(a, mask=a[1:], output=out)
binary_opening(a, origin=5, output=out) | binary_erosion(a, output=z)
label(a, np.ones((2, 2)), out) | label(a, [1, 1, 1], out) | label(a, np.tri(3), out)
label(a, output=out[1:]) | find_objects(a) | label(np.indices((30, 30)).sum(0) % 2, output="i1")
shift(a, 1, out, 6) | shift(a, [1, 2, 3], out) | shift(a, 1, out, mode="odd") | zoom(a, 2, out)
rotate(a, 9, (0, 2), False, out) | rotate(a[0], 9)
affine_transform(a, np.eye(3)[::-1], output=out) | affine_transform(a, np.ones((1, 2)), output=out)
map_coordinates(a, a) | map_coordinates(a, z[:2]) | spline_filter(a, 1, out)
minimum(a, labels, 99) | distance_transform_edt(a, return_distances=False)
distance_transform_edt(a, distances=labels) | distance_transform_edt(a, [1, 2, 3])
sum_labels(a, labels[1:]) | sum_labels(z, labels, [1, 2])
"""


@pytest.mark.parametrize("line", lines(BAD))
def test_a_bad_argument_raises_scipys_error_and_writes_nothing(rng, line):
    with pytest.raises(
        (AssertionError, LookupError, RuntimeError, TypeError, ValueError)
    ) as wanted:
        outcome(eval, line, names(scipy.ndimage, np.asarray, rng))
    own = names(xp.ndimage, xp.asarray, rng)
    with pytest.raises(wanted.type):
        eval(line, own)
    assert (own["out"] == 77).all()


IN_PLACE = """
correlate(a, np.ones((3, 3)), a) | gaussian_filter(a, 1, 0, a) | median_filter(a, 3, output=a)
binary_dilation(a > 7, output=a) | sobel(a, 0, a[::-1]) | white_tophat(a + 0, 3, output=a)
shift(a + 0, 1, a, 1) | label(a > 4, output=a) | uniform_filter(a[:, ::2] + 0, 3, a[:, ::2])
"""


@pytest.mark.parametrize("line", lines(IN_PLACE))
def test_an_output_may_be_the_input_or_a_view(line):
    own = names(xp.ndimage, xp.asarray, np.random.default_rng(0))
    theirs = names(scipy.ndimage, np.asarray, np.random.default_rng(0))
    earlier, before = own["a"] + 0, theirs["a"].copy()
    eval(line, own)
    eval(line.replace("(a,", "(a + 0,"), theirs)
    agree(own["a"], theirs["a"])
    check(earlier, before)


def test_an_output_on_the_host_is_refused():
    with pytest.raises(TypeError, match="output must be a clxp array"):
        xp.ndimage.sobel(xp.ones((3, 3)), output=np.zeros((3, 3)))


IDLE = """
gaussian_filter(a, 0) | uniform_filter(a, 1) | zoom(a, 1) | laplace(a, axes=())
median_filter(a, 1) | binary_erosion(mask, [[1]]) | binary_opening(mask, [[1]])
spline_filter1d(a, 1, output="f4")
"""


@pytest.mark.parametrize("line", lines(IDLE))
def test_a_filter_that_changes_nothing_gives_a_copy(line):
    a, mask = xp.ones((3, 3), "f4"), xp.ones((3, 3), bool)
    eval(line, vars(xp.ndimage) | {"a": a, "mask": mask})[...] = 0
    assert a.all()
    assert mask.all()


ANY_SHAPE = """
gaussian_filter(a, 1) | median_filter(a, 3) | binary_closing(a) | binary_fill_holes(a) | label(a)[0]
grey_opening(a, 3) | distance_transform_edt(a) | sum_labels(a, a) | spline_filter(a) | laplace(a)
"""


@pytest.mark.parametrize("line", lines(ANY_SHAPE))
@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (1, 1)], ids=str)
def test_images_with_one_element_or_none(line, shape):
    a = np.ones(shape, "f4")
    want = outcome(eval, line, vars(scipy.ndimage) | {"a": a})
    agree(eval(line, vars(xp.ndimage) | {"a": xp.asarray(a)}), want)


NOT_FINITE = """
correlate(a, np.eye(3)) | correlate(a, np.eye(7)) | correlate1d(a, [1, 0, 2]) | sobel(a)
gaussian_filter(a, 0.5, mode="constant", cval=np.nan) | shift(a, 0.5, order=1, cval=np.inf)
map_coordinates(a, [[1, np.nan, np.inf, -1e30], [1, 1, 1, 1]], order=0, cval=7)
"""


@pytest.mark.parametrize("line", lines(NOT_FINITE))
def test_nan_and_infinity_spread_as_in_scipy(rng, line):
    a = rng.random((12, 20), "f4")
    a[3, 4], a[9, 15] = np.nan, np.inf
    want = eval(line, vars(scipy.ndimage) | {"a": a, "np": np})
    agree(eval(line, vars(xp.ndimage) | {"a": xp.asarray(a), "np": np}), want)


@pytest.mark.parametrize("side", [3, 6, 12])
@pytest.mark.parametrize("rank", [0, 2, 7, -2, -1])
def test_nan_ranks_above_all_numbers(rng, side, rank):
    a = rng.normal(size=(12, 20)).astype("f4")
    a[rng.random(a.shape) < 0.05], a[:3, :3], a[7, 7] = -np.nan, np.nan, -np.inf
    windows = sliding_window_view(
        np.pad(a, (side // 2, (side - 1) // 2), "symmetric"), (side, side)
    )
    want = np.sort(windows.reshape(*a.shape, -1))[..., rank]
    assert_array_equal(xp.asnumpy(xp.ndimage.rank_filter(xp.asarray(a), rank, side)), want)


@pytest.mark.parametrize(
    "mode", ["reflect", "mirror", "wrap", "grid-wrap", "nearest", "grid-constant"]
)
def test_no_coordinate_reads_outside_the_image(mode):
    places = np.array([[np.nan, np.inf, -np.inf, 1e30, -1e30, 2.0**31, -(2.0**33)]] * 2, "f4")
    got = xp.ndimage.map_coordinates(xp.full((4, 5), 3, "f4"), places, mode=mode, cval=3)
    agree(got, np.full(7, 3, "f4"))


def test_float16_is_filtered_as_float32(rng):
    a = rng.random((9, 20)).astype("f2")
    for name in "gaussian_filter", "median_filter", "grey_opening", "shift":
        want = getattr(scipy.ndimage, name)(a.astype("f4"), 3).astype("f2")
        agree(getattr(xp.ndimage, name)(xp.asarray(a), 3), want, ulps=1)


def test_integers_round_and_saturate_when_resampled():
    step = np.repeat(np.array([0, 255, 0], "u1"), 7)
    want = scipy.ndimage.shift(step, 0.3, mode="mirror")
    assert scipy.ndimage.shift(step, 0.3, "f8", mode="mirror").max() > 256
    check(xp.ndimage.shift(xp.asarray(step), 0.3, mode="mirror"), want)


def test_positions_past_32_bits_give_the_same(rng, monkeypatch):
    monkeypatch.setattr("clxp.ndimage._neighbours._NARROW_REACH", 0)
    a = rng.random((11, 23), "f4")
    agree(xp.ndimage.sobel(xp.asarray(a)), scipy.ndimage.sobel(a))
    monkeypatch.setattr("clxp.ndimage._components._MOST_NARROW", 0)
    if xp.default_device()._backend.limits.has_long_atomics:
        check(xp.ndimage.label(xp.asarray(a > 0.5))[0], scipy.ndimage.label(a > 0.5)[0])
    else:
        with pytest.raises(xp.UnsupportedError, match="64-bit atomics"):
            xp.ndimage.label(xp.asarray(a > 0.5))


NARROW_SCALARS = """
percentile_filter(a, np.uint8(50), 3) | zoom(a[:5, :5], np.float32(0.7), order=0)
gaussian_filter(a.astype("f4"), np.float32(1.7), 1) | percentile_filter(a, np.float32(33.333333), 3)
"""


@pytest.mark.parametrize("line", lines(NARROW_SCALARS))
def test_narrow_numpy_scalars_count_as_in_scipy(rng, line):
    a = rng.integers(0, 256, (9, 12), "u1")
    want = eval(line, vars(scipy.ndimage) | {"a": a, "np": np})
    agree(eval(line, vars(xp.ndimage) | {"a": xp.asarray(a), "np": np}), want, ulps=16)


WITHOUT_FLOAT64 = """
zoom(ones, 0.75, order=1) | zoom(ones[:30], 1.5, mode="wrap") | shift(labels, 1, order=0, cval=-2.5)
affine_transform(ones[:64], [0.7], output_shape=(91,), order=1) | zoom(labels, 2, order=0)
minimum_filter(labels, 3, mode="constant", cval=1e300)
"""


@pytest.mark.parametrize("line", lines(WITHOUT_FLOAT64))
def test_ends_and_large_labels_survive_without_float64(device_with, line):
    operands = {
        "ones": np.linspace(1, 2, 480, dtype="f4"),
        "labels": np.arange(9, dtype="i4") + 2**24,
    }
    device = device_with(CLXP_DISABLE_FLOAT64="1", CLXP_FUSION="auto")
    own = {name: xp.asarray(a, device=device) for name, a in operands.items()}
    agree(eval(line, vars(xp.ndimage) | own), eval(line, vars(scipy.ndimage) | operands))
