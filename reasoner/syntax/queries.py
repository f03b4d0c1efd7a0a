"""Queries: read, checked against a graph, and printed."""

from __future__ import annotations

from reasoner.errors import QueryError
from reasoner.syntax.graphs import as_graph
from reasoner.syntax.suggestions import closest
from reasoner.syntax.terms import MINUS, TermReader
from reasoner.syntax.tokens import END, unquote
from reasoner.values.expression import Variable
from reasoner.values.graph import Graph
from reasoner.values.names import is_decimal, listed, quote
from reasoner.values.query import Contrast, Query

_MOST_LISTED = 12
_SIGNS = {"<": "<", "<=": "<=", ">": ">", ">=": ">=", "≤": "<=", "≥": ">="}


class _QueryReader(TermReader):
    error = QueryError
    subject = "query"

    def read(self) -> Query | Contrast:
        self._refuse_regression()
        left = self._query()
        whole: Query | Contrast = left
        if self.take(*MINUS):
            whole = Contrast(left, "-", self._query())
        elif self.take("/"):
            whole = Contrast(left, "/", self._query())
        self.expect(END, "the end of the query")
        return whole

    def _refuse_regression(self) -> None:
        if "~" not in self.tokens:
            return
        at = self.tokens.index("~")
        # Inside a term, ~X is a logician's "not X".
        if at and self.tokens[at - 1] not in ("(", "[", "|", ","):
            words = self.tokens[at + 1 : -2]
            plain = at == 1 and words and all(map(unquote, words[::2])) and {*words[1::2]} <= {"+"}
            outcome, first, *rest = (self.tokens[0], *words[::2]) if plain else "YXZ"
            others = " | " * bool(rest) + ", ".join(rest)
            raise QueryError(
                "a regression can only be estimated. To learn whether its coefficients are"
                f" recoverable, ask about P({outcome} | {', '.join([first, *rest])}), or for"
                f" one of a logistic regression, about OR({outcome}, {first}{others})"
            )

    def _query(self) -> Query:
        start = self.at
        self._thresholds: list[tuple[str, str, str]] = []
        mean = self.take("E", "e", "𝔼")
        if mean or self.take("P", "p", "Pr", "pr", "ℙ"):
            term = self.term()
        elif self.take("OR", "or", "Or"):
            term = self.odds_ratio()
        else:
            self.unexpected("a query such as P(Y | Z, do(X)), E[Y | do(X)] or OR(Y, X | Z)")
        if mean and (len(term.outcomes) > 1 or term.outcomes[0].value is not None):
            self.fail("E[...] takes one outcome with no value; use P(...) for the rest", start)
        parts = (term.outcomes, term.given, term.actions)
        outcomes, given, actions = (tuple(variable.name for variable in part) for part in parts)
        values = tuple((v.name, v.value) for part in parts for v in part if v.value is not None)
        exposures = tuple(variable.name for variable in term.exposures)
        return Query(outcomes, given, actions, values, mean, exposures, tuple(self._thresholds))

    def variable(self) -> Variable:
        start = self.at
        variable = super().variable()
        if variable.starred or variable.primes:
            self.fail(
                f"a query is about the variable itself; write {quote(variable.name)}"
                " with no star or prime",
                start,
            )
        if variable.value is None and self.token in _SIGNS:
            sign = self.token
            self.at += 1
            sign = _SIGNS[sign + "=" * (sign in "<>" and self.take("="))]
            number = "-" * self.take(*MINUS) + self.token
            if not is_decimal(self.token):
                self.unexpected("a number, as in P(Y <= 3)")
            self.at += 1
            self._thresholds.append((variable.name, sign, number))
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
    cut = tuple(name for name, _, _ in whole.thresholds if name in whole.given)
    if cut:
        outcomes = whole.outcomes + whole.exposures + cut
        outcomes = tuple(name for name in outcomes if name not in whole.actions)
        given = tuple(name for name in whole.given if name not in outcomes)
        joint = Query(outcomes, given, whole.actions, whole.values)
        raise QueryError(
            f"a threshold on a condition can only be estimated; ask about the joint, {joint}"
        )
    return whole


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
    exposures = set(query.exposures)
    if exposures and (
        query.mean
        or not (exposures.issubset(query.given) or exposures.issubset(query.actions))
        or dict(query.values).keys() & {*query.outcomes, *exposures}
    ):
        raise QueryError("an odds ratio compares all values of an outcome and of a condition")
    for name, sign, number in query.thresholds:
        if name not in query.names or sign not in _SIGNS.values():
            raise QueryError(f"{quote(name)} {sign} {number} is no threshold of the query")
        if fault := _threshold_fault(name, query, graph):
            raise QueryError(f"{quote(name)} {sign} {number}: {fault}")


def _threshold_fault(name: str, query: Query, graph: Graph | None) -> str | None:
    if name in query.actions:
        return "do(...) sets a variable to one value, so it takes no threshold"
    if query.exposures and name in query.outcomes + query.exposures:
        # The odds ratios of the whole table do not determine those of a coarser one.
        return "OR(...) takes no threshold on its two variables; ask about P(...) instead"
    if query.mean and name in query.outcomes:
        return "E[...] takes no threshold on its outcome; use P(...) for the share"
    if graph is not None and name in graph.clusters:
        return "a threshold is for one variable, not for a cluster"
    if graph is not None and name in graph.gates:
        return "this is 0 or 1, so give its value with '='"
    return None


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
    if name in graph.gates and value not in ("0", "1"):
        role = "is an indicator, so its value is 0 (observed) or 1 (missing)"
        if name in graph.selected:
            role = "selects the rows, so its value is 1 (selected) or 0 (left out)"
        raise QueryError(f"{quote(name)} {role}, not {quote(value)}")
    if value == "1" and len(graph.indicator_clusters.get(name, (name,))) != 1:
        raise QueryError(
            f"{quote(name)}=1 may mean that some or that all members are missing;"
            " give the members' own indicators, or leave the value out"
        )
