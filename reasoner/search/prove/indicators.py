"""Tactics that use what an indicator is: binary, and under dropout implied by others."""

from __future__ import annotations

from reasoner.kernel.terms import earlier
from reasoner.logic.bits import singles, union
from reasoner.search.prove.goal import Goal, Proposals


def use_dropout(goal: Goal) -> Proposals:
    structure = goal.structure
    if not structure.dropout:
        return
    term = goal.observed if goal.admits(goal.observed) else goal.term
    yield goal.apply("ruled out", term)
    unsettled = ~(term.pinned | term.actions | term.outcomes)
    for part, allowed in ((term.given, unsettled), (term.outcomes, ~term.nodes)):
        implied = earlier(structure, part & term.zeros, term.actions) & allowed
        yield goal.apply("still observed", term, implied)
    before = earlier(structure, term.outcomes, term.actions) & term.context
    for indicator in singles(before & term.ones):
        yield goal.apply("dropped out", term, indicator)
    undecided = union(later for _, later in goal.clashes)
    if term.outcomes.bit_count() == 1:
        undecided |= before
    if not term.outcomes & ~earlier(structure, term.given & term.zeros, term.actions):
        undecided |= term.outcomes
    for indicator in structure.in_order(undecided & ~term.pinned)[-1:]:
        yield goal.apply("cases", term, indicator)


def subtract(goal: Goal) -> Proposals:
    term = goal.observed
    for indicator in singles(term.outcomes & term.ones):
        yield goal.apply("complement", term, indicator)


def split_cases(goal: Goal) -> Proposals:
    term = goal.observed
    for indicator in singles(term.outcomes & goal.structure.indicators & ~term.pinned):
        yield goal.apply("cases", term, indicator)
