"""NumPy's assertions. Those that know an array only by its class get host copies."""

from __future__ import annotations

from typing import Any

from numpy import testing as _testing
from numpy.testing import *  # noqa: F403

from clxp._conversion.to_numpy import asnumpy
from clxp._core.array import Array

__all__ = _testing.__all__


def _on_host(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _on_host(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [*map(_on_host, value)]
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, Array):
        return asnumpy(value)[()] if value._is_scalar else asnumpy(value)
    return value


def assert_equal(actual: Any, desired: Any, *args: Any, **options: Any) -> None:  # type: ignore[no-redef]
    """Compare numbers, arrays, or lists, tuples and dictionaries of them."""
    _testing.assert_equal(_on_host(actual), _on_host(desired), *args, **options)


def assert_almost_equal(actual: Any, desired: Any, *args: Any, **options: Any) -> None:  # type: ignore[no-redef]
    """Compare numbers or arrays to a number of decimals."""
    _testing.assert_almost_equal(_on_host(actual), _on_host(desired), *args, **options)
