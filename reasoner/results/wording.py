"""A derivation in words. They are rebuilt from its steps, and no verdict rests on them."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from reasoner.values.expression import Probability, Step
from reasoner.values.formula_text import expression_text
from reasoner.values.graph import Graph
from reasoner.values.names import natural_key, quote

_ALWAYS = {
    "recorded": "the data hold it",
    "proxy": "a variable equals its record where its indicator is 0",
    "still observed": "monotone: who is observed later was observed earlier",
    "dropped out": "monotone: who is missing once is missing later",
    "ruled out": "monotone: nobody returns",
    "odds of table": "from here on, the table stands for its odds ratios",
    "odds weighting": "both sides have the same odds ratios",
}
_NONE: Set[str] = frozenset()


@dataclass(frozen=True)
class WordedStep(Step):
    # The condition on the graph that justifies the step; empty for plain algebra.
    because: str = ""


def worded(step: Step, graph: Graph) -> WordedStep:
    return WordedStep(step.rule, step.term, step.equals, step.arguments, _because(step, graph))


def steps_text(steps: Sequence[WordedStep]) -> str:
    """Each equality, with its rule and the condition on the graph that allows it."""
    width = len(str(len(steps)))
    return "\n".join(
        f"{number:>{width}}. {_equation(step)}\n"
        f"{'':>{width}}    {step.rule}{': ' if step.because else ''}{step.because}"
        for number, step in enumerate(steps, 1)
    )


def sign(term: Probability) -> str:
    """A formula for odds ratios is a table that has them, and so does not equal them."""
    return "~" if term.exposures else "="


def _equation(step: Step) -> str:
    return f"{expression_text(step.term)} {sign(step.term)} {expression_text(step.equals)}"


def _because(step: Step, graph: Graph) -> str:
    sides = step.term.outcomes, step.term.given, step.term.actions
    outcomes, given, actions = ({variable.name for variable in side} for side in sides)
    words = _Words(graph, actions)
    match step.rule, list(map(set, step.arguments)):
        case "rule 1", [nodes, _]:
            return words.separation(outcomes, nodes, given)
        case "rule 2", [nodes]:
            return words.separation(outcomes, nodes, given, out_of=nodes)
        case "rule 3", [nodes, _]:
            return words.no_effect(outcomes, nodes, given)
        case "fixing", [fixed, before]:
            text = words.separation(outcomes - before, fixed, given | before, out_of=fixed)
            return f"{text}; {words.no_effect(before, fixed, given)}" if before else text
        case "odds ratio", [indicators]:
            return "; ".join(
                words.separation({one}, _hidden_by(one, outcomes, graph), outcomes | given)
                for one in sorted(indicators, key=natural_key)
            )
        case "no association", []:
            return words.separation(outcomes, {one.name for one in step.term.exposures}, given)
        case "collapsing", [nodes, _, side]:
            return words.separation(nodes, side, outcomes | given)
    return _ALWAYS.get(step.rule, "")


def _hidden_by(indicator: str, names: Set[str], graph: Graph) -> Set[str]:
    own = graph.members(indicator)
    return {
        name for name in names if not own.isdisjoint(map(graph.missing.get, graph.members(name)))
    }


class _Words(NamedTuple):
    graph: Graph
    actions: Set[str]

    def separation(
        self,
        one: Set[str],
        other: Set[str],
        given: Set[str],
        into: Set[str] = _NONE,
        out_of: Set[str] = _NONE,
    ) -> str:
        text = f"{self._listed(one)} ⊥ {self._listed(other)}"
        if rest := (given | self.actions) - one - other:
            text += f" | {self._listed(rest)}"
        ways = (("into", into | self.actions - other), ("out of", out_of))
        if cuts := [f"{way} {self._listed(part)}" for way, part in ways if part]:
            text += f", without the edges {' and '.join(cuts)}"
        return text

    def no_effect(self, outcomes: Set[str], causes: Set[str], given: Set[str]) -> str:
        if not given:
            return self.separation(outcomes, causes, given, into=causes)
        cut = f"the edges into {self._listed(causes)} are cut unless they lead to a condition"
        return f"{self.separation(outcomes, causes, given)}; {cut}"

    def _listed(self, names: Set[str]) -> str:
        indicators = self.graph.indicator_names
        return ", ".join(map(quote, sorted(names, key=lambda n: (n in indicators, natural_key(n)))))
