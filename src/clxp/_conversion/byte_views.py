"""Arrays that are described in bytes, on the buffer of another array."""

from __future__ import annotations

from math import gcd
from typing import NamedTuple

import numpy as np

from clxp._core.aliases import alias
from clxp._core.arguments import pool_of
from clxp._core.array import Array, wrap
from clxp._core.graph import Node
from clxp._core.results import copy_of, uninitialised
from clxp._dtypes import DType, canonical
from clxp._layout import Layout, Shape, check_shape, dense
from clxp._runtime.backend import Pool
from clxp._runtime.lock import LOCK
from clxp._runtime.pyopencl_arrays import host_address


class Region(NamedTuple):
    """Elements of `dtype` in a buffer. Strides and offset count bytes."""

    dtype: DType
    shape: Shape
    strides: tuple[int, ...]
    offset: int

    def grain(self) -> int:
        """Return the most bytes that divide the size and the place of every element."""
        steps = [s for n, s in zip(self.shape, self.strides, strict=True) if n > 1]
        return gcd(self.dtype.itemsize, self.offset, *steps)

    def span(self) -> tuple[int, int]:
        """Return the first byte of a region that is not empty, and the one after its last."""
        low, high = Layout(self.shape, self.strides, self.offset).span()
        return low, high + self.dtype.itemsize

    def layout(self) -> Layout:
        """Return the region counted in elements, which its grain must allow."""
        size = self.dtype.itemsize
        return Layout(self.shape, tuple([s // size for s in self.strides]), self.offset // size)

    def may_overlap_itself(self) -> bool:
        """Return False only if no two elements share a byte."""
        reach = self.dtype.itemsize
        for stride, length in sorted(zip(map(abs, self.strides), self.shape, strict=True)):
            if length > 1:
                if stride < reach:
                    return 0 not in self.shape
                reach += stride * (length - 1)
        return False


def native(dtype: DType) -> DType:
    """Return the dtype as which kernels read the bytes of `dtype`."""
    found = canonical(dtype)
    if found != dtype:
        raise TypeError(f"cannot view memory as {dtype}, which is not in native byte order")
    return found


def _host_address(node: Node) -> int:
    """Return where adopted memory begins. Any other buffer is aligned for every dtype."""
    return host_address(node.buffer) if node.exports and node.buffer is not None else 0


def can_view(node: Node, region: Region) -> bool:
    """Tell whether strides that count elements can describe a region of the node's buffer."""
    size = region.dtype.itemsize
    aligned = region.grain() == size and _host_address(node) % (size & -size) == 0
    return aligned or 0 in region.shape


def viewed(node: Node, region: Region, pool: Pool, writable: bool) -> Array:
    """Return a region that `can_view` allows, as a view. The caller holds the lock."""
    if 0 in region.shape:
        empty = uninitialised(region.dtype, dense(region.shape), pool)
        return wrap(empty._storage, empty._layout, writable)
    return wrap(alias(node, region.dtype, pool), region.layout(), writable)


def words(node: Node, region: Region, pool: Pool, writable: bool, grain: int) -> Array:
    """Return a view of a region as integers that divide `grain`, with one more axis for them."""
    size = gcd(grain, _host_address(node), 8)
    shape = check_shape((*region.shape, region.dtype.itemsize // size))
    parts = Region(np.dtype(f"u{size}"), shape, (*region.strides, size), region.offset)
    return viewed(node, parts, pool, writable)


def gathered(node: Node, region: Region, pool: Pool) -> Array:
    """Return a copy in C order of a region that is not empty, however it is aligned."""
    with LOCK:
        parts = words(node, region, pool, False, region.grain())
        packed = copy_of(parts, layout=dense(parts.shape))
        storage = alias(packed._storage.node, region.dtype, pool_of(packed))
    return wrap(storage, dense(region.shape))
