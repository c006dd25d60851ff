import numpy as np
import pytest

from benchmarks import facade_drawings as drawings
from shapewise_core.errors import InvalidInputError, TooLargeError
from shapewise_facade_parser.grammar import syntax
from shapewise_facade_parser.grammar.rules import bind
from shapewise_facade_parser.legend import CMP, ECP, Legend
from shapewise_facade_parser.search.parser import parse

ACCENTED = """# Façade à étages
Façade -> y: Étage[10%..] Façade   # récursif
        | Étage
Étage → x: wall window[5px..40%] penalty 0.5
"""


@pytest.mark.parametrize(
    "saved",
    [
        ACCENTED.encode("utf-8-sig"),
        ACCENTED.encode("utf-16"),
        ACCENTED.replace("\n", "\r\n").encode(),
        ACCENTED.replace("\n", "\r").replace("É", "E\u0301").encode("utf-16-le"),
        ACCENTED.replace("É", "E\u0301").replace(" ", "\t"),
        ACCENTED.replace(" ", "\u00a0").rstrip(),
    ],
)
def test_a_grammar_reads_the_same_however_it_was_saved(saved):
    rules = syntax.read(saved).rules
    assert rules == syntax.read(ACCENTED).rules
    assert [(rule.parent, rule.axis, rule.line) for rule in rules] == [
        ("Façade", syntax.Y, 2),
        ("Façade", None, 3),
        ("Étage", syntax.X, 4),
    ]
    assert rules[2].parts[1] == ("window", (5, "px"), (40, "%"))
    assert rules[2].penalty == 0.5


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "no rules"),
        ("A -> wall\nB -> wall wall", r"line 2, rule `B -> wall wall`: expected"),
        ("A -> z: wall wall", r"rule `A -> z: wall wall`"),
        ("A -> x: wall window wall", "one or two"),
        ("A B -> wall", "one name belongs before"),
        ("A -> x: wall[5] wall", r"\[5\] is not a size"),
        ("A -> x: wall[9px..3px] wall", "no length lies in"),
        ("A -> B\nB -> y: wall B", r"line 2, rule `B -> y: wall B`: never terminates"),
        ("A -> B | wall\nB -> A", r"rule `. -> .`: never terminates"),
        ("A -> y: wall A | x: wall A | window", "must keep to one axis"),
        ("tied C\nA -> wall", "`tied C`"),
        ("format 2\nA -> wall", "reads format 1"),
        ("A: wall", "line 1, `A: wall`: expected a rule"),
        ("# é\nA -> wall".encode("cp1252"), "line 1 is not UTF-8"),
        ("A -> x: wall windw", r"rule `A -> x: wall windw`: windw has no rule and is not among"),
        ("optional moat\nA -> x: wall moat", "needs a class that the model lacks"),
        ("A -> B\nB -> y: wall[500px..] window", r"line 2, rule `B -> y: .*cannot fit.*height"),
        ("A -> x: wall[..30%] window[..30%]", r"line 1, rule `A -> x: .*cannot fit.*width"),
    ],
)
def test_a_faulty_grammar_is_refused_by_its_rule(text, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        parse(drawings.certain(drawings.grid(2, 2)), bind(syntax.read(text), ECP))


def test_letter_case_matters_only_in_symbols():
    text = "optional moat\ntied A\nA -> x: wall[5px..] window penalty 0.5 | y: moat wall"
    plain, shouted = (bind(syntax.read(each), ECP) for each in (text, text.upper()))
    assert (shouted.heads == plain.heads).all()
    assert (shouted.tied == plain.tied).all()
    assert [(r.axis, r.penalty, r.parts[0].least) for r in shouted.sources] == [(1, 0.5, (5, "px"))]


def test_too_many_rules_are_refused():
    with pytest.raises(TooLargeError, match="SHAPEWISE_MAX_GRAMMAR_RULES"):
        syntax.read("A -> wall\n" * 501)


@pytest.mark.parametrize("legend", [ECP, CMP, Legend.of(["Walls", "Windows"])])
@pytest.mark.parametrize("name", syntax.SHIPPED)
def test_each_shipped_grammar_suits_any_model_with_walls_and_windows(name, legend):
    rules = bind(syntax.shipped(name), legend)
    assert rules.derives[rules.axiom, [legend.find("wall"), legend.find("window")]].all()


def test_the_generic_grammar_reaches_classes_that_it_has_never_heard_of():
    rules = bind(syntax.shipped("generic"), Legend.of(["brick", "glass", "ivy"]))
    assert np.all(rules.derives[rules.axiom, :3])
