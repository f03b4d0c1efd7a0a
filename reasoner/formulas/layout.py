"""Pair the joints of a product back into the conditionals that a statistician would write."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

from reasoner.formulas.names import Names
from reasoner.formulas.normal import Added, Factor, Joint, Piece, Pinned, Powers, Summed, mentions
from reasoner.logic.searches import closure

NOTHING: Joint = frozenset()


class Conditional(NamedTuple):
    """P(whole) / P(given), where `given` is a part of `whole`."""

    whole: Joint
    given: Joint = NOTHING


@dataclass(frozen=True, eq=False, slots=True)
class Block:
    """A compound factor, with the layout of its body or of its two sides."""

    source: Summed | Added
    parts: tuple[Layout, ...]


Placed = Conditional | Block | Piece | Pinned | Fraction


@dataclass(slots=True)
class Layout:
    """The factors above and below a fraction bar."""

    above: list[Placed] = field(default_factory=list)
    below: list[Placed] = field(default_factory=list)


class Arranger:
    """Lays products out. Any pairing has the same value, so these choices only aid the reader."""

    def __init__(self, written: Collection[tuple[Joint, Joint]], names: Names) -> None:
        # The conditionals that the derivation itself uses, which we keep where we can.
        self._written = written
        self._givens = {whole: given for whole, given in written if given}
        self._names = names
        self._blocks: dict[object, Block] = {}

    def arrange(self, product: Powers) -> Layout:
        """Lay out a product, after every compound factor in it, innermost first."""
        compounds = (
            factor for factor in all_factors([product]) if isinstance(factor, Summed | Added)
        )
        for source in sorted(compounds, key=lambda source: source.depth):
            if source not in self._blocks:
                self._blocks[source] = Block(source, tuple(map(self._lay_out, _parts(source))))
        return self._lay_out(product)

    def _lay_out(self, product: Powers) -> Layout:
        # A product of conditionals reads best, and failing that, weighted complete cases.
        best = self._pair(product, weights_first=False)
        if any(isinstance(item, Conditional) for item in best.below):
            return self._pair(product, weights_first=True)
        if not self._clutter(best):
            return best
        restored: list[Joint] = []
        for given in self._cancelled(product):
            other = self._pair(product, False, [*restored, given])
            if self._clutter(other) < self._clutter(best):
                best, restored = other, [*restored, given]
        return min(best, self._pair(product, weights_first=True), key=self._clutter)

    def _cancelled(self, product: Powers) -> list[Joint]:
        """Conditions that may have cancelled from a ratio, as P(R=0) does in Bayes' rule."""
        return [
            self._givens[item.whole]
            for factor, power in product.items()
            if power < 0 and isinstance(factor, Summed)
            for item in self._blocks[factor].parts[0].above
            if isinstance(item, Conditional) and not item.given and item.whole in self._givens
        ]

    def _clutter(self, layout: Layout) -> int:
        """How many terms, here or in the sums here, are neither a law nor a propensity."""
        blocks = (item for item in (*layout.above, *layout.below) if isinstance(item, Block))
        clutter = 0
        for part in (layout, *(part for block in blocks for part in block.parts)):
            above, below = (
                [item for item in side if isinstance(item, Conditional)]
                for side in (part.above, part.below)
            )
            clutter += sum(any(v.value for v in term.whole - term.given) for term in above)
            clutter += 2 * sum(not self._is_propensity(term) for term in below)
        return clutter

    def _pair(self, product: Powers, weights_first: bool, restored: Iterable[Joint] = ()) -> Layout:
        """A layout, in which `restored` are put back on both sides of the bar."""
        layout = Layout()
        tops = list(restored)
        bottoms = list(tops)
        for factor, power in product.items():
            if isinstance(factor, frozenset):
                (tops if power > 0 else bottoms).extend([factor] * abs(power))
            else:
                item = self._blocks[factor] if isinstance(factor, Summed | Added) else factor
                (layout.above if power > 0 else layout.below).extend([item] * abs(power))
        if weights_first:
            layout.below += self._match(bottoms, tops, self._is_propensity)
        layout.above += self._match(tops, bottoms)
        self._push_into_sums(bottoms, layout.above)
        layout.below += self._match(bottoms, tops)
        self._push_into_sums(tops, layout.below)
        layout.above += map(Conditional, tops)
        layout.below += map(Conditional, bottoms)
        return layout

    def _is_propensity(self, term: Conditional) -> bool:
        return self._names.are_indicators(term.whole - term.given)

    def _match(
        self,
        wholes: list[Joint],
        givens: list[Joint],
        allowed: Callable[[Conditional], bool] = lambda _: True,
    ) -> list[Conditional]:
        """Pair each given, largest first, with its smallest superset. Pairs leave both lists.

        The derivation's own conditionals go first.
        """
        terms = []
        for fits in (lambda term: term in self._written and allowed(term)), allowed:
            for given in sorted(givens, key=len, reverse=True):
                fitting = [its for its in wholes if given < its and fits(Conditional(its, given))]
                if fitting:
                    whole = min(fitting, key=len)
                    wholes.remove(whole)
                    givens.remove(given)
                    terms.append(Conditional(whole, given))
        return terms

    def _push_into_sums(self, divisors: list[Joint], items: list[Placed]) -> None:
        """Write sum[W](P(W, C) ...) / P(C) as sum[W](P(W | C) ...), using up those divisors."""
        for position, block in enumerate(items):
            if not divisors or not isinstance(block, Block) or isinstance(block.source, Added):
                continue
            (body,) = block.parts
            spare = [
                item.whole
                for item in body.above
                if isinstance(item, Conditional) and not item.given
            ]
            bound = block.source.bound
            movable = [divisor for divisor in divisors if not divisor & bound]
            if terms := self._match(spare, movable):
                above = list(body.above)
                for term in terms:
                    above[above.index(Conditional(term.whole))] = term
                    divisors.remove(term.given)
                pushed = Block(block.source, (Layout(above, body.below),))
                items[position] = self._blocks.setdefault((block, *terms), pushed)


def all_factors(products: Iterable[Powers]) -> list[Factor]:
    """Those of the products, and those inside their compound factors."""
    return closure(chain(*products), lambda factor: chain(*_parts(factor)))


def names_read(products: Iterable[Powers]) -> set[str]:
    """The names in the products' recorded terms, and those that their sums run over."""
    factors = (factor for factor in all_factors(products) if not isinstance(factor, Piece | Added))
    held = (factor.bound if isinstance(factor, Summed) else mentions(factor) for factor in factors)
    return {variable.name for variables in held for variable in variables}


def _parts(factor: Factor) -> tuple[Powers, ...]:
    if isinstance(factor, Added):
        return factor.left, factor.right
    return (factor.body,) if isinstance(factor, Summed) else ()
