"""Bellman's equation for one group of mutually recursive symbols, on all the boxes it can get.

A group splits along one axis. Its table has a row for each symbol and span along that axis, and a
column for each span across it. A move then acts on whole rows, which vectorises. Here a span is one
number: its start times the count of lines, plus its stop.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Bools, Doubles, Floats, Ints, Longs
from shapewise_core.compute import parallel
from shapewise_core.compute.jit import kernel
from shapewise_facade_parser.grammar.syntax import Y
from shapewise_facade_parser.search.chart import Chart, list_moves, most_moves, pack, unpack

_BLOCK = 256
"""Columns that are solved together, so that their rows stay in the cache."""
_ZERO, _IMPOSSIBLE, _FIRST_ITEM = range(3)
"""The first rows of every table."""


class Reach(NamedTuple):
    """On one axis, for each symbol: the spans that it can get, and its moves on all of them."""

    spans: list[Longs]
    moves: Doubles


@dataclass(frozen=True)
class Table:
    """The best value and move for each symbol of a group and each box."""

    axis: int
    slots: Ints
    """Where each symbol is in `rows`."""
    rows: Ints
    """(slot, span)."""
    columns: Ints
    """By span across the axis. The last column, -1, is impossible."""
    values: Floats
    moves: Ints

    def block(self, symbol: int, axis: int, along: Longs, across: Longs) -> Floats:
        """A symbol's values for the spans `along` an axis by those `across` it."""
        if axis != self.axis:
            return self.block(symbol, self.axis, across, along).T
        rows: Floats = self.values[self.rows[self.slots[symbol], along]]
        return rows.take(self.columns[across], axis=1)


def reach(chart: Chart, axis: int, symbols: Ints, spans: Ints, ties: Ints) -> Reach:
    """What `symbols` on (n, 2) `spans` lead to. A tied symbol makes only its move in `ties`."""
    reached, moves = np.zeros(ties.shape, np.bool_), np.zeros(len(ties))
    reached[symbols, spans[:, 0], spans[:, 1]] = True
    _spread(chart, axis, ties, np.empty(most_moves(chart), np.int32), reached, moves)
    reached[: chart.axiom] = False
    size = (chart.ends[axis] + 1) * ties.shape[1]
    owners, found = np.divmod(np.flatnonzero(reached.reshape(len(ties), -1)[:, :size]), size)
    bounds = np.searchsorted(owners, np.arange(len(ties) + 1)).tolist()
    return Reach([found[first:last] for first, last in pairwise(bounds)], moves)


def solve(
    chart: Chart, group: list[int], reaches: list[Reach], below: Mapping[int, Table], ties: Ints
) -> Table:
    """Fill a group's table from those `below`. An open tie gets the best move for all columns."""
    axis, lines = int(chart.axes[group[0]]), ties.shape[1]
    along, others = reaches[axis].spans, reaches[1 - axis].spans
    across = np.unique(np.concatenate([others[symbol] for symbol in group]))
    near, far = np.divmod(across, lines)
    columns = np.full(lines * lines, -1, np.int32)
    columns[across] = np.arange(len(across))
    owners = np.repeat(group, [len(along[symbol]) for symbol in group])
    spans = np.concatenate([along[symbol] for symbol in group])
    starts, stops = np.divmod(spans, lines)
    order = np.argsort(stops - starts, kind="stable")
    items = np.array([owners, starts, stops], np.int32).T[order]

    own = [rule for s in group for rule in range(chart.first_rules[s], chart.first_rules[s + 1])]
    parts = sorted({*chart.heads[own].tolist(), *chart.rests[own].tolist()} - {-1, *group})
    listed = group + [part for part in parts if part >= chart.axiom]
    slots = np.empty(len(chart.axes), np.int32)
    slots[listed] = np.arange(len(listed))
    rows = np.full((len(listed), lines * lines), _IMPOSSIBLE, np.int32)
    count = solved = _FIRST_ITEM + len(items)
    rows[slots[items[:, 0]], spans[order]] = np.arange(_FIRST_ITEM, count)

    given = [np.empty((0, len(across)), np.float32)]
    for part in parts:
        if part < chart.axiom:  # A class's merit is the difference of two rows of running sums.
            sums = chart.sums[part] if axis == Y else chart.sums[part].T
            given.append(sums.take(far, axis=1) - sums.take(near, axis=1))
            slots[part] = count
        elif part in below:
            given.append(below[part].block(part, axis, along[part], across))
            rows[slots[part], along[part]] = np.arange(count, count + len(along[part]))
        else:
            continue
        count += len(given[-1])
    values = np.empty((count, len(across) + 1), np.float32)
    values[_ZERO], values[_IMPOSSIBLE], values[:, -1] = 0, -np.inf, -np.inf
    np.concatenate(given, out=values[solved:, :-1], casting="same_kind")
    moves = np.empty((solved, len(across)), np.int32)
    breadths = (chart.lines[1 - axis, far] - chart.lines[1 - axis, near]).astype(np.float32)

    def work(span: tuple[int, int]) -> None:
        room, square = np.empty(most_moves(chart), np.int32), rows.reshape(-1, lines, lines)
        _solve(chart, items, slots, square, breadths, *span, ties, room, values, moves)

    least = len(across) if chart.tied[group[0]] else 4 * _BLOCK
    parallel.map(work, parallel.spans(len(across), at_least=least))
    return Table(axis, slots, rows, columns, values, moves)


@kernel
def _spread(
    chart: Chart, axis: int, ties: Ints, room: Ints, reached: Bools, moves: Doubles
) -> None:
    """Mark the spans that those in `reached` lead to, from long spans to short."""
    heads, rests, done = chart.heads, chart.rests, np.zeros(len(reached), np.bool_)
    for start in range(chart.ends[axis]):
        for stop in range(chart.ends[axis], start, -1):
            done[:] = False
            symbol = chart.axiom
            while symbol < len(done):
                if done[symbol] or not reached[symbol, start, stop]:
                    symbol += 1
                    continue
                done[symbol] = True
                if chart.axes[symbol] != axis:
                    count = chart.first_rules[symbol + 1] - chart.first_rules[symbol]
                    for index in range(count):
                        room[index] = pack(chart.first_rules[symbol] + index, stop)
                else:
                    room[0] = ties[symbol, start, stop]
                    count = 1 if room[0] else list_moves(chart, symbol, start, stop, room)
                    moves[symbol] += count
                earliest = symbol  # It may mark an earlier symbol on the same span.
                for index in range(count):
                    rule, cut = unpack(room[index])
                    head, rest = heads[rule], rests[rule]
                    reached[head, start, cut] = True
                    if rest >= 0:
                        reached[rest, start if cut == stop else cut, stop] = True
                    if cut == stop:
                        earliest = min(earliest, head if head >= chart.axiom else earliest)
                        earliest = min(earliest, rest if rest >= chart.axiom else earliest)
                symbol = earliest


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
                    total += max(float(tried[j]), -1e9)
                if total > record:
                    record, ties[symbol, start, stop] = total, move
                    for j in range(width):
                        best[j], chosen[j] = tried[j], move
            for j in range(width):
                values[_FIRST_ITEM + item, offset + j] = best[j]
                moves[_FIRST_ITEM + item, offset + j] = chosen[j]
