"""The questions on a graph that a search asks, and that checking an answer does not."""

from __future__ import annotations

from collections.abc import Iterable

from reasoner.limits import NEVER, Deadline
from reasoner.logic.bits import Nodes, singles
from reasoner.logic.quick_walks import QuickWalks
from reasoner.logic.searches import postorder
from reasoner.logic.structure import Reach, Structure
from reasoner.values.cached import cached_property
from reasoner.values.graph import Graph

# Looking through more answers than this takes longer than solving.
_REMEMBERED = 200
# Roughly what grounding takes.
_SECONDS_AN_EDGE, _SECONDS_A_NODE = 1e-5, 1e-4


def pairs_among(nodes: Nodes, pairs: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """The pairs of numbers that have both ends in the set."""
    return [(one, other) for one, other in pairs if nodes >> one & nodes >> other & 1]


class Relations(Structure):
    """A structure that keeps its answers, and watches the clock.

    >>> from reasoner import parse_graph
    >>> structure = Relations(parse_graph("X -> Y -> R_X"))
    >>> x, y, indicator = (structure.nodes([name]) for name in ("X", "Y", "R_X"))
    >>> structure.separated(x, indicator), structure.separated(x, indicator, given=y)
    (False, True)
    """

    def __init__(self, graph: Graph, deadline: Deadline = NEVER) -> None:
        super().__init__(graph)
        self.deadline = deadline
        self._reached: dict[tuple[Nodes, ...], Reach] = {}
        self._walked: dict[Nodes, list[tuple[Nodes, Nodes, Nodes, Nodes, Reach]]] = {}

    def indicators_of(self, nodes: Nodes) -> Nodes:
        """The indicators that must be 0 for these nodes to be recorded."""
        return self.needed(nodes) & self.indicators

    def reach(self, sources: Nodes, given: Nodes = 0, actions: Nodes = 0) -> Reach:
        question = sources, given | actions, actions
        return self._reached.get(question) or self._solve(*question)

    def separated(self, one: Nodes, other: Nodes, given: Nodes = 0, actions: Nodes = 0) -> bool:
        """Whether `given` and `actions` d-separate two sets, once edges into `actions` are cut."""
        return not self.reach(one, given, actions).nodes & other

    def ancestors(self, nodes: Nodes, actions: Nodes = 0) -> Nodes:
        """The nodes and their ancestors, once the edges into `actions` are cut."""
        return nodes | self.reach(nodes, 0, actions).tails

    def relevant(self, nodes: Nodes, actions: Nodes = 0) -> Nodes:
        """All that bears on recovering these nodes: ancestors, their gates, and so on."""
        whole = 0
        while nodes & ~whole:
            whole = self.ancestors(nodes, actions)
            nodes = whole | self.needed(whole)
        return whole

    def narrow(self, nodes: Nodes) -> None:
        """Answer from now on within these nodes' ancestors, where separations are quicker."""
        if (nodes := self.ancestors(nodes)) == self.everything:
            return
        self.everything = nodes
        self.directed = pairs_among(nodes, self.directed)
        self.bidirected = pairs_among(nodes, self.bidirected)
        self._reached.clear()
        self._walked.clear()
        vars(self).pop("_quick_walks", None)

    def has_inducing_path(
        self, one: Nodes, other: Nodes, context: Nodes = 0, actions: Nodes = 0
    ) -> bool:
        """Whether no measured nodes separate the two, beside `context` (Verma and Pearl 1990).

        That is so just when a path joins them on which each measured node is a collider and an
        ancestor of either end, or of the context.
        """
        given = self.ancestors(one | other | context, actions) & ~(one | other | self.latent)
        return not self.separated(one, other, given, actions & ~(one | other))

    def descendants(self, nodes: Nodes, actions: Nodes = 0) -> Nodes:
        """The nodes and their descendants, once the edges into `actions` are cut."""
        question = nodes, actions & ~nodes, actions | nodes
        return nodes | (self._reached.get(question) or self._solve(*question)).heads & ~actions

    def district(self, nodes: Nodes, within: Nodes) -> Nodes:
        """What bidirected edges join to the nodes, in the subgraph on `within`."""
        return nodes | self.pillow(nodes, within).heads & within

    def pillow(self, nodes: Nodes, within: Nodes) -> Reach:
        """The nodes' district within a set, with its siblings (heads) and its parents (tails).

        Walks pass through latents, as if these were projected out.
        """
        return self.reach(nodes, within & ~self.latent, self.everything & ~within & ~self.latent)

    def in_order(self, nodes: Nodes) -> list[Nodes]:
        """The members, parents before children, and otherwise variables before indicators."""
        return sorted(singles(nodes), key=self._places.__getitem__)

    @cached_property
    def _places(self) -> dict[Nodes, int]:
        parents: list[list[int]] = [[] for _ in self.names]
        for parent, child in self.directed:
            parents[child].append(parent)
        order = postorder(reversed(range(self.size)), lambda node: reversed(parents[node]))
        return {1 << node: place for place, node in enumerate(order)}

    def _solve(self, sources: Nodes, closed: Nodes, acted: Nodes) -> Reach:
        self.deadline.check()
        # An answer depends only on the state of the nodes that its walks came to.
        earlier = self._walked.setdefault(sources, [])
        for touched, was_closed, entered, was_acted, found in earlier[-_REMEMBERED:]:  # noqa: B007
            if closed & touched == was_closed and acted & entered == was_acted:
                break
        else:
            found = self._run(sources, closed, acted)
            touched, entered = sources | found.nodes, sources | found.heads
            earlier.append((touched, closed & touched, entered, acted & entered, found))
        self._reached[sources, closed, acted] = found
        return found

    def _run(self, sources: Nodes, closed: Nodes, acted: Nodes) -> Reach:
        """The one question to ASP, which a subclass may answer for a whole class of graphs."""
        return self._quick_walks.run(sources, closed, acted)

    @cached_property
    def _quick_walks(self) -> QuickWalks:
        edges, nodes = len(self.directed) + 2 * len(self.bidirected), self.everything.bit_count()
        self.deadline.expect(_SECONDS_AN_EDGE * edges + _SECONDS_A_NODE * nodes)
        return QuickWalks(self.size, self.everything, self.directed, self.bidirected)
