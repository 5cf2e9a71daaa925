"""Run the official Array API test suite against clxp: `python -m conformance --help`."""
