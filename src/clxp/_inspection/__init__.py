"""Looking at devices, memory, pending work and values."""
