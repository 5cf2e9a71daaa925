"""Networks of comparisons that find the value of one rank."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache


def _sorting_network(count: int) -> Iterator[tuple[int, int]]:
    """Yield the pairs of Batcher's odd-even merge sort."""
    run = 1
    while run < count:
        gap = run
        while gap:
            for start in range(gap % run, count - gap, 2 * gap):
                for low in range(start, min(start + gap, count - gap)):
                    if low // (2 * run) == (low + gap) // (2 * run):
                        yield low, low + gap
            gap //= 2
        run *= 2


@cache
def selection(count: int, rank: int) -> list[tuple[int, int, bool, bool]]:
    """Return the pairs that one rank depends on, and whether it needs each of their results."""
    needed, kept = {rank}, []
    for low, high in reversed([*_sorting_network(count)]):
        if low in needed or high in needed:
            kept.append((low, high, low in needed, high in needed))
            needed |= {low, high}
    return kept[::-1]
