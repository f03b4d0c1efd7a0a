"""From a derivation to the formula that is printed, with its long pieces named."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

from reasoner.errors import FormulaError
from reasoner.formulas.layout import Arranger
from reasoner.formulas.names import Names
from reasoner.formulas.normal import Added, Factor, Piece, Powers, Summed, free_in, mentions
from reasoner.formulas.reading import Key, Parts, Reader, follows, key, same_values
from reasoner.formulas.writer import width, write
from reasoner.values.derivation import Step
from reasoner.values.expression import Probability, walk
from reasoner.values.formula import Formula
from reasoner.values.graph import Graph

# In characters, roughly: a formula that needs no pieces, a piece that gets a name even if it is
# used once, and one that gets a name if it is a propensity or is used again.
_SHORT, _LONG, _PLAIN = 160, 130, 50


def build_estimand(steps: Sequence[Step], graph: Graph) -> Formula:
    """The formula for the first step's term, simplified by the laws of probability alone.

    The same steps always give the same formula.
    """
    builder = _Builder(steps, graph)
    whole = builder.reader.derivation(steps, lambda *_: None)
    if builder.width(whole[None]) > _SHORT:
        parts = builder.reader.derivation(steps, builder.chooser())
        # Two pieces can look alike once an indicator is given a value.
        with suppress(FormulaError):
            if follows(formula := builder.written(parts), steps, graph.selected):
                return formula
    return builder.written(whole)


def whole_formula(steps: Sequence[Step], graph: Graph) -> Formula:
    """The formula with no named pieces, in which all that can cancel has."""
    builder = _Builder(steps, graph)
    return builder.written(builder.reader.derivation(steps, lambda *_: None))


class _Builder:
    def __init__(self, steps: Sequence[Step], graph: Graph) -> None:
        self._steps, self._names = steps, Names(graph)
        self.reader = Reader(graph.selected)
        self._widths: dict[Factor, int] = {}

    def written(self, parts: Parts) -> Formula:
        arrange = Arranger(self.reader.recorded, self._names.is_indicator).arrange
        body = arrange(parts[None])
        pieces = {Piece(*term): arrange(parts[term]) for term in parts if term}
        query = (v.name for side in key(self._steps[0].term) for v in side if v.value is None)
        return write(body, pieces, query, self._names)

    def width(self, product: Powers) -> int:
        """About how long its text is. Joints pair up, so one side of the bar holds every term."""
        above = below = others = 0
        for factor, power in product.items():
            if not isinstance(factor, frozenset):
                others += abs(power) * self._compound_width(factor)
            elif power > 0:
                above += power * width(factor)
            else:
                below -= power * width(factor)
        return others + max(above, below) + min(above, below) // 4

    def _compound_width(self, factor: Factor) -> int:
        if factor not in self._widths:
            if isinstance(factor, Summed):
                self._widths[factor] = width(factor.bound) + self.width(factor.body)
            elif isinstance(factor, Added):
                self._widths[factor] = self.width(factor.left) + self.width(factor.right)
            else:
                self._widths[factor] = width(mentions(factor))
        return self._widths[factor]

    def chooser(self) -> Callable[[Key, Powers], Key | None]:
        """Says of each term in turn, given its product, by which equal term to name it, if any."""
        ends = same_values(self._steps)
        equal: dict[Key, list[Key]] = {}
        for term, end in ends.items():
            equal.setdefault(end, []).append(term)
        uses = Counter(
            ends.get(key(part))
            for step in self._steps
            if not isinstance(step.equals, Probability)
            for part in walk(step.equals)
            if isinstance(part, Probability)
        )

        def name(term: Key, product: Powers) -> Key | None:
            if not uses[term] or (sum(map(abs, product.values())) <= 2 and _is_flat(product)):
                return None
            propensity = all(self._names.is_indicator(v.name) for v in term[0])
            if self.width(product) < (_PLAIN if propensity or uses[term] > 1 else _LONG):
                return None
            free = {variable for variable in free_in(product) if variable.value is None}
            fitting = (t for t in equal[term] if not t[3] and free <= Piece(*t).free)
            return min(fitting, key=lambda t: sum(map(len, t)) + len(t[2]) / 2, default=None)

        return name


def _is_flat(product: Powers) -> bool:
    return not any(isinstance(factor, Summed | Added) for factor in product)
