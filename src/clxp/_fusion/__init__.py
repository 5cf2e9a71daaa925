"""Deferred evaluation: the expression graph, storage, and when kernels run."""
