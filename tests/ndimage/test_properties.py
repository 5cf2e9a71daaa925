"""Every function against SciPy, on seeded random calls. NDIMAGE_DRAWS sets how many of each."""

import os
from zlib import crc32

import numpy as np
import pytest
import scipy.ndimage
from numpy.lib.stride_tricks import sliding_window_view

import clxp as xp
from tests.ndimage.draws import REALS, Draw, both, check_same, sums_exactly
from tests.support import DTYPES, FLOAT, HAS_FLOAT64, check, sample

pytestmark = pytest.mark.usefixtures("few_compiles")

DRAWS = int(os.environ.get("NDIMAGE_DRAWS", "2"))
# Without float64, the last bit of a sum cuts an integer differently.
SUMMED = DTYPES if HAS_FLOAT64 else [dtype for dtype in DTYPES if dtype.kind in "fc"]


def draws(name, dtypes, least_rank=1):
    """Yield calls on the usual dtypes of images, and then on others."""
    usual = [dtype for dtype in map(np.dtype, ("u1", "f4")) if dtype in dtypes]
    for number in range(DRAWS):
        rng = np.random.default_rng([crc32(name.encode()), number])
        dtype = usual[number] if number < len(usual) else dtypes[rng.integers(len(dtypes))]
        yield Draw(rng, dtype, least_rank)


def weights(d, shape):
    table = d.rng.normal(size=shape).astype(FLOAT) * (d.rng.random(shape) < 0.9)
    if d.sometimes(0.5):
        table = table + d.one_of(1, -1) * np.flip(table)
    is_complex = d.dtype.kind in "fc" and d.sometimes(0.2)
    return table * (1 + 2j) if is_complex else table


def along_one(d):
    table = weights(d, d.one_of(1, 2, 3, 4, 5, 7, 8, 13, 40))
    options = d.boundary() | {"axis": d.axis, "origin": d.origin(table.size)}
    return [table], options | ({"output": None} if table.dtype.kind == "c" else {})


def along_all(d):
    table = weights(d, d.box())
    options = d.boundary() | d.placed(table)
    return [table], options | ({"output": None} if table.dtype.kind == "c" else {})


def gaussian(d):
    options = {"order": d.per_axis(lambda: d.one_of(0, 0, 1, 2)), "axes": d.axes}
    sigma = d.per_axis(lambda: d.one_of(0, 0.4, 1, 2.7))
    return [sigma], d.boundary(d.per_axis(d.mode)) | options


def line_of(d):
    size = d.one_of(1, 2, 3, 6, 9, 70, 81)
    return [size], d.boundary() | {"axis": d.axis, "origin": d.origin(size)}


def box_of(d):
    sizes = [d.one_of(1, 2, 3, 3, 5, 12) for _ in range(d.count)]
    options = {"origin": [*map(d.origin, sizes)], "axes": d.axes}
    return [sizes], d.boundary(d.per_axis(d.mode)) | options


def edges(d):
    return [d.axis], d.boundary([d.mode() for _ in d.shape])


LINEAR = {
    "correlate1d": along_one,
    "convolve1d": along_one,
    "correlate": along_all,
    "convolve": along_all,
    "gaussian_filter": gaussian,
    "gaussian_filter1d": lambda d: ([1.3, d.axis, d.one_of(0, 1, 3)], d.boundary() | {"radius": 4}),
    "gaussian_laplace": lambda d: ([1.1], d.boundary(d.per_axis(d.mode)) | {"axes": d.axes}),
    "gaussian_gradient_magnitude": lambda d: ([0.8], d.boundary() | {"axes": d.axes}),
    "sobel": edges,
    "prewitt": edges,
    "laplace": lambda d: ([], d.boundary(d.per_axis(d.mode)) | {"axes": d.axes}),
    "uniform_filter1d": line_of,
    "uniform_filter": box_of,
}


@pytest.mark.parametrize("name", LINEAR)
def test_linear_filters(name):
    for d in draws(name, SUMMED):
        args, options = LINEAR[name](d)
        is_mean, to_integers = name.startswith("uniform"), options["output"] == "i4"
        if to_integers and d.dtype.kind in "fc" and (is_mean or not HAS_FLOAT64):
            options["output"] = None  # SciPy's running sum drifts.
        is_exact = sums_exactly() and not is_mean and d.dtype.kind != "c"
        check_same(*both(d, name, *args, **options), slack=0 if is_exact else 64)


