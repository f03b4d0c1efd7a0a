"""The tests that bear on a formula, cheap enough to run with every estimate."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, combinations, islice, product

from reasoner.answer import still_holds
from reasoner.clusters.permits import spelt_out
from reasoner.data.sample import Sample
from reasoner.falsification.implied import Independence, SeparatorSearch
from reasoner.falsification.people import People
from reasoner.falsification.statistic import put_to_test, rough_p
from reasoner.results.result import Result
from reasoner.syntax.trees import walk
from reasoner.values.expression import Probability
from reasoner.values.graph import Graph
from reasoner.values.names import quote

# A right graph draws a remark in at most this share of samples.
_BEYOND_DOUBT = 0.001
# Only what a rough look finds suspect gets the full test.
_SUSPECT = 0.02
_MOST_PAIRS, _MOST_SUSPECTS, _MOST_TESTS = 60, 8, 3
# A large sample is tested in part.
_FEWEST_ROWS, _ONE_ROW_IN = 5_000, 50


def doubts(results: Sequence[Result], sample: Sample) -> list[str]:
    """A remark on the clearest absent edge that the data reject and a derivation needs."""
    graph = results[0].graph
    terms = frozenset(term for result in results for term in _terms(result))
    asked = frozenset(spelt_out(graph, (name for its in results for name in its.query.names)))
    tests = _bearing(graph, terms, asked, frozenset(sample.columns))
    if not tests:
        return []
    most = max(_FEWEST_ROWS, sample.size // _ONE_ROW_IN)
    people = People(sample.columns, sample.design).thinned(most)
    people = people._replace(columns={name: c.sorted() for name, c in people.columns.items()})
    rough = rough_p(tests, people)
    suspect = sorted(
        (test for test in rough if rough[test] < _SUSPECT / len(tests)), key=rough.__getitem__
    )
    needed = (t for t in suspect[:_MOST_SUSPECTS] if any(_rests_on(its, t) for its in results))
    for test in islice(needed, _MOST_TESTS):
        tested = put_to_test(test, people)
        if tested and tested.p < _BEYOND_DOUBT / len(tests):
            return [
                f"The data contradict the graph: {quote(test.one)} and {quote(test.other)} are"
                f" related (p = {max(tested.p, 1e-300):.0e} for {test}), but the formula rests on"
                " there being no edge between them. Run falsify."
            ]
    return []


@lru_cache(maxsize=16)
def _bearing(
    graph: Graph, terms: frozenset[frozenset[str]], asked: frozenset[str], columns: frozenset[str]
) -> list[Independence]:
    """Tests at the formula's indicators, at the query's nodes, and between nodes of no one term."""
    search, used = SeparatorSearch(graph, columns), frozenset().union(*terms)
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
    tests = filter(None, map(search.independence, edges))
    return [test for test in tests if columns.issuperset(test.observed)]


def _rests_on(result: Result, test: Independence) -> bool:
    graph, edge = result.graph, (test.one, test.other)
    caused = replace(graph, directed=graph.directed | {edge})
    confounded = replace(graph, bidirected=graph.bidirected | {(min(edge), max(edge))})
    return not (still_holds(result, caused) and still_holds(result, confounded))


def _terms(result: Result) -> Iterator[frozenset[str]]:
    """The nodes of each term of the formula."""
    assert result.estimand is not None
    bodies = result.estimand.body, *(its.body for its in result.estimand.definitions)
    for part in chain(*map(walk, bodies)):
        if isinstance(part, Probability):
            yield frozenset(spelt_out(result.graph, (v.name for v in part.outcomes + part.given)))
