"""New modes of deformation, and better ones: mean shift, steepest descent and transport."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from shapewise_core.arrays import Doubles, Floats, Longs
from shapewise_core.vision import thinning
from shapewise_detection.aam.fitting import SIDE, View, blurred, registered, slopes

_ORIENTATIONS = 8
_SHIFTS = 6
_BANDWIDTH = 2.5
_SHIFT_DAMPING = 0.7
_LEAST_DENSITY = 1e-3
_FADE = 0.02  # Where the contours nearby weigh less than this, their motion dies away.
_REACH = 4.0  # How far a contour's motion carries into the plane around it.
_LEAST_STRENGTH = 0.3
_TRANSPORT, _SMOOTHNESS = 40.0, 4.0  # The weights of the projection's two penalties.
_RIDGE = np.float32(0.1)  # For each patch, on the coefficients' second moments.
_LEAST_CURVATURE = 0.3  # Of the mean, so that plain regions take no wild steps.


class Transport:
    """Projects a field onto those that move the template's contours but keep their thickness.

    A contour could otherwise be squeezed until it no longer counts against the fit. The nearest
    field whose normal part does not change along the normal solves an elliptic equation.
    """

    def __init__(self, template: Floats) -> None:
        step, same = sparse.diags([-1.0, 1.0], [0, 1], (SIDE, SIDE)).tolil(), sparse.identity(SIDE)
        step[-1] = 0
        across, down = sparse.kron(same, step), sparse.kron(step, same)
        rows = []
        for contours in np.moveaxis(template[..., :2], 2, 0):
            along = thinning.orientation(np.ascontiguousarray(contours)).ravel()
            x, y = sparse.diags(-np.sin(along)), sparse.diags(np.cos(along))
            weights = sparse.diags((contours.ravel() / (contours.max() + 1e-6)) ** 2)
            normal_change = weights @ (x @ across + y @ down)
            rows.append(sparse.hstack([x @ normal_change, y @ normal_change]))
        self.strain = sparse.vstack(rows).tocsr()
        """Takes a field's x parts and then its y parts to each contour pixel's thickening."""
        plain = sparse.identity(SIDE**2) + _SMOOTHNESS * (across.T @ across + down.T @ down)
        system = sparse.block_diag([plain, plain]) + _TRANSPORT * self.strain.T @ self.strain
        self._solver = splu(system.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})

    def __call__(self, fields: Floats) -> Floats:
        columns = fields.transpose(3, 1, 2, 0).reshape(-1, len(fields))
        solved = self._solver.solve(columns.astype(float))
        return np.asarray(solved.reshape(2, SIDE, SIDE, -1).transpose(3, 1, 2, 0), np.float32)


def contour_motions(seen: Floats) -> Floats:
    """(N, SIDE, SIDE, 2): what each registered patch still lacks, by contour-aligned mean shift.

    Contour points climb the density of all patches' points in place and orientation, each only
    along its normal, so that curves move together and do not shrink to points.
    """
    pulls = np.zeros((len(seen), SIDE, SIDE, 2), np.float32)
    weights = np.zeros(seen.shape[:3], np.float32)
    for maps in np.ascontiguousarray(np.moveaxis(seen[..., :2], 3, 0)):
        crests = np.array([thinning.suppress_non_maxima(each) for each in maps])
        which, y, x = np.nonzero(crests > _LEAST_STRENGTH)
        along = np.array([thinning.orientation(each) for each in maps])[which, y, x]
        strengths, normals = crests[which, y, x], np.column_stack([-np.sin(along), np.cos(along)])
        moves = _mean_shift(np.column_stack([x, y]), along, normals, strengths)
        pulls[which, y, x] -= strengths[:, None] * moves * normals
        weights[which, y, x] += strengths
    spread_pulls, spread_weights = (
        [blurred(one, _REACH) for one in each] for each in (pulls, weights)
    )
    return np.asarray(spread_pulls / (np.array(spread_weights)[..., None] + _FADE))


def _mean_shift(points: Longs, along: Floats, normals: Floats, strengths: Floats) -> Doubles:
    """(N, 1): how far each of N contour points moves along its normal."""
    bins = np.rint(along * _ORIENTATIONS / np.pi).astype(int) % _ORIENTATIONS
    moves = np.zeros((len(points), 1))
    for _ in range(_SHIFTS):
        columns, rows = np.clip(np.rint(points + moves * normals), 0, SIDE - 1).astype(int).T
        counts = np.zeros((SIDE, SIDE, _ORIENTATIONS), np.float32)
        np.add.at(counts, (rows, columns, bins), strengths)
        density = blurred(2 * counts + np.roll(counts, 1, 2) + np.roll(counts, -1, 2), _BANDWIDTH)
        uphill = slopes(np.log(density + _LEAST_DENSITY))[rows, columns, bins]
        moves += _SHIFT_DAMPING * _BANDWIDTH**2 * (uphill * normals).sum(axis=1, keepdims=True)
    return moves


def next_mode(view: View, seen: Floats) -> Floats:
    """(1, SIDE, SIDE, 2): the first eigenvector of the motions that the basis cannot yet make."""
    motions = contour_motions(seen).reshape(len(seen), -1)
    basis = view.basis.reshape(len(view.basis), -1)
    motions -= np.linalg.lstsq(basis.T, motions.T)[0].T @ basis
    motions -= motions.mean(axis=0)
    mixture = np.linalg.eigh(motions @ motions.T)[1][:, -1]
    return np.asarray((mixture @ motions).reshape(1, SIDE, SIDE, 2))


def descent(view: View, smooth: Floats, coefficients: Floats, sigma: float) -> Floats:
    """A step for each mode down equation 4.7, scaled by the curvature around each pixel."""
    template = blurred(view.template, sigma)
    gradients, errors = slopes(template), registered(smooth, view.field(coefficients)) - template
    ridge = len(smooth) * _RIDGE * np.eye(len(view.basis), dtype=np.float32)
    moments = coefficients.T @ coefficients + ridge
    blame = np.tensordot(np.linalg.solve(moments, coefficients.T), errors, 1)
    pulls = (blame[..., None] * gradients).sum(axis=3)
    curvature = blurred(np.square(gradients).sum(axis=(2, 3)), _REACH)
    curvature = curvature + _LEAST_CURVATURE * curvature.mean() + 1e-9
    return np.array([-blurred(pull, _REACH) / curvature[..., None] for pull in pulls], np.float32)
