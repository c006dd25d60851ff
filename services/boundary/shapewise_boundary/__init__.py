"""Boundary detection in photographs (Kokkinos 2013, section 2.1)."""
