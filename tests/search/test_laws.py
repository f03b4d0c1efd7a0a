"""Recoverability obeys some laws, so where the prover breaks one, it lacks a move."""

from dataclasses import replace

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from benchmarks.families import cohorts, selection
from reasoner import Query, parse_graph
from reasoner.limits import NEVER
from reasoner.logic.relations import Relations
from reasoner.search.schedule import Decision
from reasoner.syntax.queries import as_query

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def proved(graph, query, rounds):
    return bool(Decision(Relations(graph), query, NEVER).run(rounds))


@st.composite
def claims(draw):
    seed, size = draw(st.integers(0, 10_000)), draw(st.integers(3, 6))
    (claim,) = selection(seed, 1) if size == 3 else cohorts(seed, {size: 1})
    graph = parse_graph(claim["graph"])
    return graph, as_query(claim["query"], graph)


@seeded
@given(claims(), st.data())
def test_a_joint_gives_its_margins_conditionals_and_odds_ratios(claim, data):
    graph, _ = claim
    names = tuple(sorted(graph.variables - graph.selected))
    assume(proved(graph, Query(names), 2))
    outcome, *rest = data.draw(st.lists(st.sampled_from(names), min_size=1, unique=True))
    cut = data.draw(st.integers(0, len(rest)))
    assert proved(graph, Query((outcome, *rest[:cut]), tuple(rest[cut:])), 4)
    if rest:
        assert proved(graph, Query((outcome,), tuple(rest), exposures=(rest[0],)), 4)


@seeded
@given(claims(), st.data())
def test_taking_edges_away_never_loses_a_formula(claim, data):
    graph, query = claim
    assume(proved(graph, query, 2))
    gone = data.draw(
        st.sets(st.sampled_from(sorted(graph.directed | graph.bidirected)), min_size=1)
    )
    sparser = replace(graph, directed=graph.directed - gone, bidirected=graph.bidirected - gone)
    assert proved(sparser, query, 4)


@seeded
@given(claims(), st.data())
def test_a_variable_that_is_no_longer_missing_never_loses_a_formula(claim, data):
    graph, query = claim
    assume(graph.missing and proved(graph, query, 2))
    name = data.draw(st.sampled_from(sorted(graph.missing)))
    fuller = parse_graph(f"{str(graph).replace(graph.missing[name], 'Former')}; {name}")
    assert proved(fuller, query, 4)


@seeded
@given(claims(), st.data())
def test_an_odds_ratio_is_recoverable_either_way_round(claim, data):
    graph, _ = claim
    names = st.sampled_from(sorted(graph.variables - graph.selected))
    one, other, *rest = data.draw(st.lists(names, min_size=2, max_size=3, unique=True))
    assume(proved(graph, Query((one,), (other, *rest), exposures=(other,)), 2))
    assert proved(graph, Query((other,), (one, *rest), exposures=(one,)), 4)
