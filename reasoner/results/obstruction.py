"""An obstruction as its reader meets it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from reasoner.kernel.offers import Obstruction
from reasoner.kernel.saving import saved_witness
from reasoner.results.explanation import explain
from reasoner.values.graph import Edge
from reasoner.values.graph_text import edge_texts, sorted_edges

if TYPE_CHECKING:
    from reasoner.results.counterexample import Counterexample


class DescribedObstruction(Obstruction):
    @property
    def directed(self) -> frozenset[Edge]:
        return self.kept.directed

    @property
    def bidirected(self) -> frozenset[Edge]:
        return self.kept.bidirected

    @property
    def edges(self) -> tuple[str, ...]:
        """The edges to blame, as graph text."""
        return tuple(edge_texts(*self.kept))

    @property
    def explanation(self) -> str:
        return explain(self.graph, self.query, self.kept)

    def counterexample(self) -> Counterexample:
        """Two models that give the same data and different answers."""
        from reasoner.results.two_models import two_models  # It loads numpy.

        return two_models(self)

    def to_dict(self) -> dict[str, Any]:
        return {
            "graph": str(self.graph),
            "directed": list(map(list, sorted_edges(self.directed))),
            "bidirected": list(map(list, sorted_edges(self.bidirected))),
            "explanation": self.explanation,
            "witness": saved_witness(self.witness),
        }

    def __str__(self) -> str:
        return f"{'; '.join(self.edges)}\n{self.explanation}".lstrip()

    def __repr__(self) -> str:
        return f"Obstruction({'; '.join(self.edges)!r})"
