"""Fourier transforms along one axis of a stored buffer."""
