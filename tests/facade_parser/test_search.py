from functools import cache
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import facade_drawings as drawings
from shapewise_facade_parser.grammar import syntax
from shapewise_facade_parser.grammar.rules import bind
from shapewise_facade_parser.legend import ECP, Legend
from shapewise_facade_parser.search import dynamic_programming, q_learning
from shapewise_facade_parser.search.chart import lay_out, sizes_in_pixels
from shapewise_facade_parser.search.dynamic_programming import Solver
from shapewise_facade_parser.search.lattice import Lattice, guidance, integrate
from shapewise_facade_parser.search.parser import parse

TWO = Legend.of(["window", "wall"])
NESTED = """
cut 0.05
Facade -> y: Row[2px..5px] Facade | Row | wall penalty 0.1
Row    -> x: Tile Row | x: wall Tile[..3px] | x: wall[..2px] penalty 0.01
Tile   -> y: wall window | x: window wall[2px..] | window penalty 0.05
"""


def charted(grammar, merits, step=1):
    rules = bind(grammar, TWO)
    lattice = Lattice.regular(*merits.shape[1:], step)
    sizes = sizes_in_pixels(rules, merits.shape[1:], 1)
    return rules, lay_out(rules, sizes, lattice, integrate(merits)), lattice


def random_merits(seed, height, width):
    window = np.random.default_rng(seed).integers(0, 256, (height, width)) / 255
    return np.array([window, 1 - window], np.float32)


def painted(tree, shape):
    labels, coats = np.zeros(shape, np.uint8), np.zeros(shape, int)
    for leaf in tree.leaves:
        box = tuple(slice(*span) for span in tree.boxes[leaf])
        labels[box] = tree.symbols[leaf]
        coats[box] += 1
    assert (coats == 1).all()
    return labels


def best_by_recursion(grammar, merits):
    @cache
    def best(name, box):
        if name in TWO.names:
            return merits[TWO.names.index(name), slice(*box[0]), slice(*box[1])].sum(dtype=float)
        options, area = [-np.inf], np.prod(np.diff(box))
        for rule in (rule for rule in grammar.rules if rule.parent == name):
            if len(rule.parts) == 1:
                if np.diff(box[rule.axis or 0]) <= rule.parts[0].most.amount:
                    options.append(best(rule.parts[0].name, box) - rule.penalty * area)
                continue
            start, stop = box[rule.axis]
            for cut in range(start + 1, stop):
                total = -area * (rule.penalty + grammar.cut_cost / (stop - start))
                for part, span in zip(rule.parts, [(start, cut), (cut, stop)], strict=True):
                    allowed = part.least.amount <= span[1] - span[0] <= part.most.amount
                    inner = (box[0], span) if rule.axis else (span, box[1])
                    total += best(part.name, inner) if allowed else -np.inf
                options.append(total)
        return max(options)

    return best(grammar.rules[0].parent, tuple((0, side) for side in merits.shape[1:]))


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(1, 8), st.integers(1, 7))
def test_dynamic_programming_is_exact_without_ties(seed, height, width):
    grammar, merits = syntax.read(NESTED), random_merits(seed, height, width)
    rules, chart, _ = charted(grammar, merits)
    assert Solver(rules, chart).untied().merit == pytest.approx(
        best_by_recursion(grammar, merits), abs=1e-3
    )


@pytest.mark.parametrize("seed", range(5))
def test_q_learning_finds_the_tied_optimum_that_enumeration_does(seed):
    """A toy facade is any set of rows by any set of columns but the first."""
    merits = random_merits(seed, 6, 6)
    advantage = merits[0] - merits[1]
    subsets = [list(c) for count in range(7) for c in combinations(range(6), count)]
    exact = merits[1].sum() + max(
        advantage[np.ix_(rows, columns)].sum()
        for rows, columns in product(subsets, subsets)
        if 0 not in columns
    )
    _, chart, _ = charted(syntax.shipped("toy"), merits)
    assert 0.99 * exact < q_learning.learn(chart, None, episodes=5000).merit <= exact


