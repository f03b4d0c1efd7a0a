"""Rewrite a sum of products into factors that can be fitted, or averaged over rows.

Each rewriting is an identity of the recorded law, so the estimand stays the same.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count, permutations

from reasoner.estimation.algebra import Addition, Contraction, Factor, Key, Part, Pins, Term

# Shared parts are copied when they are inlined, which must not go on for ever.
_MOST_FACTORS = 1000


@dataclass(frozen=True)
class Fitted(Term):
    """A regression of one variable or one indicator, on rows that `weights` may reweigh."""

    weights: tuple[Factor, ...] = ()


def is_empirical(part: Part) -> bool:
    """Whether a rewritten factor is a table of frequencies, and so an average over rows."""
    return type(part) is Term


def rewrite(part: Contraction, strata: Collection[Key], means: Collection[Key] = ()) -> Contraction:
    """`strata` are the query's variables that have few enough levels to split the rows by.

    `means` are amounts that will be averaged.
    """
    part = _divide(_inline(part), strata)
    # Where a second factor depends on an amount, its fitted mean is not enough: take the rows'.
    weighed = [key for key in means if sum(key in f.part.free for f in part.factors) > 1]
    summed = {*part.summed, *weighed}

    def averaged(law: Term, term: Term) -> bool:
        return _stays_table(law, summed, strata) and summed.issuperset(term.outcomes)

    factors = _joined(part.factors, averaged)
    return Contraction(part.summed, tuple(_split(factors, summed, strata)))


def _rename(part: Part, names: Mapping[Key, Key]) -> Part:
    names = {old: new for old, new in names.items() if old in part.free and old != new}
    if not names:
        return part
    if isinstance(part, Term):
        outcomes, given = (
            tuple(names.get(k, k) for k in side) for side in (part.outcomes, part.given)
        )
        return replace(part, outcomes=outcomes, given=given)
    if isinstance(part, Addition):
        return Addition(_rename(part.left, names), part.sign, _rename(part.right, names))
    assert isinstance(part, Contraction)
    summed, factors = _open(part, {*part.free, *names.values()})
    return Contraction(summed, tuple(Factor(_rename(f.part, names), f.power) for f in factors))


def _open(part: Contraction, taken: set[Key]) -> tuple[tuple[Key, ...], list[Factor]]:
    """A sum's variables and factors, with the variables renamed apart from `taken`."""
    fresh: dict[Key, Key] = {}
    for key in part.summed:
        options = (Key(key.name, primes) for primes in count())
        fresh[key] = next(o for o in options if o not in taken and o not in fresh.values())
    return tuple(fresh.values()), [Factor(_rename(f.part, fresh), f.power) for f in part.factors]


def _inline(part: Contraction) -> Contraction:
    """Pull out the sums among the numerators, so that their factors can supply values."""
    summed, pending = list(part.summed), list(reversed(part.factors))
    factors: list[Factor] = []
    while pending:
        inner, power = pending.pop()
        room = len(factors) + len(pending) < _MOST_FACTORS
        if room and isinstance(inner, Contraction) and (power > 0 or not inner.summed):
            more, opened = _open(inner, {*part.free, *summed})
            summed += more
            pending += [Factor(f.part, f.power * power) for f in reversed(opened)]
        else:
            factors.append(Factor(inner, power))
    return Contraction(tuple(summed), tuple(factors))


def _tables(factors: Iterable[Factor]) -> list[Term]:
    """The numerators that are still plain probabilities of some variables."""
    return [part for part, power in factors if type(part) is Term and power > 0 and part.outcomes]


def _divide(part: Contraction, strata: Collection[Key]) -> Contraction:
    """A joint over its own margin is a regression."""
    for divisor in part.factors:
        splits_rows = all(key in strata for key in divisor.part.free)
        if divisor.power < 0 and not splits_rows and divisor in part.factors:
            rest = Contraction(part.summed, tuple(_without(part.factors, [divisor])))
            margin = _inline(Contraction((), (Factor(divisor.part),)))
            part = next(_quotients(rest, margin), part)
    return part


def _quotients(part: Contraction, margin: Contraction) -> Iterator[Contraction]:
    """The ways to take a divisor into a sum, by fitting one of its factors."""
    inner = _joined(margin.factors)
    for below in _tables(inner):
        whole = below.free >= margin.free and set(below.outcomes) >= set(margin.summed)
        if not whole or (below.given and not margin.summed):
            continue
        lower, others = _unconditional(below, inner)
        weights = [f for f in others if not f.part.free.isdisjoint(margin.summed)]
        constants = [Factor(f.part, -f.power) for f in others if f not in weights]
        for outer in (list(part.factors), _joined(part.factors)):
            for above in _tables(outer):
                upper, rest = _unconditional(above, outer)
                fits = upper.outcome_pins >= lower.outcome_pins
                if fits and above.free >= margin.free >= set(above.given):
                    around = Contraction(part.summed, tuple(_cancel(rest + constants)))
                    yield from _conditional(upper, lower.outcome_pins, margin, weights, around)


