"""How near Q-learning alone comes to the exact optimum, with and without the image's guidance.

The merits are the generic model's on the ECP validation facades, as window against all else. The
grammar is the toy one, on a regular lattice as in the thesis. Dynamic programming gives the exact
optimum without ties, which no tied parse can beat, and the best tied parse that polishing finds.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks import facade_data
from shapewise_core.compute import parallel
from shapewise_facade_parser.grammar import syntax
from shapewise_facade_parser.grammar.rules import bind
from shapewise_facade_parser.legend import ECP, Legend
from shapewise_facade_parser.merits import models
from shapewise_facade_parser.search import q_learning
from shapewise_facade_parser.search.chart import lay_out, sizes_in_pixels
from shapewise_facade_parser.search.dynamic_programming import Solver
from shapewise_facade_parser.search.lattice import Lattice, guidance, integrate

STEP = 4
BUDGETS = (1000, 2000, 10_000)
PLOTTED = 2000


def problems(grammar, legend, merits_of, lattice_of):
    model, rules = models.load(models.shipped("generic")), bind(syntax.shipped(grammar), legend)
    for _, pixels, _ in facade_data.facades("ecp", "val"):
        merits = merits_of(model.classify(pixels))
        integrals = integrate(merits)
        lattice = lattice_of(integrals)
        chart = lay_out(rules, sizes_in_pixels(rules, merits.shape[1:], 1), lattice, integrals)
        solver = Solver(rules, chart)
        bound = solver.untied()
        polished = solver.polish(bound.derivation).merit
        yield chart, guidance(pixels, lattice), bound.merit, polished


def report(name, cases, budgets):
    """Print the gaps, and give each case's returns for the plot."""
    charts, guides, bounds, polished = zip(*cases, strict=True)

    def row(title, merits):
        gaps = [100 * (1 - np.array(merits) / best) for best in (polished, bounds)]
        print(
            f"| {name}: {title} |", *(f"{g.mean():.2f} | {g.max():.2f} |" for g in gaps), flush=True
        )

    row("all wall", [chart.sums[:, -1, -1].max() for chart in charts])
    curves = {}
    for episodes in budgets:
        for title, hints in [("guided", guides), ("unguided", [None] * len(guides))]:
            runs = [
                q_learning.learn(c, h, episodes=episodes)
                for c, h in zip(charts, hints, strict=True)
            ]
            row(f"{episodes} episodes, {title}", [run.merit for run in runs])
            if episodes == PLOTTED:
                curves[title] = np.array([run.returns for run in runs]) / np.c_[list(polished)]
    return curves


def plot(curves, path):
    figure = Figure(figsize=(9, 3.4), dpi=100, layout="constrained")
    each, best = figure.subplots(1, 2)
    for title, returns in curves.items():
        each.plot(
            np.arange(25, PLOTTED, 50), returns.mean(axis=0).reshape(-1, 50).mean(1), label=title
        )
        best.plot(np.maximum.accumulate(returns, axis=1).mean(axis=0))
    best.axhline(0.99, color="0.6", linestyle=":")
    each.set(xlabel="Episode", ylabel="Share of the optimum", title="Mean return of an episode")
    best.set(xlabel="Episode", title="Best return so far", ylim=(0.88, 1))
    each.legend()
    figure.savefig(path, metadata={"Software": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, default=Path("docs/pictures/facade-convergence.png"))
    options = parser.parse_args()
    parallel.confine_libraries()
    print("| Gap in % | To the polished, mean | Worst | To the untied bound, mean | Worst |")
    print("|---|---|---|---|---|")
    toy = problems(
        "toy",
        Legend.of(["window", "wall"]),
        lambda merits: np.array([merits[0], 1 - merits[0]]),
        lambda sums: Lattice.regular(sums.shape[1] - 1, sums.shape[2] - 1, STEP),
    )
    plot(report("`toy`", toy, BUDGETS), options.plot)
    parisian = problems(
        "haussmann", ECP, np.asarray, lambda sums: Lattice.along_edges(sums, (np.inf, np.inf), 512)
    )
    report("`haussmann`", parisian, (20_000,))


if __name__ == "__main__":
    main()
