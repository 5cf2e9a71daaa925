"""How a work-group holds the lines of one pass, within the device's limits."""

from __future__ import annotations

from itertools import pairwise
from math import prod
from typing import Final, NamedTuple

from clxp._codegen.tiling import ceil_div, log2
from clxp._runtime.limits import Limits
from clxp.fft._butterflies import butterfly
from clxp.fft._factors import split

_GENERIC_CAPACITY: Final = 2048
_GENERIC_GROUP_SIZE: Final = 256
_GENERIC_RADICES: Final = (2, 3, 4, 5, 8)

_LARGEST_RADIX: Final = 16
#: The points that a work-item holds if the radices divide evenly, and at most otherwise.
_USUAL_HELD: Final = 16
_MOST_HELD: Final = 24
_USUAL_GROUP_SIZE: Final = 256
_LARGEST_GROUP_SIZE: Final = 640
#: The bytes that neighbouring work-items touch together. The least still beats one more pass.
_BEST_RUN_BYTES: Final = 128
_GOOD_RUN_BYTES: Final = 64
_LEAST_RUN_BYTES: Final = 32
_BANK_BYTES: Final = 128


class Tile(NamedTuple):
    """The lines and work-items of a group, its stages if they are compiled in, and its macros."""

    lines: int
    group_size: int
    radices: tuple[int, ...]
    macros: dict[str, int | str]


def _generic_capacity(limits: Limits, itemsize: int) -> int:
    # A driver may add some local memory of its own to a kernel's, as NVIDIA's does.
    return 1 << log2(min(_GENERIC_CAPACITY, (limits.local_bytes - 64) // (2 * itemsize)))


def _capacity(limits: Limits, cell_bytes: int) -> int:
    """Return the points that a specialised tile can have. The rest is for gaps between them."""
    items = min(limits.group_size, _LARGEST_GROUP_SIZE)
    return min(limits.local_bytes * 7 // 8 // cell_bytes, items * _USUAL_HELD)


def longest_line(
    limits: Limits, itemsize: int, specialised: bool, *, across: bool, whole_points: bool = False
) -> int:
    """Return the longest line of a pass. `across` says that its points lie apart in memory.

    With `whole_points`, local memory must hold both parts of all points at once.
    """
    if specialised:
        capacity = _capacity(limits, itemsize if whole_points else itemsize // 2)
    else:
        capacity = _generic_capacity(limits, itemsize)
    return capacity // (_LEAST_RUN_BYTES // itemsize) if across else capacity


def generic_tile(limits: Limits, itemsize: int, length: int, lines: int) -> Tile:
    """Return a tile for the kernel that serves every length."""
    capacity = _generic_capacity(limits, itemsize)
    group_size = min(_GENERIC_GROUP_SIZE, limits.group_size)
    # Little work is spread over all compute units rather than packed into full tiles.
    share = max(ceil_div(lines, 2 * limits.compute_units), group_size // length)
    macros: dict[str, int | str] = {
        "CAPACITY": capacity,
        "BUTTERFLIES": " ".join(map(butterfly, _GENERIC_RADICES)),
    }
    return Tile(min(capacity // length, share, lines), group_size, (), macros)


def _held(length: int, radices: tuple[int, ...], sharers: int) -> list[int]:
    return [ceil_div(length // radix, sharers) * radix for radix in radices]


def _sharers(length: int, radices: tuple[int, ...], most: int) -> int:
    """Return the number of work-items on a line that leaves the fewest of them idle."""

    def cost(sharers: int) -> tuple[int, int, int]:
        held = _held(length, radices, sharers)
        return max(*held, _MOST_HELD), sharers * sum(held), abs(max(held) - _USUAL_HELD)

    counts = {ceil_div(length // radix, turns) for radix in radices for turns in (1, 2, 3)}
    return min(sorted(min(count, most) for count in counts), key=cost)


def specialised_tile(
    limits: Limits, itemsize: int, length: int, across: tuple[bool, bool], unfolds: bool
) -> Tile:
    """Return a tile for one length. `across` tells of the reads, and of the writes."""
    radices = split(length, _LARGEST_RADIX)
    most_items = min(limits.group_size, _LARGEST_GROUP_SIZE)
    whole = _capacity(limits, itemsize) // length
    lines = 1
    if any(across):
        lines = _BEST_RUN_BYTES // itemsize
        if lines > whole:
            most = whole if unfolds else _capacity(limits, itemsize // 2) // length
            lines = min(_GOOD_RUN_BYTES // itemsize, 1 << log2(most))
    sharers = _sharers(length, radices, most_items // lines)
    while 2 * lines <= whole and 2 * lines * sharers <= min(most_items, _USUAL_GROUP_SIZE):
        lines *= 2
    in_parts = lines > whole
    # Few work-items on a line would touch memory in runs too short, so all move the tile together.
    short = sharers * itemsize < _GOOD_RUN_BYTES and not in_parts

    cell_bytes = itemsize // 2 if in_parts else itemsize
    banks = _BANK_BYTES // cell_bytes
    gap = radices[0] if radices[0] % 2 == 0 and len(radices) > 1 else 0
    pitch = length + (length // gap if gap else 0)
    if lines > 1:
        skew = max(1, banks // lines) if any(across) else sharers
        pitch += (skew - pitch) % min(banks, 2 * skew)
    if lines * pitch * cell_bytes > limits.local_bytes:
        gap, pitch = 0, length

    later = [
        f"NEXT_STAGE({last}, {prod(radices[:stage])}, {radix})"
        for stage, (last, radix) in enumerate(pairwise(radices))
    ]
    macros: dict[str, int | str] = {
        "TILE_LINES": lines,
        "SHARERS": sharers,
        "HELD": max(_held(length, radices, sharers)),
        "GAP": gap,
        "PITCH": pitch,
        "IN_PARTS": int(in_parts),
        "STAGES_INPUT": int(short and not across[0]),
        "STAGES_OUTPUT": int(unfolds or (short and not across[1])),
        "FIRST_RADIX": radices[0],
        "LAST_RADIX": radices[-1],
        "LATER_STAGES": " ".join(later),
        "BUTTERFLIES": " ".join(map(butterfly, sorted(set(radices)))),
    }
    return Tile(lines, lines * sharers, radices, macros)
