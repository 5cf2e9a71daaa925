"""The elementwise functions, each declared once beside its public definition."""
