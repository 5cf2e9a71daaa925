"""Run the Array API, scikit-learn and SciPy suites on clxp: `python -m conformance --help`."""
