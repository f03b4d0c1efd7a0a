"""Sums of products of sparse tables.

Variables get their values in turn. A row is dropped as soon as the product is sure to be
zero on all its completions, and a variable is summed out as soon as no factor is waiting for it.
So the rows follow the data and the formula, not the product of all levels.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from math import log
from typing import NamedTuple

import numpy as np

from reasoner.data.arrays import Array
from reasoner.estimation.algebra import (
    Addition,
    Constant,
    Contraction,
    Factor,
    Key,
    Part,
    Term,
    terms_of,
)
from reasoner.estimation.evaluator import Evaluator
from reasoner.estimation.frames import Frame, Spread, check_size
from reasoner.estimation.frequencies import Lookup
from reasoner.estimation.patterns import Patterns
from reasoner.estimation.plan import Fixed, Node, Values, explain

# Up to this many rows, carrying zeros along costs less than finding them.
FEW_ROWS = 2048
# Past this many rows, those that can only end as zero or unknown are taken as unknown.
MANY_ROWS = 2**16
_CHUNK = 2**19


class Bounds(NamedTuple):
    """A part's least and greatest order over all completions of each row."""

    low: Array
    high: Array
    # Whether it is zero or unknown on all of them.
    barren: Array


class _Dropped(Fixed):
    """What the dropped rows add to a sum, at each row of its frame."""

    def __init__(
        self, order: Array, cause: str, part: Part, frame: Frame, patterns: Patterns
    ) -> None:
        self.part, self.frame, self.patterns = part, frame, patterns
        super().__init__(Values(np.full((len(order), 1), np.nan), order[:, None]), cause)

    def blame(self, row: int) -> str:
        term = terms_of(self.part)[0]
        values = {key: codes[row] for key, codes in self.frame.columns.items()}
        stratum = self.patterns.describe(values, term.outcome_pins | term.given_pins)
        return self.cause or f"no row has {stratum}, which the sum of {term.text} needs"


