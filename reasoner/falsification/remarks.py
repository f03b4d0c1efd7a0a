"""The tests that bear on a formula, cheap enough to run with every estimate."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations, islice, product

from reasoner.answer import still_holds
from reasoner.data.sample import Sample
from reasoner.falsification.implied import Independence, Search
from reasoner.falsification.statistic import put_to_test, random_rows
from reasoner.results.result import Result
from reasoner.values.expression import Expression, Probability, children
from reasoner.values.graph import Graph
from reasoner.values.names import quote

# A right graph draws a remark in at most this share of samples.
_BEYOND_DOUBT = 0.001
_MOST_PAIRS = 60
_MOST_REMARKS = 3
# Together the tests read a part of the rows, but each reads at least this many.
_FEWEST_ROWS, _SHARE_OF_ROWS = 5_000, 0.1


def doubts(results: Sequence[Result], sample: Sample) -> list[str]:
    """Remarks on the absent edges that the data reject and that a formula's derivation needs."""
    graph = results[0].graph
    terms = frozenset(term for result in results for term in _terms(result))
    asked = frozenset(_members(graph, [name for result in results for name in result.query.names]))
    tests = _bearing(graph, terms, asked, frozenset(sample.columns))
    if not tests:
        return []
    among = random_rows(
        sample.size, max(_FEWEST_ROWS, int(_SHARE_OF_ROWS * sample.size / len(tests)))
    )
    found = {test: tested.p for test in tests if (tested := put_to_test(test, sample, among))}
    rejected = [test for test, p in found.items() if p * len(found) < _BEYOND_DOUBT]
    needed = (
        test
        for test in sorted(rejected, key=found.__getitem__)
        if any(_rests_on(result, test) for result in results)
    )
    return [
        f"The data contradict the graph: {quote(test.one)} and {quote(test.other)} are related"
        f" (p = {max(found[test], 1e-300):.0e} for {test}), and the formula rests on there being no"
        " edge between them. Run falsify."
        for test in islice(needed, _MOST_REMARKS)
    ]


@lru_cache(maxsize=16)
def _bearing(
    graph: Graph, terms: frozenset[frozenset[str]], asked: frozenset[str], columns: frozenset[str]
) -> list[Independence]:
    """Tests at the formula's indicators, at the query's nodes, and between nodes of no one term."""
    search, used = Search(graph, columns), frozenset().union(*terms)
    names = [name for name in search.names if name in columns]
    # The query's own variables are the likeliest to matter, then the formula's.
    names.sort(key=lambda name: (name not in asked, name not in used))
    gates = [name for name in names if name in used and name in graph.indicators]
    pairs = (
        *product(names, gates),
        *product((name for name in names if name in asked), names),
        *(
            pair
            for pair in combinations([name for name in names if name in used], 2)
            if not any(term.issuperset(pair) for term in terms)
        ),
    )
    edges = islice(dict.fromkeys(search.absent(pairs)), _MOST_PAIRS)
    return list(filter(None, map(search.independence, edges)))


def _rests_on(result: Result, test: Independence) -> bool:
    graph, edge = result.graph, (test.one, test.other)
    caused = replace(graph, directed=graph.directed | {edge})
    confounded = replace(graph, bidirected=graph.bidirected | {(min(edge), max(edge))})
    return not (still_holds(result, caused) and still_holds(result, confounded))


def _terms(result: Result) -> Iterator[frozenset[str]]:
    """The nodes of each term of the formula."""
    assert result.estimand is not None
    pending: list[Expression] = [result.estimand.body]
    pending += (definition.body for definition in result.estimand.definitions)
    while pending:
        part = pending.pop()
        pending += children(part)
        if isinstance(part, Probability):
            yield frozenset(_members(result.graph, [v.name for v in (*part.outcomes, *part.given)]))


def _members(graph: Graph, names: Sequence[str]) -> Iterator[str]:
    return (member for name in names for member in graph.members(name))
