"""Grammars as text. docs/facade-grammars.md describes the format."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib import resources
from math import inf
from typing import NamedTuple

from shapewise_core.errors import InvalidInputError
from shapewise_core.media.text_files import read_text
from shapewise_core.settings import check_limit

FORMAT_VERSION = 1
SHIPPED = ("haussmann", "generic", "alternating", "toy")
Y, X = 0, 1

_NAME = r"[^\W\d][\w.]*(?:-[\w.]+)*"
_NUMBER = r"\d{1,9}(?:\.\d{1,9})?"
_LENGTH = rf"{_NUMBER} ?(?:%|px)"
_PART = rf"({_NAME})(?: ?\[([^\]]*)\])?"
_ALTERNATIVE = re.compile(
    rf"(?:([xy]) ?: ?{_PART}(?: (?!penalty \d){_PART})?|({_NAME}))(?: penalty ({_NUMBER}))?",
    re.IGNORECASE,
)
_RANGE = re.compile(rf"({_LENGTH})? ?\.\. ?({_LENGTH})?|({_LENGTH})")
_LONGEST_LINE = 1000
_MOST_CHARACTERS = 1 << 20


class Length(NamedTuple):
    """Pixels of the photo, or hundredths of the facade's side along the split."""

    amount: float
    unit: str


class Part(NamedTuple):
    """A symbol or class on the right of a rule, and how long it may be."""

    name: str
    least: Length = Length(0, "px")
    most: Length = Length(inf, "px")


@dataclass(frozen=True)
class Rule:
    """A split of `parent` into two parts along `axis`, or its renaming as one part."""

    parent: str
    axis: int | None
    parts: tuple[Part, ...]
    penalty: float
    """The merit that it costs for each pixel of the parent."""
    line: int
    text: str

    def __str__(self) -> str:
        return f"line {self.line}, rule `{self.parent.strip()} -> {self.text}`"


@dataclass(eq=False)
class Grammar:
    """The left side of the first rule is the axiom. A name that has no rule is a class."""

    rules: list[Rule] = field(default_factory=list)
    tied: list[str] = field(default_factory=list)
    optional: list[str] = field(default_factory=list)
    depths: dict[str, float] = field(default_factory=dict)
    trim: bool = False
    """Whether to leave out the columns of pixels beside the building."""
    cut_cost: float = 0.0
    """The merit that a split costs for each pixel of its length."""


def read(text: str | bytes) -> Grammar:
    """Read and check a grammar. Errors give the line and the rule."""
    if len(text) > _MOST_CHARACTERS:
        raise InvalidInputError(f"a grammar may have {_MOST_CHARACTERS:,} characters at most")
    grammar = Grammar()
    plain = unicodedata.normalize("NFC", text) if isinstance(text, str) else read_text(text)
    for number, raw in enumerate(plain.lstrip("\ufeff").splitlines(), 1):
        if not (line := " ".join(raw.partition("#")[0].replace("→", "->").split())):
            continue
        if len(line) > _LONGEST_LINE:
            raise InvalidInputError(f"line {number} has over {_LONGEST_LINE:,} characters")
        if "->" in line or line.startswith("|"):
            _add_rules(grammar, line, number)
        else:
            _add_setting(grammar, line, number)
    _check(grammar)
    return grammar


def shipped_text(name: str) -> str:
    """The file of one of `SHIPPED`."""
    if name not in SHIPPED:
        raise InvalidInputError(
            f"no shipped grammar is named {name[:80]!r}; there are {', '.join(SHIPPED)}. "
            "To use your own, send its text, or its file as grammar_file"
        )
    return (resources.files(__package__) / f"{name}.grammar").read_text("utf-8")


@cache
def shipped(name: str) -> Grammar:
    """One of `SHIPPED`."""
    return read(shipped_text(name))


def completable(rules: Iterable[Rule], classes: set[str]) -> set[str]:
    """The `classes`, and the symbols from which some derivation reaches only those."""
    rules, done = list(rules), set(classes)
    while found := {r.parent for r in rules if all(p.name in done for p in r.parts)} - done:
        done |= found
    return done


