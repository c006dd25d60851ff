"""A grammar laid over a lattice: which symbol can fill which span, and by which cuts.

A span is a pair of line numbers on one axis. A box is two spans, as ``[[y0, y1], [x0, x1]]``. A
move is a rule with the line that it cuts at, packed in one positive number.
"""

from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Bools, Doubles, Ints
from shapewise_core.compute.jit import kernel
from shapewise_core.errors import InvalidInputError
from shapewise_facade_parser.grammar.rules import Rules
from shapewise_facade_parser.grammar.syntax import Y
from shapewise_facade_parser.search.lattice import UNIT, Lattice

MOVE_BITS = 12
_LEAST_CUT_COST = 1e-3
"""So that a split which gains nothing never wins by a rounding error."""
_FEW_LINES, _WIDEST_STRIP = 100, 30
"""On an axis with more lines than the first, a floor spans at most the second beyond its least
size. The time for a tower then grows with its floors, and not with their square."""


class Chart(NamedTuple):
    """All that the kernels read. Both axes are padded to the same number of lines."""

    axiom: int
    """Symbols below it are classes."""
    first_rules: Ints
    """The rules of symbol s run from ``first_rules[s]`` to ``first_rules[s + 1]``."""
    heads: Ints
    rests: Ints
    penalties: Doubles
    cut_cost: float
    axes: Ints
    tied: Bools
    ends: Ints
    """The last line of each axis."""
    lines: Ints
    """(axis, line): its position in pixels."""
    limits: Ints
    """(rule, line, 4): the first and last cut for a head that starts there, then for a rest that
    ends there."""
    fits: Bools
    """(axis, symbol, start, stop): whether the sizes along that axis allow a derivation."""
    sums: Doubles
    """(class, row, column): the integral images at the lattice's crossings."""


def sizes_in_pixels(rules: Rules, shape: tuple[int, ...], scale: float) -> Doubles:
    """(rule, part, 2): least and greatest lengths, where a photo's pixel is `scale` pixels long."""
    sizes = np.tile([0, np.inf], (len(rules.sources), 2, 1))
    for size, rule in zip(sizes, rules.sources, strict=True):
        if rule.axis is not None:
            units = {"px": scale, "%": shape[rule.axis] / 100}
            for bounds, part in zip(size, rule.parts, strict=False):
                bounds[:] = [amount * units[unit] for amount, unit in (part.least, part.most)]
    return sizes


def lay_out(rules: Rules, sizes: Doubles, lattice: Lattice, integrals: Ints) -> Chart:
    """The chart; or an error that names the rule, if the grammar cannot fit the image."""
    ends = np.array([len(lines) - 1 for lines in lattice], np.int32)
    count, symbols = int(ends.max()) + 1, len(rules.names)
    lines = np.stack([np.pad(axis, (0, count - len(axis)), "edge") for axis in lattice])
    chart = Chart(
        axiom=rules.axiom,
        first_rules=np.searchsorted(rules.parents, np.arange(symbols + 1)).astype(np.int32),
        heads=rules.heads,
        rests=rules.rests,
        penalties=np.array([rule.penalty for rule in rules.sources], np.float64),
        cut_cost=max(rules.cut_cost, _LEAST_CUT_COST),
        axes=rules.axes,
        tied=rules.tied,
        ends=ends,
        lines=lines,
        limits=np.zeros((len(sizes), count, 4), np.int32),
        fits=np.zeros((2, symbols, count, count), np.bool_),
        sums=np.ascontiguousarray(integrals[:, lattice.rows][:, :, lattice.columns] / UNIT),
    )
    for axis, positions in enumerate(lattice):
        own = np.flatnonzero(rules.axes[rules.parents] == axis)
        for place, reach in [(0, sizes[own, 0]), (2, -sizes[own, 1, ::-1])]:
            allowed = _lines_between(positions, positions[:, np.newaxis] + reach[:, np.newaxis])
            chart.limits[own, : len(positions), place : place + 2] = allowed
        if len(positions) > _FEW_LINES:
            firsts, lasts = chart.limits[own, :, 0], chart.limits[own, :, 1]
            capped = np.minimum(lasts, firsts + _WIDEST_STRIP)
            chart.limits[own, :, 1] = np.where(_strips(rules, axis)[own, np.newaxis], capped, lasts)
        chart.fits[axis, : rules.axiom] = True
        _find_fits(chart, axis, np.concatenate(rules.groups).astype(np.int32))
        if not chart.fits[axis, rules.axiom, 0, ends[axis]]:
            raise InvalidInputError(_misfit(rules, chart, axis))
    return chart


def _strips(rules: Rules, axis: int) -> Bools:
    """The rules whose head is like a floor: split across `axis`, with no recursion along it."""
    symbols, splits = np.arange(len(rules.names)), rules.rests >= 0
    along = np.array([rule.axis == axis for rule in rules.sources])
    closing = rules.derives[rules.rests, rules.parents] | rules.derives[rules.heads, rules.parents]
    recursive = np.isin(symbols, rules.parents[splits & along & closing])
    crossed = rules.derives @ np.isin(symbols, rules.parents[splits & ~along])
    floors = crossed & ~(rules.derives @ recursive)
    return np.asarray(along & (rules.parents != rules.axiom) & floors[rules.heads])


