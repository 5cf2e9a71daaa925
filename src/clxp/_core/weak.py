"""Weak references. Compiled code takes these names from `weak.pxd`, and calls no Python."""

from operator import call as referent
from weakref import ref as to

__all__ = ["referent", "to"]
