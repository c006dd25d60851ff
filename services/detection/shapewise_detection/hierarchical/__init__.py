"""Hierarchical shape models (Kokkinos 2013, section 4.2), and parsing with them by A* (5.2)."""
