"""A compact U-net that maps pixels to scores per pixel. Only `trainer` needs PyTorch."""
