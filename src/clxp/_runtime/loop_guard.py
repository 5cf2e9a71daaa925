"""An error in place of a wrong result, on a driver that cuts long loops short.

llvmpipe of Mesa 22 lets a work-item run 65,535 rounds of all its loops together. After that each
loop ends in its first round, without a word. So a last loop of two rounds tells.
"""

from __future__ import annotations

import re
from typing import Final

import numpy as np
import pyopencl as cl

_KERNEL: Final = re.compile(
    r"^((?:\w*KERNEL|__kernel __attribute__)[^{;]*)\)\n\{\n(.*?)^\}", re.MULTILINE | re.DOTALL
)
_LAST_LOOP: Final = """last_loop:;
    int last_rounds = 0;
    for (uint k = get_work_dim(); k < 6; k = 2 * k + 1)
        ++last_rounds;
    if (last_rounds < 2)
        *was_cut = 1;
"""


def guarded(source: str) -> str:
    """Give each kernel that last loop, and one more parameter for what it finds."""

    def guard(kernel: re.Match[str]) -> str:
        body = kernel[2].replace("return;", "goto last_loop;")
        return f"{kernel[1]}, __global int *was_cut)\n{{\n{body}{_LAST_LOOP}}}"

    return _KERNEL.sub(guard, source)


class LoopGuard:
    def __init__(self, queue: cl.CommandQueue) -> None:
        self._queue = queue
        #: The last argument of a guarded kernel.
        self.flag = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4)
        self._clear()

    def _clear(self) -> None:
        cl.enqueue_copy(self._queue, self.flag, np.zeros(1, np.int32))

    def check(self, label: str) -> None:
        """Wait for the last launch, and raise if one of its loops was cut."""
        cl.enqueue_copy(self._queue, was_cut := np.empty(1, np.int32), self.flag)
        if was_cut[0]:
            self._clear()
            raise RuntimeError(
                f"cannot run {label} at this size: this version of Mesa's llvmpipe cuts a "
                "work-item's loops short after 65,535 rounds; use Mesa 26 or another driver"
            )
