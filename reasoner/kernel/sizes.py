"""The numbers of levels in the models that a witness speaks of."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from reasoner.kernel.core import Edges
from reasoner.kernel.saved import field
from reasoner.models.network import Network
from reasoner.values.graph import Graph

_MOST_FREEDOM = 2000


@dataclass(frozen=True)
class Sizes:
    # A variable that is not listed has two levels.
    levels: tuple[tuple[str, int], ...] = ()
    # The levels of each cause behind a bidirected edge.
    hidden_levels: int = 2

    def network(self, graph: Graph) -> Network | None:
        """None for sizes that the graph has no use for, or that are too large to check."""
        levels, linked = dict(self.levels), Edges.of(graph).ends
        if (
            not levels.keys() <= (graph.variables & linked) - graph.selected
            or min([self.hidden_levels, *levels.values()]) < 2
            or (self.hidden_levels > 2 and not graph.bidirected)
        ):
            return None
        # A variable without edges is there only to name its indicator.
        levels |= dict.fromkeys(graph.variables - linked, 1)
        network = Network.of(graph, levels, self.hidden_levels)
        return network if network.freedom <= _MOST_FREEDOM else None

    def to_dict(self) -> dict[str, Any]:
        return {"levels": dict(self.levels), "hidden_levels": self.hidden_levels}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Sizes:
        levels = field(saved, "levels", dict)
        listed = tuple((name, field(levels, name, int)) for name in levels)
        return cls(listed, field(saved, "hidden_levels", int))
