"""Starting and supervising all parts on one machine."""
