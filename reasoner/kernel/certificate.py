"""Check each fact that a saved result states. Whatever fails raises Rejected; prose is not read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from reasoner.errors import ReasonerError
from reasoner.formulas.needs import is_recorded, required_patterns
from reasoner.formulas.reading import Reader, follows
from reasoner.kernel.obstruction import Obstruction
from reasoner.kernel.replay import Move, replay
from reasoner.kernel.saved import Rejected, field, items
from reasoner.kernel.terms import query_term
from reasoner.logic.structure import Structure
from reasoner.syntax.formulas import parse_formula, parse_side
from reasoner.syntax.graphs import parse_graph
from reasoner.syntax.queries import as_query
from reasoner.values.derivation import Step
from reasoner.values.expression import Probability
from reasoner.values.graph import Graph
from reasoner.values.query import Query

FORMAT = 2
CODING = "An indicator is 0 where its variable was observed."

Saved = Mapping[str, Any]

_SIDES = ("outcomes", "given", "actions", "exposures")
# The fields that each verdict has, and that no other may have.
_EVIDENCE = {
    "recoverable": ("estimand", "requires", "derivation", "view"),
    "not_recoverable": ("obstruction",),
    "recoverable_per_graph": ("cases",),
}


@contextmanager
def at(place: str) -> Iterator[None]:
    """Name the place of a fault in the evidence."""
    try:
        yield
    except (Rejected, ReasonerError) as fault:
        raise Rejected(f"{place}: {fault}") from None


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Rejected(otherwise)


def decided_table(graph: Graph, query: Query) -> Query:
    """The query as it is decided: only an indicator or a selection node keeps its value."""
    kept = graph.indicator_names | graph.selected
    values = tuple(pair for pair in query.values if pair[0] in kept)
    return replace(query, values=values, mean=False, thresholds=())


def saved_move(step: Step) -> dict[str, Any]:
    """The fields of a step from which it is replayed."""
    arguments = list(map(list, step.arguments))
    return {"rule": step.rule, "parts": term_parts(step.term), "arguments": arguments}


def term_parts(term: Probability) -> dict[str, Any]:
    sides = (term.outcomes, term.given, term.actions, term.exposures)
    names = {name: [v.name for v in side] for name, side in zip(_SIDES, sides, strict=True)}
    return names | {"values": {v.name: v.value for side in sides for v in side if v.value}}


def graph_in(saved: Saved) -> Graph:
    text = field(saved, "graph", str)
    with at('"graph"'):
        return parse_graph(text)


def read_claim(saved: Saved) -> tuple[Graph, Query]:
    """The graph and the query, once all that is said of them is found true."""
    verdict, graph = field(saved, "verdict", str), graph_in(saved)
    require(verdict in _EVIDENCE, f'"verdict" is {verdict!r}, for which there is no evidence')
    for other, names in _EVIDENCE.items():
        for name in names if other != verdict else ():
            require(saved.get(name) is None, f'"{name}" does not go with the "verdict" {verdict}')
    asked, table = field(saved, "query", str), field(saved, "decided_for", str)
    with at('"query"'):
        query = as_query(asked, graph)
    with at('"decided_for"'):
        same = as_query(table, graph) == decided_table(graph, query)
        require(same, 'it is not the whole table of the "query"')
    facts = {
        "format": saved.get("format") == FORMAT,
        "coding": saved.get("coding") == CODING,
        "partially_observed": saved.get("partially_observed") == dict(graph.missing),
        "selected": set(items(saved.get("selected", []), str, '"selected"')) == graph.selected,
    }
    for name, true in facts.items():
        require(true, f'"{name}" is not true of this "graph" and result')
    return graph, query


def check_refutation(graph: Graph, query: Query, saved: Saved) -> None:
    obstruction = field(saved, "obstruction", dict)
    with at('"obstruction"'):
        require(graph_in(obstruction) == graph, 'its "graph" is not the graph of the claim')
        holds = Obstruction.from_dict(graph, query, obstruction).holds()
        require(holds, 'its "witness" does not show that the query fails on its edges of the graph')


def check_derivation(graph: Graph, structure: Structure, query: Query, saved: Saved) -> None:
    """`structure` is the graph's own, or for a cluster graph a view that is sound for it."""
    written = items(saved.get("derivation"), dict, '"derivation"')
    with at('"derivation"'):
        steps = replay(structure, query, (read_move(structure, *s) for s in enumerate(written, 1)))
    reader = Reader(in_data=False)
    for number, (step, its) in enumerate(zip(steps, written, strict=True), 1):
        for name, side in (("term", step.term), ("equals", step.equals)):
            with at(f'"derivation": step {number}: "{name}"'):
                stated = reader.read(parse_side(field(its, name, str)))
                require(stated == reader.read(side), f"it is not what {step.rule!r} gives")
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
        outcomes, given, actions, exposures = (names(parts.get(side), side) for side in _SIDES)
        values = field(parts, "values", dict)
        names(list(values), "values")
        asked = Query(outcomes, given, actions, tuple(values.items()), exposures=exposures)
        term = query_term(structure, asked)
        require(
            term.pinned == structure.nodes(values), '"values" may only set indicators to 0 or 1'
        )
        nodes = tuple(structure.nodes(names(listed, "arguments")) for listed in arguments)
        return field(step, "rule", str), term, nodes
