"""Dynamic programming over the boxes of a lattice.

Without ties it is exact. With ties it is exact for the tied cuts given the rest of the tree, and
for the rest given those, so `polish` takes the two in turn.

Each group of mutually recursive symbols splits along one axis. Its table has a row for each symbol
and span along that axis, and a column for each span across it. A move then acts on whole rows,
which vectorises.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Bools, Floats, Ints
from shapewise_core.compute import parallel, progress
from shapewise_core.compute.jit import kernel
from shapewise_facade_parser.grammar.rules import Rules
from shapewise_facade_parser.grammar.syntax import X, Y
from shapewise_facade_parser.search.chart import MOVE_BITS, Chart, list_moves, most_moves, unpack
from shapewise_facade_parser.search.derivation import Derivation

_MOST_STEPS = 4e9
_MOST_CELLS = 3e7
_ROUNDS = 4
_BLOCK = 256
"""Columns that are solved together, so that their rows stay in the cache."""
_ZERO, _IMPOSSIBLE, _FIRST_ITEM = range(3)
"""The first rows of every table."""


class TooLongError(Exception):
    """The tables of this grammar on this lattice would take too much time or memory."""


class Solution(NamedTuple):
    """A derivation, and its merit less its costs."""

    derivation: Derivation
    merit: float


@dataclass(frozen=True)
class _Table:
    axis: int
    slots: Ints
    """Where each symbol is in `rows`."""
    rows: Ints
    """(slot, start, stop)."""
    columns: Ints
    """(start, stop) across the axis. The last column, -1, is impossible."""
    values: Floats
    moves: Ints

    def block(self, symbol: int, axis: int, along: Ints, across: Ints) -> Floats:
        """A symbol's values for (n, 2) spans `along` an axis by (m, 2) `across` it."""
        if axis != self.axis:
            return self.block(symbol, self.axis, across, along).T
        rows = self.rows[self.slots[symbol], along[:, 0], along[:, 1]]
        return self.values[rows].take(self.columns[across[:, 0], across[:, 1]], axis=1)


