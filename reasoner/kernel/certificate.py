"""Check each fact that a saved result states. Whatever fails raises Rejected; prose is not read."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from reasoner.errors import Rejected, at, require
from reasoner.kernel.obstruction import Edges, check_obstruction, whole_table
from reasoner.kernel.terms import Term, query_term
from reasoner.logic.structure import Structure
from reasoner.syntax.formulas import parse_formula, parse_side
from reasoner.syntax.graphs import parse_graph
from reasoner.syntax.queries import as_query
from reasoner.values.graph import Edge, FrozenMap, Graph
from reasoner.values.query import Query

FORMAT = 2
CODING = "An indicator is 0 where its variable was observed."
SIDES = ("outcomes", "given", "actions", "exposures")
Saved = Mapping[str, Any]
Read = TypeVar("Read")
Texts = tuple[str, ...]
Records = tuple[dict[str, object], ...]

# The fields that each verdict has, and that no other may have.
_EVIDENCE = {
    "recoverable": ("estimand", "requires", "derivation", "view"),
    "not_recoverable": ("obstruction",),
    "recoverable_per_graph": ("cases",),
}


def graph_in(saved: Saved) -> Graph:
    with at('"graph" cannot be read'):
        return parse_graph(field(saved, "graph", str))


def read_claim(saved: Saved) -> tuple[Graph, Query]:
    """The graph and the query, once all that is said of them is found true."""
    verdict, graph = field(saved, "verdict", str), graph_in(saved)
    require(verdict in _EVIDENCE, f'"verdict" is {verdict!r}, for which there is no evidence')
    for name in (name for other in _EVIDENCE if other != verdict for name in _EVIDENCE[other]):
        require(saved.get(name) is None, f'"{name}" does not go with the "verdict" {verdict}')
    with at('"query" cannot be read'):
        query = as_query(field(saved, "query", str), graph)
    with at('"decided_for" cannot be read'):
        table = as_query(field(saved, "decided_for", str), graph)
    facts = {
        "format": saved.get("format") == FORMAT,
        "coding": saved.get("coding") == CODING,
        "decided_for": table == whole_table(graph, query),
        "partially_observed": saved.get("partially_observed") == graph.missing,
        "selected": set(field({"selected": [], **saved}, "selected", Texts)) == graph.selected,
    }
    for name, true in facts.items():
        require(true, f'"{name}" is not true of this "graph" and "query"')
    return graph, query


def check_refutation(graph: Graph, query: Query, saved: Saved) -> None:
    obstruction = field(saved, "obstruction", dict)
    with at('"obstruction"'):
        require(graph_in(obstruction) == graph, 'its "graph" is not the graph of the claim')
        directed, bidirected = (field(obstruction, key, tuple[Edge, ...]) for key in Edges._fields)
        kept = Edges(frozenset(directed), frozenset((min(e), max(e)) for e in bidirected))
        kind = field(field(obstruction, "witness", dict), "kind", str)
        require(kind in ("parity", "rank", "pair"), f"no witness is of the kind {kind!r}")
        # Each kind has a module of its name. Two of them need numpy, and so load only now.
        shape = getattr(import_module(f"reasoner.kernel.{kind}"), kind.title())
        check_obstruction(graph, query, kept, field(obstruction, "witness", shape))


def check_derivation(graph: Graph, structure: Structure, query: Query, saved: Saved) -> None:
    """`structure` is the graph's own, or for a cluster graph a view that is sound for it."""
    from reasoner.formulas.needs import is_recorded, required_patterns  # A "no" needs no rules.
    from reasoner.formulas.reading import SideReader, follows
    from reasoner.kernel.replay import replay

    written, reader = field(saved, "derivation", Records), SideReader()
    with at('"derivation"'):
        steps = replay(structure, query, (read_move(structure, *s) for s in enumerate(written, 1)))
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
    same = sorted(field(saved, "requires", Texts)) == sorted(required_patterns(formula, graph))
    require(same, '"requires" does not list the patterns that the "estimand" needs')


def read_move(structure: Structure, number: int, step: Saved) -> tuple[str, Term, tuple[int, ...]]:
    with at(f"step {number}"):
        parts, arguments = field(step, "parts", dict), field(step, "arguments", tuple[Texts, ...])
        outcomes, given, actions, exposures = (field(parts, side, Texts) for side in SIDES)
        values = field(parts, "values", FrozenMap[str])
        named = set(values).union(outcomes, given, actions, exposures, *arguments)
        require(named <= structure.number.keys(), "it has a name that the graph lacks")
        asked = Query(outcomes, given, actions, tuple(values.items()), exposures=exposures)
        term = query_term(structure, asked)
        require(term.pinned == structure.nodes(values), '"values" sets what it cannot')
        return field(step, "rule", str), term, tuple(map(structure.nodes, arguments))


def field(saved: Saved, key: str, shape: type[Read]) -> Read:
    """A list is read as a `tuple[...]`, and an object as a `FrozenMap[...]` or a class's fields."""
    with at(f'"{key}"'):
        value: Read = _read(saved.get(key), shape)
    return value


def _read(value: Any, shape: Any) -> Any:
    origin, parts = get_origin(shape), get_args(shape)
    kind: Any = list if origin is tuple else shape if shape in (str, int) else dict
    if not isinstance(value, kind) or isinstance(value, bool):
        raise Rejected(f"a value is missing, or is not of type {kind.__name__}")
    if origin is tuple:
        parts = parts[:1] * len(value) if ... in parts else parts
        require(len(value) == len(parts), f"a list must have {len(parts)} items")
        return tuple(map(_read, value, parts))
    if origin is FrozenMap:
        return FrozenMap((name, field(value, name, *parts)) for name in value)
    if kind in (shape, origin):
        return value
    return shape(**{name: field(value, name, its) for name, its in get_type_hints(shape).items()})
