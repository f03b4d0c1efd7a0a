"""Turn a sum of products of joint probabilities into conditional means.

A joint that alone holds some summed keys absorbs them: sum[M](P(M, X) f(M)) is P(X) times the
mean of f given X. Where none does, two joints are divided into the chance of an event, or the
levels of a key are listed. No step needs the density of an amount.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from fractions import Fraction
from itertools import count
from math import prod
from typing import Any

from reasoner.data.columns import Column
from reasoner.estimation.errors import NoEstimateError
from reasoner.estimation.program import (
    NOTHING,
    Key,
    Mean,
    Operation,
    Total,
    Use,
    Uses,
    carried,
    happens,
    keys_in,
    keys_of,
    ordered,
    pins_of,
    recorded,
    term_text,
)
from reasoner.formulas.normal import Added, Factor, Joint, Pinned, Powers, Summed
from reasoner.values.expression import Plus, Variable
from reasoner.values.graph import Graph
from reasoner.values.names import listed

# A product part way through: joints still to be absorbed, and finished steps.
Factors = dict[Joint | Use, int]
Scope = Mapping[str, Key]
Separated = Callable[[Iterable[str], Iterable[str], Iterable[str]], bool]

# Shared parts are copied when they are opened, which must not go on for ever.
_MOST_OPENED = 60
# With models, a mean is fitted once for each combination of the keys that it is not given.
_MOST_FITS = 64
_FEW_LEVELS = 4


class DensityError(NoEstimateError):
    """The formula needs the values of a continuous column as strata."""


def times(*parts: Mapping[Any, int] | Iterable[tuple[Joint | Use, int]]) -> Factors:
    product: Factors = {}
    for part in parts:
        for factor, power in part.items() if isinstance(part, Mapping) else part:
            product[factor] = product.get(factor, 0) + power
    return {factor: power for factor, power in product.items() if power and factor}


def raised(factors: Factors, power: int) -> Factors:
    return {factor: own * power for factor, own in factors.items()}


class Compiler:
    def __init__(
        self,
        graph: Graph,
        columns: Mapping[str, Column],
        amounts: Collection[str],
        separated: Separated | None = None,
    ) -> None:
        """The levels of `amounts` cannot be listed. `separated` asks for a program for models.

        That has weights apart from targets, one outcome to a chance, and in a chance no condition
        that the graph shows to be idle.
        """
        self.graph, self.columns, self.amounts, self.separated = graph, columns, amounts, separated
        self._steps: dict[object, Operation] = {}
        self._read: dict[object, Factors] = {}
        self._primes = count(1)

    def fresh(self, name: str) -> Key:
        return Key(name, next(self._primes))

    def renaming(self, keys: Iterable[Key]) -> dict[str, Key]:
        return {key.name: self.fresh(key.name) for key in keys}

    def summed(self, formula: Powers, scope: Scope, bound: Iterable[Key], more: Factors) -> Factors:
        """The sum over `bound` of a formula times more factors. `scope` renames its variables."""
        keys = set(bound)
        factors = times(self._open(formula, scope, keys), more)
        return self.eliminate(keys, factors)

    def _open(self, product: Powers, scope: Scope, bound: set[Key]) -> Factors:
        """Read a product. Its sums are opened, so their keys join `bound`."""
        parts = []
        for factor, power in product.items():
            if isinstance(factor, Summed) and power == 1 and len(bound) < _MOST_OPENED:
                inner = self.renaming(self._members(factor.bound, {}))
                bound.update(inner.values())
                parts.append(self._open(factor.body, {**scope, **inner}, bound))
            else:
                parts.append(raised(self._factor(factor, scope), power))
        return times(*parts)

    def _factor(self, factor: Factor, scope: Scope) -> Factors:
        if isinstance(factor, frozenset):
            return {frozenset(self._members(factor, scope)): 1}
        if isinstance(factor, Fraction):
            return {self.total((), [(float(factor), {})]): 1}
        if isinstance(factor, Pinned):
            keys = self._members([factor.variable], scope)
            return {happens(Variable(key.name, value=factor.value), key): 1 for key in keys}
        assert isinstance(factor, Summed | Added)
        if (use := (factor, *self._members(factor.free, scope))) not in self._read:
            if isinstance(factor, Summed):
                found = self.summed({factor: 1}, scope, (), {})
            else:
                left, right = (self.summed(p, scope, (), {}) for p in (factor.left, factor.right))
                sign = 1 if factor.operator is Plus else -1
                found = {self.total((), [(1, left), (sign, right)]): 1}
            self._read[use] = found
        return self._read[use]

    def _members(self, variables: Iterable[Variable], scope: Scope) -> list[Variable]:
        return ordered(
            scope.get(name, Key(name)) if v.value is None else Variable(name, value=v.value)
            for v in variables
            for name in self.graph.members(v.name)
        )

    def eliminate(self, keys: Iterable[Key], factors: Factors) -> Factors:
        """The sum of a product over some keys."""
        bound = set(keys)
        while bound:
            factors = next(
                found
                for move in (self._absorb, self._list, self._divide, self._split, self._widen)
                if (found := move(bound, factors)) is not None
            )
        return factors

    def _absorb(self, bound: set[Key], factors: Factors) -> Factors | None:
        """Take a mean. That of the outcome goes first, as its model then has the most to go on."""
        options: list[tuple[bool, float, int, Joint, Joint]] = []
        for joint, over in _absorbers(bound, factors):
            inside = _holding(over, factors)
            outside = keys_in(inside) - joint
            if not self.separated or self._fits(outside) <= _MOST_FITS:
                options.append(
                    (not carried(inside), self._fits(outside), len(options), joint, over)
                )
        if not options:
            return None
        *_, joint, over = min(options)
        return self._absorbed(bound, factors, joint, over, NOTHING)

    def _widen(self, bound: set[Key], factors: Factors) -> Factors:
        """Give a mean more conditions, where the graph says that they change nothing."""
        for joint, over in _absorbers(bound, factors):
            outside = {key for key in keys_in(_holding(over, factors)) - joint if key.primes}
            more = recorded(self.graph, outside) - joint
            names = [{v.name for v in part} for part in (over, more, joint - over)]
            new = names[1].isdisjoint(names[0] | names[2])
            if new and self.separated and self.separated(*names):
                return self._absorbed(bound, factors, joint, over, more)
        raise self._refusal([joint for joint in _joints(factors) if joint & bound], bound)

    def _absorbed(
        self, bound: set[Key], factors: Factors, joint: Joint, over: Joint, more: Joint
    ) -> Factors:
        bound -= over
        inside = _holding(over, factors)
        rest = times(factors, raised(dict(inside), -1), {joint: -1, joint - over: 1})
        given, over = joint - over | more, over & keys_in(inside)
        weight = tuple(f for f in inside if self.separated and not f[0].step.carries)
        target = tuple(f for f in inside if f not in weight)
        mean = {self._mean(given, NOTHING, over, target, weight): 1} if target else {}
        return times(rest, mean.items(), self.mean_weight(given, over, weight))

    def mean_weight(self, given: Joint, over: Joint, weight: Uses) -> Factors:
        """The mean of a weight. Over a few levels, it follows from their chances."""
        over &= keys_in(weight)
        if not weight:
            return {}
        if keys_of(given) and self._fits(over) <= _FEW_LEVELS:
            return {self.total(over, [(1, times(weight, self.chance(over, given)))]): 1}
        return {self._mean(given, NOTHING, over, weight, ()): 1}

    def _list(self, bound: set[Key], factors: Factors) -> Factors | None:
        """Add up over the levels of a key that is in no joint."""
        for key in ordered(bound.difference(*_joints(factors))):
            if key.name not in self.amounts:
                bound.remove(key)
                inside = times(_holding({key}, factors))
                return times(factors, raised(inside, -1), {self.total([key], [(1, inside)]): 1})
        return None

    def _divide(self, bound: Collection[Key] | None, factors: Factors) -> Factors | None:
        """Put chances for ratios of joints that hold summed keys, or for any if `bound` is None."""
        pairs: list[tuple[int, tuple[int, ...], int, Joint, Joint]] = []
        for below in _joints(factors):
            for above in _joints(factors) if factors[below] < 0 else ():
                differ = keys_of(above ^ below)
                shared = bound is None or not (above & below).isdisjoint(bound)
                if factors[above] > 0 and shared and not self._has_amount(differ):
                    # Conditionals of keys that stay come first, then propensities, then the rest.
                    stay = below < above and set(differ).isdisjoint(bound or ())
                    rank = 1 if not differ else 0 if stay else 2
                    size = (len(differ), len(below - above), len(above - below))
                    pairs.append((rank, size, len(pairs), above, below))
        if not pairs:
            return None
        pairs.sort()
        # All propensities go at once, so that a single mean takes them as its weight.
        for *_, above, below in [p for p in pairs if p[0] == 1 == pairs[0][0]] or pairs[:1]:
            if factors.get(above, 0) > 0 > factors.get(below, 0):
                both = above & below
                ratio = self.chance(above - both, both), raised(self.chance(below - both, both), -1)
                factors = times(factors, {above: -1, below: 1}, *ratio)
        return factors

    def _split(self, bound: set[Key], factors: Factors) -> Factors | None:
        """Take summed keys out of the smallest joint that has some, as a chance."""
        for joint in sorted(_joints(factors), key=lambda joint: (factors[joint] == 1, len(joint))):
            event = frozenset(key for key in joint & bound if key.name not in self.amounts)
            if event and (not self.separated or self._fits(event) <= _MOST_FITS):
                split = times(self.chance(event, joint - event), {joint - event: 1, joint: -1})
                return times(factors, raised(split, factors[joint]))
        return None

    def close(self, factors: Factors) -> Uses:
        """A product of steps alone."""
        while (divided := self._divide(None, factors)) is not None:
            factors = divided
        joints = _joints(factors)
        if dense := [joint for joint in joints if self._has_amount(joint)]:
            raise self._refusal(dense, frozenset().union(*dense))
        for joint in joints:
            factors = times(factors, raised(times(self.chance(joint), {joint: -1}), factors[joint]))
        return _sorted((use, power) for use, power in factors.items() if isinstance(use, Use))

    def chance(self, event: Joint, given: Joint = NOTHING) -> Factors:
        if not self.separated:
            return {self._mean(given, event, NOTHING, (), ()): 1} if event else {}
        # A value is known only once it is recorded. Other indicators are mostly its effects.
        first = pins_of(recorded(self.graph, keys_of(event))) & event
        factors: Factors = {}
        for outcome in (*ordered(first), *keys_of(event), *ordered(pins_of(event) - first)):
            needed = self.relevant(outcome, given)
            factors[self._mean(needed, frozenset({outcome}), NOTHING, (), ())] = 1
            given |= {outcome}
        return factors

    def relevant(self, outcome: Variable, given: Joint) -> Joint:
        """The conditions that the graph does not separate from an outcome."""
        assert self.separated
        for condition in keys_of(given) + ordered(pins_of(given)):
            rest = given - {condition}
            idle = condition not in recorded(self.graph, keys_of(rest | {outcome}))
            idle = idle and condition.name != outcome.name
            if idle and self.separated([outcome.name], [condition.name], (v.name for v in rest)):
                given = rest
        return given

    def total(self, over: Iterable[Key], terms: Iterable[tuple[float, Factors]]) -> Use:
        own, closed = ordered(over), [(scale, self.close(term)) for scale, term in terms]
        factors = [factor for _, term in closed for factor in term]
        keys = ordered(keys_in(factors).difference(own))
        local = _numbered(own + keys)
        parts = tuple((scale, _renamed(term, local)) for scale, term in closed)
        return self._use(Total, keys, local, carried(factors), tuple(map(local.get, own)), parts)

    def _mean(self, given: Joint, event: Joint, over: Joint, target: Uses, weight: Uses) -> Use:
        own = keys_of(given | event | over)
        others = ordered(keys_in(target + weight).difference(own))
        keys, local = [key for key in own + others if key not in over], _numbered(own + others)
        if not self.separated and self._has_amount(keys):
            raise self._refusal([given | event | over], keys)
        joints = (frozenset(local.get(v, v) for v in joint) for joint in (given, event, over))
        products = _renamed(target, local), _renamed(weight, local)
        return self._use(Mean, keys, local, carried(target), *joints, *products)

    def _use(
        self, kind: Callable[..., Operation], keys: list[Key], local: dict[Key, Key], *rest: object
    ) -> Use:
        if (fields := (tuple(map(local.get, keys)), *rest)) not in self._steps:
            self._steps[fields] = kind(*fields)
        return Use(self._steps[fields], tuple(keys))

    def _has_amount(self, variables: Iterable[Variable]) -> bool:
        return any(variable.name in self.amounts for variable in variables)

    def _fits(self, keys: Iterable[Key]) -> float:
        """The combinations of summed keys. A key of the query has no primes, and few values."""
        summed = [key for key in keys if key.primes]
        if self._has_amount(summed):
            return float("inf")
        return prod(float(self.columns[key.name].size) for key in summed)

    def _refusal(self, joints: list[Joint], keys: Iterable[Key]) -> DensityError:
        names = {key.name for key in keys}
        names = names.intersection(self.amounts) or names
        term = term_text(max(joints, key=len, default=NOTHING), NOTHING, self.graph.missing)
        return DensityError(
            f"the factor {term} has no regression form, since the formula needs the law of"
            f" {listed(names)} at each value. Cut such a column into bins, as with"
            f' bins={{"{min(names)}": 4}} (--bins)'
        )


def _joints(factors: Factors) -> list[Joint]:
    return [factor for factor in factors if isinstance(factor, frozenset)]


def _absorbers(bound: set[Key], factors: Factors) -> list[tuple[Joint, Joint]]:
    """Each joint above the bar, with the summed keys that no other joint holds."""
    holders = Counter(key for joint in _joints(factors) for key in joint & bound)
    alone = {key for key, joints in holders.items() if joints == 1}
    return [(j, j & alone) for j in _joints(factors) if factors[j] == 1 and j & alone]


def _holding(keys: Collection[Key], factors: Factors) -> Uses:
    uses = ((use, power) for use, power in factors.items() if isinstance(use, Use))
    return tuple((use, power) for use, power in uses if any(key in keys for key in use.keys))


def _numbered(keys: list[Key]) -> dict[Key, Key]:
    seen: dict[str, count[int]] = {}
    return {key: Key(key.name, next(seen.setdefault(key.name, count()))) for key in keys}


def _renamed(product: Uses, names: Mapping[Key, Key]) -> Uses:
    return _sorted((use.renamed(names), power) for use, power in product)


def _sorted(product: Iterable[tuple[Use, int]]) -> Uses:
    return tuple(sorted(product, key=lambda factor: (factor[0].step.serial, factor[0].keys)))
