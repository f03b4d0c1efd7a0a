"""Interleave proof and refutation, cheapest first."""

from __future__ import annotations

from reasoner.proof.search import Prover
from reasoner.proof.terms import query_term
from reasoner.refutation.obstruction import Obstruction
from reasoner.refutation.patterns import parity_models
from reasoner.structure import Structure


def settle(graph, query, deadline, method):
    structure = Structure(graph, deadline)
    term = query_term(structure, query)
    prover = Prover(structure, term, method)
    if steps := prover.run(0):
        return steps
    for parity in parity_models(structure, term, structure.everything, 20000):
        found = Obstruction(graph, query, parity.edges, parity)
        if found.holds():
            return found
    return prover.run(300)
