"""Each kind of witness, and the counterexamples that come of it, judged by the oracle."""

import re
from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from reasoner import parse_graph, parse_query, recover
from reasoner.answer import accept
from reasoner.kernel.obstruction import cut_down
from reasoner.kernel.offers import Obstruction
from reasoner.kernel.pair import WHOLE, Pair
from reasoner.kernel.parity import Parity
from reasoner.kernel.rank import PRIMES, Rank, rises
from reasoner.kernel.terms import query_term
from reasoner.limits import NEVER
from reasoner.logic.relations import Relations
from reasoner.search import shrinking
from reasoner.search.prove.search import Prover
from reasoner.search.refute import memory, solver
from reasoner.search.refute.pairs import find_pair
from reasoner.search.refute.polishing import decimal
from reasoner.search.refute.ranks import BINARY
from reasoner.search.refute.search import Refuter
from reasoner.search.refute.subgraphs import edges_of
from reasoner.values.graph import FrozenMap
from tests.soundness.judge import assert_sound, saved
from tests.truth import (
    Model,
    Table,
    check_counterexample,
    log_odds_ratios,
    random_claim,
    random_model,
    recorded_law,
    true_value,
)
from tests.truth.counterexamples import read_model

NO_LIMIT = 1e9


def first_of(attempt, times, graph, query):
    structure = Relations(graph)
    refuter = Refuter(Prover(structure, query_term(structure, query)), query)
    return next(filter(None, map(attempt, [refuter] * times)), None)


def chain(length, arrow="->"):
    return f" {arrow} ".join(f"V{number}" for number in range(length))


@pytest.mark.parametrize(
    ("kind", "graph", "query"),
    [
        (Parity, "X -> R_Y <- R_X; Y", "P(X, R_X, R_Y)"),
        (Parity, f"Y -> {chain(5, '<->')} <-> R_Y", "P(Y, V0, V1, V2, V3, V4)"),
        (Parity, f"X <-> V0; X -> {chain(6)}", "P(V5 | do(X))"),
        (Parity, "latent L, U; Y -> L -> C <- U -> R_Y", "P(Y | C)"),
        (Parity, "X -> Y -> S; selected S", "P(Y | do(X))"),
        (Parity, "X -> Y -> S <- X; selected S", "OR(Y, X)"),
        (Parity, "X -> Y -> R_Y <- X", "OR(Y, do(X))"),
        (Parity, "X -> Y; X <-> Y", "OR(Y, do(X))"),
        (Rank, "X -> Y -> R_X -> R_Y; X -> R_Y", "P(X, Y)"),
        (Rank, "X -> Y -> {R_X R_Y}", "P(X)"),
        (Rank, "X -> Y -> R_X; monotone X, Y", "P(Y)"),
        (Rank, "latent U1; X -> {Y R_Y}; Y -> R_X; X <-> Y <-> R_X", "P(Y)"),
        (Rank, "Y -> W -> S; selected S", "P(Y)"),
        (Rank, "Y -> R_X -> S; monotone X, Y; selected S", "P(Y)"),
        (Rank, "Z -> {X Y}; X -> Y -> S; selected S", "OR(Y, do(X))"),
        (Rank, "Y; selected S", "P(S=1)"),
        (Pair, "R_X -> R_Z; X -> {Y R_Z}; Z -> {Y R_X}; Y -> R_X", "P(Y | X, Z)"),
    ],
)
def test_a_claim_that_needs_the_witness_gets_right_models(kind, graph, query):
    result = recover(graph, query, NO_LIMIT)
    assert isinstance(result.obstruction.witness, kind)
    assert check_counterexample(graph, query, saved(result.counterexample())) > 1e-3
    assert_sound(result)


@pytest.mark.parametrize(("selected", "odds"), [(True, False), (False, True), (True, True)])
def test_selection_and_odds_ratios_get_sound_answers(selected, odds, exhaustive):
    verdicts = Counter()
    for seed in range(1000 if exhaustive else 20):
        result = recover(*random_claim(seed, 3, seed % 2 == 0, selected, odds))
        assert_sound(result)
        verdicts[result.verdict] += 1
    assert verdicts["not_recoverable"]
    assert verdicts["unknown"] <= verdicts.total() / 20


def test_no_pair_is_found_for_a_recoverable_claim(exhaustive):
    tried = 0
    for seed in range(1500 if exhaustive else 20):
        claim = random_claim(seed, 3, seed % 2 == 0, selected=seed % 3 == 0, odds=seed % 5 == 0)
        result = recover(*claim)
        if result.verdict == "recoverable":
            tried += 1
            assert not first_of(Refuter.by_pair, 4, result.graph, result.query), claim
    assert tried


@pytest.mark.parametrize("graph", ["Y -> W -> S; selected S", "X -> Y -> R_X; monotone X, Y"])
def test_pairs_cover_selection_and_dropout(graph):
    graph, query = parse_graph(graph), parse_query("P(Y)")
    found = first_of(Refuter.by_pair, 8, graph, query)
    result = recover(graph, query)
    obstruction = replace(result.obstruction, kept=found.kept, witness=found.witness)
    assert check_counterexample(graph, query, obstruction.counterexample().to_dict()) >= 1e-4


