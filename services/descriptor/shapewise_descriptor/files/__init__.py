"""What comes in besides images, and what goes out besides arrays and pictures."""
