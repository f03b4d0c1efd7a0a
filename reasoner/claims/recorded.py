"""Whether a formula uses only what the data hold."""

from __future__ import annotations

from reasoner.claims.equation import ClaimedEquation, Held
from reasoner.models.shown import unshown
from reasoner.values.expression import Probability
from reasoner.values.formula_text import expression_text
from reasoner.values.names import quote


def unrecorded(equation: ClaimedEquation) -> str | None:
    """The first term that the data do not show, and why. None if they show all."""
    for term, held in equation.terms():
        if cause := _cause(equation, term, held):
            return f"{expression_text(term)} {cause}"
    return None


def _cause(equation: ClaimedEquation, term: Probability, held: Held) -> str | None:
    if term.actions:
        return "has do(), which the data do not show"
    if {outcome.name for outcome in term.outcomes} <= {given.name for given in term.given}:
        return None  # P(R | R=0) is 0 or 1 whatever the data are.
    graph = equation.graph
    sides = (term.given, "among its conditions"), (term.outcomes + term.given, "in the same term")
    for event, place in sides:
        levels: dict[str, int | None] = dict.fromkeys(variable.name for variable in event)
        slots = ((variable.name, equation.slot(variable, held)) for variable in event)
        levels.update((name, slot) for name, slot in slots if isinstance(slot, int))
        name = unshown(graph, levels)
        if name in graph.selected:
            return f"lacks {quote(name)}=1 among its conditions, and the data hold no other rows"
        if name in graph.latent:
            return f"names {quote(name)}, which is latent"
        if name is not None:
            return f"names {quote(name)} without {quote(graph.missing[name])}=0 {place}"
    return None
