"""The method ``net``: core's compact U-net, taught axes, their radii and the outlines around them.

`detector` runs it. `training` teaches it the `lessons`, and needs PyTorch.
"""
