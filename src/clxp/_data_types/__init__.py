"""The functions on dtypes, and the dtypes' public names."""
