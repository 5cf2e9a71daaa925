"""Check one-byte arrays that are too long for 32-bit indices: `python -m dev.large_arrays`.

The arrays repeat a short table, so every result is known without a large array on the host. No
power of two is a multiple of the table's length, so an index that wraps reads another value.
"""

from __future__ import annotations

import argparse
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from typing import Final

import numpy as np
from numpy.testing import assert_array_equal
from numpy.typing import NDArray

import clxp as xp

Table = NDArray[np.uint8]

_PRIME: Final = 251
# After 256 rounds the running sum in one byte repeats too.
_TABLE: Final = (np.arange(256 * _PRIME) % _PRIME).astype(np.uint8)
_WINDOW: Final = 4096
_FEWEST: Final = 16


def _borders(n: int) -> list[int]:
    """Return both ends, and the places around which a 32-bit number runs out."""
    places = {0, 1, n // 2, n - 2, n - 1}
    places |= {2**bits + step for bits in (30, 31, 32) for step in (-1, 0, 1)}
    return sorted(place for place in places if place < n)


def _repeating(n: int) -> xp.Array:
    return xp.tile(xp.asarray(_TABLE), -(-n // _TABLE.size))[:n].finish()


def _total(table: Table, n: int) -> int:
    rounds, rest = divmod(n, table.size)
    return rounds * int(table.sum()) + int(table[:rest].sum())


def _require_repeats(x: xp.Array, table: Table, n: int) -> None:
    """Compare the borders on the host, which takes no kernel, and all of `x` on the device."""
    assert_array_equal(x.finish().shape, (n,), "the shape")
    for place in _borders(n):
        start, stop = max(place - _WINDOW, 0), min(place + _WINDOW, n)
        want = table[np.arange(start, stop) % table.size]
        assert_array_equal(xp.asnumpy(x[start:stop]), want, f"from {start} on", strict=True)
    rows = xp.reshape(x[: n - n % table.size], (n // table.size, table.size))
    assert_array_equal(int(xp.count_nonzero(rows != xp.asarray(table))), 0, "wrong elements")


def check_fill(n: int) -> None:
    x = xp.full(n, 7, dtype=xp.uint8)
    _require_repeats(x, np.full_like(_TABLE, 7), n)
    x[...] = 200
    _require_repeats(x, np.full_like(_TABLE, 200), n)


def check_elementwise(n: int) -> None:
    x = _repeating(n)
    _require_repeats(x, _TABLE, n)
    _require_repeats(x * 3 + 1, _TABLE * 3 + 1, n)
    x ^= 85
    _require_repeats(x, _TABLE ^ np.uint8(85), n)


def check_slicing(n: int) -> None:
    x, turns = _repeating(n), np.arange(_TABLE.size)
    for key in (slice(3, None), slice(None, None, -1), slice(1, None, 2), slice(None, None, n - 2)):
        places = range(n)[key]
        table = _TABLE[(places.start + places.step * turns) % _TABLE.size]
        _require_repeats(x[key].copy(), table, len(places))
    assert_array_equal([int(x[p]) for p in _borders(n)], [p % _PRIME for p in _borders(n)])
    x[1::2] = 255
    _require_repeats(x, np.where(turns % 2, 255, _TABLE), n)


def check_sum(n: int) -> None:
    x = _repeating(n)
    assert_array_equal(int(xp.sum(x)), _total(_TABLE, n))
    assert_array_equal(int(xp.sum(x, dtype=xp.uint8)), _total(_TABLE, n) % 256)
    assert_array_equal(int(xp.count_nonzero(x < 255)), n)


def check_argmax(n: int) -> None:
    x = _repeating(n)
    # Of equal values the first wins, so each place takes over from the later ones.
    for place in reversed(_borders(n)):
        x[place] = 255
        assert_array_equal(int(xp.argmax(x)), place)


def check_nonzero(n: int) -> None:
    x = xp.zeros(n, dtype=xp.uint8).finish()
    x[xp.asarray(_borders(n))] = 9
    assert_array_equal(xp.asnumpy(xp.nonzero(x)[0]), _borders(n))


def check_cumulative_sum(n: int) -> None:
    sums = xp.cumulative_sum(_repeating(n), dtype=xp.uint8)
    _require_repeats(sums, np.cumsum(_TABLE, dtype=np.uint8), n)


CHECKS: Final[dict[str, Callable[[int], None]]] = {
    "fill": check_fill,
    "elementwise": check_elementwise,
    "slicing": check_slicing,
    "sum": check_sum,
    "argmax": check_argmax,
    "nonzero": check_nonzero,
    "cumulative_sum": check_cumulative_sum,
}


def _passes(name: str, n: int) -> bool:
    """Run one check and print its line. A failure does not keep the others from running."""
    start, problem = time.perf_counter(), ""
    with xp.profile() as p:
        try:
            CHECKS[name](n)
        except Exception:
            problem = traceback.format_exc()
    seconds, verdict = time.perf_counter() - start, "FAILED" if problem else "ok"
    print(f"{name:15} {verdict:6} {seconds:6.1f} s {p.peak_bytes / 2**30:6.2f} GiB at most")
    print(problem, end="", flush=True)
    return not problem


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m dev.large_arrays", description=__doc__)
    parser.add_argument(
        "--elements", type=int, help="default: 2**31 + 7 on a CPU, and 2**32 + 7 on other devices"
    )
    parser.add_argument("--only", nargs="+", choices=CHECKS, default=list(CHECKS))
    options = parser.parse_args(arguments)
    device, n = xp.default_device(), options.elements
    if n is None:
        n = 2 ** (31 if device.kind == "cpu" else 32) + 7
    if n < _FEWEST:
        parser.error(f"--elements must be at least {_FEWEST}")
    print(f"{n:,} elements of uint8 on {device}", flush=True)
    results = [_passes(name, n) for name in options.only]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
