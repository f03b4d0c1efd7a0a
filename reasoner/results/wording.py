"""A derivation in words. They are rebuilt from its steps, and no verdict rests on them."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import dataclass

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
Names = Set[str]
_NONE: Names = frozenset()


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
        f"{number:>{width}}. {expression_text(step.term)} {sign(step.term)}"
        f" {expression_text(step.equals)}\n"
        f"{'':>{width}}    {step.rule}{': ' if step.because else ''}{step.because}"
        for number, step in enumerate(steps, 1)
    )


def sign(term: Probability) -> str:
    """A formula for odds ratios is a table that has them, and so does not equal them."""
    return "~" if term.exposures else "="


def selected_rows(graph: Graph) -> str:
    return ", ".join(f"{quote(name)}=1" for name in sorted(graph.selected, key=natural_key))


def _because(step: Step, graph: Graph) -> str:
    sides = step.term.outcomes, step.term.given, step.term.actions
    outcomes, given, actions = ({variable.name for variable in side} for side in sides)

    def listed(names: Names) -> str:
        indicators = graph.indicator_names
        return ", ".join(map(quote, sorted(names, key=lambda n: (n in indicators, natural_key(n)))))

    def separation(
        one: Names, other: Names, known: Names, into: Names = _NONE, out_of: Names = _NONE
    ) -> str:
        text = f"{listed(one)} ⊥ {listed(other)}"
        if rest := (known | actions) - one - other:
            text += f" | {listed(rest)}"
        ways = (("into", into | actions - other), ("out of", out_of))
        if cuts := [f"{way} {listed(part)}" for way, part in ways if part]:
            text += f", without the edges {' and '.join(cuts)}"
        return text

    def no_effect(effects: Names, causes: Names) -> str:
        if not given:
            return separation(effects, causes, given, into=causes)
        cut = f"the edges into {listed(causes)} are cut unless they lead to a condition"
        return f"{separation(effects, causes, given)}; {cut}"

    match step.rule, list(map(set, step.arguments)):
        case "rule 1", [nodes, _]:
            return separation(outcomes, nodes, given)
        case "rule 2", [nodes]:
            return separation(outcomes, nodes, given, out_of=nodes)
        case "rule 3", [nodes, _]:
            return no_effect(outcomes, nodes)
        case "fixing", [fixed, before]:
            text = separation(outcomes - before, fixed, given | before, out_of=fixed)
            return f"{text}; {no_effect(before, fixed)}" if before else text
        case "odds ratio", [indicators]:
            return "; ".join(
                separation({one}, _hidden_by(one, outcomes, graph), outcomes | given)
                for one in sorted(indicators, key=natural_key)
            )
        case "no association", []:
            return separation(outcomes, {one.name for one in step.term.exposures}, given)
        case "collapsing", [nodes, _, side]:
            return separation(nodes, side, outcomes | given)
    return _ALWAYS.get(step.rule, "")


def _hidden_by(indicator: str, names: Names, graph: Graph) -> Names:
    own = graph.members(indicator)
    return {
        name for name in names if not own.isdisjoint(map(graph.missing.get, graph.members(name)))
    }
