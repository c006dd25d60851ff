"""A mixture laid out for kernels.

Every filter becomes 6x6 cells: a root is cut into pieces of that size, whose scores add up. Root
pieces make one bank of filters and parts another. A bank's scores on a level are an array
(rows, columns, lanes), with a lane for each filter, so that vectors run across filters.

The window at cell (x, y) has its scores at ``[y + BORDER, x + BORDER]``. The outermost windows lie
wholly outside the image, as do all beyond them: `clamp` makes the array an endless plane.
"""

from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Floats, Ints, Longs
from shapewise_core.compute.jit import kernel
from shapewise_detection.dpm.hog import BORDER, CHANNELS
from shapewise_detection.dpm.model import PART, REACH, Mixture

MOVES = 2 * REACH + 1
TAPS = MOVES + 1
"""The moves from an even cell that cover the reach of a part anchored there or one cell on."""


class Star(NamedTuple):
    """Where each filter sits. Component c owns the lanes from ``starts[c]`` to ``starts[c+1]``."""

    sizes: Ints
    """(components, 2): each root's width and height."""
    piece_starts: Ints
    piece_offsets: Ints
    """(pieces, 2): x and y within the root."""
    part_starts: Ints
    anchors: Ints
    """(parts, 2)."""


class Frame(NamedTuple):
    """The root positions searched on one level."""

    spans: Ints
    """(components, 4): each component's first x and y, and one past its last."""
    roots: tuple[int, int, int, int]
    """The same, around all components."""
    messages: tuple[int, int, int, int]
    """The same, around ``root + anchor // 2`` for all parts."""


class Hypotheses(NamedTuple):
    """Placements of a mixture on one level."""

    roots: Ints
    """(n, 3): component, x and y."""
    scores: Floats
    moves: Ints
    """(n, most parts, 2): how far each part lies from its anchor."""

    def where(self, chosen: Longs) -> "Hypotheses":
        return Hypotheses(self.roots[chosen], self.scores[chosen], self.moves[chosen])


def lay_out(mixture: Mixture) -> tuple[Star, Floats, Floats]:
    """The star, and its (filters, 6, 6, 32) banks of root pieces and of parts."""
    components = mixture.components
    pieces, offsets, piece_starts = [], [], [0]
    for component in components:
        width, height = component.size
        padded = np.pad(component.root, ((0, -height % PART), (0, -width % PART), (0, 0)))
        corners = [(x, y) for y in range(0, height, PART) for x in range(0, width, PART)]
        pieces += [padded[y : y + PART, x : x + PART] for x, y in corners]
        offsets += corners
        piece_starts.append(len(pieces))
    star = Star(
        sizes=np.array([component.size for component in components], np.int32),
        piece_starts=np.array(piece_starts, np.int32),
        piece_offsets=np.array(offsets, np.int32),
        part_starts=np.cumsum([0] + [len(each.parts) for each in components], dtype=np.int32),
        anchors=np.concatenate([each.anchors for each in components], dtype=np.int32),
    )
    parts = np.concatenate([component.parts for component in components], dtype=np.float32)
    return star, np.array(pieces, np.float32), parts.reshape(-1, PART, PART, CHANNELS)


def spring_taps(mixture: Mixture, lanes: int) -> Floats:
    """(2, TAPS, lanes): along x and y, what each part gains at each tap; -inf beyond its reach.

    Tap t is ``t - REACH`` cells from the even cell at or before the anchor. Roots fall on every
    other part cell, so only those need a distance transform, whatever an anchor's parity.
    """
    springs = np.concatenate([component.springs for component in mixture.components])
    anchors = np.concatenate([component.anchors for component in mixture.components])
    moves = np.arange(TAPS) - REACH - anchors[..., None] % 2
    gains = -(springs[..., :1] * moves**2 + springs[..., 1:] * moves)
    taps = np.zeros((2, TAPS, lanes), np.float32)
    taps[..., : len(springs)] = np.where(abs(moves) <= REACH, gains, -np.inf).transpose(1, 2, 0)
    return taps


@kernel(inline=True)
def clamp(cell: int, length: int) -> np.uintp:
    """The index, along an axis of scores, of the window at `cell`."""
    return np.uintp(min(max(cell + BORDER, 0), length - 1))


@kernel(inline=True)
def most_parts(star: Star) -> int:
    """The number of parts in the component that has most."""
    most = 0
    for component in range(len(star.sizes)):
        most = max(most, star.part_starts[component + 1] - star.part_starts[component])
    return most


@kernel
def frame_of(star: Star, root_cells: Floats, part_cells: Floats) -> Frame:
    """As in voc-release5, every filter at rest stays within a margin of the largest root's size.

    The parts' margin is in their own, smaller cells, so about half an object may be cut off.
    """
    spans = np.empty((len(star.sizes), 4), np.int32)
    roots, messages = np.empty(4, np.int64), np.empty(4, np.int64)
    for axis in range(2):
        margin = star.sizes[:, axis].max()
        root_end = root_cells.shape[1 - axis] - 2 * BORDER + margin
        last_part = part_cells.shape[1 - axis] - 2 * BORDER + margin - PART
        for component, size in enumerate(star.sizes[:, axis]):
            anchors = star.anchors[star.part_starts[component] : star.part_starts[component + 1]]
            nearest = anchors[:, axis].min() if len(anchors) else 0
            farthest = anchors[:, axis].max() if len(anchors) else 2 * size - PART
            first = max(-margin, -((margin + nearest) // 2))
            last = min(root_end - size, (last_part - farthest) // 2)
            spans[component, axis], spans[component, axis + 2] = first, max(first, last + 1)
        roots[axis], roots[axis + 2] = spans[:, axis].min(), spans[:, axis + 2].max()
        messages[axis] = -margin // 2
        messages[axis + 2] = max(messages[axis], last_part // 2 + 1)
    return Frame(
        spans,
        (roots[0], roots[1], roots[2], roots[3]),
        (messages[0], messages[1], messages[2], messages[3]),
    )