class Tables(Evaluator):
    def term(self, term: Term, frame: Frame, power: int) -> Node:
        return Lookup(self.table(term), frame)

    def spread(
        self, part: Contraction, frame: Frame, kept: Collection[Key], power: int = 1
    ) -> tuple[Spread, Node | None]:
        start = frame.only(part.free)
        spread, pending = Spread.start(start), list(part.factors)
        unbound = [*kept, *part.summed]
        lost, cause, pruned = np.zeros(frame.size, bool), "", False
        many = max(MANY_ROWS, 2 * int(np.count_nonzero(self.patterns.mass)))
        while True:
            spread, pending = self.multiply_ready(spread, pending, power)
            needed = set(kept).union(*(factor.part.free for factor in pending))
            if not unbound:
                break
            if done := spread.frame.columns.keys() - needed:
                spread = spread.sum_out(done)
            keys = self._next_keys(pending, unbound, kept)
            if joined := self._join(spread, keys, pending):
                spread, pruned = joined, True
                unbound = [key for key in unbound if key not in spread.frame.columns]
                continue
            key = keys[0]
            unbound.remove(key)
            levels = self.levels(key)
            if spread.frame.size * levels.size <= FEW_ROWS:
                spread = spread.cross(levels)
                continue
            spread, barren = self._extend(spread, levels, pending)
            pruned = True
            if spread.frame.size > many and barren.any():
                lost[spread.origin[barren]] = True
                cause = cause or self._cause(spread.take(np.flatnonzero(barren)[:1]), pending)
                spread = spread.take(np.flatnonzero(~barren))
        spread = replace(spread, frame=spread.frame.only(kept))
        if not pruned:
            return spread, None
        # Erring on the side of the order that makes the whole formula unknown, never zero.
        bounds = self._bounds(part, start, {})
        order = np.maximum(bounds.low if power > 0 else bounds.high, 1)
        if power > 0:
            order[lost] = np.minimum(bounds.low[lost], 0)
        elif lost.any():
            taint = np.where(lost[spread.origin], np.nan, 1.0)
            spread = spread.times(Fixed(Values(taint[:, None]), cause))
        return spread, _Dropped(order, cause, part, start, self.patterns)

    def _next_keys(
        self, pending: list[Factor], unbound: list[Key], kept: Collection[Key]
    ) -> list[Key]:
        """What the factor lacks whose completion leaves the fewest rows, conditions first."""
        uses = Counter([*kept, *(key for factor in pending for key in factor.part.free)])

        def cost(part: Part) -> tuple[float, int]:
            sizes = {key: log(self.patterns.columns[key.name].size) for key in sorted(part.free)}
            new = sum(size for key, size in sizes.items() if key in unbound)
            freed = sum(size for key, size in sizes.items() if uses[key] == 1)
            return round(new - freed, 9), len(part.free.intersection(unbound))

        if not pending:
            return unbound[:1]
        part = min((factor.part for factor in pending), key=cost)
        keys = part.given + part.outcomes if isinstance(part, Term) else sorted(part.free)
        # A variable that one factor alone has multiplies the rows, so it comes last.
        return sorted((key for key in keys if key in unbound), key=lambda key: uses[key] == 1)

    def _join(self, spread: Spread, keys: list[Key], pending: list[Factor]) -> Spread | None:
        """Give many variables values at once, from the cells of a table that has them all.

        This skips the table's zeros, so it is done only if nothing can make up for one.
        """
        frame = spread.frame
        if len(keys) < 2 or frame.size * self.patterns.combinations(keys) <= FEW_ROWS:
            return None
        for at, (term, power) in enumerate(pending):
            if not isinstance(term, Term) or power < 0 or not set(keys) <= set(term.outcomes):
                continue
            table = self.table(term)
            if not set(term.given) <= frame.columns.keys() or not table.strata.matches(frame).all():
                continue
            others = self._product_bounds(pending[:at] + pending[at + 1 :], frame, {})
            if np.all(spread.point().orders[:, 0] + others.low >= 0):
                counts = table.cells.matches(frame)
                check_size(int(counts.sum()), self.patterns.size, [*frame.columns, *keys])
                rows, partners = table.cells.partners(frame, counts, table.cells.examples)
                return spread.take(rows, partners.columns)
        return None

    def _extend(self, spread: Spread, levels: Frame, pending: list[Factor]) -> tuple[Spread, Array]:
        """Give a variable each value that may have weight, and tell which rows are barren."""
        ((key, points),) = levels.columns.items()
        so_far = spread.point()
        orders, unknown = so_far.orders[:, 0], np.isnan(so_far.value[:, 0])
        step = max(1, max(_CHUNK, self.patterns.size) // levels.size)
        survivors, barren = [np.zeros(0, int)], [np.zeros(0, bool)]
        for first in range(0, spread.frame.size, step):
            rows = np.arange(first, min(first + step, spread.frame.size))
            bounds = self._product_bounds(pending, spread.frame.take(rows).cross(levels), {})
            alive = np.flatnonzero(np.repeat(orders[rows], levels.size) + bounds.low <= 0)
            survivors.append(first * levels.size + alive)
            barren.append((np.repeat(unknown[rows], levels.size) | bounds.barren)[alive])
            check_size(sum(map(len, survivors)), self.patterns.size, [*spread.frame.columns, key])
        rows, level = np.divmod(np.concatenate(survivors), levels.size)
        return spread.take(rows.astype(np.int32), {key: points[level]}), np.concatenate(barren)

    def _bounds(self, part: Part, frame: Frame, known: dict[object, Bounds]) -> Bounds:
        frame = frame.only(part.free)
        use = (part, *frame.columns)
        if use in known:
            return known[use]
        if isinstance(part, Term):
            low, high, barren = self.table(part).order_bounds(frame)
            bounds = Bounds(low.astype(np.int16), high.astype(np.int16), barren)
        elif isinstance(part, Constant):
            zero = np.full(frame.size, part.value == 0)
            bounds = Bounds(zero.astype(np.int16), zero.astype(np.int16), zero)
        elif isinstance(part, Addition):
            left, right = (self._bounds(side, frame, known) for side in (part.left, part.right))
            high = np.minimum(left.high, right.high) + np.int16(part.sign < 0)
            bounds = Bounds(np.minimum(left.low, right.low), high, left.barren & right.barren)
        else:
            bounds = self._product_bounds(part.factors, frame, known)
        known[use] = bounds
        return bounds

    def _product_bounds(
        self, factors: Sequence[Factor], frame: Frame, known: dict[object, Bounds]
    ) -> Bounds:
        low, high = np.zeros((2, frame.size), np.int16)
        barren = np.zeros(frame.size, bool)
        for part, power in factors:
            bounds = self._bounds(part, frame, known)
            low += bounds.low if power > 0 else -bounds.high
            high += bounds.high if power > 0 else -bounds.low
            barren |= bounds.barren
        return Bounds(low, high, barren)

    def _cause(self, barren: Spread, pending: list[Factor]) -> str:
        """What the data lack at one barren row."""
        if np.isnan(barren.point().value[0, 0]):
            return explain(barren.weights(), 0)
        causes = [
            (power > 0 and bool(zero[0]), table.lack(frame, 0))
            for part, power in pending
            for frame in [barren.frame.only(part.free)]
            for table in map(self.table, terms_of(part))
            for zero, _, empty in [table.order_bounds(frame)]
            if empty[0]
        ]
        return min(causes, key=lambda cause: cause[0])[1]
