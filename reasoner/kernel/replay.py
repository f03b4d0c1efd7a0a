"""Every "yes" passes here: apply the rules of a derivation again, with no search."""

from collections.abc import Iterable
from functools import cache
from inspect import signature

from reasoner.kernel.rules import apply, rule_named
from reasoner.kernel.saved import Rejected
from reasoner.kernel.terms import Term, probability, query_term
from reasoner.logic.bits import Nodes, union
from reasoner.logic.structure import Structure
from reasoner.values.derivation import Step
from reasoner.values.query import Query

# A rule, the term that it rewrites, and its arguments.
Move = tuple[str, Term, tuple[Nodes, ...]]


def replay(structure: Structure, query: Query, moves: Iterable[Move]) -> tuple[Step, ...]:
    """The steps, if the moves take the query to the data. Otherwise it raises Rejected."""
    first = query_term(structure, query)
    waiting, done, steps = {first: probability(structure, first)}, set(), []
    for number, (rule, term, arguments) in enumerate(moves, 1):
        if term not in waiting:
            raise Rejected(f"step {number}: its term is neither the query nor left open before it")
        fits = _takes(rule, len(arguments)) and not union(arguments) & ~structure.everything
        rewrite = apply(structure, rule, term, *arguments) if fits else None
        if rewrite is None:
            raise Rejected(f"step {number}: {rule!r} does not apply to its term and arguments")
        done.add(term)
        premises = rewrite.equation.premises
        if not done.isdisjoint(premises):
            raise Rejected(f"step {number} rests on an earlier step, so the argument is circular")
        written = [probability(structure, premise) for premise in premises]
        waiting.update(zip(premises, written, strict=True))
        names = tuple(map(structure.names_of, arguments))
        steps.append(Step(rule, waiting.pop(term), rewrite.equation.right(*written), names))
    if waiting:
        raise Rejected(f"it ends after step {len(steps)}, with a term that is not yet in the data")
    return tuple(steps)


@cache
def _takes(rule: str, count: int) -> bool:
    function = rule_named(rule)
    try:
        return bool(function and signature(function).bind("structure", "term", *range(count)))
    except TypeError:
        return False
