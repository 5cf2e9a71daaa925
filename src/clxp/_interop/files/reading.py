"""`load`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Final, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._caller import warn
from clxp._conversion.asarray import asarray_in
from clxp._conversion.host_data import packed
from clxp._core.arguments import UsmType, chosen_pool
from clxp._core.array import Array, view_of, wrap
from clxp._core.results import assign, uninitialised
from clxp._core.storage import buffers_of, upload
from clxp._dtypes import DType
from clxp._interop.files.archives import NpzFile
from clxp._interop.files.header import ZIP_MARKS, Header, read_header
from clxp._interop.files.streams import (
    CHUNK_BYTES,
    PathLike,
    Reader,
    bytes_left,
    read_up_to,
    require_binary,
)
from clxp._layout import dense
from clxp._runtime.backend import Pool
from clxp._runtime.device import DeviceLike

MmapMode: TypeAlias = Literal["r", "r+", "c"]

_FROM_LONG_DOUBLE: Final = {"g": _dtypes.float64, "G": _dtypes.complex128}
_NO_NUMBERS: Final = {"S": "strings", "U": "strings", "M": "dates", "m": "time spans"}
#: A stream's header is believed once one part in this many of its data has arrived.
_PROOF: Final = 8


def load(
    file: PathLike | Reader,
    mmap_mode: MmapMode | None = None,
    allow_pickle: bool = False,
    *,
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
) -> Any:
    """Read an `.npy` file as an array, or an `.npz` file as a mapping of names to arrays.

    `file` is a path or a binary file object. No pickle loads, whatever `allow_pickle` says.

    Floats that are wider than the device's are rounded, with a warning if that changes a value.
    With `mmap_mode` the array lives in the file, which needs a CPU device: "r" is read-only, "r+"
    writes to the file, and "c" keeps writes in memory.
    """
    if mmap_mode not in (None, "r", "r+", "c"):
        raise ValueError(f"mmap_mode must be None, 'r', 'r+' or 'c', got {mmap_mode!r}")
    pool = chosen_pool(device, None, usm_type)
    if not isinstance(file, str | bytes | os.PathLike):
        require_binary("load", file, "read")
        if mmap_mode:
            raise ValueError("load cannot map a file object: give mmap_mode a path")
        if _is_archive(file):
            return NpzFile(file, partial(_read, pool=pool))
        name = getattr(file, "name", None)
        return _read(file, repr(name) if name and isinstance(name, str) else "the file", pool)
    if mmap_mode and not pool.backend.is_cpu:
        raise ValueError(
            f"load cannot map a file on {pool.backend.device}, which does not share the host's "
            "memory; leave out mmap_mode to copy the file there, or map it with device='cpu'"
        )
    path = os.fsdecode(file)
    with Path(path).open("r+b" if mmap_mode == "r+" else "rb") as opened:
        if _is_archive(opened):
            return NpzFile(path, partial(_read, pool=pool))
        if mmap_mode:
            return _mapped(opened, repr(path), mmap_mode, pool)
        return _read(opened, repr(path), pool)


def _is_archive(file: Any) -> bool:
    if bytes_left(file) is None:
        return False
    start = file.tell()
    mark = read_up_to(file, len(ZIP_MARKS[0]))
    file.seek(start)
    return mark in ZIP_MARKS


def _device_dtype(stored: DType, name: str, pool: Pool) -> DType:
    if stored.hasobject:
        raise TypeError(f"{name} holds Python objects as a pickle, which clxp never loads")
    if stored.kind in _NO_NUMBERS:
        raise TypeError(
            f"{name} holds {_NO_NUMBERS[stored.kind]} ({stored}), which clxp has no dtype for; "
            "read it with numpy.load"
        )
    try:
        dtype = _dtypes.canonical(_FROM_LONG_DOUBLE.get(stored.char, stored))
    except TypeError as error:
        raise TypeError(f"cannot load {name}: {error}") from None
    return _dtypes.narrow(dtype, pool.has_float64)


def _truncated(name: str, header: Header, found: int) -> ValueError:
    return ValueError(
        f"{name} is truncated, or its header is wrong: shape {header.shape} of {header.dtype} "
        f"takes {header.nbytes:,} bytes, but {found:,} follow the header"
    )


def _inspected(file: Reader, name: str, pool: Pool) -> tuple[Header, DType, bool]:
    """Return the header, the array's dtype, and whether all its data is known to be there."""
    header = read_header(file, name)
    dtype, left = _device_dtype(header.dtype, name, pool), bytes_left(file)
    if left is not None and left < header.nbytes:
        raise _truncated(name, header, left)
    return header, dtype, left is not None


