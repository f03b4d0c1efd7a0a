"""A graph with numbered nodes, and the questions about it that ASP answers."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reasoner.logic.asp import Program, arguments, facts
from reasoner.logic.bits import Nodes, numbers, singles, union
from reasoner.values.cached import cached_property
from reasoner.values.graph import Graph
from reasoner.values.names import natural_key


class Reach(NamedTuple):
    """The nodes at which open walks arrive, by the end of their last edge."""

    heads: Nodes
    tails: Nodes

    @property
    def nodes(self) -> Nodes:
        return self.heads | self.tails


class Walks(Program):
    """encodings/walks.lp on one graph, asked any number of times."""

    # The assumptions settle every atom, so the solver has nothing to choose or to learn.
    options: Sequence[str] = ("--heuristic=None", "--loops=no", "--eq=0")
    switches = ("closed", "source", "acted")

    def __init__(self, size: int, text: str, extras: Sequence[str] = ()) -> None:
        super().__init__(["walks", *extras], facts("size", [size]) + text, self.options)
        found = [self.literals(name, 1) for name in self.switches]
        self._size, self._literals = size, [its.get((n,), 0) for its in found for n in range(size)]

    def run(self, sources: Nodes, closed: Nodes, acted: Nodes) -> Reach:
        shown = self.shown(self._assumed(closed | sources << self._size | acted << 2 * self._size))
        assert shown is not None, "walks.lp has a model under any assumptions"
        masks = [0, 0]
        for end, node in map(arguments, shown):
            masks[end] |= 1 << node
        return Reach(*masks)

    def _assumed(self, chosen: int) -> list[int]:
        return [one if chosen >> at & 1 else -one for at, one in enumerate(self._literals)]


class Structure:
    """Answers questions on sets of nodes, which `nodes` and `names_of` turn from and to names.

    Every edge must join two of the graph's `nodes`. Cycles are allowed: a separation then holds
    in each acyclic graph whose nodes split these and whose edges lie along these.
    """

    # The gates that stand for several, and so have more values than two.
    groups: Nodes = 0

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.names = sorted(graph.variables, key=natural_key)
        self.names += sorted(graph.indicators, key=natural_key)
        self.number = number = {name: place for place, name in enumerate(self.names)}
        self.size = len(self.names)
        self.everything = (1 << self.size) - 1
        directed = graph.directed | graph.dropout_edges
        self.directed = sorted((number[parent], number[child]) for parent, child in directed)
        self.bidirected = sorted((number[one], number[other]) for one, other in graph.bidirected)
        self.latent, self.partial = self.nodes(graph.latent), self.nodes(graph.missing)
        self.indicators, self.selected = self.nodes(graph.indicators), self.nodes(graph.selected)
        # A selection node is the indicator of a whole row, so both kinds decide what is recorded.
        self.gates = self.indicators | self.selected
        self.indicator = {1 << number[n]: 1 << number[its] for n, its in graph.missing.items()}
        # Each pair of successive indicators under `monotone`.
        self.dropout = frozenset((1 << number[a], 1 << number[b]) for a, b in graph.dropout_edges)
        self.chained = union(map(sum, self.dropout))

    def nodes(self, names: Iterable[str]) -> Nodes:
        return union(1 << self.number[name] for name in names)

    def names_of(self, nodes: Nodes) -> tuple[str, ...]:
        return tuple(map(self.names.__getitem__, numbers(nodes)))

    def needed(self, nodes: Nodes) -> Nodes:
        """The gates that must be open for the data to show these nodes."""
        return union(self.indicator[node] for node in singles(nodes & self.partial)) | self.selected

    def covered_by(self, indicators: Nodes) -> Nodes:
        """The variables that these indicators hide."""
        return union(node for node, its in self.indicator.items() if its & indicators)

    def reach(self, sources: Nodes, given: Nodes = 0, actions: Nodes = 0) -> Reach:
        """Where open walks arrive, once the edges into `actions` are cut and they are given too.

        An action is among the heads when a walk comes to one of its cut edges, so that observing
        it would differ from setting it. A given source starts no walk along its outgoing edges.
        """
        return self._walks.run(sources, given | actions, actions)

    @cached_property
    def _walks(self) -> Walks:
        return Walks(self.size, facts("edge", self.directed) + facts("confounded", self.bidirected))
