"""Calculus on samples, filters, windows and polynomials."""