def _lines_between(lines: Ints, bounds: Doubles) -> Ints:
    """The first and last line within (..., 2) `bounds`, or the nearest if they fall between two."""
    first = np.searchsorted(lines, bounds[..., 0] - 0.5)
    last = np.searchsorted(lines, bounds[..., 1] + 0.5, "right") - 1
    nearest = np.searchsorted((lines[1:] + lines[:-1]) / 2, bounds.clip(0, lines[-1]).mean(axis=-1))
    missed = (first == last + 1) & (first > 0) & (first < len(lines))
    missed &= bounds[..., 0] <= bounds[..., 1]
    return np.where(
        missed[..., None], nearest[..., None], np.stack([first, last], -1, dtype=np.int32)
    )


def _misfit(rules: Rules, chart: Chart, axis: int) -> str:
    """Blame a rule with sizes whose symbol cannot fill the image, or better any span at all."""
    full = chart.fits[axis, :, 0, chart.ends[axis]]
    sized = [
        (not chart.fits[axis, parent].any(), rule)
        for parent, rule in zip(rules.parents, rules.sources, strict=True)
        if rules.derives[rules.axiom, parent] and not full[parent]
        if rule.axis == axis and "[" in rule.text
    ]
    rule = max(sized, key=lambda pair: pair[0])[1] if sized else rules.sources[0]
    side = "height" if axis == Y else "width"
    return f"{rule}: cannot fit the image, since no choice of sizes adds up to its {side}"


@kernel(inline=True)
def pack(rule: int, cut: int) -> int:
    """The move."""
    return (rule + 1 << MOVE_BITS) + cut


@kernel(inline=True)
def unpack(move: int) -> tuple[int, int]:
    """The rule and the cut."""
    return (move >> MOVE_BITS) - 1, move & (1 << MOVE_BITS) - 1


@kernel(inline=True)
def _cuts(limits: Ints, rule: int, start: int, stop: int) -> range:
    """The lines at which a split's sizes let it cut a span."""
    first = max(start + 1, limits[rule, start, 0], limits[rule, stop, 2])
    return range(first, min(stop - 1, limits[rule, start, 1], limits[rule, stop, 3]) + 1)


@kernel(inline=True)
def fills(limits: Ints, rule: int, start: int, stop: int) -> bool:
    """Whether a renaming's size lets it fill a span."""
    return bool(limits[rule, start, 0] <= stop <= limits[rule, start, 1])


@kernel
def list_moves(chart: Chart, symbol: int, start: int, stop: int, moves: Ints) -> int:
    """Write the moves that a symbol has on a span of its own axis, and count them."""
    fits, count = chart.fits[chart.axes[symbol]], 0
    for rule in range(chart.first_rules[symbol], chart.first_rules[symbol + 1]):
        head, rest = chart.heads[rule], chart.rests[rule]
        if rest < 0:
            moves[count] = pack(rule, stop)
            count += fits[head, start, stop] & fills(chart.limits, rule, start, stop)
            continue
        for cut in _cuts(chart.limits, rule, start, stop):
            moves[count] = pack(rule, cut)
            count += fits[head, start, cut] & fits[rest, cut, stop]
    return count


def most_moves(chart: Chart) -> int:
    """The room that `list_moves` needs."""
    return len(chart.heads) * len(chart.lines[0]) + 1


@kernel(inline=True)
def merit(sums: Doubles, kind: int, y0: int, y1: int, x0: int, x1: int) -> float:
    """Equation 5.15."""
    return float(sums[kind, y1, x1] - sums[kind, y0, x1] - sums[kind, y1, x0] + sums[kind, y0, x0])


@kernel
def _find_fits(chart: Chart, axis: int, symbols: Ints) -> None:
    """Fill `fits` from short spans to long. Most `symbols` follow those that they derive."""
    fits, first_rules, limits = chart.fits[axis], chart.first_rules, chart.limits
    for start in range(chart.ends[axis] - 1, -1, -1):
        for stop in range(start + 1, chart.ends[axis] + 1):
            changed = True
            while changed:  # A recursion along the other axis may need another pass.
                changed = False
                for symbol in symbols:
                    if fits[symbol, start, stop]:
                        continue
                    found = False
                    for rule in range(first_rules[symbol], first_rules[symbol + 1]):
                        head, rest = chart.heads[rule], chart.rests[rule]
                        if rest < 0:
                            across = chart.axes[symbol] != axis
                            sized = across or fills(limits, rule, start, stop)
                            found = sized and fits[head, start, stop]
                        elif chart.axes[symbol] != axis:
                            found = fits[head, start, stop] and fits[rest, start, stop]
                        else:
                            for cut in _cuts(limits, rule, start, stop):
                                if fits[head, start, cut] and fits[rest, cut, stop]:
                                    found = True
                                    break
                        if found:
                            fits[symbol, start, stop] = changed = True
                            break
