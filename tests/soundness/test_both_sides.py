"""The prover and the refuter, each run alone, never both succeed."""

from collections import Counter

from reasoner import parse_graph
from reasoner.kernel.terms import query_term
from reasoner.logic.relations import Relations
from reasoner.search.prove.search import Prover
from reasoner.search.refute.search import Refuter
from reasoner.syntax.queries import as_query
from tests.truth import random_claim


def test_no_claim_is_both_proved_and_refuted(exhaustive):
    outcomes = Counter()
    for seed in range(3000 if exhaustive else 24):
        size, selected, odds = None if exhaustive else 3, seed % 3 == 0, seed % 4 == 1
        text = random_claim(seed, size, unusual=seed % 2 == 0, selected=selected, odds=odds)
        graph = parse_graph(text[0])
        query, structure = as_query(text[1], graph), Relations(graph)
        prover = Prover(structure, query_term(structure, query))
        proved = prover.run(3000 if exhaustive else 300)
        refuter = Refuter(prover, query)
        refuted = refuter.by_parity() or refuter.by_rank() or refuter.by_pair()
        refuted = refuted or (exhaustive and refuter.by_more_levels())
        assert not (proved and refuted), text
        outcomes.update(proved=bool(proved), refuted=bool(refuted))
    assert outcomes["proved"]
    assert outcomes["refuted"]