class Solver:
    """Solves one chart, for any ties. Tables that no tie affects are kept between solutions."""

    def __init__(self, rules: Rules, chart: Chart) -> None:
        self._rules, self._chart = rules, chart
        self._kept: dict[tuple[int, bytes, bytes], _Table] = {}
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
        tables = self._tables(chart, np.array([chart.axiom], np.int32), self._whole, ties)
        total = float(tables[chart.axiom].block(chart.axiom, Y, *self._whole.swapaxes(0, 1))[0, 0])
        return Solution(self._trace(tables), total) if np.isfinite(total) else None

    def _tables(self, chart: Chart, symbols: Ints, boxes: Ints, ties: Ints) -> dict[int, _Table]:
        """The tables of all that these symbols derive in these boxes. Open ties get decided."""
        reached = np.zeros_like(chart.fits)
        room = np.empty(most_moves(chart), np.int32)
        moves, spans = np.zeros((2, 2, len(chart.axes)))
        for axis in (Y, X):
            reached[axis, symbols, boxes[:, axis, 0], boxes[:, axis, 1]] = True
            _reach(chart, axis, ties, room, reached[axis], spans[axis], moves[axis])
        steps = moves[Y] @ spans[X] + moves[X] @ spans[Y]
        if steps > _MOST_STEPS or spans[Y] @ spans[X] > _MOST_CELLS:
            raise TooLongError
        tables: dict[int, _Table] = {}
        for group in self._rules.groups:
            progress.check()
            if not spans[Y, group].any() or not spans[X, group].any():
                continue
            if chart.tied[self._rules.derives[group[0]]].any():
                table = self._table(chart, group, reached, tables, ties)
            else:
                key = (group[0], reached[Y, group].tobytes(), reached[X, group].tobytes())
                table = self._kept.get(key) or self._table(chart, group, reached, tables, ties)
                self._kept[key] = table
            tables |= dict.fromkeys(group, table)
        return tables

    def _table(
        self, chart: Chart, group: list[int], reached: Bools, below: dict[int, _Table], ties: Ints
    ) -> _Table:
        axis = int(chart.axes[group[0]])
        items = _listed(reached[axis, group])
        items = items[np.argsort(items[:, 2] - items[:, 1], kind="stable")]
        across = _listed(reached[1 - axis, group].any(axis=0))
        columns = np.full(reached.shape[2:], -1, np.int32)
        columns[across[:, 0], across[:, 1]] = np.arange(len(across))

        own = [rule for s in group for rule in range(*chart.first_rules[s : s + 2])]
        parts = sorted({*chart.heads[own].tolist(), *chart.rests[own].tolist()} - {-1, *group})
        symbols = [part for part in parts if part >= chart.axiom]
        slots = np.empty(len(chart.axes), np.int32)
        slots[group + symbols] = np.arange(len(group) + len(symbols))
        rows = np.full((len(group) + len(symbols), *columns.shape), _IMPOSSIBLE, np.int32)
        count = _FIRST_ITEM + len(items)
        rows[items[:, 0], items[:, 1], items[:, 2]] = np.arange(_FIRST_ITEM, count)
        items[:, 0] = np.array(group)[items[:, 0]]

        given = []
        for part in parts:
            if part < chart.axiom:  # A class's merit is the difference of two rows of running sums.
                sums = chart.sums[part] if axis == Y else chart.sums[part].T
                given.append(sums[:, across[:, 1]] - sums[:, across[:, 0]])
                slots[part] = count
            elif part in below:
                along = _listed(reached[axis, part])
                given.append(below[part].block(part, axis, along, across))
                rows[slots[part], along[:, 0], along[:, 1]] = count + np.arange(len(along))
            else:
                continue
            count += len(given[-1])
        values = np.empty((count, len(across) + 1), np.float32)
        values[_ZERO], values[_IMPOSSIBLE], values[:, -1] = 0, -np.inf, -np.inf
        if given:
            np.concatenate(given, out=values[_FIRST_ITEM + len(items) :, :-1], casting="same_kind")
        moves = np.empty((_FIRST_ITEM + len(items), len(across)), np.int32)
        breadths = np.diff(chart.lines[1 - axis, across])[:, 0].astype(np.float32)

        def solve(span: tuple[int, int]) -> None:
            room = np.empty(most_moves(chart), np.int32)
            _solve(chart, items, slots, rows, breadths, *span, ties, room, values, moves)

        jointly = chart.tied[group[0]]
        parallel.map(
            solve, parallel.spans(len(across), at_least=len(across) if jointly else _BLOCK)
        )
        return _Table(axis, slots, rows, columns, values, moves)

    def _trace(self, tables: dict[int, _Table]) -> Derivation:
        heads, rests = self._chart.heads.tolist(), self._chart.rests.tolist()
        nodes, moves = [(self._chart.axiom, -1, self._whole[0].tolist())], []
        for node, (symbol, _, box) in enumerate(nodes):  # The list grows.
            if (table := tables.get(symbol)) is None:
                moves.append(0)
                continue
            (start, stop), across = box[table.axis], box[1 - table.axis]
            row = table.rows.item(table.slots.item(symbol), start, stop)
            moves.append(table.moves.item(row, table.columns.item(*across)))
            rule, cut = (moves[-1] >> MOVE_BITS) - 1, moves[-1] % (1 << MOVE_BITS)
            for part, span in [(heads[rule], (start, cut)), (rests[rule], (cut, stop))]:
                if part >= 0:
                    nodes.append((part, node, (across, span) if table.axis else (span, across)))
        symbols, parents, boxes = (
            np.array(column, np.int32) for column in zip(*nodes, strict=True)
        )
        return Derivation(symbols, parents, np.array(moves, np.int32), boxes)


def _listed(marks: Bools) -> Ints:
    """``np.argwhere``, which is slow on more than one axis."""
    return np.stack(np.unravel_index(np.flatnonzero(marks), marks.shape), axis=1, dtype=np.int32)


