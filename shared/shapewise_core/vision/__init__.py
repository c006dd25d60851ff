"""Image operations that more than one service uses."""
