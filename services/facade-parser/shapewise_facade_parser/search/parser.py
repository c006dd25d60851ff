"""From merits to the best derivation that can be found."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Bytes, Floats
from shapewise_core.errors import InvalidInputError
from shapewise_facade_parser.grammar.rules import Rules
from shapewise_facade_parser.grammar.syntax import X, Y
from shapewise_facade_parser.search import q_learning
from shapewise_facade_parser.search.chart import lay_out, sizes_in_pixels
from shapewise_facade_parser.search.derivation import Derivation
from shapewise_facade_parser.search.dynamic_programming import Solver, TooLongError
from shapewise_facade_parser.search.lattice import MOST_LINES, Lattice, guidance, integrate
from shapewise_facade_parser.search.refinement import refine

EPISODES_BEFORE_POLISH = 400
EPISODES_ALONE = 20_000


class Parse(NamedTuple):
    """A derivation in pixels, and what the search had to forgo."""

    tree: Derivation
    notes: tuple[str, ...]


def parse(
    merits: Floats,
    rules: Rules,
    *,
    pixels: Bytes | None = None,
    visible: Bytes | None = None,
    scale: float = 1.0,
    episodes: int | None = None,
    polish: bool = True,
    seed: int = 0,
) -> Parse:
    """Maximise the sum of (classes, H, W) `merits` over the derivations of a grammar.

    The gradients of (H, W, 3) `pixels` guide the exploration. Where `visible` is 0, the grammar
    alone decides. One ``px`` of the grammar is `scale` pixels here. Without `polish` this is the
    thesis's Q-learning alone, which needs many more `episodes`.
    """
    integrals = integrate(merits, visible)
    sizes = sizes_in_pixels(rules, merits.shape[1:], scale)
    # A rule whose range of sizes is narrow needs lines close enough to meet it.
    leeway = np.diff(sizes).min(axis=(1, 2))
    gaps = [leeway[rules.axes[rules.parents] == axis].min(initial=np.inf) for axis in (Y, X)]

    def search(most_lines: int, polish: bool, *notes: str) -> Parse:
        lattice = Lattice.along_edges(integrals, (gaps[Y], gaps[X]), most_lines)
        if max(map(len, lattice)) > most_lines * 7 // 8:
            notes += ("Not every cut could be tried, so small elements may be missing.",)
        chart = lay_out(rules, sizes, lattice, integrals)
        guide = None if pixels is None else guidance(pixels, lattice)
        count = episodes or (EPISODES_BEFORE_POLISH if polish else EPISODES_ALONE)
        tree = q_learning.learn(chart, guide, episodes=count, seed=seed).derivation
        if polish:
            tree = _polished(Solver(rules, chart), tree)
        if tree is None:
            raise InvalidInputError(
                f"{rules.sources[0]}: cannot fit the image, since no derivation was found whose "
                "sizes suit both its height and its width"
            )
        return Parse(refine(tree, chart, sizes, integrals), notes)

    if not polish:
        return search(MOST_LINES, False)
    for halvings in range(4):
        with suppress(TooLongError):
            return search(MOST_LINES >> halvings, True)
    return search(
        MOST_LINES, False, "The grammar is too intricate to polish; Q-learning worked alone."
    )


def _polished(solver: Solver, learned: Derivation | None) -> Derivation | None:
    """Polishing finds a local optimum, so a doubtful one is tried against the tree without ties."""
    best = solver.polish(learned)
    if best is None or not solver.is_settled(best.derivation):
        with suppress(TooLongError):
            untied = solver.untied()
            other = untied and solver.polish(untied.derivation)
            if other and (best is None or other.merit > best.merit):
                best = other
    return best.derivation if best else learned