@kernel
def _reach(
    chart: Chart, axis: int, ties: Ints, room: Ints, reached: Bools, spans: Floats, moves: Floats
) -> None:
    """Mark the spans that those in `reached` lead to, and count each symbol's spans and moves."""
    heads, rests, done = chart.heads, chart.rests, np.zeros(len(chart.axes), np.bool_)
    for start in range(chart.ends[axis]):
        for stop in range(chart.ends[axis], start, -1):
            done[:] = False
            symbol = chart.axiom
            while symbol < len(done):
                if done[symbol] or not reached[symbol, start, stop]:
                    symbol += 1
                    continue
                done[symbol] = True
                spans[symbol] += 1
                if chart.axes[symbol] != axis:
                    for rule in range(chart.first_rules[symbol], chart.first_rules[symbol + 1]):
                        reached[heads[rule], start, stop] = True
                        reached[max(rests[rule], 0), start, stop] = True
                else:
                    room[0] = ties[symbol, start, stop]
                    count = 1 if room[0] else list_moves(chart, symbol, start, stop, room)
                    moves[symbol] += count
                    for index in range(count):
                        rule, cut = unpack(room[index])
                        reached[heads[rule], start, cut] = True
                        reached[max(rests[rule], 0), cut, stop] = True
                symbol = chart.axiom  # It may have marked an earlier symbol on the same span.


@kernel(inline=True)
def _terms(
    axiom: int, slots: Ints, rows: Ints, part: int, start: int, stop: int
) -> tuple[int, int]:
    """The two rows whose difference is the value of a part."""
    if part < 0:
        return _ZERO, _ZERO
    if part < axiom:
        return slots[part] + stop, slots[part] + start
    return rows[slots[part], start, stop], _ZERO


@kernel
def _solve(
    chart: Chart,
    items: Ints,
    slots: Ints,
    rows: Ints,
    breadths: Floats,
    first: int,
    last: int,
    ties: Ints,
    room: Ints,
    values: Floats,
    moves: Ints,
) -> None:
    """Bellman's equation for columns `first` to `last`. Items follow those that they derive."""
    heads, rests, penalties, axiom = chart.heads, chart.rests, chart.penalties, chart.axiom
    jointly, lines = chart.tied[items[0, 0]], chart.lines[chart.axes[items[0, 0]]]
    step = last - first if jointly else _BLOCK
    best, chosen, tried = (
        np.empty(step, np.float32),
        np.empty(step, np.int32),
        np.empty(step, np.float32),
    )
    for left in range(first, last, step):
        width, offset = np.uintp(min(step, last - left)), np.uintp(left)
        for item in range(len(items)):
            symbol, start, stop = items[item, 0], items[item, 1], items[item, 2]
            room[0] = ties[symbol, start, stop]
            count = 1 if room[0] else list_moves(chart, symbol, start, stop, room)
            best[:], record = -np.inf, -np.inf
            for index in range(count):
                move = room[index]
                rule, cut = unpack(move)
                a, b = _terms(axiom, slots, rows, heads[rule], start, cut)
                c, d = _terms(axiom, slots, rows, rests[rule], cut, stop)
                length = lines[stop] - lines[start]
                cost = np.float32(penalties[rule] * length + chart.cut_cost * (cut < stop))
                for j in range(width):
                    at = offset + j
                    gain = values[a, at] - values[b, at] + values[c, at] - values[d, at]
                    tried[j] = gain - cost * breadths[at]
                if not jointly:
                    for j in range(width):
                        chosen[j] = move if tried[j] > best[j] else chosen[j]
                        best[j] = max(best[j], tried[j])
                    continue
                total = 0.0
                for j in range(width):  # A column that no move suits must not silence the others.
                    total += max(tried[j], np.float32(-1e9))
                if total > record:
                    record, ties[symbol, start, stop] = total, move
                    for j in range(width):
                        best[j], chosen[j] = tried[j], move
            for j in range(width):
                values[_FIRST_ITEM + item, offset + j] = best[j]
                moves[_FIRST_ITEM + item, offset + j] = chosen[j]
