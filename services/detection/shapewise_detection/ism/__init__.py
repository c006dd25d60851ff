"""Implicit shape models (Leibe, Leonardis and Schiele, IJCV 2008).

Interest points match a codebook, whose words vote for the object's centre and size. The votes for
a maximum then say which pixels are the object, and each pixel may support only one.
"""
