"""Try an equation on random models, in exact arithmetic."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import cycle
from random import Random
from typing import NamedTuple

from flint import fmpz

from reasoner.claims.drawn import DrawnModel, compact_network, thinned
from reasoner.claims.equation import ClaimedEquation
from reasoner.claims.evaluation import Sides, evaluate
from reasoner.claims.products import TooLarge
from reasoner.errors import QueryError
from reasoner.limits import Deadline
from reasoner.models.contraction import Array
from reasoner.models.network import Network
from reasoner.values.graph import Graph

MOST_CELLS = 5_000_000
# For a trial that adds to others, which alone would do.
FEW_CELLS = 200_000

# Two sides that are not the same function agree on so fine a grid only by a rare chance.
_DENOMINATOR = 2**30
# Numbers of levels to deal out among the variables. They vary, so that none can be relied on.
_FURTHER_LEVELS = ((4, 5, 6), (3, 4, 5))
_FALLBACK_LEVELS = ((4,), (3,))
# A node's parents and levels in models that can refute where the full ones are too large.
_SMALLER_MODELS = ((8, 2), (3, 2), (3, 2), (2, 2), (2, 3), (1, 3))


class Failure(NamedTuple):
    """A model in which the two sides certainly differ, and the cells at which they do."""

    equation: ClaimedEquation
    model: DrawnModel
    cells: Array


@dataclass(frozen=True)
class Trials:
    equation: ClaimedEquation
    random: Random
    deadline: Deadline
    most_cells: int = MOST_CELLS

    def model(
        self,
        network: Network,
        levels: tuple[int, ...],
        sizes: Mapping[str, int] | None = None,
        denominator: int = _DENOMINATOR,
    ) -> DrawnModel:
        """A model whose variables share out `levels`, but for those that `sizes` sets."""
        dealt = dict.fromkeys(network.graph.indicators | network.graph.selected, 2)
        others = [node for node in network.parents if node not in dealt]
        self.random.shuffle(others)
        for node, count in zip(others, cycle(levels)):
            # One level more than the text names, so that its values never add up to all.
            dealt[node] = max(count, len(self.equation.labels.get(node, ())) + 1)
        dealt.update(sizes or {})
        denominator = max(denominator, *dealt.values())
        return DrawnModel(replace(network, levels=dealt), denominator, self.random.getrandbits(64))

    def sides(self, model: DrawnModel, prime: int = 0) -> Sides:
        try:
            return evaluate(self.equation, model, prime, self.most_cells, self.deadline)
        except RecursionError:
            raise TooLarge("its parts after `where` are nested too deeply") from None

    def _prime(self) -> int:
        while not fmpz(candidate := self.random.randrange(2**30 + 1, 2**31, 2)).is_prime():
            pass
        return candidate

    def fails_in(self, model: DrawnModel) -> Failure | None:
        first = self.sides(model, self._prime())
        if model.network.graph.monotone and first.asked_undefined.all():
            raise QueryError("the query has no value: monotone rules out its conditions")
        if not first.differ.any():
            return None
        # A divisor can be a multiple of one prime by chance, so a second prime must then agree.
        second = self.sides(model, self._prime()) if first.divided_by_zero else first
        cells = first.differ & second.differ
        return Failure(self.equation, model, cells) if cells.any() else None

    def once(
        self, graph: Graph, sizes: Mapping[str, int] | None = None, levels: int = 3
    ) -> Failure | None:
        return self.fails_in(self.model(compact_network(graph), (levels,), sizes))

    def thoroughly(self, graph: Graph, sizes: Mapping[str, int] | None = None) -> Failure | None:
        """Three models, with three to six levels as far as they fit."""
        if failure := self.once(graph, sizes):
            return failure
        network, cheaply = compact_network(graph), replace(self, most_cells=FEW_CELLS)
        for wanted in _FURTHER_LEVELS:
            for levels in (wanted, *_FALLBACK_LEVELS):
                trials = self if levels == (3,) else cheaply
                with suppress(TooLarge):
                    if failure := trials.fails_in(self.model(network, levels, sizes)):
                        return failure
                    break
        return None

    def in_smaller_models(self, graph: Graph) -> Failure | None:
        """Models with fewer edges and levels. They can refute, but their agreement shows little."""
        network, cheaply = Network.of(graph, {}), replace(self, most_cells=FEW_CELLS)
        for most, levels in _SMALLER_MODELS:
            model = self.model(thinned(network, most, self.random), (levels,))
            with suppress(TooLarge):
                if failure := cheaply.fails_in(model):
                    return failure
        return None
