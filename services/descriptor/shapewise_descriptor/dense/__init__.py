"""How each descriptor is computed, sixteen points at a time."""
