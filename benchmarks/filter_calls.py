"""Calls of `ndimage` and `signal`, as programs make them. Each runs on any library's module."""

from collections.abc import Callable
from functools import cached_property
from math import prod
from typing import Any, Final, TypeAlias

import numpy as np
import scipy.signal

from benchmarks.workloads import Array, Namespace

Call: TypeAlias = Callable[[Namespace, "Inputs"], Any]


class Inputs:
    """The arrays of one shape that the calls share. Each is made on first use, and kept."""

    def __init__(self, xp: Namespace, ndimage: Namespace, shape: tuple[int, ...]) -> None:
        self.xp, self._ndimage, self.shape, self.rank = xp, ndimage, shape, len(shape)

    def table(self, values: Any) -> Array:
        """Return weights or a footprint where the library wants them."""
        return self.xp.asarray(values)

    @cached_property
    def image(self) -> Array:
        return self.xp.random.default_rng(0).random(self.shape, dtype=np.float32)

    @cached_property
    def bytes(self) -> Array:
        return (self.image * 256).astype(np.uint8)

    @cached_property
    def smooth(self) -> Array:
        blurred = self._ndimage.gaussian_filter(self.image, 3)
        return (blurred - blurred.mean()) / blurred.std()

    @cached_property
    def blobs(self) -> Array:
        return self.smooth > 1

    @cached_property
    def noise(self) -> Array:
        """About where its groups begin to reach across."""
        return self.image < (0.59 if self.rank == 2 else 0.31)

    @cached_property
    def spiral(self) -> Array:
        """One path that winds inwards, in each plane."""
        rows, columns = self.shape[-2:]
        y, x = self.xp.arange(rows)[:, None], self.xp.arange(columns)
        least = self.xp.minimum
        ring = least(least(y, rows - 1 - y), least(x, columns - 1 - x))
        plane = (ring % 2 == 0) ^ ((y == x + 1) & (x == ring))
        return self.xp.broadcast_to(plane, self.shape).copy()

    @cached_property
    def labels(self) -> Array:
        return self._ndimage.label(self.blobs)[0]

    @cached_property
    def index(self) -> Array:
        return self.xp.arange(1, int(self.labels.max()) + 1)

    @cached_property
    def places(self) -> Array:
        grid = self.xp.indices(self.shape, dtype=np.float32)
        return grid + 3 * self.xp.sin(grid[::-1] / 20)

    @cached_property
    def small(self) -> Array:
        return self.table(np.random.default_rng(1).random((3,) * self.rank, np.float32))

    @cached_property
    def large(self) -> Array:
        side = 9 if self.rank == 2 else 5
        return self.table(np.random.default_rng(2).random((side,) * self.rank, np.float32))

    @cached_property
    def taps(self) -> Array:
        return self.table(scipy.signal.firwin(31, 0.2).astype(np.float32))

    @cached_property
    def ball(self) -> Array:
        radius = 4 if self.rank == 2 else 2
        steps = np.indices((2 * radius + 1,) * self.rank) - radius
        return self.table((steps**2).sum(0) <= radius**2)

    @cached_property
    def matrix(self) -> Array:
        return self.table(np.eye(self.rank) * 0.93 + 0.051)

    @cached_property
    def ratio(self) -> tuple[Array, ...]:
        return tuple(map(self.table, scipy.signal.butter(4, 0.2)))

    @cached_property
    def sections(self) -> Array:
        return self.table(scipy.signal.butter(6, 0.1, output="sos"))

    @property
    def vector(self) -> Array:
        return self.image.reshape(prod(self.shape))


def segmented(nd: Namespace, x: Inputs) -> Array:
    """Blur, gradient, threshold, opening, labelling and sizes."""
    blurred = nd.gaussian_filter(x.image, 2)
    slopes = [nd.sobel(blurred, axis) for axis in range(x.rank)]
    steep = x.xp.sqrt(sum([slope * slope for slope in slopes[1:]], slopes[0] * slopes[0])) > 0.17
    labels, _ = nd.label(nd.binary_opening(steep))
    return x.xp.bincount(labels.ravel())


