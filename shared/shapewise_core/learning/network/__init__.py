"""A compact U-net that maps pixels to scores per pixel.

`architecture` describes it and `inference` runs it. `trainer` teaches it from `crops`; only that
module, `trainable` and `autograd` import PyTorch.
"""
