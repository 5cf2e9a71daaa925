"""Splitting a length into factors."""

from __future__ import annotations

from math import isqrt
from typing import Final

from clxp._cache import remembered
from clxp._codegen.tiling import ceil_div, power_of_two_above

#: A length with a larger prime factor takes Bluestein's algorithm.
LARGEST_PRIME: Final = 31


def least_factor(n: int) -> int:
    """Return the least factor of `n` above one, or 1 for 1."""
    return next((p for p in range(2, isqrt(n) + 1) if n % p == 0), n)


def is_smooth(n: int) -> bool:
    """Tell whether butterflies alone can transform `n` points."""
    for factor in range(2, LARGEST_PRIME + 1):
        while n % factor == 0:
            n //= factor
    return n == 1


def convolution_length(n: int) -> int:
    """Return a quick length for the cyclic convolution that transforms `n` points."""
    return min(odd * power_of_two_above(ceil_div(2 * n - 1, odd)) for odd in (1, 3, 5))


@remembered
def split(n: int, largest: int) -> tuple[int, ...]:
    """Return the fewest factors of a smooth `n`, as even in size as can be, in falling order.

    None exceeds `largest` unless it is a prime.
    """
    if n <= largest or least_factor(n) == n:
        return (n,)
    ways = [
        tuple(sorted((factor, *split(n // factor, largest)), reverse=True))
        for factor in {least_factor(n), *range(2, largest + 1)}
        if n % factor == 0
    ]
    return min(ways, key=lambda way: (len(way), sum(way), way))
