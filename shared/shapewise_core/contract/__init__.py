"""What the ``.proto`` files declare, in the form that every interface is built from.

The command line's help depends on this package, so it imports nothing slower than protobuf.
"""
