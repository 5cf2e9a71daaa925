"""Devices with settings of their own, on the hardware of the default one."""

import os
from unittest import mock

import pyopencl as cl

import clxp


def open_device(fusion: str, style: str | None = None) -> clxp.Device:
    """Return a device with no plans in memory. Its kernel style defaults to the environment's."""
    queue = clxp.default_device().queue
    settings = {"CLXP_FUSION": fusion, "CLXP_DISABLE_FLOAT64": "0"}
    if style is not None:
        settings["CLXP_KERNEL_STYLE"] = style
    # The real environment must not change while Intel's threads run kernels.
    with mock.patch.object(os, "environ", os.environ | settings):
        return clxp.Device(cl.CommandQueue(queue.context, queue.device))
