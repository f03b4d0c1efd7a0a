"""Outer bounds hold by themselves: with no local search, a rounded law, or a solver that errs."""

from math import inf

import numpy as np
import pyscipopt
import pytest

from reasoner import bounds, parse_graph
from reasoner.bounding import branching, discrete
from reasoner.bounding.envelope import BoxProgram, Envelopes
from reasoner.bounding.ladder import Ladder
from reasoner.bounding.linear import Linear, SolverReport
from reasoner.bounding.products import Products
from reasoner.bounding.search import ExtremeSearch
from reasoner.limits import Deadline
from tests.bounding.support import checked_bounds, one_number
from tests.truth import population, random_claim, random_model, sample

CLAIMS = [
    ("X -> Y; {X, Y} -> R_X", "E[Y | do(X=1)] - E[Y | do(X=0)]"),
    ("X -> Y; X -> R_Y; Y -> R_X; R_X <-> R_Y", "P(Y=1 | X=1) / P(Y=1 | X=0)"),
    ("{X Z} -> Y -> R_X -> R_Y; Y -> R_Y; R_Y <-> X <-> Z", "P(X=1, Y=1, Z=1)"),
    ("X -> {L Y W}; L -> Y -> R_W -> S; X <-> W; selected S", "P(Y=1 | do(X=1))"),
]


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    """Other processes would not see what a test has patched."""
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


@pytest.fixture(scope="module", params=CLAIMS, ids=lambda claim: claim[0])
def case(request):
    """A claim, its law, and two values that the oracle has seen models attain."""
    graph, query = request.param
    model = random_model(graph, 7, levels=2)
    lower, upper, gap = checked_bounds(graph, query, model).table.iloc[0]
    assert gap < 1e-4 < (upper - lower) / 10
    return graph, query, population(model), lower + gap, upper - gap


@pytest.fixture
def no_climbs(case, monkeypatch):
    """A model that beats a wrong bound would hide it."""
    monkeypatch.setattr(ExtremeSearch, "climb_from", lambda *_: None)
    monkeypatch.setattr(ExtremeSearch, "polish", lambda *_: None)


def test_going_on_from_a_witness_nears_an_end_with_no_other_search(monkeypatch):
    graph, query = CLAIMS[1]
    model, searches = random_model(graph, 7, levels=2), []
    sharp = checked_bounds(graph, query, model).table.iloc[0]
    monkeypatch.setattr(discrete, "close_ends", lambda search, *_: searches.append(search))
    checked_bounds(graph, query, model)
    for end, wanted in zip(searches[0].ends, (-sharp["lower"], sharp["upper"]), strict=True):
        searches[0].polish(end, Deadline())
        assert end.attained == pytest.approx(wanted, abs=0.01)


def assert_holds(graph, query, data, least, most):
    found = bounds(graph, query, data, None, False, 0.3, weights="weight").table.iloc[0]
    assert found["lower"] <= least + 1e-5 and most - 1e-5 <= found["upper"]


@pytest.mark.parametrize("digits", [17, 11, 10, 9])
def test_bounds_hold_for_a_rounded_law(case, digits, no_climbs):
    graph, query, data, *attained = case
    assert_holds(graph, query, data.round(digits), *attained)


@pytest.mark.parametrize(("seed", "unusual"), [(60072, False), (60441, True)])
def test_a_fitted_law_with_tiny_chances_leaves_its_program_a_solution(seed, unusual, monkeypatch):
    found = []

    def branch(search, relaxation, deadline):
        program = next(relaxation.stages(deadline)).program
        tree = branching.Tree(Envelopes(Products(program, None, (0, 1), search.ends[0].misfit)))
        tree.run(0, Deadline(0.3), deadline)
        found.append(tree.bound)

    monkeypatch.setattr(discrete, "close_ends", branch)
    graph, query = random_claim(seed, 4, unusual, selected=True)
    query = one_number(parse_graph(graph), query, seed)
    bounds(graph, query, sample(random_model(graph, seed, 2), 400, seed), None, False, 60)
    assert found == [inf]