def _add_rules(grammar: Grammar, line: str, number: int) -> None:
    if line.startswith("|") and grammar.rules:
        parent, right = grammar.rules[-1].parent, line[1:]
    else:
        parent, _, right = (side.strip() for side in line.partition("->"))
    if not re.fullmatch(_NAME, parent):
        raise InvalidInputError(f"line {number}, rule `{line}`: one name belongs before the arrow")
    for text in map(str.strip, right.split("|")):
        place = f"line {number}, rule `{parent} -> {text}`"
        if not (match := _ALTERNATIVE.fullmatch(text)):
            raise InvalidInputError(
                f"{place}: expected one name, or `x:` or `y:` and one or two, "
                "as in `y: sky[5%..30%] Rest`"
            )
        axis, head, head_size, rest, rest_size, only, penalty = match.groups()
        sized = [(only or head, head_size), (rest, rest_size)]
        parts = tuple(_part(name, size, place) for name, size in sized if name)
        along = None if only else "yx".index(axis.lower())
        grammar.rules.append(Rule(parent, along, parts, float(penalty or 0), number, text))
        check_limit("max_grammar_rules", len(grammar.rules), "the grammar has at least {} rules")


def _part(name: str, size: str | None, place: str) -> Part:
    if size is None:
        return Part(name)
    if not (match := _RANGE.fullmatch(size.strip().lower())):
        raise InvalidInputError(
            f"{place}: [{size}] is not a size such as [5%..30%], [12px..], [..40%] or [20px]"
        )
    low, high, exact = match.groups()
    part = Part(
        name, _length(low or exact, Part(name).least), _length(high or exact, Part(name).most)
    )
    if not part.most.amount or (part.least.unit == part.most.unit and part.least > part.most):
        raise InvalidInputError(f"{place}: no length lies in [{size}]")
    return part


def _length(text: str | None, default: Length) -> Length:
    if text is None:
        return default
    return Length(float(text.rstrip("%px ")), "%" if text.endswith("%") else "px")


def _add_setting(grammar: Grammar, line: str, number: int) -> None:
    keyword, _, rest = line.replace(",", " ").partition(" ")
    match [keyword.lower(), *rest.split()]:
        case ["format", version] if version == str(FORMAT_VERSION):
            pass
        case ["format", version]:
            raise InvalidInputError(
                f"line {number}: this release reads format {FORMAT_VERSION}, not {version}"
            )
        case ["tied", *names] if names:
            grammar.tied += names
        case ["optional", *names] if names:
            grammar.optional += names
        case ["trim"]:
            grammar.trim = True
        case ["cut", cost] if re.fullmatch(_NUMBER, cost):
            grammar.cut_cost = float(cost)
        case ["depth", name, metres] if re.fullmatch(f"[-+]?{_NUMBER}", metres):
            grammar.depths[name] = float(metres)
        case _:
            raise InvalidInputError(
                f"line {number}, `{line[:80]}`: expected a rule such as `Floor -> x: wall Rest`, "
                "or `tied SYMBOLS`, `optional CLASSES`, `cut COST`, `trim`, `depth CLASS METRES`"
            )


def _check(grammar: Grammar) -> None:
    rules = grammar.rules
    if not rules:
        raise InvalidInputError("the grammar has no rules")
    symbols = {rule.parent for rule in rules}
    if strangers := [name for name in grammar.tied if name not in symbols]:
        raise InvalidInputError(f"`tied {strangers[0]}`: no rule has that name on its left")

    done = completable(rules, {part.name for rule in rules for part in rule.parts} - symbols)
    if endless := [rule for rule in rules if rule.parent not in done]:
        # The last is the likeliest cause: those before it only lead there.
        raise InvalidInputError(
            f"{endless[-1]}: never terminates, since no derivation from {endless[-1].parent} ends "
            "in classes alone; add a rule that stops the recursion"
        )
    renamings = [rule for rule in rules if len(rule.parts) == 1]
    order: TopologicalSorter[str] = TopologicalSorter()
    for rule in renamings:
        order.add(rule.parent, rule.parts[0].name)
    try:
        order.prepare()
    except CycleError as error:
        child, parent = error.args[1][:2]
        rule = next(r for r in renamings if (r.parent, r.parts[0].name) == (parent, child))
        raise InvalidInputError(
            f"{rule}: never terminates, since it leads back to {parent} without a split"
        ) from None