def _unconditional(term: Term, factors: list[Factor]) -> tuple[Term, list[Factor]]:
    """One of the factors as a joint, and the others with the chance of its conditions below."""
    pins = term.outcome_pins | term.given_pins
    joint = Term(term.given + term.outcomes, (), pins, text=term.text)
    conditions = Term(term.given, (), term.given_pins, text=term.text)
    divisor = [Factor(conditions, -1)] if term.given or term.given_pins else []
    return joint, _without(factors, [Factor(term)]) + divisor


def _conditional(
    joint: Term, pins: Pins, margin: Contraction, weights: list[Factor], around: Contraction
) -> Iterator[Contraction]:
    """A joint over a margin as a weighted regression, if the margin's weights are around it too."""
    by_name = {key.name: key for key in joint.free - margin.free}
    if any(key.name not in by_name for key in margin.summed):
        return
    names = {key: by_name[key.name] for key in margin.summed}
    weights = [Factor(_rename(f.part, names), f.power) for f in weights]
    others = _without(around.factors, weights)
    if len(others) + len(weights) > len(around.factors):
        return
    # What is only summed out again needs no model.
    idle = set(by_name.values()).intersection(around.summed)
    idle = idle.difference(*(f.part.free for f in others))
    outcomes = tuple(key for key in joint.outcomes if key not in margin.free | idle)
    given = tuple(key for key in joint.outcomes if key in margin.free)
    fitted = Fitted(outcomes, given, joint.outcome_pins - pins, pins, joint.text, tuple(weights))
    summed = tuple(key for key in around.summed if key not in idle)
    yield Contraction(summed, (Factor(fitted), *others))


def _without(factors: Iterable[Factor], unwanted: Iterable[Factor]) -> list[Factor]:
    """Take out one twin of each unwanted factor that has one."""
    twins = Counter((_shape(part), power) for part, power in unwanted)
    kept = []
    for factor in factors:
        twins[shape := (_shape(factor.part), factor.power)] -= 1
        kept += [factor] * (twins[shape] < 0)
    return kept


def _cancel(factors: list[Factor]) -> list[Factor]:
    return _without(factors, [Factor(part, -power) for part, power in factors])


def _shape(part: Part) -> object:
    """What two parts that differ only in the order of writing have in common."""
    if type(part) is Term:
        return frozenset(part.outcomes), frozenset(part.given), part.outcome_pins, part.given_pins
    if isinstance(part, Contraction):
        shapes = [(_shape(f.part), f.power) for f in part.factors]
        return frozenset(part.summed), frozenset((shape, shapes.count(shape)) for shape in shapes)
    if isinstance(part, Addition):
        return _shape(part.left), part.sign, _shape(part.right)
    return part


def _stays_table(term: Term, summed: Collection[Key], strata: Collection[Key]) -> bool:
    averaged = bool(term.outcomes) and all(key in summed for key in term.outcomes)
    split = all(key in strata and key not in summed for key in term.given)
    return type(term) is Term and (not term.given or (averaged and split))


def _joined(
    factors: Iterable[Factor], wanted: Callable[[Term, Term], bool] = lambda *_: True
) -> list[Factor]:
    """P(B) P(A | B, R=0) is P(A, B, R=0) / P(R=0 | B), which needs no model of A."""
    factors = list(factors)
    for law, term in permutations(_tables(factors), 2):
        known = law.outcome_pins | law.given_pins
        if set(term.given) == law.free and term.given_pins >= known and wanted(law, term):
            extra = term.given_pins - known
            pins = law.outcome_pins | extra | term.outcome_pins
            text = f"{term.text} {law.text}"
            joint = Term(law.outcomes + term.outcomes, law.given, pins, law.given_pins, text)
            factors[factors.index(Factor(law))] = Factor(joint)
            factors.remove(Factor(term))
            if extra:
                text = f"the propensity behind {term.text}"
                factors.append(Factor(Term((), term.given, extra, known, text), -1))
            return _joined(factors, wanted)
    return factors


def _split(
    factors: list[Factor], summed: Collection[Key], strata: Collection[Key]
) -> Iterator[Factor]:
    """Each conditional as a chain of regressions with one outcome each."""
    for part, power in factors:
        if not isinstance(part, Term) or _stays_table(part, summed, strata):
            yield Factor(part, power)
            continue
        weights = part.weights if isinstance(part, Fitted) else ()
        given = part.given
        pins: Pins = part.given_pins
        for pin in sorted(part.outcome_pins):
            yield Factor(Fitted((), given, frozenset({pin}), pins, part.text, weights), power)
            pins |= {pin}
        for key in sorted(part.outcomes, key=lambda key: key not in summed):
            yield Factor(Fitted((key,), given, frozenset(), pins, part.text, weights), power)
            given += (key,)
