"""An expression as OpenCL C, and the launcher of hand-written kernels. Knows no graph or array."""
