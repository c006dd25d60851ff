"""Actions: what happens in a clip, and which moving parts show it (thesis 4.3)."""