def test_q_learning_comes_within_a_hundredth_of_dynamic_programming_and_sooner_when_guided():
    labels = drawings.grid(5, 4, pitch=32, bay=32)
    rules, chart, lattice = charted(syntax.shipped("toy"), drawings.noisy(labels), step=4)
    exact, guide = Solver(rules, chart).untied().merit, guidance(drawings.photo(labels), lattice)
    assert q_learning.learn(chart, guide, episodes=5000).merit > 0.99 * exact
    guided, unguided = (
        np.mean([q_learning.learn(chart, hint, episodes=300, seed=s).merit for s in range(8)])
        for hint in (guide, None)
    )
    assert guided > unguided


@pytest.mark.parametrize("grammar", syntax.SHIPPED)
@pytest.mark.parametrize(("floors", "columns"), [(6, 1), (7, 5), (60, 6)])
def test_any_number_of_floors_is_recovered_from_noisy_merits(grammar, floors, columns):
    labels = drawings.grid(floors, columns)
    tree = parse(drawings.noisy(labels), bind(syntax.shipped(grammar), TWO)).tree
    assert np.count_nonzero(tree.symbols == drawings.WINDOW) == floors * columns
    assert np.mean(painted(tree, labels.shape) == labels) > 0.995


@pytest.mark.parametrize("grammar", ["haussmann", "generic"])
def test_true_labels_that_the_grammar_allows_come_back_to_the_pixel(grammar):
    labels = drawings.parisian()
    tree = parse(drawings.certain(labels), bind(syntax.shipped(grammar), ECP)).tree
    assert np.array_equal(painted(tree, labels.shape), labels)


@pytest.mark.parametrize("grammar", ["toy", "haussmann", "generic"])
def test_ties_put_back_the_windows_behind_a_tree(grammar):
    labels = drawings.grid(6, 5)
    merits = drawings.certain(labels, 2)
    merits[:, 62:120, :56] = np.reshape([0.4, 0.6], (2, 1, 1))
    tree = parse(merits, bind(syntax.shipped(grammar), TWO)).tree
    assert np.array_equal(painted(tree, labels.shape), labels)


def test_two_kinds_of_floor_alternate():
    labels = np.vstack([drawings.grid(1, 4, bay=30), drawings.grid(1, 3, bay=40)] * 3)
    found = {
        name: painted(
            parse(drawings.certain(labels, 2), bind(syntax.shipped(name), TWO)).tree, labels.shape
        )
        for name in ("alternating", "toy")
    }
    assert np.array_equal(found["alternating"], labels)
    assert not np.array_equal(found["toy"], labels)


def test_sizes_hold_against_the_merits():
    grammar = syntax.read("A -> y: window[17px] B\nB -> x: wall[10%..20%] window")
    tree = parse(drawings.certain(np.ones((100, 100)), 2), bind(grammar, TWO)).tree
    assert tree.boxes[tree.leaves].tolist() == [
        [[0, 17], [0, 100]],
        [[17, 100], [0, 20]],
        [[17, 100], [20, 100]],
    ]


@pytest.mark.parametrize("polish", [True, False])
def test_a_size_bars_a_class_from_a_box(polish):
    rules = bind(syntax.read("A -> x: window[..10px] | x: wall[11px..]"), TWO)
    tree = parse(drawings.certain(np.zeros((9, 30)), 2), rules, polish=polish, episodes=9).tree
    assert tree.symbols[tree.leaves].tolist() == [drawings.WALL]


def test_a_grammar_too_intricate_to_polish_is_left_to_q_learning(monkeypatch):
    monkeypatch.setattr(dynamic_programming, "_MOST_STEPS", 0)
    labels = drawings.grid(3, 3)
    tree, notes = parse(drawings.certain(labels, 2), bind(syntax.shipped("toy"), TWO))
    assert "Q-learning worked alone" in notes[0]
    assert np.array_equal(painted(tree, labels.shape), labels)


def test_the_seed_alone_decides_the_episodes():
    _, chart, _ = charted(syntax.shipped("toy"), random_merits(0, 20, 20))
    first, again, other = (q_learning.learn(chart, None, episodes=300, seed=s) for s in (1, 1, 2))
    assert np.array_equal(first.returns, again.returns)
    assert not np.array_equal(first.returns, other.returns)
