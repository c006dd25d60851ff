"""A derivation tree, as arrays with a row for each node."""

from typing import NamedTuple, Self

import numpy as np

from shapewise_core.arrays import Ints
from shapewise_facade_parser.search.chart import MOVE_BITS


class Derivation(NamedTuple):
    """Node 0 is the axiom. A parent comes before its children, and a head just before its rest."""

    symbols: Ints
    parents: Ints
    moves: Ints
    """0 for a leaf."""
    boxes: Ints
    """(nodes, axis, 2), in lines of the lattice or, once refined, in pixels."""

    @classmethod
    def empty(cls, nodes: int) -> Self:
        symbols, parents, moves = np.empty((3, nodes), np.int32)
        return cls(symbols, parents, moves, np.empty((nodes, 2, 2), np.int32))

    @property
    def leaves(self) -> Ints:
        return np.flatnonzero(self.moves == 0).astype(np.int32)

    @property
    def rules(self) -> Ints:
        """The rule that each node applies; -1 for a leaf."""
        return (self.moves >> MOVE_BITS) - 1

    def first(self, nodes: int) -> Self:
        """A copy of the first nodes."""
        return type(self)(*(array[:nodes].copy() for array in self))
