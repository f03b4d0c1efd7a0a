"""Rewrite a sum of products into factors that can be fitted, or averaged over rows.

Each rewriting is an identity of the recorded law, so the estimand stays the same.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count

from reasoner.estimation.algebra import Addition, Contraction, Factor, Key, Part, Pins, Term

# Shared parts are copied when they are inlined, which must not go on for ever.
_MOST_FACTORS = 1000


@dataclass(frozen=True)
class Fitted(Term):
    """A regression of one variable or one indicator, on rows that `weights` may reweigh."""

    weights: tuple[Factor, ...] = ()


@dataclass(frozen=True)
class Odds(Term):
    """P(given, outcome_pins) over the reweighed law of `given` in the pattern `reference`."""

    reference: Pins = frozenset()
    weights: tuple[Factor, ...] = ()


def is_empirical(part: Part) -> bool:
    """Whether a rewritten factor is a table of frequencies, and so an average over rows."""
    return type(part) is Term


def rewrite(part: Contraction, strata: Collection[Key], means: Collection[Key] = ()) -> Contraction:
    """`strata` are the query's variables that have few enough levels to split the rows by.

    `means` are amounts that will be averaged.
    """
    part = _divide(_inline(part), strata)
    factors = list(part.factors)
    # Where a second factor depends on an amount, its fitted mean is not enough: take the rows'.
    weighed = [key for key in means if sum(key in factor.part.free for factor in factors) > 1]
    summed = {*part.summed, *weighed}
    while _join(factors, summed, strata):
        pass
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
    summed, pending, factors = list(part.summed), list(reversed(part.factors)), []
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


def _is_joint(factor: Factor) -> bool:
    part = factor.part
    return type(part) is Term and factor.power > 0 and bool(part.outcomes) and not part.given


def _divide(part: Contraction, strata: Collection[Key]) -> Contraction:
    """A joint over its own margin is a regression; over another pattern's margin, an odds."""
    factors = list(part.factors)
    for rule in (_as_odds, _as_conditional):
        for divisor in [f for f in factors if f.power < 0]:
            margin = divisor.part
            if divisor not in factors or all(key in strata for key in margin.free):
                continue
            if not isinstance(margin, Contraction):
                margin = Contraction((), (Factor(margin),))
            margin = _inline(margin)
            if rule is _as_odds:
                margin = _divide(margin, strata)
            joints = [f for f in margin.factors if _is_joint(f)]
            if len(joints) != 1 or not joints[0].part.free >= {*margin.free, *margin.summed}:
                continue
            below = joints[0].part
            weights = tuple(f for f in margin.factors if f is not joints[0])
            for above in [f.part for f in factors if _is_joint(f)]:
                assert isinstance(above, Term) and isinstance(below, Term)
                fits = above.given_pins == below.given_pins and above.free >= margin.free
                if fits and rule(factors, above, below, margin.free, weights):
                    factors.remove(divisor)
                    break
    return Contraction(part.summed, tuple(factors))


def _as_odds(
    factors: list[Factor],
    above: Term,
    below: Term,
    free: frozenset[Key],
    weights: tuple[Factor, ...],
) -> bool:
    disjoint = any((name, 1 - value) in below.outcome_pins for name, value in above.outcome_pins)
    if above.free != free or not disjoint:
        return False
    pins = above.outcome_pins, above.given_pins
    odds = Odds((), above.outcomes, *pins, above.text, below.outcome_pins, weights)
    factors[factors.index(Factor(above))] = Factor(odds)
    return True


def _as_conditional(
    factors: list[Factor],
    above: Term,
    below: Term,
    free: frozenset[Key],
    weights: tuple[Factor, ...],
) -> bool:
    outcomes = tuple(key for key in above.outcomes if key not in free)
    by_name = {key.name: key for key in outcomes}
    names = {key: by_name.get(key.name, key) for key in below.free - free}
    if not above.outcome_pins >= below.outcome_pins or not set(names.values()) <= set(outcomes):
        return False
    rest = list(factors)
    weights = tuple(Factor(_rename(f.part, names), f.power) for f in weights)
    for weight in weights:
        twins = [
            f for f in rest if f.power == weight.power and _shape(f.part) == _shape(weight.part)
        ]
        if not twins:
            return False
        rest.remove(twins[0])
    given = tuple(key for key in above.outcomes if key in free)
    pins = above.outcome_pins - below.outcome_pins, above.given_pins | below.outcome_pins
    rest[rest.index(Factor(above))] = Factor(Fitted(outcomes, given, *pins, above.text, weights))
    factors[:] = rest
    return True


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


def _join(factors: list[Factor], summed: Collection[Key], strata: Collection[Key]) -> bool:
    """P(A | B, R=0) P(B) is P(A, B, R=0) / P(R=0 | B), which needs no model of a covariate A."""
    terms = [part for part, power in factors if type(part) is Term and power > 0]
    for law in (term for term in terms if term.outcomes and _stays_table(term, summed, strata)):
        known = law.outcome_pins | law.given_pins
        for term in terms:
            follows = set(term.given) == law.free and term.given_pins >= known
            if follows and term.outcomes and all(key in summed for key in term.outcomes):
                extra = term.given_pins - known
                pins = law.outcome_pins | extra | term.outcome_pins
                text = f"{term.text} {law.text}"
                joint = Term(law.outcomes + term.outcomes, law.given, pins, law.given_pins, text)
                factors[factors.index(Factor(law))] = Factor(joint)
                factors.remove(Factor(term))
                if extra:
                    text = f"the propensity behind {term.text}"
                    factors.append(Factor(Term((), term.given, extra, known, text), -1))
                return True
    return False


def _split(
    factors: list[Factor], summed: Collection[Key], strata: Collection[Key]
) -> Iterator[Factor]:
    """Each conditional as a chain of regressions with one outcome each."""
    for part, power in factors:
        if (
            not isinstance(part, Term)
            or isinstance(part, Odds)
            or _stays_table(part, summed, strata)
        ):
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
