"""Dense descriptors, and the matching, flow and stereo that are built on them."""
