"""Tactics for OR(Y, X | Z): move to a context in which one of its two tables is recoverable."""

from __future__ import annotations

from reasoner.kernel.offers import Rewrite
from reasoner.logic.bits import Nodes, singles
from reasoner.search.prove.goal import Goal, Proposals


def by_rule(rule: str, goal: Goal) -> Proposals:
    yield goal.apply(rule, goal.term)


def recorded_table(goal: Goal) -> Proposals:
    """Turn to the table, if the data simply hold it."""
    if goal.other(goal.term._replace(exposures=0)).from_data():
        yield goal.apply("odds of table", goal.term)


def observe(goal: Goal) -> Proposals:
    """Turn actions into conditions, so that the two sides can change places."""
    term = goal.term
    yield goal.apply("rule 2", term, term.actions & ~goal.confounded & ~goal.structure.gates)


def open_gates(goal: Goal) -> Proposals:
    """Keep to the rows that pass some gates: all at once, or one after another."""
    absent = goal.needed & ~goal.term.nodes
    for gates in (absent, *goal.structure.in_order(absent)):
        yield _collapsed(goal, gates)


def shield(goal: Goal) -> Proposals:
    """Add conditions that may separate a gate from one side, or drop one that is in the way."""
    structure, term = goal.structure, goal.term
    absent = goal.needed & ~term.nodes
    outside = ~(term.nodes | structure.latent)
    causes = [goal.causes(gate) & outside for gate in structure.in_order(absent)]
    further = structure.relevant(term.nodes) & outside
    for nodes in (*causes, *singles(term.given), *reversed(structure.in_order(further))):
        yield _collapsed(goal, nodes)


def weigh(goal: Goal) -> Proposals:
    """Add a condition and divide by its law, or drop one and multiply. Indicators come first."""
    structure, term = goal.structure, goal.term
    for indicator in structure.in_order(structure.indicators_of(term.nodes) & ~term.nodes):
        yield goal.apply("odds weighting", term, indicator, indicator)
    for condition in singles(term.given & ~structure.gates):
        yield goal.apply("odds weighting", term, condition, 0)
    outside = ~(term.nodes | structure.latent | structure.gates)
    causes = structure.ancestors(term.nodes, term.actions) & outside
    for nodes in (*singles(structure.relevant(term.nodes) & outside), causes):
        yield goal.apply("odds weighting", term, nodes, 0)


def act(goal: Goal) -> Proposals:
    """Set an indicator to 0, which cuts the edges into it. Then undo what actions can be undone."""
    structure, term = goal.structure, goal.term
    for indicator in singles(structure.relevant(term.nodes) & structure.indicators & ~term.nodes):
        yield goal.apply("rule 3", term, indicator, indicator)
    for node in singles(term.context & ~term.exposures):
        yield goal.apply("rule 2", term, node)
    for action in singles(term.actions):
        yield goal.apply("rule 3", term, action, 0)


def _collapsed(goal: Goal, nodes: Nodes) -> Rewrite | None:
    term = goal.term
    zeros = nodes & goal.structure.gates & ~term.nodes
    sides = (term.outcomes, term.exposures)
    return next(
        filter(None, (goal.apply("collapsing", term, nodes, zeros, s) for s in sides)), None
    )
