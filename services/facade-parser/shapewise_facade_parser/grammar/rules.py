"""A grammar fitted to a legend: numbered symbols, and the order in which to solve them."""

from dataclasses import dataclass, replace
from functools import lru_cache
from graphlib import TopologicalSorter
from itertools import product

import numpy as np

from shapewise_core.arrays import Bools, Ints
from shapewise_core.errors import InvalidInputError
from shapewise_core.settings import check_limit
from shapewise_facade_parser.grammar.syntax import Grammar, Part, Rule, X, Y, completable
from shapewise_facade_parser.legend import NOTHING, Legend, key

OTHER = "other"
"""Stands for each class that the grammar does not name."""
_ACROSS = " "
"""Ends the name of the twin that takes the x splits of a symbol which splits both ways."""


@dataclass(frozen=True, eq=False)
class Rules:
    """Symbols are numbered: the legend's classes, `NOTHING`, the axiom, and then the others."""

    names: list[str]
    axiom: int
    sources: list[Rule]
    """Sorted by parent, as are the three arrays that follow."""
    parents: Ints
    heads: Ints
    rests: Ints
    """-1 for a renaming."""
    axes: Ints
    """The axis along which each symbol splits."""
    tied: Bools
    groups: list[list[int]]
    """The sets of mutually recursive symbols, each after those that it derives."""
    derives: Bools
    """Whether one symbol is, or leads to, another."""
    cut_cost: float


@lru_cache(maxsize=32)
def bind(grammar: Grammar, legend: Legend) -> Rules:
    """Drop the rules whose optional classes the legend lacks, and number what is left."""
    numbers = _class_numbers(grammar, legend)
    spare = [number for number in range(len(legend)) if number not in numbers.values()]
    numbers |= {f"#{number}": number for number in spare}
    rules = _one_axis_each(_usable(grammar, _expanded(grammar.rules, spare), set(numbers)))
    symbols = list(dict.fromkeys(rule.parent for rule in rules))
    axiom = len(legend) + 1
    numbers |= {name: number for number, name in enumerate(symbols, axiom)}
    rules.sort(key=lambda rule: numbers[rule.parent])

    parents = np.array([numbers[rule.parent] for rule in rules], np.int32)
    heads = np.array([numbers[rule.parts[0].name] for rule in rules], np.int32)
    rests = np.array([numbers[r.parts[1].name] if r.parts[1:] else -1 for r in rules], np.int32)
    derives = np.eye(axiom + len(symbols), dtype=bool)
    derives[parents, heads] = derives[parents[rests >= 0], rests[rests >= 0]] = True
    for middle in range(len(derives)):  # Warshall's transitive closure.
        derives |= np.outer(derives[:, middle], derives[middle])
    together = derives & derives.T

    renamings: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(parents.tolist(), ()))
    for parent, head in zip(parents[rests < 0].tolist(), heads[rests < 0].tolist(), strict=True):
        renamings.add(parent, head)
    grouped: dict[int, list[int]] = {}
    for symbol in renamings.static_order():
        if symbol >= axiom:
            grouped.setdefault(int(together[symbol].argmax()), []).append(symbol)
    groups = sorted(grouped.values(), key=lambda group: int(derives[group[0]].sum()))

    axes = np.full(len(derives), -1, np.int32)
    axial = np.array([rule.axis is not None for rule in rules])
    axes[parents[axial]] = [rule.axis for rule in rules if rule.axis is not None]
    for group in reversed(groups):  # A symbol that only renames follows its recursion or its user.
        splits = [rules[r] for r in np.flatnonzero(np.isin(parents, group) & axial)]
        if turning := [rule for rule in splits if rule.axis != splits[0].axis]:
            raise InvalidInputError(
                f"{turning[0]}: it shares a recursion with {splits[0]}, which splits the other "
                "way. A recursion must keep to one axis; give each axis its own symbols"
            )
        users = parents[np.isin(heads, group) | np.isin(rests, group)]
        known = [axis for axis in (*axes[group], *axes[users], Y) if axis >= 0]
        axes[group] = np.where(axes[group] < 0, known[0], axes[group])
    named = [numbers[name] for name in symbols if name.rstrip(_ACROSS) in grammar.tied]
    return Rules(
        names=[*legend.names, NOTHING, *(name.rstrip(_ACROSS) for name in symbols)],
        axiom=axiom,
        sources=rules,
        parents=parents,
        heads=heads,
        rests=rests,
        axes=np.maximum(axes, 0),
        tied=np.asarray(together[named].any(axis=0)),
        groups=groups,
        derives=derives,
        cut_cost=grammar.cut_cost,
    )


def _class_numbers(grammar: Grammar, legend: Legend) -> dict[str, int]:
    exempt = {rule.parent for rule in grammar.rules} | {OTHER, NOTHING}
    numbers = {NOTHING: len(legend)}
    for rule in grammar.rules:
        for name in (part.name for part in rule.parts if part.name not in exempt):
            if (number := legend.find(name)) is not None:
                numbers[name] = number
            elif key(name) not in map(key, grammar.optional):
                raise InvalidInputError(
                    f"{rule}: {name} has no rule and is not among the classes, "
                    f"which are {', '.join(legend.names)}"
                )
    return numbers


def _expanded(rules: list[Rule], spare: list[int]) -> list[Rule]:
    """With a copy of each rule that mentions `OTHER` for each of the `spare` classes."""
    wild = OTHER not in {rule.parent for rule in rules}
    expanded: list[Rule] = []
    for rule in rules:
        choices = [
            [part._replace(name=f"#{n}") for n in spare] if wild and part.name == OTHER else [part]
            for part in rule.parts
        ]
        expanded += [replace(rule, parts=parts) for parts in product(*choices)]
        check_limit("max_grammar_rules", len(expanded), "with these classes there are {} rules")
    return expanded


def _usable(grammar: Grammar, rules: list[Rule], classes: set[str]) -> list[Rule]:
    done, first = completable(rules, classes), grammar.rules[0]
    if first.parent not in done:
        raise InvalidInputError(f"{first}: every derivation needs a class that the model lacks")
    usable = [rule for rule in rules if all(part.name in done for part in rule.parts)]
    return sorted(usable, key=lambda rule: rule.parent != first.parent)


def _one_axis_each(rules: list[Rule]) -> list[Rule]:
    """A state of the search is a symbol and a span, so each symbol must split along one axis."""
    vertical = {rule.parent for rule in rules if rule.axis == Y}
    bridges, result = {}, []
    for rule in rules:
        if rule.axis == X and rule.parent in vertical:
            twin = rule.parent + _ACROSS
            bridges[twin] = replace(rule, axis=None, parts=(Part(twin),), penalty=0)
            rule = replace(rule, parent=twin)
        result.append(rule)
    return sorted([*result, *bridges.values()], key=lambda rule: rule.parent in bridges)
