"""The medial axis of a shape, without the branches that corners and rough edges grow.

A pixel is medial if it and its neighbour are nearest to different parts of the outline. It is
kept if the way between those parts is much longer along the outline than straight across: the
chord residual of Ogniewicz and Ilg, "Voronoi skeletons: theory and applications" (1992).
"""

import cv2
import numpy as np

from shapewise_core.arrays import Bools, Doubles, Longs
from shapewise_core.vision.skeletons import skeleton

_OF_LOCAL_RADIUS = 1.05  # A right-angled corner leaves 0.59, a disc 1.14 and a ribbon 2 or more.
_OF_LARGEST_RADIUS = 0.3
_LEAST_RESIDUAL = 4.0  # Pixels: what the staircase of a smooth outline can leave.
_PINHOLE = 0.002  # Of a shape's area. A smaller hole is a flaw of the mask.


def medial_axis(mask: Bools, *, least_area: int = 1) -> Bools:
    """The pruned axes, one pixel wide, of the pieces of an (H, W) mask that have `least_area`."""
    axes = np.zeros(mask.shape, np.bool_)
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    for piece, (left, top, width, height, area) in enumerate(boxes[1:], 1):
        if area >= least_area:
            window = np.s_[top : top + height, left : left + width]
            axes[window] |= _axis_of_piece(np.pad(pieces[window] == piece, 1))[1:-1, 1:-1]
    return skeleton(axes)


def _axis_of_piece(piece: Bools) -> Bools:
    from scipy.ndimage import distance_transform_edt  # Slow to import, and only labels need it.

    piece, loop, arc, perimeters = _outline(piece)
    depth, nearest = distance_transform_edt(loop < 0, return_indices=True)
    loop, arc = loop[*nearest], arc[*nearest]
    least = max(_LEAST_RESIDUAL, _OF_LARGEST_RADIUS * depth[piece].max())
    needed = np.maximum(least, _OF_LOCAL_RADIUS * depth)

    axis = np.zeros(piece.shape, np.bool_)
    for here, there in ((np.s_[:-1, :], np.s_[1:, :]), (np.s_[:, :-1], np.s_[:, 1:])):
        one_way = np.abs(arc[here] - arc[there])
        around = np.minimum(one_way, perimeters[loop[here]] - one_way)
        chord = np.hypot(*(nearest[:, *here] - nearest[:, *there]))
        medial = (loop[here] != loop[there]) | (around - chord > needed[here])
        medial &= piece[here] & piece[there]
        deeper = depth[here] >= depth[there]
        axis[here] |= medial & deeper
        axis[there] |= medial & ~deeper
    # Roughness can lift a few pixels of a pruned branch over the limit.
    parts = np.asarray(cv2.connectedComponents(axis.view(np.uint8))[1], np.intp)
    sizes = np.bincount(parts[axis], minlength=1)[parts]
    axis &= (sizes >= depth) | (sizes == sizes.max())
    # Parts under three pixels wide are all outline, and are their own axis.
    body = cv2.morphologyEx(piece.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    hair = piece & (cv2.dilate(body, np.ones((3, 3), np.uint8)) == 0)
    return np.asarray(axis | hair)


def _outline(piece: Bools) -> tuple[Bools, Longs, Doubles, Doubles]:
    """The piece without pinholes; each outline pixel's loop (else -1) and arc; loops' lengths."""
    loops, _ = cv2.findContours(piece.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    areas = np.array([cv2.contourArea(points) for points in loops])
    loops = [
        points for points, area in zip(loops, areas, strict=True) if area >= _PINHOLE * areas.max()
    ]
    filled = cv2.drawContours(np.zeros(piece.shape, np.uint8), loops, -1, 1, cv2.FILLED)
    loop, arc, perimeters = np.full(piece.shape, -1), np.zeros(piece.shape), np.zeros(len(loops))
    for index, points in enumerate(loops):
        x, y = points[:, 0].T
        travelled = np.cumsum(np.hypot(x - np.roll(x, 1), y - np.roll(y, 1)))
        loop[y, x], arc[y, x], perimeters[index] = index, travelled, travelled[-1]
    return filled > 0, loop, arc, perimeters
