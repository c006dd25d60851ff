"""The method ``mil``: Tsogkas and Kokkinos, "Learning-based symmetry detection" (2012).

`contrasts` compares three adjacent rectangles at every place, scale and orientation. A `classifier`
scores each such instance, and the `detector` pools them by noisy-or.
"""
