"""`clxp check`: each family of kernels beside NumPy, on the user's own device."""
