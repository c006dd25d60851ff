"""Where merits come from: a network, a forest, brush strokes, or the caller's own maps.

Merits are (classes, height, width) float32 probabilities. What they lack of 1 at a pixel is the
chance that it shows no facade at all.
"""
