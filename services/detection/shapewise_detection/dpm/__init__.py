"""Deformable part models: Felzenszwalb et al., PAMI 2010, searched as in thesis section 5.1."""
