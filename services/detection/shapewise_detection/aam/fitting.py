"""Deformations on a basis (equation 4.2), and fitting one to a patch (equation 4.4).

The template is the middle of a patch. A deformation says how far, in patch pixels, each of its
pixels moves.
"""

from typing import NamedTuple

import cv2
import numpy as np

from shapewise_core.arrays import Floats
from shapewise_detection.sketches import PATCH

SIDE = 76
AFFINE = 6
BLURS = (3.5, 2.0, 1.2)
"""A fit goes from coarse to fine."""

PLACES = (np.dstack(np.meshgrid(range(SIDE), range(SIDE))) + (PATCH - SIDE) / 2).astype(np.float32)
"""(SIDE, SIDE, 2): where each template pixel lies in a patch."""

_STEPS = 4
_PENALTY = 0.08  # Equation 4.5's lambda.
_DAMPING = 0.8


class View(NamedTuple):
    """One template with its modes."""

    template: Floats
    """(SIDE, SIDE, MAPS): the mean of the registered patches, without blur."""
    basis: Floats
    """(modes, SIDE, SIDE, 2), each moving pixels by 1 on average. The first are `affine_basis`."""

    def field(self, coefficients: Floats) -> Floats:
        """(..., SIDE, SIDE, 2): the patch pixel for each template pixel."""
        return np.asarray(PLACES + np.tensordot(coefficients, self.basis, 1), np.float32)


def affine_basis() -> Floats:
    """The null model."""
    x, y = np.moveaxis(PLACES - PLACES.mean(axis=(0, 1)), 2, 0)
    terms = np.array([np.ones_like(x), x / x.std(), y / y.std()])
    basis: Floats = np.einsum("thw,ad->athwd", terms, np.eye(2, dtype=np.float32))
    return basis.reshape(AFFINE, SIDE, SIDE, 2)


def blurred(maps: Floats, sigma: float) -> Floats:
    """By a Gaussian with its whole tail, which fitting from afar needs."""
    return np.asarray(cv2.GaussianBlur(maps, (0, 0), sigma), np.float32)


def sampled(maps: Floats, field: Floats) -> Floats:
    """The `maps` at the (h, w, 2) places of a `field`. Beyond their border it is repeated."""
    values = cv2.remap(maps, field, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(values, np.float32)


def registered(patches: Floats, fields: Floats) -> Floats:
    """Each patch as the template sees it."""
    return np.array([sampled(*pair) for pair in zip(patches, fields, strict=True)])


def slopes(template: Floats) -> Floats:
    """(SIDE, SIDE, maps, 2): each map's gradient in x and y."""
    return np.stack([np.gradient(template, axis=axis) for axis in (1, 0)], axis=-1)


def fit(
    view: View, patches: Floats, start: Floats | None = None, blurs: tuple[float, ...] = BLURS
) -> Floats:
    """The (N, modes) coefficients for N patches, by Gauss-Newton on the template's gradients."""
    coefficients = np.zeros((len(patches), len(view.basis)), np.float32) if start is None else start
    for sigma in blurs:
        template = blurred(view.template, sigma)
        smooth = np.array([blurred(each, sigma) for each in patches])
        gradients = slopes(template)
        jacobian = gradients[..., 0] * view.basis[..., :1] + gradients[..., 1] * view.basis[..., 1:]
        jacobian = jacobian.reshape(len(view.basis), -1)
        penalty = np.float32(_PENALTY * np.square(gradients).sum())
        hessian = jacobian @ jacobian.T + penalty * np.eye(len(jacobian))
        solver = np.linalg.inv(hessian).astype(np.float32)  # In double, the penalty always tells.
        for _ in range(_STEPS):
            errors = registered(smooth, view.field(coefficients)) - template
            uphill = errors.reshape(len(patches), -1) @ jacobian.T + penalty * coefficients
            coefficients = coefficients - _DAMPING * uphill @ solver
    return coefficients


def likeness(template: Floats, seen: Floats) -> Floats:
    """The correlation of each registered patch with a template, from -1 to 1."""
    centred = (seen - seen.mean(axis=(1, 2), keepdims=True)).reshape(len(seen), -1)
    pattern = (template - template.mean(axis=(0, 1))).ravel()
    lengths = np.linalg.norm(centred, axis=1) * np.linalg.norm(pattern)
    return np.asarray(centred @ pattern / (lengths + 1e-6))
