"""Principal components."""

import numpy as np

from shapewise_core.arrays import Floats


def principal_axes(descriptors: Floats, count: int) -> Floats:
    """The directions (length, count) in which the descriptors vary most."""
    axes = np.linalg.eigh(np.cov(descriptors.T))[1]
    return np.ascontiguousarray(axes[:, ::-1][:, :count], np.float32)
