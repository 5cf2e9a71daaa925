"""The methods of ufuncs that need more than elementwise work."""
