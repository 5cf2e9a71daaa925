"""OpenCL itself: drivers, devices, memory and programs. The only importer of pyopencl."""
