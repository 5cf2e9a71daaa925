"""Twins of `numpy.fft`."""

from __future__ import annotations

from typing import Any

import clxp
from clxp._array import Array
from clxp._layout import as_axis
from clxp._numpy.twins import array, deliver, supported, twin


def _along_one_axis(name: str) -> None:
    @twin(f"fft.{name}")
    def transform(
        a: Array, n: Any = None, axis: int = -1, norm: Any = None, out: Any = None
    ) -> Array:
        function = getattr(clxp.fft, name)
        return deliver(function(a, n=n, axis=axis, norm=norm or "backward"), out)


def _along_axes(name: str) -> None:
    @twin(f"fft.{name}n")
    def transform(
        a: Array, s: Any = None, axes: Any = None, norm: Any = None, out: Any = None
    ) -> Array:
        supported(s is None or axes is not None, "s= without axes=")
        if axes is not None:
            distinct = {as_axis(axis, array(a).ndim) for axis in axes}
            supported(len(distinct) == len(axes) > 0, "repeated axes, or none")
        function = getattr(clxp.fft, f"{name}n")
        return deliver(function(a, s=s, axes=axes, norm=norm or "backward"), out)

    @twin(f"fft.{name}2")
    def of_planes(a: Array, s: Any = None, axes: Any = (-2, -1), *args: Any, **more: Any) -> Array:
        return transform(a, s, axes, *args, **more)


for _name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
    _along_one_axis(_name)
for _name in ("fft", "ifft", "rfft", "irfft"):
    _along_axes(_name)

twin("fft.fftshift")(lambda x, axes=None: clxp.fft.fftshift(x, axes=axes))
twin("fft.ifftshift")(lambda x, axes=None: clxp.fft.ifftshift(x, axes=axes))
