"""A term to be recovered, with what stands in its way."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from reasoner.kernel.offers import Rewrite, apply
from reasoner.kernel.terms import Term, clashes, earlier
from reasoner.logic.bits import Nodes, singles, union
from reasoner.logic.relations import Relations
from reasoner.search.prove.canonical import canonical
from reasoner.values.cached import cached_property

# Each move is a rewrite, or a chain in which the later ones rewrite premises of the earlier.
Proposals = Iterator[Rewrite | tuple[Rewrite, ...] | None]


class Goal:
    """A canonical term. A tactic may rewrite any term that has this canonical form."""

    def __init__(self, structure: Relations, term: Term) -> None:
        self.structure = structure
        self.term = term
        self.reach = reach = structure.reach(term.outcomes, term.given, term.actions)
        self.needed = needed = structure.needed(term.nodes)
        # Needed gates that Rule 1 cannot add.
        self.blocked = needed & ~term.nodes & reach.nodes
        if structure.dropout:
            may_be_one = term.context & ~term.zeros
            absent = singles(needed & ~term.nodes)
            self.blocked |= union(one for one in absent if earlier(structure, one, 0) & may_be_one)
        # Needed gates that are in the term, but not at 0.
        self.unpinned = needed & term.nodes & ~term.zeros
        # Actions that Rule 2 cannot turn into conditions.
        self.confounded = term.actions & reach.heads
        # The equal term with the fewest actions.
        self.observed = self._acting_on(self.confounded)

    def _acting_on(self, actions: Nodes) -> Term:
        """The equal term with these actions, among the selected rows if that changes nothing."""
        term = self.term
        rows = self.structure.selected & ~term.nodes & ~self.reach.nodes
        return term.over(term.outcomes, term.context & ~actions | rows, actions, rows)

    @property
    def unseen(self) -> Nodes:
        """The variables that it would not help to add, as their indicators cannot be held at 0."""
        term = self.term
        summed = term.outcomes | term.context & ~term.zeros | self.reach.tails & ~term.nodes
        return self.structure.covered_by(summed & self.structure.indicators)

    @cached_property
    def looks_lost(self) -> bool:
        """Whether an inducing path joins a variable to its indicator, which cannot be held at 0.

        The data say nothing of such a variable where it is missing, unless dropout does. Odds
        ratios may survive all the same.
        """
        structure, term = self.structure, self.term
        if structure.dropout or term.exposures:
            return False
        joined = partial(structure.has_inducing_path, context=term.nodes, actions=term.actions)
        for indicator in singles((self.blocked | self.unpinned) & structure.indicators):
            hidden = structure.covered_by(indicator) & term.nodes
            if joined(indicator, hidden) and (
                # A condition may hide itself, as long as the outcomes can be shielded.
                indicator & term.nodes or joined(indicator, term.outcomes)
            ):
                return True
        return False

    @cached_property
    def clashes(self) -> set[tuple[Nodes, Nodes]]:
        return clashes(self.structure, self.term, self.term.given)

    def admits(self, term: Term) -> bool:
        """Whether an equal term is defined wherever this one is."""
        return (
            not self.structure.dropout or clashes(self.structure, term, term.given) <= self.clashes
        )

    def forms(self) -> list[Term]:
        """The observed form, and the one that still acts on indicators."""
        actions = self.confounded | self.term.actions & self.structure.indicators
        return list(dict.fromkeys([self.observed, self._acting_on(actions)]))

    def gated(self, others: Nodes = 0, form: Term | None = None) -> Term:
        """A form, with each gate of it or of `others` that Rule 1 can add as an open condition."""
        term = form or self.observed
        wanted = self.needed | self.structure.indicators_of(others)
        idle = wanted & ~term.nodes & ~(self.reach.nodes | self.blocked | others)
        return term.over(term.outcomes, term.given | idle, term.actions, idle)

    def other(self, term: Term) -> Goal:
        """The goal that another term would be, in the same graph."""
        return Goal(self.structure, canonical(self.structure, term))

    def apply(self, rule: str, term: Term, *arguments: Nodes) -> Rewrite | None:
        return apply(self.structure, rule, term, *arguments)

    def parts(self, outcomes: Nodes) -> list[Nodes]:
        """Split some outcomes into sets that the term's context separates from one another."""
        parts = []
        while outcomes:
            part, grown = 0, outcomes & -outcomes
            while part != grown != outcomes:
                part = grown
                grown |= (
                    self.structure.reach(part, self.term.given, self.term.actions).nodes & outcomes
                )
            parts.append(grown)
            outcomes &= ~grown
        return parts

    def causes(self, node: Nodes, others: Nodes = 0) -> Nodes:
        """A node's Markov pillow, among the ancestors of it, the term and `others`."""
        structure = self.structure
        siblings, parents = structure.pillow(node, node)
        if not siblings & ~node & ~structure.latent:
            return parents & ~structure.latent & ~structure.selected
        above = structure.ancestors(self.term.nodes | others | node)
        above = above & ~structure.descendants(node) & ~structure.latent
        return structure.pillow(node, above | node).nodes & above & ~structure.selected

    def from_joint(self, term: Term, moved: Nodes, added: Nodes) -> Rewrite | None:
        """Read a term off a joint that also has its conditions `moved` and the nodes `added`."""
        if moved := moved & ~self.structure.selected:
            return self.apply("normalising", term, moved, added)
        return self.apply("total probability", term, added)

    def released(self, term: Term, action: Nodes) -> Rewrite | None:
        before = term.outcomes & ~self.structure.descendants(action, term.actions)
        if before != term.outcomes:
            return self.apply("fixing", term, action, before)
        without = term.over(term.outcomes, term.given, term.actions & ~action)
        return self.apply("weighting", without, action, action & term.zeros)

    def from_data(self, is_query: bool = False) -> Rewrite | None:
        """The step that reads the term from the data, if Rules 1 to 3 are enough."""
        if self.blocked or self.unpinned or self.confounded or self.term.exposures:
            return None
        term = self.gated()
        # Only the query may be 0/0 at a pattern that cannot occur; a factor would spread it.
        if not self.admits(term) or (self.structure.dropout and self.clashes and not is_query):
            return None
        return self.apply("proxy" if term.nodes & self.structure.partial else "recorded", term)
