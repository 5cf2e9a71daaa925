"""Products of matrices, tensors and vectors. Factorisations are in `clxp.linalg`."""
