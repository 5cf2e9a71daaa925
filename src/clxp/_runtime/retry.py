"""Trying once more when memory runs out.

NVIDIA's driver may find a buffer's memory only at its first use, so launches, copies and mappings
can fail as allocations do.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, Final, Protocol, TypeAlias, TypeVar, cast

import pyopencl as cl

DriverError: TypeAlias = cl.Error

_OUT_OF_MEMORY: Final = (
    cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE,
    cl.status_code.OUT_OF_HOST_MEMORY,
    cl.status_code.OUT_OF_RESOURCES,
)

_T = TypeVar("_T")
_Method = TypeVar("_Method", bound=Callable[..., Any])


class Retry(Protocol):
    """The type of `Backend.retry`."""

    def __call__(self, error: Exception, what: str, attempt: Callable[[], _T]) -> _T: ...


def is_out_of_memory(error: Exception) -> bool:
    """Tell whether an error of the driver's or of Python's is for lack of memory."""
    return isinstance(error, MemoryError) or getattr(error, "code", None) in _OUT_OF_MEMORY


def retried(what: Callable[..., str]) -> Callable[[_Method], _Method]:
    """Hand the failure of a method that may safely run twice to its object's `retry`.

    `what` gets the method's positional arguments, and says what could not be done.
    """

    def decorate(method: _Method) -> _Method:
        @wraps(method)
        def attempt(self: Any, *args: Any, **kwargs: Any) -> Any:
            try:
                return method(self, *args, **kwargs)
            except (DriverError, MemoryError) as error:
                return self.retry(error, what(*args), partial(method, self, *args, **kwargs))

        return cast("_Method", attempt)

    return decorate
