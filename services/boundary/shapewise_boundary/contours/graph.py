"""The bidirected graph of line segments, and the terms of equations 2.12 and 2.13.

Segment s has the ends 2s and 2s + 1. A node is a segment in one direction, and is named by the end
that it leaves through, so node n ^ 1 is its conjugate. A connection joins two ends, a and b. It
stands for two conjugate arcs of the same weight: from node a to b ^ 1, and from b to a ^ 1.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shapewise_boundary.contours import connections
from shapewise_boundary.contours.segments import Segments
from shapewise_core.arrays import Doubles, Longs

_USUAL_DIAGONAL = 578.0
_LEAST_SCALE = 0.25
_FAINTEST = 0.95  # The quantile of the segments' costs that stands for the faintest.


@dataclass(frozen=True)
class Costs:
    """The weights of equation 2.12, where a pixel of a contour costs -log(strength).

    The last two are for a 481x321 image, and grow with the diagonal.
    """

    gap: float = 1.2
    """How much more a pixel without an edge costs than one of the map's faintest segments."""
    elastica: float = 50.0
    """The factor a of the squared curvature."""
    termination: float = 50.0
    """c_T, which an open contour pays once."""


class Graph(NamedTuple):
    """N segments and C connections."""

    segment_weights: Doubles
    segment_lengths: Doubles
    ends: Longs
    """(C, 2): what each connection joins."""
    weights: Doubles
    """The cost of each connection's gap and bend."""
    lengths: Doubles
    bends: Doubles
    gap_cost: float
    """Per pixel."""
    termination: float


class Walk(NamedTuple):
    """K nodes, and the connection after each. An open walk has none after its last."""

    nodes: Longs
    connections: Longs

    @property
    def closed(self) -> bool:
        return len(self.connections) == len(self.nodes)

    def ratio(self, graph: Graph) -> float:
        """Equation 2.12: its weight over its length."""
        segments = self.nodes >> 1
        weight = graph.segment_weights[segments].sum() + graph.weights[self.connections].sum()
        length = graph.segment_lengths[segments].sum() + graph.lengths[self.connections].sum()
        return float((weight + (0 if self.closed else graph.termination)) / length)


def build(segments: Segments, costs: Costs) -> Graph:
    """Weigh one or more segments and the connections between them."""
    scale = max(segments.diagonal / _USUAL_DIAGONAL, _LEAST_SCALE)
    surprises, lengths = np.maximum(-np.log(segments.strengths), 0), segments.lengths
    gap_cost = costs.gap + float(np.quantile(surprises, _FAINTEST))
    elastica, termination = costs.elastica * scale, costs.termination * scale
    ends, gaps, bends = connections.propose(segments, gap_cost / elastica, scale)
    weights = gap_cost * gaps + elastica * bends
    return Graph(surprises * lengths, lengths, ends, weights, gaps, bends, gap_cost, termination)
