"""What the two ways of evaluating a formula have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from hashlib import blake2b

import numpy as np

from reasoner.data.arrays import code_type
from reasoner.data.sample import EXTREME_WEIGHT
from reasoner.estimation.algebra import Addition, Constant, Contraction, Factor, Key, Part, Term
from reasoner.estimation.frames import Frame, Spread
from reasoner.estimation.frequencies import Frequencies
from reasoner.estimation.patterns import Patterns
from reasoner.estimation.plan import Fixed, Multiply, Node, Take, Total, Values


class Evaluator(ABC):
    """Evaluates parts of a formula at the rows of a frame, and only there."""

    def __init__(self, patterns: Patterns) -> None:
        self.patterns = patterns
        # The regressions that were fitted, in words.
        self.models: list[str] = []
        # The most rows that one row stands for, and where.
        self.heaviest = (1.0, "")
        self._tables: dict[Term, Frequencies] = {}
        self._known: dict[object, Node] = {}

    def value(self, part: Part, frame: Frame, power: int = 1) -> Node:
        """The part at each row. `power` is -1 where it ends up as a divisor."""
        frame = frame.only(part.free)
        if isinstance(part, Constant):
            return Fixed(Values.of(np.full((frame.size, 1), part.value)))
        if isinstance(part, Term):
            return self.term(part, frame, power)
        distinct, rows = frame.distinct()
        digest = blake2b(b"".join(column.tobytes() for column in distinct.columns.values()))
        use = (part, power, distinct.size, digest.digest())
        if use not in self._known:
            self._known[use] = self._compound(part, distinct, power)
        return Take(self._known[use], rows)

    def _compound(self, part: Contraction | Addition, frame: Frame, power: int) -> Node:
        if isinstance(part, Contraction):
            spread, rest = self.spread(part, frame, (), power)
            return total_by_origin(spread, rest, frame.size)
        left, right = (self.value(side, frame, power) for side in (part.left, part.right))
        if part.sign < 0:
            right = Multiply(right, self.value(Constant(-1), frame))
        rows = np.arange(frame.size)
        return Total([(left, rows), (right, rows)], frame.size, signed=part.sign < 0)

    def multiply_ready(
        self, spread: Spread, factors: list[Factor], power: int
    ) -> tuple[Spread, list[Factor]]:
        """Multiply by each factor whose variables have values, and return the others."""
        waiting, propensities = [], []
        for part, own in factors:
            if not part.free <= spread.frame.columns.keys():
                waiting.append(Factor(part, own))
                continue
            node = self.value(part, spread.frame, power * own)
            spread = spread.times(node, own)
            if own < 0 and isinstance(part, Term) and part.given and not part.outcomes:
                propensities.append((part.text, node.point.value[:, 0]))
        if propensities:
            texts, chances = zip(*propensities, strict=True)
            least = np.prod(chances, axis=0)[spread.point().numbers()[:, 0] > 0].min(initial=1)
            self.heaviest = max(self.heaviest, (1 / least, f"by {' '.join(texts)}"))
        return spread, waiting

    def table(self, term: Term) -> Frequencies:
        if term not in self._tables:
            self._tables[term] = Frequencies(term, self.patterns)
            self.heaviest = max(self.heaviest, self._tables[term].heaviest())
        return self._tables[term]

    def levels(self, key: Key) -> Frame:
        size = self.patterns.columns[key.name].size
        return Frame(size, {key: np.arange(size, dtype=code_type(size))})

    def remarks(self) -> Iterator[str]:
        if self.heaviest[0] > EXTREME_WEIGHT:
            yield f"Extreme weights: one row stands for {self.heaviest[0]:,.0f} {self.heaviest[1]}."

    @abstractmethod
    def term(self, term: Term, frame: Frame, power: int) -> Node:
        """A probability at each row of a frame that holds all its variables."""

    @abstractmethod
    def spread(
        self, part: Contraction, frame: Frame, kept: Collection[Key], power: int = 1
    ) -> tuple[Spread, Node | None]:
        """Extend each row with the values of `kept` on which the part puts weight.

        Also returns what was left out for each row, which is zero or unknown, if anything was.
        """


def total_by_origin(spread: Spread, rest: Node | None, size: int) -> Node:
    parts = [(spread.weights(), spread.origin)]
    return Total(parts if rest is None else [*parts, (rest, np.arange(size))], size)
