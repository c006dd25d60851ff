"""Dynamic programming over the boxes of a lattice.

Without ties it is exact. With ties it is exact for the tied cuts given the rest of the tree, and
for the rest given those, so `polish` takes the two in turn.
"""

from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Bools, Ints
from shapewise_core.compute import progress
from shapewise_facade_parser.grammar.rules import Rules
from shapewise_facade_parser.grammar.syntax import X, Y
from shapewise_facade_parser.search import tables
from shapewise_facade_parser.search.chart import MOVE_BITS, Chart, unpack
from shapewise_facade_parser.search.derivation import Derivation
from shapewise_facade_parser.search.tables import Table

_MOST_STEPS = 4e9
_MOST_CELLS = 4e7
_ROUNDS = 4
_MANY_FLOORS = 4


class TooLongError(Exception):
    """The tables of this grammar on this lattice would take too much time or memory."""


class Solution(NamedTuple):
    """A derivation, and its merit less its costs."""

    derivation: Derivation
    merit: float


class Solver:
    """Solves one chart, for any ties. Tables that no tie affects are kept between solutions."""

    def __init__(self, rules: Rules, chart: Chart) -> None:
        self._rules, self._chart = rules, chart
        self._kept: dict[tuple[object, ...], Table] = {}
        self._tried: set[frozenset[tuple[int, ...]]] = set()
        self._whole = np.array([[[0, chart.ends[Y]], [0, chart.ends[X]]]], np.int32)

    def untied(self) -> Solution | None:
        """The exact optimum if ties are ignored, which no tied derivation can beat."""
        loose = self._chart._replace(tied=np.zeros_like(self._chart.tied))
        return self._given(loose, self._no_ties())

    def polish(self, start: Derivation | None) -> Solution | None:
        """The best ties for the boxes of `start`, the best tree for those, and so on.

        None if that leads to no derivation, or only where an earlier call has been.
        """
        best: Solution | None = None
        for _ in range(_ROUNDS):
            ties = self._no_ties() if start is None else self._ties_for(start)
            if (outline := self._outline(start, ties)) in self._tried:
                break
            self._tried.add(outline)
            found = self._given(self._chart, ties)
            if found is None or (best is not None and found.merit <= best.merit):
                break
            best, start = found, found.derivation
        return best

    def is_settled(self, tree: Derivation) -> bool:
        """Whether there are no ties, or enough floors share one layout to have determined it."""
        shared = tree.symbols[self._entries(tree)]
        return not self._chart.tied.any() or (len(shared) >= _MANY_FLOORS and len(set(shared)) == 1)

    def _no_ties(self) -> Ints:
        """(symbol, start, stop): the move that a tied symbol makes, or 0 if that is open."""
        return np.zeros(self._chart.fits.shape[1:], np.int32)

    def _outline(self, tree: Derivation | None, ties: Ints) -> frozenset[tuple[int, ...]]:
        """The tied moves that follow from the tied nodes of `tree`: all that matters of `ties`."""
        if tree is None:
            return frozenset()
        chart, entries = self._chart, self._entries(tree)
        symbols = tree.symbols[entries]
        spans = tree.boxes[entries, chart.axes[symbols]]
        waiting, moves = np.column_stack([symbols, spans]).tolist(), set()
        for symbol, start, stop in waiting:  # The list grows.
            if (move := ties.item(symbol, start, stop)) and (start, stop, move) not in moves:
                moves.add((start, stop, move))
                rule, cut = unpack(move)
                waiting += [[chart.heads[rule], start, cut], [max(chart.rests[rule], 0), cut, stop]]
        return frozenset(moves)

    def _entries(self, tree: Derivation) -> Bools:
        """The tied nodes whose parent is not."""
        tied = self._chart.tied[tree.symbols]
        return np.asarray(tied & ~np.r_[False, tied[tree.parents[1:]]])

    def _ties_for(self, tree: Derivation) -> Ints:
        entries, ties = self._entries(tree), self._no_ties()
        if entries.any():
            self._tables(self._chart, tree.symbols[entries], tree.boxes[entries], ties)
        return ties

    def _given(self, chart: Chart, ties: Ints) -> Solution | None:
        found = self._tables(chart, np.array([chart.axiom], np.int32), self._whole, ties)
        height, width = chart.ends.astype(np.int64).reshape(2, 1)
        total = float(found[chart.axiom].block(chart.axiom, Y, height, width)[0, 0])
        return Solution(self._trace(found), total) if np.isfinite(total) else None

    def _tables(self, chart: Chart, symbols: Ints, boxes: Ints, ties: Ints) -> dict[int, Table]:
        """The tables of all that these symbols derive in these boxes. Open ties get decided."""
        reaches = [tables.reach(chart, axis, symbols, boxes[:, axis], ties) for axis in (Y, X)]
        counts = np.array([[len(spans) for spans in reach.spans] for reach in reaches], np.float64)
        steps = reaches[Y].moves @ counts[X] + reaches[X].moves @ counts[Y]
        if steps > _MOST_STEPS or counts[Y] @ counts[X] > _MOST_CELLS:
            raise TooLongError
        needed, is_free = (counts[Y] * counts[X]).tolist(), ~(self._rules.derives @ chart.tied)
        found: dict[int, Table] = {}
        for group in self._rules.groups:
            if not any(needed[symbol] for symbol in group):
                continue
            progress.check()
            key = (group[0], *(reach.spans[s].tobytes() for reach in reaches for s in group))
            table = self._kept.get(key) if is_free[group[0]] else None
            table = table or tables.solve(chart, group, reaches, found, ties)
            if is_free[group[0]]:
                self._kept[key] = table
            found |= dict.fromkeys(group, table)
        return found

    def _trace(self, found: dict[int, Table]) -> Derivation:
        """Follow the best moves down from the axiom."""
        heads, rests = self._chart.heads.tolist(), self._chart.rests.tolist()
        lines = self._chart.lines.shape[1]
        nodes, moves = [(self._chart.axiom, -1, *self._chart.ends.tolist())], []
        for node, (symbol, _, *box) in enumerate(nodes):  # The list grows.
            if (table := found.get(symbol)) is None:
                moves.append(0)
                continue
            along, across = box[table.axis], box[1 - table.axis]
            row = table.rows.item(table.slots.item(symbol), along)
            moves.append(move := table.moves.item(row, table.columns.item(across)))
            (rule, cut), stop = divmod(move - (1 << MOVE_BITS), 1 << MOVE_BITS), along % lines
            for part, span in (heads[rule], along - stop + cut), (rests[rule], cut * lines + stop):
                if part >= 0:
                    nodes.append(
                        (part, node, across, span) if table.axis else (part, node, span, across)
                    )
        grown = np.array(nodes, np.int32)
        boxes = np.stack(np.divmod(grown[:, 2:], lines), axis=2)
        return Derivation(grown[:, 0].copy(), grown[:, 1].copy(), np.array(moves, np.int32), boxes)
