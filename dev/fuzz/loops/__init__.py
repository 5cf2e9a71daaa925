"""Random programs that repeat a step over several fields: `python -m dev.fuzz --loops`."""
