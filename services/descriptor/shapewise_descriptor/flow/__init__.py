"""Dense correspondence in any direction."""