def under_footprint(d, *first):
    mask = d.footprint()
    return [*first], d.boundary() | d.placed(mask) | {"footprint": mask}


def ranked(d):
    _, options = under_footprint(d)
    taps = options["footprint"].sum()
    return [int(d.rng.integers(-taps, taps))], options


def grey(d):
    args, options = d.one_of(box_of, under_footprint, under_footprint)(d)
    options |= {"output": None} if options["axes"] is None else {"output": None, "origin": 0}
    if "footprint" in options and options["axes"] is None and d.sometimes(0.5):
        options["structure"] = d.rng.integers(0, 40, options["footprint"].shape).astype(FLOAT)
    return args, options


ORDERED = {
    "minimum_filter1d": line_of,
    "maximum_filter1d": line_of,
    "minimum_filter": box_of,
    "maximum_filter": under_footprint,
    "median_filter": under_footprint,
    "rank_filter": ranked,
    "percentile_filter": lambda d: under_footprint(d, d.rng.uniform(-100, 100)),
    **dict.fromkeys(["grey_erosion", "grey_dilation", "grey_opening", "grey_closing"], grey),
    **dict.fromkeys(["white_tophat", "black_tophat", "morphological_gradient"], grey),
}


@pytest.mark.parametrize("name", ORDERED)
def test_rank_filters_and_grey_morphology(name):
    dtypes = [dtype for dtype in REALS if dtype.kind != "b" or name != "morphological_gradient"]
    # For vectors, SciPy's rank filters ignore the holes of a footprint.
    for d in draws(name, dtypes, least_rank=1 + name.startswith(("median", "rank", "percentile"))):
        args, options = ORDERED[name](d)
        check_same(*both(d, name, *args, **options), slack=4 * ("structure" in options))


