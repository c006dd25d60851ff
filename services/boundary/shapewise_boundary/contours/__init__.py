"""Contour grouping by minimum cost ratio: section 2.3 of Kokkinos (2013).

An edge map becomes `segments`, and those a `graph`. `grouping` takes contours out of it one by
one, each found by the `sweep` or by the thesis's `linear_program`.
"""
