"""Facades: from a street photo to floors, windows and a 3D model."""
