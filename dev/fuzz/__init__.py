"""A differential fuzzer for whole programs: `python -m dev.fuzz`."""
