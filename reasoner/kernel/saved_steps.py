"""Check a saved derivation, and the formula that it is said to give."""

from reasoner.formulas.needs import is_recorded, required_patterns
from reasoner.formulas.normal import Powers, joint
from reasoner.formulas.reading import Reader, follows, key, plain
from reasoner.kernel.replay import Move, replay
from reasoner.kernel.saved import SIDES, Saved, at, field, items, require
from reasoner.kernel.terms import query_term
from reasoner.logic.structure import Structure
from reasoner.syntax.formulas import parse_formula, parse_side
from reasoner.values.expression import Probability, mentions
from reasoner.values.graph import Graph
from reasoner.values.query import Query


class _SideReader(Reader):
    def term(self, term: Probability) -> Powers:
        """On the side of a step, a term and its stars stand as they are."""
        return {key(term): 1, **joint(plain(tuple(v for v in mentions(term) if v.starred)))}


def check_derivation(graph: Graph, structure: Structure, query: Query, saved: Saved) -> None:
    """`structure` is the graph's own, or for a cluster graph a view that is sound for it."""
    written = items(saved.get("derivation"), dict, '"derivation"')
    with at('"derivation"'):
        steps = replay(structure, query, (read_move(structure, *s) for s in enumerate(written, 1)))
    reader = _SideReader()
    for number, (step, its) in enumerate(zip(steps, written, strict=True), 1):
        for name, side in (("term", step.term), ("equals", step.equals)):
            with at(f'"derivation": step {number}: "{name}"'):
                stated = reader.read(parse_side(field(its, name, str)), {})
                require(stated == reader.read(side, {}), f"it is not what {step.rule!r} gives")
    text = field(saved, "estimand", str)
    with at('"estimand"'):
        formula = parse_formula(text)
        require(follows(formula, steps, graph.selected), "it is not what the steps come to")
        require(is_recorded(formula, graph), "it has a term that is not in the data")
    patterns = items(saved.get("requires"), str, '"requires"')
    same = sorted(patterns) == sorted(required_patterns(formula, graph))
    require(same, '"requires" does not list the patterns that the "estimand" needs')


def read_move(structure: Structure, number: int, step: Saved) -> Move:
    def names(listed: object, place: str) -> tuple[str, ...]:
        found = tuple(items(listed, str, f'"{place}"'))
        require(structure.number.keys() >= set(found), f'"{place}" has a name that the graph lacks')
        return found

    with at(f"step {number}"):
        parts, arguments = field(step, "parts", dict), field(step, "arguments", list)
        outcomes, given, actions, exposures = (names(parts.get(side), side) for side in SIDES)
        values = field(parts, "values", dict)
        names(list(values), "values")
        asked = Query(outcomes, given, actions, tuple(values.items()), exposures=exposures)
        term = query_term(structure, asked)
        require(term.pinned == structure.nodes(values), '"values" sets what it cannot')
        nodes = tuple(structure.nodes(names(listed, "arguments")) for listed in arguments)
        return field(step, "rule", str), term, nodes
