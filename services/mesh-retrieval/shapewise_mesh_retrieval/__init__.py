"""Descriptors, correspondence and retrieval for 3D shapes (Kokkinos 2013, sections 3.3, 3.4)."""
