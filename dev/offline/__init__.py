"""Compile every kernel for GPUs that are not at hand: `python -m dev.offline`."""
