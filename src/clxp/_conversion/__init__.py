"""Making arrays of host data and of others' memory, and host data of arrays."""