def _chunks(file: Reader, name: str, header: Header) -> Iterator[NDArray[Any]]:
    step = CHUNK_BYTES - CHUNK_BYTES % header.dtype.itemsize
    for start in range(0, header.nbytes, step):
        count = min(step, header.nbytes - start)
        data = read_up_to(file, count)
        if len(data) < count:
            raise _truncated(name, header, start + len(data))
        yield np.frombuffer(data, header.dtype)


@np.errstate(all="ignore")
def _converted(stored: NDArray[Any], dtype: DType) -> tuple[NDArray[Any], bool]:
    """Return `stored` in `dtype`, and whether that changed a value."""
    chunk = packed(stored, dtype)
    if dtype.itemsize == stored.itemsize:
        return chunk, False
    parts = [(chunk.real, stored.real)]
    if dtype.kind == "c":
        parts.append((chunk.imag, stored.imag))
    return chunk, any(((new != old) & ~np.isnan(old)).any() for new, old in parts)


def _read(file: Reader, name: str, pool: Pool) -> Array:
    header, dtype, proven = _inspected(file, name, pool)
    layout, done, rounded = header.layout, 0, False
    x = uninitialised(dtype, layout, pool) if proven or not layout.size else None
    # The first chunks of a stream wait on the device, so that a false header allocates little.
    early: list[tuple[int, Array]] = []
    for stored in _chunks(file, name, header):
        chunk, changed = _converted(stored, dtype)
        rounded |= changed
        if x is None and (done + chunk.size) * _PROOF >= layout.size:
            x = uninitialised(dtype, layout, pool)
        if x is None:
            own = dense(chunk.shape)
            early.append((done, wrap(upload(chunk, own, pool), own)))
        else:
            # Nothing else knows of `x`, so the lock need not be held during the transfer.
            with buffers_of(x._storage) as (buffer,):
                transfers = pool.backend.transfers
            transfers.upload(buffer, chunk.view(np.uint8), done * dtype.itemsize)
        done += chunk.size
    assert x is not None
    for start, piece in early:
        assign(view_of(x, piece._layout._replace(offset=start)), piece)
    if rounded:
        warn(
            f"{name} holds {header.dtype.name}, which {pool.backend.device} does not have; "
            f"its values are rounded to {dtype}"
        )
    return x


def _mapped(file: BinaryIO, name: str, mode: MmapMode, pool: Pool) -> Array:
    header, dtype, regular = _inspected(file, name, pool)
    cause = None
    if not regular:
        cause = "it is not a regular file"
    elif dtype.itemsize != header.dtype.itemsize:
        cause = f"{pool.backend.device} does not have {header.dtype.name}"
    elif dtype != header.dtype:
        cause = "its byte order is not this machine's"
    elif not header.nbytes:
        return wrap(uninitialised(dtype, header.layout, pool)._storage, header.layout, mode != "r")
    else:
        memory = np.memmap(file, np.uint8, mode, file.tell(), (header.nbytes,))
        host = np.ndarray(header.shape, dtype, memory, order="F" if header.fortran_order else "C")
        try:
            return asarray_in(pool, host, copy=False)
        except ValueError as error:
            cause = str(error)
    raise ValueError(f"load cannot map {name}, since {cause}; leave out mmap_mode to copy it")
