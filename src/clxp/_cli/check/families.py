"""The table of families, and running one in this process."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import Final, NamedTuple

import clxp
from clxp._cli.check import algebra, custom, draws, elementwise, folds, images, indexing, signals
from clxp._cli.check.trial import Listener, Trial
from clxp._runtime.device import with_settings


class Family(NamedTuple):
    cases: Callable[[Trial], None]
    #: What stands in for CLXP_FUSION=auto, under which timing would choose the kernels that run.
    fusion: str = "always"
    #: Whether the host's libraries may do some of the work, which the report must then say.
    may_use_host: bool = False


#: The slowest come first, so that none of them is left to run alone at the end.
FAMILIES: Final = {
    "math": Family(elementwise.math_functions),
    "special": Family(elementwise.special),
    "reductions": Family(folds.reductions),
    "arithmetic": Family(elementwise.arithmetic),
    "random": Family(draws.draws),
    "solve": Family(algebra.solve, may_use_host=True),
    "sorts": Family(folds.sorts),
    "fft": Family(signals.fft, may_use_host=True),
    "convolution": Family(signals.convolution, may_use_host=True),
    "filters": Family(signals.filters),
    "images": Family(images.images),
    "products": Family(algebra.products, may_use_host=True),
    "scatter-add": Family(indexing.scatter_add),
    "generic": Family(elementwise.generic, fusion="never"),
    "qr": Family(algebra.qr, may_use_host=True),
    "eigen": Family(algebra.eigen, may_use_host=True),
    "cholesky": Family(algebra.cholesky, may_use_host=True),
    "scans": Family(folds.scans),
    "maps": Family(elementwise.maps),
    "writes": Family(indexing.writes),
    "gathers": Family(indexing.gathers),
    "bins": Family(folds.bins),
    "masks": Family(indexing.masks),
    "custom": Family(custom.custom),
    "records": Family(indexing.records),
    "transfers": Family(indexing.transfers),
}


def run_family(name: str, listener: Listener = lambda *_: None) -> None:
    """Run a family on the default device's hardware, with that device's settings.

    Besides what a `Trial` tells it, `listener` gets "end" with the launches and the host's calls.
    """
    family, default = FAMILIES[name], clxp.default_device()
    # The cases hand NumPy's arrays to clxp, which is no fault of the device.
    settings = replace(default._backend.settings, implicit_transfer="allow")
    if settings.fusion == "auto":
        settings = replace(settings, fusion=family.fusion)
    device = with_settings(default, settings)
    # Under a profile, launches take another way to the driver than they do in a program.
    with (
        clxp.use_device(device),
        clxp.profile() if family.may_use_host else nullcontext() as profile,
    ):
        family.cases(Trial(listener))
    device._backend.finish()
    listener("end", [device._backend.launches, profile.host_calls if profile else 0])
