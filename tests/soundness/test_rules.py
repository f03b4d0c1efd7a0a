"""`check` trusts the rules, so each must be true however it is applied, not only as in a search."""

from functools import cache
from inspect import signature
from random import Random

import pytest

from reasoner import parse_graph
from reasoner.kernel.rules import RULES, apply
from reasoner.kernel.terms import Term
from reasoner.logic.bits import singles, union
from reasoner.logic.structure import Structure
from reasoner.search.prove.steps import written
from tests.truth import random_claim, random_model, step_error


def random_term(random, structure):
    nodes = list(singles(structure.everything & ~structure.latent))
    first, *rest = random.sample(nodes, len(nodes))
    parts, values = [first, 0, 0, 0], [0, 0, 0]
    for node in rest:
        parts[random.choice([0, 0, 1, 1, 2, 3, 3])] |= node
    for node in singles(union(parts[:3]) & structure.indicators):
        values[random.randrange(3)] |= node
    return Term(*parts[:3], *values[:2])


def random_arguments(random, structure, term, rule):
    """Sets that are often part of the term, or new to it, as a rule would ask."""
    pools = [*term, structure.everything & ~term.nodes, structure.indicators, 0]
    count, arguments = len(signature(RULES[rule]).parameters) - 2, []
    for _ in range(random.randint(2, 3) if rule == "chain rule" else count):
        pool = random.choice(pools + arguments + [term.outcomes & ~union(arguments)])
        arguments.append(union(node for node in singles(pool) if random.random() < 0.7))
    return arguments


@cache
def setting(seed):
    features = ["monotone", "children"] if seed % 2 else True
    graph = parse_graph(random_claim(seed, size=3, unusual=features)[0])
    return Structure(graph), random_model(graph, seed)


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_that_applies_gives_an_equality(rule, exhaustive):
    random, wanted = Random(rule), 1000 if exhaustive else 10
    for _ in range(20_000 * wanted):
        structure, model = setting(random.randrange(500 if exhaustive else 40))
        term = random_term(random, structure)
        if rewrite := apply(
            structure, rule, term, *random_arguments(random, structure, term, rule)
        ):
            step = written(structure, rewrite)
            assert step_error(step, model) < 1e-9, (model.graph, step)
            wanted -= 1
            if not wanted:
                return
    pytest.fail("the rule hardly ever applied")
