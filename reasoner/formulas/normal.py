"""Products of probabilities in a normal form, in which the chain rule is plain cancellation.

P(A | B) is held as P(A, B) / P(B), so a product is a set of factors with integer powers. Stars
are left off: beside `R_X=0`, X* is X. No operation removes a pinned indicator from a joint, so
what was recorded stays recorded.

A sum binds its names in its body and may shadow an outer name. Nothing moves across a sum that
binds one of its names, so nothing is ever renamed.

The order of a product's factors must not depend on hashing, as the printed formula follows it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

from reasoner.values.expression import Minus, Plus, Variable

# The probability of all these variables together.
Joint = frozenset[Variable]

# Parts nested deeper are left as they are, which keeps recursion shallow.
_DEEPEST_REWRITE = 12
# A product with a higher power is bracketed, or squaring it would make the text exponential.
_HIGHEST_POWER = 4


@dataclass(frozen=True, eq=False, slots=True)
class Summed:
    """A sum, or just a bracket when it binds nothing. Equal ones are the same object."""

    bound: Joint
    body: Powers
    free: Joint
    depth: int


@dataclass(frozen=True, eq=False, slots=True)
class Added:
    """A sum or a difference of two products. Equal ones are the same object."""

    operator: type[Plus] | type[Minus]
    left: Powers
    right: Powers
    free: Joint
    depth: int


@dataclass(frozen=True, slots=True)
class Pinned:
    """1 where the variable has the value, and 0 elsewhere."""

    variable: Variable
    value: str


Factor = Joint | Summed | Added | Pinned | Fraction
Powers = dict[Factor, int]


def mentions(factor: Factor) -> Joint:
    """The variables on which a factor depends. One with a value never equals a bound one."""
    if isinstance(factor, frozenset):
        return factor
    if isinstance(factor, Summed | Added):
        return factor.free
    return frozenset([factor.variable] if isinstance(factor, Pinned) else [])


def multiply(product: Powers, other: Powers, power: int = 1) -> None:
    """Multiply `product`, in place, by a power of `other`."""
    for factor, exponent in other.items():
        total = product.get(factor, 0) + exponent * power
        if total:
            product[factor] = total
        else:
            del product[factor]


def constant(value: Fraction) -> Powers:
    return {} if value == 1 else {value: 1}


def joint(variables: Joint) -> Powers:
    return {variables: 1} if variables else {}


def _free(factors: Iterable[Factor]) -> Joint:
    return frozenset().union(*map(mentions, factors))


def _depth(factors: Iterable[Factor]) -> int:
    return max(
        (factor.depth for factor in factors if isinstance(factor, Summed | Added)), default=0
    )


class Algebra:
    """Builds the compound factors of one formula. Products that it returns are read-only."""

    def __init__(self) -> None:
        # Each compound factor comes after those that it holds.
        self.compounds: dict[object, Summed | Added] = {}
        self._sums: dict[object, Powers] = {}
        self._pinnings: dict[object, Powers] = {}

    def add(self, operator: type[Plus] | type[Minus], left: Powers, right: Powers) -> Powers:
        key = (operator, frozenset(left.items()), frozenset(right.items()))
        if key not in self.compounds:
            factors = [*left, *right]
            self.compounds[key] = Added(operator, left, right, _free(factors), _depth(factors) + 1)
        return {self.compounds[key]: 1}

    def bracket_high_powers(self, product: Powers) -> Powers:
        if all(abs(power) <= _HIGHEST_POWER for power in product.values()):
            return product
        return {self._summed(frozenset(), product): 1}

    def sum(self, bound: Joint, body: Powers) -> Powers:
        """Sum `body` over `bound`, doing every part of the sum that can be done."""
        key = (bound, frozenset(body.items()))
        if key not in self._sums:
            remaining, inside = set(bound), dict(body)
            product = _pull_out(remaining, inside)
            while self._marginalise(remaining, inside) or self._open_inner_sum(remaining, inside):
                multiply(product, _pull_out(remaining, inside))
            for group in _linked_groups(frozenset(remaining), inside):
                part = {f: power for f, power in inside.items() if group & mentions(f)}
                multiply(product, {self._summed(group, part): 1})
            self._sums[key] = product
        return self._sums[key]

    def share_normalised(self, product: Powers) -> Powers:
        """Write f(Y) / sum[Y](f(Y)) with one factor for f, where f is long enough to be named."""
        for total, power in product.items():
            if not isinstance(total, Summed) or power != -1 or not _is_long(total.body):
                continue
            outer = total.bound & _free(product)
            part = self.sum(total.bound - outer, total.body)
            if outer and part.items() <= product.items():
                shared = self._summed(frozenset(), part)
                rest = {f: n for f, n in product.items() if f not in part and f is not total}
                return rest | {shared: 1, self._summed(outer, {shared: 1}): -1}
        return product

    def _summed(self, bound: Joint, body: Powers) -> Summed | Added:
        key = (bound, frozenset(body.items()))
        if key not in self.compounds:
            self.compounds[key] = Summed(bound, body, _free(body) - bound, _depth(body) + 1)
        return self.compounds[key]

    def _marginalise(self, bound: set[Variable], body: Powers) -> bool:
        """Remove some of `bound` by changing `body`, and say whether any went."""
        seen: set[Variable] = set()
        shared: set[Variable] = set()
        for factor in body:
            held = bound & mentions(factor)
            shared |= seen & held
            seen |= held
        for factor, power in body.items():
            if isinstance(factor, Pinned) and factor.variable in bound and power > 0:
                if _depth(body) > _DEEPEST_REWRITE:
                    continue
                pinned = self._pin(body, factor)
                body.clear()
                body.update(pinned)
                bound.remove(factor.variable)
                return True
            own = mentions(factor) & bound - shared
            if power == 1 and own and (summed := self._sum_alone(own, factor)) is not None:
                del body[factor]
                multiply(body, summed)
                bound -= own
                return True
        return False

    def _sum_alone(self, own: Joint, factor: Factor) -> Powers | None:
        """The sum of a factor over variables that no other holds, or None if it is no simpler."""
        if isinstance(factor, frozenset):
            return joint(factor - own)
        if isinstance(factor, Summed) and factor.bound and factor.depth <= _DEEPEST_REWRITE:
            summed = self.sum(factor.bound | own, factor.body)
            if not any(isinstance(part, Summed) and part.bound & own for part in summed):
                return summed
        return None

    @staticmethod
    def _open_inner_sum(bound: set[Variable], body: Powers) -> bool:
        """Merge one inner sum into this one, if its names are used nowhere else in it."""
        for inner, power in body.items():
            if not isinstance(inner, Summed) or power != 1 or not inner.bound:
                continue
            if inner.bound & bound or not inner.free & bound:
                continue
            if not any(
                inner.bound & mentions(other)
                or (isinstance(other, Summed) and inner.bound & other.bound)
                for other in body
                if other is not inner
            ):
                del body[inner]
                multiply(body, inner.body)
                bound |= inner.bound
                return True
        return False

    def _pin(self, product: Powers, pin: Pinned) -> Powers:
        """The product at one value of a variable."""
        pinned: Powers = {}
        for factor, power in product.items():
            if (factor, pin) not in self._pinnings:
                self._pinnings[factor, pin] = self._pin_factor(factor, pin)
            multiply(pinned, self._pinnings[factor, pin], power)
        return pinned

    def _pin_factor(self, factor: Factor, pin: Pinned) -> Powers:
        if isinstance(factor, Fraction) or pin.variable not in mentions(factor):
            return {factor: 1}
        if isinstance(factor, Pinned):
            return constant(Fraction(factor.value == pin.value))
        if isinstance(factor, Added):
            left, right = self._pin(factor.left, pin), self._pin(factor.right, pin)
            return self.add(factor.operator, left, right)
        if isinstance(factor, Summed):
            return self.bracket_high_powers(self.sum(factor.bound, self._pin(factor.body, pin)))
        return joint(factor - {pin.variable} | {pin.variable._replace(value=pin.value)})


def _is_long(product: Powers) -> bool:
    """Whether a product has a compound factor, or more joints than three conditionals hold."""
    return len(product) > 6 or _depth(product) > 0


def _pull_out(bound: set[Variable], body: Powers) -> Powers:
    """Take from a sum's body the factors that it does not bind."""
    return {factor: body.pop(factor) for factor in list(body) if bound.isdisjoint(mentions(factor))}


def _linked_groups(bound: Joint, body: Powers) -> Iterator[Joint]:
    """Part the bound variables so that no factor holds variables of two parts."""
    groups: list[Joint] = []
    for factor in body:
        if held := bound & mentions(factor):
            linked = held.union(*(group for group in groups if group & held))
            groups = [*(group for group in groups if not group & held), linked]
    yield from groups
    # The sum over a variable that nothing holds counts its levels, so it must stay.
    if unused := bound.difference(*groups):
        yield unused
