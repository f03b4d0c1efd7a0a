"""Every "yes" passes here: apply the rules of a derivation again, with no search."""

from collections.abc import Iterable
from inspect import getfullargspec

from reasoner.errors import Rejected, require
from reasoner.kernel.rules import ODDS_RULES, RULES, TABLE_RULES
from reasoner.kernel.terms import Equation, Term, clashes, probability, query_term
from reasoner.logic.bits import Nodes, union
from reasoner.logic.structure import Structure
from reasoner.values.expression import Step
from reasoner.values.query import Query

# A rule, the term that it rewrites, and its arguments.
Move = tuple[str, Term, tuple[Nodes, ...]]
_TAKES = {name: getfullargspec(rule) for name, rule in RULES.items()}


def replay(structure: Structure, query: Query, moves: Iterable[Move]) -> tuple[Step, ...]:
    """The steps, if the moves take the query to the data. Otherwise it raises Rejected."""
    first = query_term(structure, query)
    waiting, done, steps = {first: probability(structure, first)}, set(), []
    for number, (rule, term, arguments) in enumerate(moves, 1):
        require(term in waiting, f"step {number}: its term is neither the query nor left open")
        takes = _TAKES.get(rule)
        fits = takes and (takes.varargs or len(takes.args) == 2 + len(arguments))
        inside = not union(arguments) & ~structure.everything
        if not (fits and inside and (equation := equation_of(structure, rule, term, arguments))):
            raise Rejected(f"step {number}: {rule!r} does not apply to its term and arguments")
        done.add(term)
        require(done.isdisjoint(equation.premises), f"step {number} rests on an earlier step")
        written = [probability(structure, premise) for premise in equation.premises]
        waiting.update(zip(equation.premises, written, strict=True))
        names = tuple(map(structure.names_of, arguments))
        steps.append(Step(rule, waiting.pop(term), equation.right(*written), names))
    require(not waiting, f"it ends after step {len(steps)}, with a term that is not in the data")
    return tuple(steps)


def equation_of(
    structure: Structure, rule: str, term: Term, arguments: tuple[Nodes, ...]
) -> Equation | None:
    """What a rule gives, if it applies and its right side is defined wherever the term is."""
    fits = RULES[rule] in (ODDS_RULES if term.exposures else TABLE_RULES)
    equation = RULES[rule](structure, term, *arguments) if fits else None
    if equation is None or not all(_well_formed(structure, part) for part in equation.premises):
        return None
    if structure.dropout:
        # Where the conditions of a chain's factor cannot occur, an earlier factor is 0.
        premises = () if rule == "chain rule" else equation.premises
        allowed = clashes(structure, term, term.given)
        if any(clashes(structure, part, part.given) - allowed for part in premises):
            return None
        if any(clashes(structure, part, part.outcomes | part.given) for part in equation.divisors):
            return None
    return equation


def _well_formed(structure: Structure, term: Term) -> bool:
    outcomes, given, actions, zeros, ones, exposures = term
    return bool(outcomes) and not (
        outcomes & given
        or (outcomes | given) & actions
        or (outcomes | given | actions) & (structure.latent | ~structure.everything)
        or (zeros | ones) & ~structure.gates
        or exposures & ~(given | actions)
        or ones & structure.groups
    )
