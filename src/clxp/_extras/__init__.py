"""Functions of NumPy that the standard lacks, with NumPy's arguments and results."""
