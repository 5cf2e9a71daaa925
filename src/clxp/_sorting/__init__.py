"""Sorting, whole and partial."""
