"""What `Array.flags` returns."""

from __future__ import annotations

from typing import Final
from weakref import WeakValueDictionary

from clxp._core.base import ArrayBase

_SHORT_KEYS: Final = {"C": "C_CONTIGUOUS", "F": "F_CONTIGUOUS", "W": "WRITEABLE", "A": "ALIGNED"}
_OTHER_KEYS: Final = ("CONTIGUOUS", "FORTRAN", "FORC", "FNC", "WRITABLE", "WRITEBACKIFCOPY")
_KEYS: Final = (*_SHORT_KEYS.values(), *_OTHER_KEYS)
#: The arrays that were writable when their flag was set.
_PROTECTED: Final[WeakValueDictionary[int, ArrayBase]] = WeakValueDictionary()


class Flags:
    """Facts about an array's layout, under NumPy's keys and attribute names."""

    __slots__ = ("_array", "_layout")

    def __init__(self, array: ArrayBase) -> None:
        self._array = array
        self._layout = array._layout

    @property
    def c_contiguous(self) -> bool:
        return self._layout.is_contiguous(range(len(self._layout.shape)))

    @property
    def f_contiguous(self) -> bool:
        return self._layout.is_contiguous(range(len(self._layout.shape))[::-1])

    contiguous = c_contiguous
    fortran = f_contiguous

    @property
    def forc(self) -> bool:
        return self.f_contiguous or self.c_contiguous

    @property
    def fnc(self) -> bool:
        return self.f_contiguous and not self.c_contiguous

    @property
    def writeable(self) -> bool:
        return self._array._writable

    @writeable.setter
    def writeable(self, wanted: bool) -> None:
        x = self._array
        if x._writable:
            _PROTECTED[id(x)] = x
        elif wanted and id(x) not in _PROTECTED:
            raise ValueError("only an array that was itself made read-only can be made writable")
        x._writable = bool(wanted)

    writable = writeable  # as dpctl.tensor spells it

    @property
    def aligned(self) -> bool:
        return True

    @property
    def writebackifcopy(self) -> bool:
        return False

    def __getitem__(self, key: str) -> bool:
        name = _SHORT_KEYS.get(key, key)
        if name not in _KEYS:
            raise KeyError(f"unknown flag {key!r}; the flags are {', '.join(_KEYS)}")
        return bool(getattr(self, name.lower()))

    def __setitem__(self, key: str, wanted: bool) -> None:
        if _SHORT_KEYS.get(key, key) != "WRITEABLE":
            raise KeyError(f"only the flag WRITEABLE can be set, got {key!r}")
        self.writeable = wanted

    def __repr__(self) -> str:
        return "\n".join(f"  {name} : {self[name]}" for name in _SHORT_KEYS.values())
