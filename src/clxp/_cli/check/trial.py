"""What the cases of a family are written with: inputs, and comparisons that name the mismatch."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any, Final, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

import clxp

Host: TypeAlias = NDArray[Any]
Layout: TypeAlias = Literal["C", "F", "strided", "reversed", "offset"]
#: Takes "begin" with a case's name, and "wrong" with what is wrong with the case that began last.
Listener: TypeAlias = Callable[[str, Any], None]

#: What a sum, a factorisation or a transform may err by, in ulps of its largest result.
SUM_ULPS: Final = 64
_SHOWN_ELEMENTS: Final = 3


def widened(a: Host) -> Host:
    """Return floats with 64-bit parts, from which NumPy's results are the better reference."""
    return a.astype(np.result_type(a, np.float64)) if a.dtype.kind in "fc" else a


def laid_out(a: Host, layout: Layout) -> Any:
    """Return the values of `a` on the device, with gaps or in another order."""
    if layout == "F":
        return clxp.asarray(a.T.copy()).T
    if layout == "reversed":
        return clxp.flip(clxp.asarray(np.flip(a).copy()))
    if layout == "strided":
        return clxp.asarray(np.repeat(a, 2, axis=-1))[..., 1::2]
    if layout == "offset":
        return clxp.asarray(np.concatenate([a[..., -1:], a], axis=-1))[..., 1:]
    return clxp.asarray(a)


def _on_host(result: Any) -> Host:
    return clxp.asnumpy(result) if isinstance(result, clxp.Array) else np.asarray(result)


def _same(got: Host, want: Host) -> Host:
    same: Host = got == want
    if got.dtype.kind in "fc":
        same |= np.isnan(got) & np.isnan(want)
    return same


class Trial:
    """One run of a family on the default device."""

    def __init__(self, listener: Listener) -> None:
        self._tell = listener
        self.rng = np.random.default_rng(0)
        wide = clxp.default_device().has_float64
        self.floats = ("float32", "float64") if wide else ("float32",)
        #: The widest floating types that the device has.
        self.real, self.complex = self.floats[-1], "complex128" if wide else "complex64"

    def integers(self, shape: Any, dtype: DTypeLike) -> Host:
        """Return integers from the whole range of `dtype`."""
        kind = np.dtype(dtype)
        count = int(np.prod(shape))
        return np.frombuffer(self.rng.bytes(count * kind.itemsize), kind).reshape(shape).copy()

    def small(self, shape: Any, dtype: DTypeLike, most: int = 9) -> Host:
        """Return small whole numbers. Their sums and products are exact, in any order."""
        real, imaginary = (self.rng.integers(-most, most + 1, shape, np.int32) for _ in range(2))
        return np.asarray(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(
            dtype
        )

    def normal(self, shape: Any, dtype: DTypeLike) -> Host:
        real, imaginary = (self.rng.standard_normal(shape) for _ in range(2))
        return np.asarray(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real, dtype)

    @contextmanager
    def case(self, name: str) -> Iterator[None]:
        """An error in the block fails the case, and the family goes on."""
        self._tell("begin", name)
        try:
            with np.errstate(all="ignore"):
                yield
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{PurePath(frame.filename).name}:{frame.lineno}"
            self._tell("wrong", f"{type(error).__name__} at {place}: {error}")

    def like_numpy(
        self,
        name: str,
        function: Callable[..., Any],
        *inputs: Host,
        layout: Layout = "C",
        ulps: float = 0,
    ) -> None:
        """Make a case of a function that takes a namespace and arrays, and gives one or a tuple.

        Without `ulps` the results must be equal. With it they must be `near`.
        """
        shapes = ", ".join(f"{a.dtype}{list(a.shape)}" for a in inputs)
        with self.case(f"{name}: {shapes}{f', {layout}' * (layout != 'C')}"):
            got = function(clxp, *[laid_out(a, layout) for a in inputs])
            want = function(np, *[widened(a) if ulps else a.copy() for a in inputs])
            if not isinstance(want, tuple):
                got, want = (got,), (want,)
            for number, (own, theirs) in enumerate(zip(got, want, strict=True)):
                what = f"result {number}" * (len(want) > 1)
                if ulps:
                    self.near(own, theirs, what, ulps)
                else:
                    self.equal(own, theirs, what)

    def equal(self, got: Any, want: ArrayLike, what: str = "") -> None:
        self._compare(_on_host(got), np.asarray(want), _same, what, "differ")

    def near(self, got: Any, want: ArrayLike, what: str = "", ulps: float = SUM_ULPS) -> None:
        """Require `want` within `ulps` of its largest element."""
        own, theirs = _on_host(got), np.asarray(want)
        self.within(own, theirs, ulps * np.finfo(own.dtype).eps * np.abs(theirs).max(), what)

    def within(self, got: Any, want: ArrayLike, error: float, what: str = "") -> None:
        def is_right(own: Host, theirs: Host) -> Any:
            return np.abs(own - theirs) <= error

        fault = f"are off by more than {error:.3g}"
        self._compare(_on_host(got), np.asarray(want), is_right, what, fault)

    def each_within(self, got: Any, want: ArrayLike, ulps: float, what: str, *at: Host) -> None:
        """Require each element within `ulps` of its own, with infinities, NaNs and signs of zeros.

        `want` is wider than `got` if it can be, and `at` are the arguments that gave it.
        """

        def is_right(own: Host, exact: Host) -> Any:
            rounded, info = exact.astype(own.dtype), np.finfo(own.dtype)
            size = np.abs(rounded)
            ulp = info.eps * size if own.dtype.kind == "c" else np.spacing(size)
            close = np.abs(own - exact) <= ulps * ulp
            if own.dtype != np.float16:
                # OpenCL lets a device flush a subnormal result to zero.
                close |= (size < info.tiny) & (own == 0)
            signs = own.dtype.kind == "c" or (exact != 0) | (np.signbit(own) == np.signbit(exact))
            return (_same(own, rounded) | close) & signs

        fault = f"are off by more than {ulps:g} ulps"
        self._compare(_on_host(got), np.asarray(want), is_right, what, fault, *at)

    def _compare(
        self,
        got: Host,
        want: Host,
        is_right: Callable[[Host, Host], Any],
        what: str,
        fault: str,
        *arguments: Host,
    ) -> None:
        what = f"{what}: " * bool(what)
        if got.shape != want.shape:
            self._tell("wrong", f"{what}the shape is {got.shape}, and should be {want.shape}")
            return
        got, want = np.atleast_1d(got, want)
        wrong = np.argwhere(~is_right(got, want))
        if len(wrong):
            lines = [f"{what}{len(wrong):,} of {got.size:,} elements {fault}"]
            for place in map(tuple, wrong[:_SHOWN_ELEMENTS].tolist()):
                given = f" for {', '.join(str(a[place]) for a in arguments)}" * bool(arguments)
                lines.append(f"  {list(place)} is {got[place]!s}{given}, not {want[place]!s}")
            self._tell("wrong", "\n".join(lines))
