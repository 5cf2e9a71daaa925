"""Generating OpenCL C and launching it. Knows buffers and strides, but not arrays."""
