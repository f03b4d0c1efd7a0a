"""Why a step holds, in words. No verdict rests on these."""

from __future__ import annotations

from reasoner.kernel.rules import Rewrite
from reasoner.kernel.terms import Term
from reasoner.logic.bits import Nodes, singles
from reasoner.logic.structure import Structure
from reasoner.values.names import quote

_ALWAYS = {
    "recorded": "the data hold it",
    "proxy": "a variable equals its record where its indicator is 0",
    "still observed": "monotone: who is observed later was observed earlier",
    "dropped out": "monotone: who is missing once is missing later",
    "ruled out": "monotone: nobody returns",
    "odds of table": "from here on, the table stands for its odds ratios",
    "odds weighting": "both sides have the same odds ratios",
}


def because(structure: Structure, rewrite: Rewrite) -> str:
    """The step's condition on the graph; empty for plain algebra."""
    term = rewrite.term
    match rewrite.rule, rewrite.arguments:
        case "rule 1", (nodes, _):
            return _separation(structure, term, nodes)
        case "rule 2", (nodes,):
            return _separation(structure, term, nodes, out_of=nodes)
        case "rule 3", (nodes, _):
            return _no_effect(structure, term, nodes)
        case "fixing", (fixed, before):
            after = Term(term.outcomes & ~before, term.given | before, term.actions)
            text = _separation(structure, after, fixed, out_of=fixed)
            earlier = Term(before, term.given, term.actions)
            return f"{text}; {_no_effect(structure, earlier, fixed)}" if before else text
        case "odds ratio", (indicators,):
            rest = term.outcomes | term.given
            return "; ".join(
                _separation(
                    structure,
                    Term(one, rest & ~one, term.actions),
                    structure.covered_by(one) & term.outcomes,
                )
                for one in singles(indicators)
            )
        case "collapsing", (nodes, _, side):
            weight = Term(nodes, term.outcomes | term.given & ~nodes, term.actions)
            return _separation(structure, weight, side)
    return _ALWAYS.get(rewrite.rule, "")


def _no_effect(structure: Structure, term: Term, nodes: Nodes) -> str:
    if not term.given:
        return _separation(structure, term, nodes, into=nodes)
    cut = f"the edges into {_listed(structure, nodes)} are cut unless they lead to a condition"
    return f"{_separation(structure, term, nodes)}; {cut}"


def _listed(structure: Structure, nodes: Nodes) -> str:
    return ", ".join(map(quote, structure.names_of(nodes)))


def _separation(
    structure: Structure, term: Term, nodes: Nodes, into: Nodes = 0, out_of: Nodes = 0
) -> str:
    """That the term's other conditions and actions separate its outcomes from `nodes`."""
    text = f"{_listed(structure, term.outcomes)} ⊥ {_listed(structure, nodes)}"
    if given := term.context & ~nodes:
        text += f" | {_listed(structure, given)}"
    ways = (("into", into | term.actions & ~nodes), ("out of", out_of))
    if cuts := [f"{way} {_listed(structure, part)}" for way, part in ways if part]:
        text += f", without the edges {' and '.join(cuts)}"
    return text
