"""Queries: read, checked against a graph, and printed."""

from __future__ import annotations

from reasoner.errors import QueryError
from reasoner.syntax.graphs import as_graph
from reasoner.syntax.terms import MINUS, TermReader
from reasoner.syntax.tokens import END
from reasoner.values.expression import Probability, Variable
from reasoner.values.formula_text import expression_text
from reasoner.values.graph import Graph
from reasoner.values.names import closest, listed, quote
from reasoner.values.query import Contrast, Query

_MOST_LISTED = 12


class _QueryReader(TermReader):
    error = QueryError
    subject = "query"

    def read(self) -> Query | Contrast:
        left = self._query()
        whole: Query | Contrast = left
        if self.take(*MINUS):
            whole = Contrast(left, "-", self._query())
        elif self.take("/"):
            whole = Contrast(left, "/", self._query())
        self.expect(END, "the end of the query")
        return whole

    def _query(self) -> Query:
        start = self.at
        mean = self.take("E", "e", "𝔼")
        if not mean and not self.take("P", "p", "Pr", "pr", "ℙ"):
            self.unexpected("a query such as P(Y | Z, do(X)) or E[Y | do(X)]")
        term = self.term()
        if mean and (len(term.outcomes) > 1 or term.outcomes[0].value is not None):
            self.fail("E[...] takes one outcome with no value; use P(...) for the rest", start)
        parts = (term.outcomes, term.given, term.actions)
        outcomes, given, actions = (tuple(variable.name for variable in part) for part in parts)
        values = tuple((v.name, v.value) for part in parts for v in part if v.value is not None)
        return Query(outcomes, given, actions, values, mean)

    def variable(self) -> Variable:
        start = self.at
        variable = super().variable()
        if variable.starred or variable.primes:
            self.fail(
                f"a query is about the variable itself; write {quote(variable.name)}"
                " with no star or prime",
                start,
            )
        return variable


def parse_query(text: str, graph: Graph | str | None = None) -> Query | Contrast:
    """Read a query, or the difference or ratio of two. With a graph, check its names too.

    >>> parse_query("P(Y | Z, do(X=1))").actions
    ('X',)
    """
    whole = _QueryReader(text).read()
    against = None if graph is None else as_graph(graph)
    for query in (whole.left, whole.right) if isinstance(whole, Contrast) else (whole,):
        _validate(query, against)
    return whole


def as_query(query: Query | str, graph: Graph) -> Query:
    """One query that fits the graph."""
    whole = query if isinstance(query, Query | Contrast) else _QueryReader(query).read()
    if isinstance(whole, Contrast):
        raise QueryError(
            f"a difference or a ratio can only be estimated; ask about each side, as {whole.left}"
        )
    _validate(whole, graph)
    return whole


def query_term(query: Query) -> Probability:
    """The query as a term of a formula, with its chosen values."""
    values = dict(query.values)
    outcomes, given, actions = (
        tuple(Variable(name, value=values.get(name)) for name in part)
        for part in (query.outcomes, query.given, query.actions)
    )
    return Probability(outcomes, given, actions)


def query_text(query: Query) -> str:
    text = expression_text(query_term(query))
    return f"E[{text[2:-1]}]" if query.mean else text


def _validate(query: Query, graph: Graph | None) -> None:
    if not query.outcomes:
        raise QueryError("the query has no outcome")
    seen: dict[str, tuple[str, int]] = {}
    for side, names in enumerate((query.outcomes, query.given, query.actions)):
        for name in names:
            if graph is not None:
                _check_name(name, graph)
            for node in sorted(graph.members(name)) if graph is not None else (name,):
                if node in seen:
                    raise QueryError(_repetition(node, *seen[node], name, side))
                seen[node] = (name, side)
    if graph is not None:
        for name, value in query.values:
            _check_value(name, value, graph)


def _repetition(node: str, first: str, first_side: int, second: str, second_side: int) -> str:
    if first_side == second_side:
        place = "twice in the query"
    elif first_side == 0:
        place = "on both sides of the bar"
    else:
        place = "both as a condition and in do(...)"
    cluster = next((name for name in (first, second) if name != node), None)
    through = f" (it is a member of {quote(cluster)})" if cluster else ""
    return f"{quote(node)} stands {place}{through}"


def _check_name(name: str, graph: Graph) -> None:
    if not (name in graph.nodes or name in graph.clusters or name in graph.indicator_clusters):
        raise QueryError(
            f"the query names {quote(name)}, which is not in the graph. {_suggestion(name, graph)}"
        )
    hidden = graph.members(name) & graph.latent
    if hidden:
        which = "which" if name in hidden else f"whose member {quote(min(hidden))}"
        raise QueryError(
            f"the query names {quote(name)}, {which} is latent: it is never measured,"
            " so the data say nothing of its values"
        )


def _suggestion(name: str, graph: Graph) -> str:
    names = {*graph.nodes, *graph.clusters, *graph.indicator_clusters}
    stem = name[2:] if name.startswith(("R_", "r_")) else ""
    if stem in graph.missing:
        return f"Did you mean {quote(graph.missing[stem])}?"
    if stem in graph.variables:
        return f"{quote(stem)} has no indicator; to give it one, add `missing {quote(stem)}`"
    meant = closest(name, names)
    if meant:
        return f"Did you mean {quote(meant)}?"
    return f"It has {listed(names)}" if len(names) <= _MOST_LISTED else "No name there is close"


def _check_value(name: str, value: str, graph: Graph) -> None:
    if name not in graph.indicator_names:
        return
    if value not in ("0", "1"):
        raise QueryError(
            f"{quote(name)} is an indicator, so its value is 0 (observed) or 1 (missing),"
            f" not {quote(value)}"
        )
    if value == "1" and len(graph.indicator_clusters.get(name, (name,))) != 1:
        raise QueryError(
            f"{quote(name)}=1 may mean that some or that all members are missing;"
            " give the members' own indicators, or leave the value out"
        )
