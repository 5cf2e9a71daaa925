"""Views whose elements may overlap."""

from __future__ import annotations

from clxp._conversion.operands import Values, array_of
from clxp._core.array import Array
from clxp._layout import Axes, ShapeLike, as_axis, as_indices
from clxp._manipulation.reinterpreting import as_strided

__all__ = ["as_strided", "sliding_window_view"]


def sliding_window_view(
    x: Values,
    window_shape: ShapeLike,
    axis: Axes | None = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> Array:
    """Return a view of every window over some axes, or all. New last axes run through a window.

    Unlike in NumPy, `writeable=True` raises if the windows overlap.
    """
    x, window = array_of(x), as_indices(window_shape, "window_shape")
    given = range(x.ndim) if axis is None else as_indices(axis, "axis")
    axes = [as_axis(along, x.ndim) for along in given]
    if len(window) != len(axes):
        raise ValueError(f"window_shape {window} needs one length for each of {len(axes)} axes")
    shape, strides = list(x.shape), x.strides
    for along, length in zip(axes, window, strict=True):
        if not 0 <= length <= shape[along]:
            raise ValueError(f"a window of {window} does not fit shape {x.shape}")
        shape[along] -= length - 1
    steps = (*strides, *[strides[along] for along in axes])
    return as_strided(x, (*shape, *window), steps, writeable=writeable)
