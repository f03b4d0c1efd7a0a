"""A graph with numbered nodes, and the questions about it that ASP answers."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise

from reasoner.limits import NEVER, Deadline
from reasoner.logic.bits import Nodes, members, singles, union
from reasoner.logic.walks import Reach, Walks
from reasoner.values.cached import cached_property
from reasoner.values.graph import Graph
from reasoner.values.names import natural_key

# Roughly what grounding takes.
_SECONDS_AN_EDGE, _SECONDS_A_NODE = 1e-5, 1e-4


class Structure:
    """Answers questions on sets of nodes, which `nodes` and `names_of` turn from and to names.

    Every edge must join two of the graph's `nodes`. Cycles are allowed: a separation then holds
    in each acyclic graph whose nodes split these and whose edges lie along these.

    >>> from reasoner import parse_graph
    >>> structure = Structure(parse_graph("X -> Y -> R_X"))
    >>> x, y, indicator = (structure.nodes([name]) for name in ("X", "Y", "R_X"))
    >>> structure.separated(x, indicator), structure.separated(x, indicator, given=y)
    (False, True)
    """

    def __init__(
        self, graph: Graph, deadline: Deadline = NEVER, groups: Iterable[str] = ()
    ) -> None:
        """`groups` are the indicators that stand for several, and so have more values than two."""
        self.graph = graph
        self.deadline = deadline
        self.names = (
            *sorted(graph.variables, key=natural_key),
            *sorted(graph.indicators, key=natural_key),
        )
        self.number = number = {name: place for place, name in enumerate(self.names)}
        self.size = len(self.names)
        self.everything = (1 << self.size) - 1
        self.directed = sorted(
            (number[parent], number[child])
            for parent, child in graph.directed | graph.dropout_edges
        )
        self.bidirected = sorted((number[one], number[other]) for one, other in graph.bidirected)
        self.latent = self.nodes(graph.latent)
        self.partial = self.nodes(graph.missing)
        self.indicators = self.nodes(graph.indicators)
        self.selected = self.nodes(graph.selected)
        # A selection node is the indicator of a whole row, so both kinds decide what is recorded.
        self.gates = self.indicators | self.selected
        self.groups = self.nodes(groups)
        self.indicator = {
            1 << number[variable]: 1 << number[indicator]
            for variable, indicator in graph.missing.items()
        }
        self._covered = dict.fromkeys(self.indicator.values(), 0)
        for node, its in self.indicator.items():
            self._covered[its] |= node
        self._reached: dict[tuple[Nodes, ...], Reach] = {}
        self._indicators: dict[Nodes, Nodes] = {}
        # Each pair of successive indicators under `monotone`.
        chains = ([graph.missing[name] for name in chain] for chain in sorted(graph.monotone))
        links = dict.fromkeys(link for chain in chains for link in pairwise(chain))
        self.dropout = tuple((1 << number[a], 1 << number[b]) for a, b in links if a != b)
        self.chained = union(first | later for first, later in self.dropout)

    def nodes(self, names: Iterable[str]) -> Nodes:
        return union(1 << self.number[name] for name in names)

    def names_of(self, nodes: Nodes) -> tuple[str, ...]:
        return tuple(members(nodes, self.names))

    def indicators_of(self, nodes: Nodes) -> Nodes:
        """The indicators that must be 0 for these nodes to be recorded."""
        nodes &= self.partial
        if nodes not in self._indicators:
            self._indicators[nodes] = union(self.indicator[node] for node in singles(nodes))
        return self._indicators[nodes]

    def needed(self, nodes: Nodes) -> Nodes:
        """The gates that must be open for the data to show these nodes."""
        return self.indicators_of(nodes) | self.selected

    def covered_by(self, indicators: Nodes) -> Nodes:
        """The variables that these indicators hide."""
        return union(self._covered[one] for one in singles(indicators & self.indicators))

    def reach(self, sources: Nodes, given: Nodes = 0, actions: Nodes = 0) -> Reach:
        """Where open walks arrive, once the edges into `actions` are cut and they are given too.

        An action is among the heads when a walk comes to one of its cut edges, so that observing
        it would differ from setting it. A given source starts no walk along its outgoing edges.
        """
        return self._ask(sources, given | actions, actions)

    def separated(self, one: Nodes, other: Nodes, given: Nodes = 0, actions: Nodes = 0) -> bool:
        """Whether `given` and `actions` d-separate two sets, once edges into `actions` are cut."""
        return not self.reach(one, given, actions).nodes & other

    def ancestors(self, nodes: Nodes, actions: Nodes = 0) -> Nodes:
        """The nodes and their ancestors, once the edges into `actions` are cut."""
        return nodes | self.reach(nodes, 0, actions).tails

    def _ask(self, *question: Nodes) -> Reach:
        found = self._reached.get(question)
        if found is None:
            self.deadline.check()
            found = self._reached[question] = self._solve(*question)
        return found

    def _solve(self, sources: Nodes, closed: Nodes, acted: Nodes) -> Reach:
        """A subclass may spare the question by what it knows."""
        return self._run(sources, closed, acted)

    def _run(self, sources: Nodes, closed: Nodes, acted: Nodes) -> Reach:
        """The one question to ASP, which a subclass may answer for a whole class of graphs."""
        return self._walks.run(sources, closed, acted)

    @cached_property
    def _walks(self) -> Walks:
        edges = len(self.directed) + 2 * len(self.bidirected)
        self.deadline.expect(
            _SECONDS_AN_EDGE * edges + _SECONDS_A_NODE * self.everything.bit_count()
        )
        return Walks(self.size, self.everything, self.directed, self.bidirected)
