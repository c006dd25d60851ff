"""Object detection with deformable part models (Kokkinos 2013, section 5.1)."""