NDIMAGE: Final[dict[str, Call]] = {
    "correlate_small": lambda nd, x: nd.correlate(x.image, x.small),
    "convolve_large": lambda nd, x: nd.convolve(x.image, x.large),
    "convolve1d": lambda nd, x: nd.convolve1d(x.image, x.taps, axis=0),
    "gaussian_filter": lambda nd, x: nd.gaussian_filter(x.image, 2),
    "gaussian_bytes": lambda nd, x: nd.gaussian_filter(x.bytes, 5),
    "gaussian_gradient": lambda nd, x: nd.gaussian_gradient_magnitude(x.image, 1.5),
    "uniform_filter": lambda nd, x: nd.uniform_filter(x.image, 9),
    "sobel": lambda nd, x: nd.sobel(x.image),
    "laplace": lambda nd, x: nd.laplace(x.image),
    "maximum_filter": lambda nd, x: nd.maximum_filter(x.image, 7),
    "median_3": lambda nd, x: nd.median_filter(x.image, 3),
    "median_5_bytes": lambda nd, x: nd.median_filter(x.bytes, 5),
    "percentile_ball": lambda nd, x: nd.percentile_filter(x.image, 20, footprint=x.ball),
    "binary_erosion": lambda nd, x: nd.binary_erosion(x.blobs),
    "binary_closing_ball": lambda nd, x: nd.binary_closing(x.blobs, x.ball),
    "grey_dilation_ball": lambda nd, x: nd.grey_dilation(x.image, footprint=x.ball),
    "white_tophat": lambda nd, x: nd.white_tophat(x.bytes, 15),
    "binary_fill_holes": lambda nd, x: nd.binary_fill_holes(x.blobs),
    "distance_transform": lambda nd, x: nd.distance_transform_edt(~x.blobs),
    "spline_filter": lambda nd, x: nd.spline_filter(x.image),
    "map_coordinates": lambda nd, x: nd.map_coordinates(x.smooth, x.places, order=1),
    "affine_transform": lambda nd, x: nd.affine_transform(x.smooth, x.matrix),
    "shift": lambda nd, x: nd.shift(x.smooth, 2.3, order=1, mode="nearest"),
    "zoom": lambda nd, x: nd.zoom(x.smooth, 1.25),
    "rotate": lambda nd, x: nd.rotate(x.smooth, 17, reshape=False, order=1),
    "label_blobs": lambda nd, x: nd.label(x.blobs)[0],
    "label_noise": lambda nd, x: nd.label(x.noise)[0],
    "label_spiral": lambda nd, x: nd.label(x.spiral)[0],
    "find_objects": lambda nd, x: nd.find_objects(x.labels),
    "sum_labels": lambda nd, x: nd.sum_labels(x.image, x.labels, x.index),
    "variance": lambda nd, x: nd.variance(x.image, x.labels, x.index),
    "maximum": lambda nd, x: nd.maximum(x.image, x.labels, x.index),
    "center_of_mass": lambda nd, x: nd.center_of_mass(x.image, x.labels, x.index),
    "pipeline": segmented,
}
#: These run on the image alone.
SIGNAL: Final[dict[str, Call]] = {
    "convolve": lambda sg, x: sg.convolve(x.vector, x.taps, "same"),
    "correlate": lambda sg, x: sg.correlate(x.vector, x.vector[:4096], "valid"),
    "convolve2d": lambda sg, x: sg.convolve2d(x.image, x.small, "same", "symm"),
    "correlate2d": lambda sg, x: sg.correlate2d(x.image, x.large, "valid"),
    "fftconvolve": lambda sg, x: sg.fftconvolve(x.image, x.image[:63, :63], "same"),
    "medfilt": lambda sg, x: sg.medfilt(x.vector, 7),
    "lfilter": lambda sg, x: sg.lfilter(*x.ratio, x.vector),
    "sosfilt": lambda sg, x: sg.sosfilt(x.sections, x.vector),
    "sosfiltfilt": lambda sg, x: sg.sosfiltfilt(x.sections, x.image),
    "resample_poly": lambda sg, x: sg.resample_poly(x.vector, 2, 3),
    "welch": lambda sg, x: sg.welch(x.vector, nperseg=1024)[1],
    "spectrogram": lambda sg, x: sg.spectrogram(x.vector)[2],
}
