"""Whether a formula uses only what the data hold."""

from __future__ import annotations

from itertools import pairwise

from reasoner.claims.equation import Equation, Held
from reasoner.values.expression import Probability, Variable
from reasoner.values.formula_text import expression_text
from reasoner.values.names import quote


def unrecorded(equation: Equation) -> str | None:
    """The first term that the data do not show, and why. None if they show all."""
    for term, held in equation.terms():
        if cause := _cause(equation, term, held):
            return f"{expression_text(term)} {cause}"
    return None


def _cause(equation: Equation, term: Probability, held: Held) -> str | None:
    if term.actions:
        return "has do(), which the data do not show"
    if {outcome.name for outcome in term.outcomes} <= {given.name for given in term.given}:
        return None  # P(R | R=0) is 0 or 1 whatever the data are.
    graph = equation.graph
    sides = (term.given, "among its conditions"), (term.outcomes + term.given, "in the same term")
    for event, place in sides:
        observed = _observed(equation, event, held)
        for name, *_ in event:
            if name in graph.latent:
                return f"names {quote(name)}, which is latent"
            if name in graph.missing and graph.missing[name] not in observed:
                return f"names {quote(name)} without {quote(graph.missing[name])}=0 {place}"
    return None


def _observed(equation: Equation, event: tuple[Variable, ...], held: Held) -> set[str]:
    """The indicators that are 0 in an event: those it sets, and those before them in dropout."""
    graph = equation.graph
    zeros = {v.name for v in event if v.name in graph.indicators and equation.slot(v, held) == 0}
    steps = [
        (graph.missing[later], graph.missing[earlier])
        for chain in graph.monotone
        for later, earlier in pairwise(reversed(chain))
    ]
    known = 0
    while known < len(zeros):
        known = len(zeros)
        for later, earlier in steps:
            if later in zeros:
                zeros.add(earlier)
    return zeros
