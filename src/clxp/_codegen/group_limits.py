"""Planning again for a kernel that cannot have as large a work-group as its device can.

That depends on the registers that the kernel takes, so it is known only once the kernel is built.
"""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace
from functools import wraps
from typing import ParamSpec, TypeVar

from clxp._runtime.backend import Backend
from clxp._runtime.limits import Limits, group_size_exceeded
from clxp._runtime.programs import BuiltProgram

_P = ParamSpec("_P")
_T = TypeVar("_T")

_group_size: ContextVar[int | None] = ContextVar("group_size", default=None)


class GroupTooLargeError(Exception):
    """A kernel was planned with more work-items than the `allowed` number."""

    def __init__(self, backend: Backend, allowed: int) -> None:
        super().__init__(
            f"this operation needs larger work-groups than the {allowed} work-items "
            f"that {backend.name} allows its kernel"
        )
        self.allowed = allowed


def limits_of(backend: Backend) -> Limits:
    """Return the limits to plan for: the device's, or less while `refitted` tries again."""
    limits, most = backend.limits, _group_size.get()
    return limits if most is None else replace(limits, group_size=min(most, limits.group_size))


def exceeded_by(program: BuiltProgram, backend: Backend) -> int | None:
    """Return the size of work-group that a program is allowed, if it needs more."""
    if backend.quirks.fits_registers:
        return None
    return group_size_exceeded(program, backend.queue.device)


def refitted(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Call `function` again, with smaller work-groups, if one of its kernels needs that.

    Until its kernels are built, it must not overwrite anything that it reads.
    """

    @wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        try:
            return function(*args, **kwargs)
        except GroupTooLargeError as error:
            most, tried = 1 << error.allowed.bit_length() - 1, _group_size.get()
            if tried is not None and most >= tried:
                raise RuntimeError(*error.args) from None
        token = _group_size.set(most)
        try:
            return call(*args, **kwargs)
        finally:
            _group_size.reset(token)

    return call
