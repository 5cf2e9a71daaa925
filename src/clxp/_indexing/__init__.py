"""Reading and writing parts of arrays."""

from clxp._indexing.basic import get_item, set_item

__all__ = ["get_item", "set_item"]
