"""Ask ASP for parity models."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from itertools import islice

from reasoner.kernel.parity import Bias, Parity
from reasoner.kernel.terms import Term
from reasoner.logic.answer_sets import INSTANT, Atom, Solver
from reasoner.logic.asp import facts
from reasoner.logic.bits import Nodes, numbers
from reasoner.logic.relations import Relations, pairs_among

# As parity.lp numbers the models.
_BOTH, _FIRST, _SECOND = range(3)
_MOST_PROPOSALS = 8
# Preferring false gives patterns with nothing to spare. The limit is a number of conflicts.
_OPTIONS = ("--models=0", "--heuristic=Domain", "--dom-mod=false,show", "--solve-limit=20000")
# Roughly what grounding takes.
_SECONDS_AN_EDGE, _SECONDS_A_NODE = 1.5e-4, 3e-4


def find_parity(structure: Relations, term: Term, nodes: Nodes) -> Generator[Parity, None, None]:
    """A few proposals on these nodes."""
    nodes &= ~structure.chained
    directed = pairs_among(nodes, structure.directed)
    bidirected = pairs_among(nodes, structure.bidirected)
    records = [
        (indicator.bit_length() - 1, variable.bit_length() - 1)
        for variable, indicator in structure.indicator.items()
    ]
    sets = {
        "node": nodes,
        "latent": structure.latent,
        "indicator": structure.gates,
        "selects": structure.selected,
        "outcome": term.outcomes,
        "given": term.given,
        "acted": term.actions,
        "exposure": term.exposures,
        "zero": term.zeros,
    }
    text = (
        "".join(facts(name, numbers(its & nodes)) for name, its in sets.items())
        + facts("edge", directed)
        + facts("confounded", bidirected)
        + facts("records", pairs_among(nodes, sorted(records)))
    )
    edges = len(directed) + len(bidirected)
    structure.deadline.expect(_SECONDS_AN_EDGE * edges + _SECONDS_A_NODE * nodes.bit_count())
    program = Solver(["parity"], text, _OPTIONS)
    deadline = structure.deadline if nodes.bit_count() > INSTANT else None
    with closing(program.models((), deadline)) as models:
        for atoms in islice(models, _MOST_PROPOSALS):
            yield Parity(*(_biases(structure, atoms, model) for model in (_FIRST, _SECOND, _BOTH)))


def _biases(structure: Relations, atoms: list[Atom], model: int) -> tuple[Bias, ...]:
    names = structure.names
    biased, reads, shares = (
        sorted(row[1:] for name, row in atoms if name == predicate and row[0] == model)
        for predicate in ("biased", "reads", "shares")
    )
    return tuple(
        Bias(
            names[node],
            int(model == _BOTH and not structure.gates >> node & 1),
            tuple((names[parent], bit) for reader, parent, bit in reads if reader == node),
            tuple(names[sum(pair) - node] for pair in shares if node in pair),
        )
        for (node,) in biased
    )
