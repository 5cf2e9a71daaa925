"""What every operation on a queue touches, apart from the backend so that it can be compiled."""

from __future__ import annotations

from typing import Any


class Window:
    """Weak references to the nodes that were made since the last cut."""

    __slots__ = ("due", "limit", "nodes")

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        #: How many call for the next look at them.
        self.due = 0
        #: The same, or zero if the next operation must look at the backend in any case.
        self.limit = 0