@pytest.mark.parametrize("seed", range(2))
def test_stages_that_share_boxes_keep_a_model_just_above_their_floor(seed, monkeypatch):
    ends, floor = set(), Ladder._floor
    monkeypatch.setattr(Ladder, "_floor", lambda own: ends.add(own._end) or floor(own) - 1e-3)
    graph = "Z -> {X Y}; X -> {Y R_Z}; Y -> {R_Z R_X}; R_Z <-> Y <-> R_X"
    checked_bounds(graph, "P(Y=1 | do(X=1))", random_model(graph, seed, levels=2), time_limit=3)
    assert ends and all(min(end.proofs) >= end.attained - 1e-6 for end in ends)


def test_planes_on_sums_keep_a_model_just_above_the_floor(monkeypatch):
    ends, floor, sums, with_sums = set(), Ladder._floor, [], Envelopes.with_sums
    monkeypatch.setattr(Ladder, "_floor", lambda own: ends.add(own._end) or floor(own) - 1e-4)
    monkeypatch.setattr(Envelopes, "with_sums", lambda *its: sums.append(its) or with_sums(*its))
    graph = """monotone B, C; latent U; R_A -> {R_B U}; R_B -> R_C; U -> {R_C A}
        A -> {R_B B C}; B -> C; C -> R_B"""
    model = random_model(graph, 12228, levels=2)
    assert checked_bounds(graph, "P(C=1 | B=1)", model, time_limit=30).table["gap"].max() < 1e-4
    assert sums and all(min(end.proofs) >= end.attained - 1e-6 for end in ends)


def test_moving_one_end_of_a_box_leaves_the_other_ends_reach_as_it_was(case, monkeypatch):
    stages = []
    monkeypatch.setattr(
        discrete, "close_ends", lambda _, first, deadline: stages.extend(first.stages(deadline))
    )
    bounds(*case[:3], None, False, weights="weight")
    envelopes = Envelopes(Products(stages[0].program, None, (0, 1), 0))
    box = envelopes.problem.box.copy()
    program, moved = BoxProgram(envelopes, box, None, Deadline()), 0
    for variable in range(1, min(40, box.shape[1])):
        highest = program.extreme(variable, 1).bound
        program.move_in(box, 0, variable)
        moved += box[0, variable] > 1e-3
        assert program.extreme(variable, 1).bound == pytest.approx(highest, abs=1e-6)
    assert moved


def test_newtons_method_gives_only_true_solutions(monkeypatch):
    """A false one would make the search give up on a stage that can close the end."""
    found, high_solution, floor = [], branching.high_solution, Ladder._floor

    def watched(envelopes, *given):
        found.append((envelopes.problem, high_solution(envelopes, *given)))
        return found[-1][1]

    monkeypatch.setattr(branching, "high_solution", watched)
    monkeypatch.setattr(Ladder, "_floor", lambda own: floor(own) - 0.01)
    graph, query = CLAIMS[0]
    for seed in range(7, 11):
        checked_bounds(graph, query, random_model(graph, seed, levels=2), time_limit=1)
    solved = [(problem, point) for problem, point in found if point is not None]
    assert solved
    for problem, point in solved:
        products = point[problem.left] * point[problem.right]
        assert np.allclose(problem.scale * point[problem.result], products, rtol=0, atol=1e-8)
        assert np.abs(problem.zero @ point).max() < 1e-7
        assert np.all(problem.box[0] <= point) and np.all(point <= problem.box[1])


class SaysInfeasible(pyscipopt.LP):
    def isOptimal(self):
        return False

    def getDualRay(self):
        return np.random.default_rng(0).normal(size=self.nrows()).tolist()


class TurnsTheGoal(pyscipopt.LP):
    def chgObj(self, column, cost):
        super().chgObj(column, -cost)


class Fails(pyscipopt.LP):
    def solve(self):
        raise Exception("SCIP: error in LP solver!")


@pytest.mark.parametrize("solver", [SaysInfeasible, TurnsTheGoal, Fails])
def test_solvers_that_err_do_not_narrow_the_bounds(case, solver, no_climbs, monkeypatch):
    monkeypatch.setattr(pyscipopt, "LP", solver)
    monkeypatch.setattr(Linear, "maximise", lambda *_: SolverReport(-inf))
    assert_holds(*case)


def test_a_bound_that_a_model_beats_is_dropped(case, monkeypatch):
    graph, query, data, least, most = case
    monkeypatch.setattr(Linear, "maximise", lambda *_: SolverReport(-99))
    found = bounds(graph, query, data, None, False, 2, weights="weight").table.iloc[0]
    assert found["lower"] <= least + 1e-4 and most - 1e-4 <= found["upper"]
