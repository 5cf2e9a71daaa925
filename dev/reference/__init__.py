"""Generate docs/reference.md from the docstrings: `python -m dev.reference`."""
