"""An obstruction as its reader meets it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from reasoner.kernel.obstruction import Edges
from reasoner.kernel.offers import Obstruction
from reasoner.kernel.saving import saved_witness
from reasoner.search.refute.subgraphs import count
from reasoner.values.graph import Edge, Graph
from reasoner.values.graph_text import edge_texts, sorted_edges
from reasoner.values.names import natural_key, quote
from reasoner.values.query import Query

if TYPE_CHECKING:
    from reasoner.results.counterexample import Counterexample

_MOST_CLAUSES = 8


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
        return _explain(self.graph, self.query, self.kept)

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


def _explain(graph: Graph, query: Query, edges: Edges) -> str:
    """The edges in an epidemiologist's words."""

    def phrase(node: str) -> str:
        if node in graph.indicators:
            hidden = sorted((n for n, its in graph.missing.items() if its == node), key=natural_key)
            hidden = [name for name in hidden if name in edges.ends] or hidden
            verb = "is" if len(hidden) == 1 else "are"
            return f"whether {_joined(list(map(quote, hidden)))} {verb} recorded"
        if node in graph.selected:
            return "who is selected" + (f" by {quote(node)}" if len(graph.selected) > 1 else "")
        return f"the unmeasured {quote(node)}" if node in graph.latent else quote(node)

    last = graph.gates
    effects: dict[str, list[str]] = {}
    order = sorted(sorted_edges(edges.directed), key=lambda e: [end in last for end in e])
    for parent, child in order:
        effects.setdefault(parent, []).append(phrase(child))
    clauses = [f"{phrase(parent)} affects {_joined(its)}" for parent, its in effects.items()]
    for pair in sorted_edges(edges.bidirected):
        one, other = sorted(pair, key=last.__contains__)
        clauses.append(f"an unmeasured cause affects both {phrase(one)} and {phrase(other)}")
    if len(clauses) > _MOST_CLAUSES:
        clauses[_MOST_CLAUSES - 1 :] = [f"so on, over {count(edges)} edges in all"]
    facts = "; ".join(clauses[:-1]) + ("; and " if clauses[1:] else "") + "".join(clauses[-1:])
    if facts.startswith(("whether ", "who is ", "an unmeasured ", "the unmeasured ")):
        facts = facts[0].upper() + facts[1:]
    return f"{facts}. " * bool(facts) + _consequence(graph, query, edges)


def _consequence(graph: Graph, query: Query, edges: Edges) -> str:
    hidden = sorted((n for n in edges.ends if graph.missing.get(n) in edges.ends), key=natural_key)
    if not count(edges) and graph.selected.intersection(query.outcomes):
        return "Nobody knows how many rows were left out."
    unseen = f"the missing values of {_joined(list(map(quote, hidden)))}" if hidden else ""
    if graph.selected & edges.ends:
        unseen = "the rows that were left out" + (unseen and f", and {unseen},")
    if unseen:
        return f"So {unseen} can differ from the recorded ones in a way that the data cannot show."
    if graph.monotone and not edges.bidirected and not edges.ends & graph.latent:
        return "Dropout then hides cases on which the answer depends."
    actions = [quote(name) for name in query.actions if name in edges.ends]
    if actions and (edges.bidirected or edges.ends & graph.latent):
        return f"So the effect of {_joined(actions)} cannot be told from confounding."
    return "The data cannot tell how much each of these contributes."


def _joined(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if words[1:] else words[0]
