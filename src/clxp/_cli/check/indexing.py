"""The families that move elements: writes, gathers, masks, records, and transfers."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

import clxp
from clxp._cli.check.trial import Trial


def _written(xp: Any, a: Any, key: Any, values: Any) -> Any:
    a[key] = values
    return a


def _diffused(xp: Any, u: Any) -> Any:
    for _ in range(3):
        u[1:-1, 1:-1] += u[:-2, 1:-1] + u[2:, 1:-1] - u[1:-1, :-2] - u[1:-1, 2:]
        u[0] = u[1] + 1
        u[:, -1] = 7
    return u


def _element_by_element(xp: Any, a: Any) -> Any:
    for i in range(1, 700):
        a[i] = a[i - 1] + a[i + 1]
    return a


def writes(t: Trial) -> None:
    a = t.integers(1031, "uint8")
    t.like_numpy("concat and roll", lambda xp, a: xp.roll(xp.concat([a, a[::2]]), 5), a)
    a = t.normal((35, 67), t.real)
    t.like_numpy("pad", lambda xp, a: xp.pad(a, ((1, 2), (3, 0)), "wrap"), a, layout="F")
    t.like_numpy("stencil with walls", _diffused, t.small((131, 259), "float32"))
    a = t.integers(70_001, "int16")
    t.like_numpy(
        "overlap", lambda xp, a: _written(xp, a, slice(1, None), a[:-1]), a, layout="strided"
    )
    t.like_numpy("loop over elements", _element_by_element, t.integers(1031, "int32"))


def gathers(t: Trial) -> None:
    a, rows = t.integers((259, 7), "int16"), t.rng.integers(-259, 259, 4099)
    t.like_numpy("rows", lambda xp, a, i: a[i, ::2], a, rows, layout="offset")
    t.like_numpy("narrow indices", lambda xp, a, i: a[i, 0], a, rows.astype(np.int32))
    t.like_numpy("elements", lambda xp, a, i: a[i, i % 7], t.normal((259, 7), t.complex), rows)
    a, key = t.normal(4099, "float32"), t.rng.permutation(4099)[:1031]
    t.like_numpy("scatter", _written, a, key, t.normal(1031, "float32"), layout="strided")
    t.like_numpy("the last write wins", _written, t.integers(259, "int64"), rows, np.arange(4099))
    with t.case("an index out of bounds"):
        refused = False
        try:
            clxp.asarray(a)[clxp.asarray(np.append(key, 4099))]
        except IndexError:
            refused = True
        t.equal(refused, True, "IndexError")


def masks(t: Trial) -> None:
    for size in (333, 200_003):
        a = t.integers(size, "int16")
        a[64:192] = 0
        t.like_numpy("read", lambda xp, a: a[a > 0], a, layout="offset")
    mask = t.rng.random(a.size) < 0.01
    t.like_numpy("write", lambda xp, a, m: _written(xp, a, m, a[m] * 2), a, mask, layout="offset")
    t.like_numpy(
        "nonzero", lambda xp, a: xp.nonzero(a), t.small((67, 35), "float32", 1), layout="F"
    )


def _at(name: str, xp: Any, a: Any, key: Any, terms: Any) -> Any:
    getattr(xp, name).at(a, key, terms)
    return a


def scatter_add(t: Trial) -> None:
    for name, shape, dtype, given, count in (
        ("add", (5, 3), "float32", "float32", 4099),
        ("add", (70_001,), t.real, t.real, 100_003),
        ("add", (70_001,), "int32", "int32", 100_003),
        ("maximum", (70_001, 2), "int16", "int16", 4099),
        ("minimum", (5,), "int8", "int16", 259),
    ):
        # The cube crowds the terms at the first places.
        key = (t.rng.random(count) ** 3 * shape[0]).astype(np.int64)
        terms = t.small((count, *shape[1:]), given)
        t.like_numpy(f"{name}.at", partial(_at, name), t.small(shape, dtype), key, terms)


def records(t: Trial) -> None:
    for fields in ([("a", "i4"), ("b", "i2"), ("c", "u1")], [("a", "i8"), ("b", "i4", (2,))]):
        a, key = t.integers(259, fields), t.rng.permutation(259)
        t.like_numpy("gather", lambda xp, a, i: a[i], a, key, layout="reversed")
        t.like_numpy("fill", lambda xp, a: _written(xp, a, slice(3, None, 2), a[0]), a)
    t.like_numpy("field", lambda xp, a: _written(xp, a, "a", a["b"][:, 1]), a)


def transfers(t: Trial) -> None:
    # Small copies are queued, and large ones go in chunks, on several threads.
    for size in (1, 65_537, (1 << 25) + 3):
        t.like_numpy("there and back", lambda xp, a: ~a, t.integers(size, "uint8"))
    a = t.integers(70_001, "int32")
    with t.case("single elements"):
        x = clxp.asarray(a)
        t.equal([int(x[i]) for i in (0, 259, -1)], a[[0, 259, -1]])
    with t.case("copies keep the bits of subnormals and NaNs"):
        bits = np.concatenate([a, a & 0x7FFFFF, a | 0x7FC00000])
        copy = clxp.asnumpy(clxp.asarray(bits.view(np.float32))[::-1].copy())
        t.equal(copy.view(np.int32), bits[::-1])
    for kind in ("device", "shared", "host"):
        with t.case(f"mapping of {kind} memory"):
            x = clxp.asarray(a, usm_type=kind)
            with x.map_to_host() as view:
                view += 1
                x *= 3
                t.equal(view, (a + 1) * 3, "on the host")
                view -= 2
            t.equal(~x, ~(a * 3 + 1), "on the device")
    with t.case("pinned copies that do not block"):
        pinned, x = clxp.empty_pinned(a.shape, a.dtype), clxp.empty(a.shape, dtype=a.dtype)
        pinned[:] = a
        clxp.copy_async(x, pinned).wait()
        clxp.copy_async(pinned, ~x).wait()
        t.equal(pinned, ~a)
    with t.case("DLPack and pyopencl"):
        x = ~clxp.asarray(a)
        t.equal(np.from_dlpack(x, device="cpu"), ~a, "DLPack")
        t.equal(clxp.to_pyopencl(x[3:]).get(), ~a[3:], "pyopencl")