@pytest.mark.parametrize(
    "kind", ["erosion", "dilation", "opening", "closing", "propagation", "fill_holes"]
)
def test_binary_morphology(kind):
    for d in draws(kind, REALS):
        is_endless = kind in ("propagation", "fill_holes")
        if is_endless:  # SciPy's fast way leaves its memory if a structure outgrows the image.
            d.axes = d.axes and tuple(sorted(d.axes))
            d.shape = tuple(max(n, 6 if d.rank < 4 else 3) + 1 for n in d.shape)
        d.image = d.values(d.shape, bool).astype(d.dtype)
        options = {"axes": d.axes}
        if d.sometimes(0.6):
            options |= d.placed(structure := d.footprint()) | {"structure": structure}
        if is_endless and "structure" in options:
            # Without its middle, a structure may move the image to and fro for ever.
            options["origin"] = 0
            structure[tuple(n // 2 for n in structure.shape)] = True
        if kind != "fill_holes":
            options["border_value"] = d.one_of(0, 1)
            options["mask"] = d.values(d.shape, bool) if d.sometimes(0.5) else None
        if not is_endless:
            counts = (1, 1, 2, 3) if "structure" in options else (1, 2, 0, 40)
            options |= {"iterations": d.one_of(*counts), "brute_force": True}
        check_same(*both(d, f"binary_{kind}", **options))


def coordinates(d):
    spans = np.reshape(d.shape, (-1, 1, 1))
    places = d.rng.uniform(-2.2, 3.2, (d.rank, 5, 19)) * spans
    return [(np.round(places * 2) / 2 if d.sometimes() else places).astype(FLOAT)], {}


def affine(d):
    matrix = d.rng.normal(size=(d.rank,) * d.one_of(1, 2)).astype(FLOAT)
    return [matrix, d.rng.normal(size=d.rank).tolist(), tuple(n + 1 for n in d.shape)], {}


RESAMPLED = {
    "map_coordinates": coordinates,
    "affine_transform": affine,
    "shift": lambda d: ([[d.one_of(0, 0.5, -1.25, 7, 30.125) for _ in d.shape]], {}),
    "zoom": lambda d: (
        [d.one_of(0.5, 1, 1.5, 2)],
        {"grid_mode": d.sometimes(0.5) and d.dtype.kind != "c"},
    ),
    "rotate": lambda d: (
        [d.one_of(90, -180, d.rng.uniform(0, 360)), d.rng.permutation(d.rank)[:2].tolist()],
        {"reshape": d.sometimes(0.5)},
    ),
}


def long_enough(d, mode):
    """SciPy 1.17's prefilter is not exact for reflection in short axes."""
    if mode in ("reflect", "grid-mirror", "nearest"):
        d.rank = min(d.rank, 2)
        d.shape = tuple(max(n, 24) for n in d.shape[: d.rank])
        d.image = d.values(d.shape, d.dtype)


@pytest.mark.parametrize("name", RESAMPLED)
@pytest.mark.parametrize("orders", [(0, 1), (2, 3, 4, 5)], ids=["plain", "smooth"])
def test_interpolation(name, orders):
    for d in draws(f"{name}{orders}", [t for t in SUMMED if t.kind != "b"], 1 + (name == "rotate")):
        # In float32, a coordinate may fall to the other side of a step or of the image's end.
        order = d.one_of(*orders) if HAS_FLOAT64 else max(d.one_of(*orders), 1)
        options = d.boundary(None if HAS_FLOAT64 else d.one_of("mirror", "grid-wrap", "nearest"))
        if order > 1:
            long_enough(d, options["mode"])
        args, more = RESAMPLED[name](d)
        is_rounded = (d.dtype if options["output"] is None else options["output"]).kind in "iu"
        if is_rounded and (order > 1 or name == "rotate" or not HAS_FLOAT64):
            options["output"] = FLOAT  # Halves fall either way by the last bit.
        options |= more | {"order": order, "prefilter": d.sometimes(0.8)}
        check_same(*both(d, name, *args, **options), slack=512)


@pytest.mark.parametrize("name", ["spline_filter", "spline_filter1d"])
def test_spline_coefficients(name):
    for d in draws(name, DTYPES):
        long_enough(d, mode := d.mode())
        axis = [d.axis % d.rank] * (name == "spline_filter1d")
        check_same(*both(d, name, d.one_of(2, 3, 4, 5), *axis, mode=mode), slack=64)


@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
def test_labels_and_their_boxes(share):
    for d in draws(f"label{share}", REALS):
        d.image = (d.rng.random(d.shape) < share).astype(d.dtype)
        links = d.rng.random((3,) * d.rank) < 0.3
        structure = d.one_of(None, np.ones_like(links), links | np.flip(links))
        (got, count), (want, wanted), note = both(d, "label", structure)
        check_same(got, want, note)
        assert (count, type(count)) == (wanted, int)
        d.image = want
        boxes, wanted, note = both(d, "find_objects", d.one_of(0, 2, count + 2))
        assert boxes == wanted, note


@pytest.mark.parametrize("share", [0.6, 0.99])
def test_distances(share):
    for d in draws(f"distance{share}", REALS):
        d.image = (d.rng.random(d.shape) < share).astype(d.dtype)
        # Ties stay ties under these.
        sampling = d.one_of(None, 2, [d.one_of(0.5, 1, 3) for _ in d.shape])
        check_same(*both(d, "distance_transform_edt", sampling), slack=0 if HAS_FLOAT64 else 2)
        check_same(*both(d, "distance_transform_edt", sampling, False, True))
        check_same(
            *both(d, "distance_transform_edt", d.rng.uniform(0.1, 9, d.rank).tolist()), slack=4
        )


@pytest.mark.parametrize(
    "name",
    [
        "sum_labels",
        "mean",
        "variance",
        "standard_deviation",
        "minimum",
        "maximum",
        "center_of_mass",
    ],
)
def test_measurements(name):
    for d in draws(name, REALS):
        d.image = abs(d.image) if name == "center_of_mass" else d.image
        step = d.one_of(1, 1, -3, 1_000_000)
        labels = (d.rng.integers(0, 6, d.shape[d.one_of(0, -1) :]) * step).astype("i4")
        labels.flat[0] = 2
        several = np.array([2, step, 99, 0, step, 5 * step])
        for args in [], [labels], [labels, 2], [labels, several], [labels.astype("f4"), several]:
            got, want, note = both(d, name, *args)
            got = xp.stack(got) if isinstance(got, tuple) else got
            # NumPy sums one object of float32 in float32.
            if d.dtype == "f4" and got.dtype == "f8" and len(args) < 2 + (np.ndim(args[-1:]) < 2):
                got, want = got.astype("f4"), np.asarray(want, "f4")
            check_same(got, want, note, slack=0 if name in ("minimum", "maximum") else 256)


@pytest.mark.parametrize(
    ("dtype", "shape", "box"),
    [
        ("f4", (900,), (301,)),
        ("i2", (150, 3), (130, 1)),
        ("u1", (2, 90), (1, 200)),
        (FLOAT, (500,), (401,)),
    ],
)
def test_ranks_over_long_runs(rng, dtype, shape, box):
    a, taps = sample(rng, shape, dtype), max(box)
    windows = sliding_window_view(np.pad(a, [(n // 2, (n - 1) // 2) for n in box], "wrap"), box)
    rank = int(rng.integers(1, taps - 1))
    want = np.sort(windows.reshape(*shape, -1))[..., rank]
    check(xp.ndimage.rank_filter(xp.asarray(a), rank, box, mode="wrap"), want)


@pytest.mark.parametrize("size", [80, 256, 4099])
def test_means_and_extremes_over_long_runs(rng, size):
    a = rng.integers(0, 2**15, (5000, 2)).astype("f4")
    for name in "uniform_filter1d", "maximum_filter1d":
        got = getattr(xp.ndimage, name)(xp.asarray(a), size, 0)
        check_same(got, getattr(scipy.ndimage, name)(a, size, 0), name, slack=16 * ("uni" in name))


def test_holes_under_a_large_structure(rng):
    a = scipy.ndimage.uniform_filter(rng.random((60, 70)), 9) < 0.52
    want = scipy.ndimage.binary_fill_holes(a, np.ones((7, 7)))
    assert a.sum() < want.sum() < a.size
    check(xp.ndimage.binary_fill_holes(xp.asarray(a), np.ones((7, 7))), want)


@pytest.mark.parametrize("name", ["binary_dilation", "grey_dilation"])
def test_an_origin_is_mirrored_by_the_order_of_axes_as_given(rng, name):
    image, box = rng.random((5, 3, 6)) < 0.1, np.array([[1, 0, 1], [1, 1, 0]], bool)
    options = {"structure" if name == "binary_dilation" else "footprint": box, "axes": (2, 0)}
    options["origin"] = (0, 1)
    want = getattr(scipy.ndimage, name)(image, **options)
    check(getattr(xp.ndimage, name)(xp.asarray(image), **options), want)


@pytest.mark.parametrize("order", range(6))
def test_a_mask_that_is_moved_by_whole_elements_loses_none(rng, order):
    mask = rng.random((20, 23, 9)) < 0.6
    x, options = xp.asarray(mask), {"order": order, "mode": "grid-wrap"}
    check(xp.ndimage.shift(x, (1, -2, 0), **options), np.roll(mask, (1, -2), (0, 1)))
    check(xp.ndimage.rotate(x, 90, **options), np.rot90(mask))


def test_a_mask_between_its_elements_is_cut_as_in_scipy(rng):
    mask = rng.random((30, 33)) < 0.6
    check(xp.ndimage.shift(xp.asarray(mask), 0.3), scipy.ndimage.shift(mask, 0.3))


@pytest.mark.parametrize(("own", "asked"), [("u8", "i8"), ("i8", "u8")])
@pytest.mark.parametrize("others", [[], [-1, 7]], ids=["close", "far"])
def test_wide_labels_match_an_index_of_the_other_sign_exactly(own, asked, others):
    labels = np.array([2**60, 2**60 + 1, 2**60 + 2, -1]).astype(own)
    index = np.array([2**60 + 2, 2**60, 2**60 + 1, *others]).astype(asked)
    got = xp.ndimage.sum_labels(xp.asarray([1, 10, 100, 1000]), xp.asarray(labels), index)
    check(got, np.array([100, 1, 10] + [0] * len(others), FLOAT))