def self_censoring(*models):
    """A pair from each model's P(Y=0), P(R_Y=0 | Y=0) and P(R_Y=0 | Y=1), as numerators."""

    def rows(*firsts):
        return tuple(decimal(n) for first in firsts for n in (first, WHOLE - first))

    sides = (FrozenMap({"R_Y": rows(a, b), "Y": rows(y)}) for y, a, b in models)
    return Pair(FrozenMap(), 2, tuple(sides))


def with_same_data(y, seen=WHOLE // 5):
    """The model in which P(Y=0) is y, and each value of Y is recorded so often."""
    return y, seen * WHOLE // y, seen * WHOLE // (WHOLE - y)


HALF, QUARTER = with_same_data(WHOLE // 2), with_same_data(WHOLE // 4)


@pytest.mark.parametrize(
    ("first", "second", "holds"),
    [
        (HALF, QUARTER, True),
        (HALF, (QUARTER[0], QUARTER[1] + WHOLE // 10**31, QUARTER[2]), True),
        (HALF, (QUARTER[0], QUARTER[1] + WHOLE // 10**29, QUARTER[2]), False),
        (HALF, with_same_data(WHOLE // 2 + WHOLE // 10**4), True),
        (HALF, with_same_data(WHOLE // 2 + WHOLE // 10**4 - 1), False),
        (HALF, with_same_data(WHOLE // 5 + WHOLE // 10**6), True),
        (HALF, with_same_data(WHOLE // 5 + WHOLE // 10**7), False),
    ],
    ids=["exact", "1e-31", "1e-29", "gap", "small gap", "entry", "small entry"],
)
def test_a_pair_holds_just_within_its_three_limits(first, second, holds):
    claim = parse_graph("Y -> R_Y"), parse_query("P(Y)")
    assert Obstruction(*claim, edges_of(claim[0]), self_censoring(first, second)).holds() == holds


def test_a_pair_depends_on_its_seed_alone():
    claim = parse_graph("X -> Y -> R_X -> R_Y; X -> R_Y"), parse_query("P(X, Y)")
    first, again = ([find_pair(*claim, seed, NEVER) for seed in range(3)] for _ in range(2))
    assert any(first)
    assert first == again


def test_pairs_are_solved_on_one_thread_whatever_blas_is_set_to(monkeypatch):
    def threads():
        return set(solver.BLAS.threads().values())

    def watched(function):
        return lambda *arguments: seen.update(threads()) or function(*arguments)

    seen, claim = set(), (parse_graph("X -> Y -> R_X -> R_Y; X -> R_Y"), parse_query("P(X, Y)"))
    for name in ("solve", "pinv"):
        monkeypatch.setattr(np.linalg, name, watched(getattr(np.linalg, name)))
    with threadpool_limits(2):
        before = threads()
        assert any(find_pair(*claim, seed, NEVER) for seed in range(3))
        assert seen <= {1}
        assert threads() == before


def test_a_core_is_found_among_many_variables():
    core = "X -> Y -> R_X -> R_Y; X -> R_Y"
    bulk = "; ".join(f"V{number} -> R_V{number + 1}" for number in range(79))
    outcomes = ", ".join(f"V{number}" for number in range(0, 80, 3))
    result = recover(f"{chain(80)} -> X; {bulk}; {core}", f"P(X, Y, {outcomes})", NO_LIMIT)
    assert set(result.obstruction.edges) == {"X -> Y", "Y -> R_X", "R_X -> R_Y", "X -> R_Y"}


def test_earlier_claims_change_neither_a_verdict_nor_the_edges_shown():
    graph, query = "A -> B -> C <-> R_A; A -> R_A; A -> C", "P(A | C)"
    alone = recover(graph, query).obstruction.edges
    for earlier in ("A -> C <-> R_A; B", "A -> R_A; B; C"):
        assert recover(earlier, query, shrink=False).verdict == "not_recoverable"
    assert recover(graph, query).obstruction.edges == alone
    assert recover("A -> B -> C; R_A", query, shrink=False).verdict == "recoverable"


def test_an_obstruction_is_not_reused_without_its_selection_or_for_an_odds_ratio():
    assert recover("X -> Y -> S; selected S", "P(Y | X)", shrink=False).obstruction
    assert recover("X -> Y -> S", "P(Y | X)", shrink=False).estimand
    assert recover("X -> Y -> S; selected S", "OR(Y, X)", shrink=False).estimand


@pytest.mark.parametrize(
    ("graph", "query"),
    [
        ("X -> Y; X <-> Y", "P(Y | do(X))"),
        ("X -> Y -> R_X -> R_Y; X -> R_Y", "P(X, Y)"),
        ("X -> R_Y <- R_X; Y", "P(R_Y=0 | X, R_X=1)"),
        ("X -> Y -> S <- X; selected S", "OR(Y, X)"),
    ],
)
def test_the_printed_answers_are_those_of_the_two_models(graph, query):
    counterexample = recover(graph, query).counterexample()
    cell, *printed = re.search(r"Answer: (.*\)) +(\S+) +(\S+)", str(counterexample)).groups()
    whole = parse_graph(graph)
    values = {name: int(value) for name, value in re.findall(r"(\w+)=(\d)", cell)}
    for spec, number in zip(counterexample.to_dict()["models"], printed, strict=True):
        table = true_value(read_model(whole, spec, whole.nodes), query)
        if query.startswith("OR"):
            exact = np.exp(log_odds_ratios(table, query).at(values).cells)
        else:
            exact = table.at(values).cells
        assert float(number) == pytest.approx(exact, abs=1e-4)
    assert printed[0] != printed[1]


def test_a_grid_of_tiny_graphs_is_blamed_alike_in_any_order():
    def blamed(claim, afresh):
        for cache in (memory._shelf, shrinking._harmless) if afresh else ():
            cache.cache_clear()
        return recover(*claim, NO_LIMIT).to_dict()

    edges = "X -> Y; Y -> R_X; X -> R_Y; R_X -> R_Y; X <-> R_Y; Y <-> R_X; R_X <-> R_Y; X <-> Y"
    random = Random(0)
    graphs = ["; ".join(random.sample(edges.split("; "), 6)) for _ in range(12)]
    claims = [(graph, query) for graph in graphs for query in ("P(X, Y)", "P(Y | do(X))")]
    alone = [blamed(claim, afresh=True) for claim in claims]
    assert [blamed(claim, afresh=False) for claim in claims[::-1]] == alone[::-1]


def test_a_claim_that_fails_only_when_several_variables_have_room():
    graph = "{R_A R_C} -> R_D; B -> {C D R_C}; D -> {R_A R_B}; R_A <-> R_C <-> R_D; A"
    graph = parse_graph(graph)
    query = parse_query("P(C)", graph)
    assert not first_of(Refuter.by_rank, 1, graph, query)
    assert_sound(accept(graph, query, first_of(Refuter.by_drawn_levels, 200, graph, query)))


def test_a_member_that_hides_itself_is_the_one_to_blame():
    assert recover("cluster C = {x1, x2}; C -> R_C", "P(x1)").obstruction.edges == ("x1 -> R_x1",)


def rises_in_floats(graph, query, levels):
    """By the oracle's laws, and differences along more random directions than there are cells."""
    model, random = random_model(graph, levels=levels, hidden_levels=2), np.random.default_rng(0)

    def values(steps):
        tables = {}
        for name, (axes, cells) in model.tables.items():
            moved = cells * np.exp(steps[name])
            tables[name] = Table(axes, moved / moved.sum(-1, keepdims=True))
        other = Model(graph, tables)
        answer = true_value(other, query)
        answer = log_odds_ratios(answer, query) if query.exposures else answer
        laws = [table.cells for table in recorded_law(other).values()]
        return np.concatenate([*laws, np.nan_to_num(answer.cells)], None), answer.cells.size

    here, asked = values(dict.fromkeys(model.tables, 0))
    slopes = []
    for _ in range(len(here) + 5):
        steps = {n: random.normal(0, 1e-5, its.cells.shape) for n, its in model.tables.items()}
        slopes.append(values(steps)[0] - values({n: -step for n, step in steps.items()})[0])
    slopes = np.array(slopes) / 1e-5
    return np.linalg.matrix_rank(slopes, 1e-8) > np.linalg.matrix_rank(slopes[:, :-asked], 1e-8)


def test_the_rank_rises_just_where_the_oracles_does(exhaustive):
    answers = Counter()
    for seed in range(1500 if exhaustive else 60):
        text, query = random_claim(seed, 2 + seed % 2, seed % 4 < 2, seed % 3 == 0, seed % 5 == 0)
        graph = parse_graph(text)
        if claim := cut_down(graph, parse_query(query, graph), edges_of(graph)):
            network = BINARY.network(claim[0])
            answer = rises_in_floats(*claim, network.levels)
            for prime in (PRIMES[0], 2**26 - 5):
                assert rises(network, claim[1], prime) == answer, (text, query)
            answers[answer] += 1
    assert min(answers[True], answers[False]) > 10


def test_a_pair_is_carried_over_to_fewer_edges():
    core = "R_X -> R_Z; X -> {Y R_Z}; Z -> {Y R_X}; Y -> R_X"
    graph, query = parse_graph(f"{core}; W -> Y"), parse_query("P(Y | X, Z)")
    pair = next(filter(None, (find_pair(graph, query, seed, NEVER) for seed in range(60))))
    least = shrinking.minimal(Obstruction(graph, query, edges_of(graph), pair), NEVER)
    assert least.kept == edges_of(parse_graph(core))
    assert_sound(accept(graph, query, least))
