"""The prover and the refuter, each run alone to its own limit, never both succeed."""

from collections import Counter

from reasoner import parse_graph
from reasoner.kernel.terms import query_term
from reasoner.logic.relations import Relations
from reasoner.search.prove.search import Prover
from reasoner.search.refute.search import Refuter
from reasoner.search.schedule import tries
from reasoner.syntax.queries import as_query
from tests.truth import random_claim


def test_no_claim_is_both_proved_and_refuted(exhaustive):
    outcomes = Counter()
    for seed in range(3000 if exhaustive else 20):
        text = random_claim(seed, size=None if exhaustive else 3, unusual=seed % 2 == 0)
        graph = parse_graph(text[0])
        query, structure = as_query(text[1], graph), Relations(graph)
        prover, refuter = Prover(structure, query_term(structure, query)), Refuter(structure, query)
        calls = [call for number in (1, 2, 3) for call in tries(number) if callable(call)]
        refuted = any(call(refuter, prover) for call in calls)
        proved = prover.run(3000 if exhaustive else 300)
        assert not (proved and refuted), text
        outcomes.update(proved=bool(proved), refuted=refuted)
    assert outcomes["proved"]
    assert outcomes["refuted"]
