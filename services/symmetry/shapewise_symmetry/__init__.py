"""Symmetry axes of ribbon-like structures: section 2.2 of Kokkinos (2013), and a network."""
