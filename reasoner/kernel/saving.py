"""A step in the form that `saved_steps` reads."""

from typing import Any

from reasoner.kernel.saved import SIDES
from reasoner.values.derivation import Step
from reasoner.values.expression import Probability


def saved_move(step: Step) -> dict[str, Any]:
    """The fields of a step from which it is replayed."""
    arguments = list(map(list, step.arguments))
    return {"rule": step.rule, "parts": term_parts(step.term), "arguments": arguments}


def term_parts(term: Probability) -> dict[str, Any]:
    sides = (term.outcomes, term.given, term.actions, term.exposures)
    names = {name: [v.name for v in side] for name, side in zip(SIDES, sides, strict=True)}
    return names | {"values": {v.name: v.value for side in sides for v in side if v.value}}
