"""Time clxp against other array libraries on the same code: `python -m benchmarks --help`."""
