"""Overrides of `numpy.fft`."""

from __future__ import annotations

from typing import Any

from clxp import fft
from clxp._core.array import Array
from clxp._interop.numpy.overrides import array, deliver, implements, supported
from clxp._layout import as_axis


def _along_one_axis(name: str) -> None:
    @implements(f"fft.{name}")
    def transform(
        a: Array, n: Any = None, axis: int = -1, norm: Any = None, out: Any = None
    ) -> Array:
        function = getattr(fft, name)
        return deliver(function(a, n=n, axis=axis, norm=norm or "backward"), out)


def _along_axes(name: str) -> None:
    @implements(f"fft.{name}n")
    def transform(
        a: Array, s: Any = None, axes: Any = None, norm: Any = None, out: Any = None
    ) -> Array:
        supported(s is None or axes is not None, "s= without axes=")
        if axes is not None:
            distinct = {as_axis(axis, array(a).ndim) for axis in axes}
            supported(len(distinct) == len(axes) > 0, "repeated axes, or none")
        function = getattr(fft, f"{name}n")
        return deliver(function(a, s=s, axes=axes, norm=norm or "backward"), out)

    @implements(f"fft.{name}2")
    def of_planes(a: Array, s: Any = None, axes: Any = (-2, -1), *args: Any, **more: Any) -> Array:
        return transform(a, s, axes, *args, **more)


for _name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
    _along_one_axis(_name)
for _name in ("fft", "ifft", "rfft", "irfft"):
    _along_axes(_name)

implements("fft.fftshift")(lambda x, axes=None: fft.fftshift(x, axes=axes))
implements("fft.ifftshift")(lambda x, axes=None: fft.ifftshift(x, axes=axes))
