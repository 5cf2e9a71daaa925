"""What a recursive filter does to its states over many samples without input.

The powers of a narrow-band filter's matrix lose many digits to cancellation, so they are worked out
in Python's integers: a matrix is an array of those, and one exponent of two.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Matrix: TypeAlias = tuple[NDArray[np.object_], int]

_BITS: Final = 448
# Below this power of two a matrix is zero in any dtype, and so are its powers.
_VANISHED: Final = -1200


def _trimmed(digits: NDArray[np.object_], exponent: int) -> _Matrix:
    spare = max(int(np.abs(digits).max()).bit_length() - _BITS, 0)
    # Half a unit keeps what is small and negative from staying at -1.
    return (digits + (1 << spare >> 1)) >> spare, exponent + spare


def _one_sample(sections: NDArray[Any]) -> _Matrix:
    """Return the real matrix of one sample. A complex state is two real ones."""
    order, parts = sections.shape[1] // 2, 1 + (sections.dtype.kind == "c")
    size = len(sections) * order * parts
    units = np.eye(size, dtype=object).reshape(-1, order, parts, size)

    def times(c: Any, x: NDArray[np.object_]) -> Any:
        product = x * int(Fraction(float(c.real)) * 2**_BITS)
        if parts == 2:
            product += np.stack([-x[1], x[0]]) * int(Fraction(float(c.imag)) * 2**_BITS)
        return product >> _BITS

    rows, states = [], units << _BITS
    x = 0 * states[0, 0]
    for c, z in zip(sections, states, strict=True):
        y = times(c[0], x) + z[0]
        for k in range(order):
            rows.append(times(c[k + 1], x) + times(c[order + 1 + k], y) + z[k + 1 : k + 2].sum(0))
        x = y
    return np.concatenate(rows), -_BITS


def _in_two_parts(matrix: _Matrix, real: np.dtype[Any]) -> NDArray[Any]:
    """Return the nearest floats, and along a last axis the nearest ones to what those leave."""
    digits, exponent = matrix
    wide = digits.astype(np.float64)
    rest = (digits - np.frompyfunc(int, 1, 1)(wide)).astype(np.float64)
    wide, rest = np.ldexp(wide, exponent), np.ldexp(rest, exponent)
    high = wide.astype(real)
    return np.stack([high, ((wide - high) + rest).astype(real)], axis=-1)


@np.errstate(all="ignore")
def transitions(sections: NDArray[Any], doublings: Sequence[int]) -> NDArray[Any] | None:
    """Return the matrix of `2**n` samples for each of the rising `doublings`, for `carry.cl`.

    `sections` has rows as in `recursion.cl`. Return None if the filter amplifies its states so much
    that sums of chunks would cancel, or overflow, where a loop over the samples does not.
    """
    if not np.isfinite(sections).all():
        return None
    info, (digits, exponent) = np.finfo(sections.dtype), _trimmed(*_one_sample(sections))
    size = len(digits) // len(sections)
    within_sections = np.kron(np.eye(len(sections)), np.ones((size, size))) != 0
    found = np.zeros((len(doublings), *digits.shape, 2), info.dtype)
    for doubling in range(1, doublings[-1] + 1):
        digits, exponent = _trimmed(digits @ digits, 2 * exponent)
        if exponent + _BITS < _VANISHED or not digits.any():
            break
        if exponent > info.maxexp:
            return None
        if doubling in doublings:
            found[doublings.index(doubling)] = _in_two_parts((digits, exponent), info.dtype)
    is_tame = np.isfinite(found).all() and np.abs(found[:, within_sections]).max() < 256 / info.eps
    return found if is_tame else None
