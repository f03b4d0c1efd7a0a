"""The questions on a graph that a search asks, and that checking an answer does not."""

from __future__ import annotations

from reasoner.logic.bits import Nodes, pairs_among, singles
from reasoner.logic.structure import Structure
from reasoner.logic.walks import Reach
from reasoner.values.cached import cached_property

# Looking through more answers than this takes longer than solving.
_REMEMBERED = 200


class Relations(Structure):
    def relevant(self, nodes: Nodes, actions: Nodes = 0) -> Nodes:
        """All that bears on recovering these nodes: ancestors, their gates, and so on."""
        whole = 0
        while nodes & ~whole:
            whole = self.ancestors(nodes, actions)
            nodes = whole | self.needed(whole)
        return whole

    def narrow(self, nodes: Nodes) -> None:
        """Answer from now on within these nodes' ancestors, where separations are quicker."""
        self.everything = nodes = self.ancestors(nodes)
        self.directed = pairs_among(nodes, self.directed)
        self.bidirected = pairs_among(nodes, self.bidirected)
        self._reached.clear()
        self._walked.clear()
        vars(self).pop("_walks", None)

    def has_inducing_path(self, one: Nodes, other: Nodes) -> bool:
        """Whether no set of measured nodes separates the two (Verma and Pearl 1990).

        That is so just when a path joins them on which each measured node is a collider and an
        ancestor of either end.
        """
        given = self.ancestors(one | other) & ~(one | other | self.latent)
        return not self.separated(one, other, given)

    def descendants(self, nodes: Nodes, actions: Nodes = 0) -> Nodes:
        """The nodes and their descendants, once the edges into `actions` are cut."""
        actions &= ~nodes
        return nodes | self._ask(nodes, actions, actions | nodes).heads & ~actions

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
        places: dict[Nodes, int] = {}
        # Each node waits for its parents once, so that a cycle of clusters ends too.
        entered = set()
        pending = list(reversed(range(self.size)))
        while pending:
            node = pending[-1]
            if node in entered:
                places.setdefault(1 << pending.pop(), len(places))
            else:
                entered.add(node)
                pending += [other for other in reversed(parents[node]) if other not in entered]
        return places

    @cached_property
    def _walked(self) -> dict[Nodes, list[tuple[Nodes, Nodes, Nodes, Nodes, Reach]]]:
        return {}

    def _solve(self, sources: Nodes, closed: Nodes, acted: Nodes) -> Reach:
        # An answer depends only on the state of the nodes that its walks came to.
        earlier = self._walked.setdefault(sources, [])
        for touched, was_closed, entered, was_acted, found in earlier[-_REMEMBERED:]:
            if closed & touched == was_closed and acted & entered == was_acted:
                return found
        found = self._run(sources, closed, acted)
        touched, entered = sources | found.nodes, sources | found.heads
        earlier.append((touched, closed & touched, entered, acted & entered, found))
        return found
