"""`clxp.floating` and its kin: NumPy's classes of scalars, with clxp's scalars as instances too."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from clxp._core.array import Array

__all__ = [
    "complexfloating",
    "floating",
    "generic",
    "inexact",
    "integer",
    "number",
    "signedinteger",
    "unsignedinteger",
]


class _Kind(type):
    """Stands for its base, one of NumPy's classes. Libraries accept only a subclass of those."""

    def __instancecheck__(cls, value: object) -> bool:
        if type(value) is Array:
            return value._is_scalar and issubclass(value.dtype.type, cls)
        return isinstance(value, cls.__bases__)

    def __subclasscheck__(cls, other: Any) -> bool:
        # `clxp.float32` passes for a dtype.
        return issubclass(other.type if isinstance(other, np.dtype) else other, cls.__bases__)

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is cls.__base__

    def __hash__(cls) -> int:
        return hash(cls.__base__)


@cache
def kind_of(name: str) -> type:
    """Return the class that stands for NumPy's of this name."""
    model = getattr(np, name)
    return _Kind(name, (model,), {"__module__": "clxp", "__doc__": model.__doc__})


if TYPE_CHECKING:
    from numpy import (
        complexfloating,
        floating,
        generic,
        inexact,
        integer,
        number,
        signedinteger,
        unsignedinteger,
    )
else:
    globals().update({name: kind_of(name) for name in __all__})
