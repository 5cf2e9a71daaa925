"""The header of a `.npy` file."""

from __future__ import annotations

import io
from math import prod
from tokenize import TokenError
from typing import Any, Final, NamedTuple

from numpy.lib import format as npy

from clxp._dtypes import DType
from clxp._interop.files.streams import Reader, read_up_to
from clxp._layout import Layout, Shape, check_shape, dense

#: Far more than the fields of the largest record take, and little enough to parse.
_MOST_BYTES: Final = 1 << 18
#: For each version, the bytes of the header's length, and the encoding of its text.
_VERSIONS: Final = {(1, 0): (2, "latin1"), (2, 0): (4, "latin1"), (3, 0): (4, "utf8")}
ZIP_MARKS: Final = (b"PK\x03\x04", b"PK\x05\x06")
_OTHER_FORMATS: Final = {
    ZIP_MARKS: "is a zip archive, which can be loaded only from a file that can seek",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): "is a pickle, which clxp never loads",
    (b"\x1f\x8b",): "is compressed; load it as clxp.load(gzip.open(path))",
}
# What Python's and NumPy's parsers raise, besides the ValueError that NumPy promises.
_PARSE_ERRORS: Final = (ValueError, TypeError, SyntaxError, TokenError, LookupError)
_LIMIT_ERRORS: Final = (OverflowError, RecursionError, MemoryError)


class Header(NamedTuple):
    """What a file holds. The dtype is the file's own, which no device need have."""

    shape: Shape
    fortran_order: bool
    dtype: DType

    @property
    def layout(self) -> Layout:
        axes = range(len(self.shape))
        return dense(self.shape, axes[::-1] if self.fortran_order else axes)

    @property
    def nbytes(self) -> int:
        return prod(self.shape) * self.dtype.itemsize


def read_header(file: Reader, name: str) -> Header:
    """Read up to the first byte of the data. `name` stands for the file in errors."""

    def take(count: int) -> bytes:
        data = read_up_to(file, count)
        if len(data) < count:
            raise ValueError(f"{name} is truncated: it ends within its header")
        return data

    start = read_up_to(file, len(npy.MAGIC_PREFIX))
    if not start:
        raise EOFError(f"{name} has no data left")
    if not npy.MAGIC_PREFIX.startswith(start):
        causes = [cause for magic, cause in _OTHER_FORMATS.items() if start.startswith(magic)]
        cause = causes[0] if causes else f"is not a .npy file: it starts with {start!r}"
        raise ValueError(f"{name} {cause}")
    major, minor = take(2)
    if (major, minor) not in _VERSIONS:
        raise ValueError(f"{name} has .npy version {major}.{minor}; clxp reads 1.0, 2.0 and 3.0")
    width, encoding = _VERSIONS[major, minor]
    length = int.from_bytes(take(width), "little")
    if length > _MOST_BYTES:
        raise ValueError(f"{name} claims a header of {length:,} bytes; at most {_MOST_BYTES:,} fit")
    text = take(length)
    try:
        return _parsed(text.decode(encoding))
    except (*_PARSE_ERRORS, *_LIMIT_ERRORS) as error:
        raise ValueError(f"{name} has an invalid header: {error!s:.200}") from None


def _parsed(text: str) -> Header:
    # NumPy has no public reader of version 3, which is version 2 once its strings are escaped.
    escaped = text.encode("latin1", "backslashreplace")
    framed = io.BytesIO(len(escaped).to_bytes(4, "little") + escaped)
    read: Any = npy.read_array_header_2_0
    shape, fortran_order, dtype = read(framed, max_header_size=len(escaped))
    if any(isinstance(length, bool) for length in shape):
        raise ValueError(f"shape is not valid: {shape}")
    return Header(check_shape(shape), fortran_order, dtype)


def header_bytes(header: Header) -> bytes:
    """Return all that comes before the data."""
    descr = npy.dtype_to_descr(header.dtype)
    fields = {"descr": descr, "fortran_order": header.fortran_order, "shape": header.shape}
    file = io.BytesIO()
    try:
        npy.write_array_header_1_0(file, fields)
    except ValueError:
        # The names of the fields are too long or not Latin-1. NumPy has no public writer for that.
        text = repr(fields).encode()
        text += b" " * (-(npy.MAGIC_LEN + 4 + len(text) + 1) % npy.ARRAY_ALIGN) + b"\n"
        return bytes(npy.magic(3, 0)) + len(text).to_bytes(4, "little") + text
    return file.getvalue()
