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
from shapewise_facade_parser.search.dynamic_programming import Solution, Solver, TooLongError
from shapewise_facade_parser.search.lattice import MOST_LINES, Lattice, guidance, integrate
from shapewise_facade_parser.search.refinement import refine

EPISODES_BEFORE_POLISH = 600
EPISODES_ALONE = 20_000


class Parse(NamedTuple):
    """A derivation in pixels, and whether dynamic programming had a hand in it."""

    tree: Derivation
    polished: bool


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

    def search(most_lines: int, polish: bool) -> Parse:
        lattice = Lattice.along_edges(integrals, (gaps[Y], gaps[X]), most_lines)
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
        return Parse(refine(tree, chart, sizes, integrals), polish)

    if polish:
        for most_lines in (MOST_LINES, MOST_LINES // 2, MOST_LINES // 4):
            with suppress(TooLongError):
                return search(most_lines, True)
    return search(MOST_LINES, False)


def _polished(solver: Solver, learned: Derivation | None) -> Derivation | None:
    """Polishing finds a local optimum, so it also starts from the best tree without ties."""
    solutions: list[Solution | None] = [solver.polish(learned)]
    with suppress(TooLongError):
        if (untied := solver.untied()) is not None:
            solutions.append(solver.polish(untied.derivation))
    found = [solution for solution in solutions if solution is not None]
    return max(found, key=lambda solution: solution.merit).derivation if found else learned
