"""The public face of a memory pool."""

from __future__ import annotations

from clxp._core.arguments import UsmType, chosen_pool
from clxp._core.exports import end_expired_leases
from clxp._layout import as_index
from clxp._runtime.backend import Pool
from clxp._runtime.device import DeviceLike
from clxp._runtime.lock import LOCK

__all__ = ["memory_pool"]


class MemoryPool:
    """One kind of memory on one device, as `memory_pool` returns it."""

    __slots__ = ("_pool",)

    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    def _sizes(self) -> tuple[int, int]:
        with LOCK:
            end_expired_leases()
            return self._pool.sizes()

    @property
    def used_bytes(self) -> int:
        """The bytes that arrays, pending expressions and kernels' tables use."""
        return self._sizes()[0]

    @property
    def held_bytes(self) -> int:
        """The bytes that the pool has from the driver, whether in use or idle."""
        return self._sizes()[1]

    @property
    def limit(self) -> int | None:
        """The bytes past which the pool frees idle blocks, then raises `MemoryError`; or None."""
        return self._pool.limit

    @limit.setter
    def limit(self, nbytes: int | None) -> None:
        if nbytes is not None and (nbytes := as_index(nbytes, "limit")) < 0:
            raise ValueError(f"limit must be None or at least 0 bytes, got {nbytes}")
        self._pool.limit = nbytes
        if nbytes is not None and self.held_bytes > nbytes:
            self.empty()

    def empty(self) -> None:
        """Give all idle blocks back to the driver. Arrays keep their memory."""
        with LOCK:
            end_expired_leases()
            self._pool.free_idle()

    def __repr__(self) -> str:
        (used, held), pool = self._sizes(), self._pool
        limit = "no limit" if pool.limit is None else f"limit {pool.limit:,}"
        return (
            f"<MemoryPool of {pool.usm_type} memory on {pool.backend.name}: "
            f"{used:,} bytes used, {held:,} held, {limit}>"
        )


def memory_pool(device: DeviceLike | None = None, usm_type: UsmType = "device") -> MemoryPool:
    """Return the pool from which a device's arrays take their memory, to inspect, cap or empty."""
    return MemoryPool(chosen_pool(device, None, usm_type))
