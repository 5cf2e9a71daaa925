"""Cutting an array into views."""

from __future__ import annotations

from itertools import accumulate, pairwise
from typing import Any, SupportsIndex

from clxp._conversion.operands import Values, array_of
from clxp._core.array import Array
from clxp._layout import as_axis, as_indices
from clxp._manipulation.shapes import ndim
from clxp._manipulation.views import sliced

__all__ = ["array_split", "dsplit", "hsplit", "split", "vsplit"]


def _parts(x: Array, given: Any, axis: SupportsIndex, *, equal: bool) -> list[Array]:
    axis = as_axis(axis, x.ndim)
    if ndim(given):
        cuts = [0, *as_indices(given, "indices_or_sections"), x.shape[axis]]
    elif (sections := int(given)) > 0:
        length, longer = divmod(x.shape[axis], sections)
        if equal and x.shape[axis] % given:
            raise ValueError(f"a length of {x.shape[axis]} has no {given} equal sections")
        cuts = [0, *accumulate([length + (k < longer) for k in range(sections)])]
    else:
        raise ValueError(f"the number of sections must be positive, got {given}")
    return [sliced(x, axis, start, stop) for start, stop in pairwise(cuts)]


def array_split(ary: Values, indices_or_sections: Values, axis: SupportsIndex = 0) -> list[Array]:
    """Like `split`, but the sections may differ in length by one. The longer ones come first."""
    return _parts(array_of(ary), indices_or_sections, axis, equal=False)


def split(ary: Values, indices_or_sections: Values, axis: SupportsIndex = 0) -> list[Array]:
    """Return views of a number of equal sections, or of the parts between indices."""
    return _parts(array_of(ary), indices_or_sections, axis, equal=True)


def hsplit(ary: Values, indices_or_sections: Values) -> list[Array]:
    """Split along the second axis, or along the only one of a vector."""
    x = array_of(ary)
    return split(x, indices_or_sections, int(x.ndim > 1))


def vsplit(ary: Values, indices_or_sections: Values) -> list[Array]:
    """Split an array of at least two axes along the first."""
    if (x := array_of(ary)).ndim < 2:
        raise ValueError(f"vsplit needs at least 2 dimensions, got shape {x.shape}")
    return split(x, indices_or_sections)


def dsplit(ary: Values, indices_or_sections: Values) -> list[Array]:
    """Split along the third axis."""
    return split(ary, indices_or_sections, 2)
