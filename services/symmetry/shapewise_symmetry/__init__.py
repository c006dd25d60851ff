"""Symmetry axes: the middle lines of elongated parts, with their width."""
