"""A term to be recovered, with what stands in its way."""

from __future__ import annotations

from reasoner.bits import Nodes
from reasoner.proof.dropout import clashes
from reasoner.proof.rules import Rewrite, apply
from reasoner.proof.terms import Term, reach_of
from reasoner.structure import Structure


class Goal:
    """A canonical term. A tactic may rewrite any term that has this canonical form."""

    def __init__(self, structure: Structure, term: Term) -> None:
        self.structure = structure
        self.term = term
        self.reach = reach = reach_of(structure, term)
        self.needed = needed = structure.indicators_of(term.nodes)
        # Needed indicators that Rule 1 cannot add, and those that are there but not 0.
        self.tied = needed & ~term.nodes & reach.nodes
        self.loose = needed & term.nodes & ~term.zeros
        # Actions that Rule 2 cannot turn into conditions.
        self.confounded = term.actions & reach.heads
        # The equal term with the fewest actions.
        self.observed = term.over(term.outcomes, term.context & ~self.confounded, self.confounded)

    def dressed(self, others: Nodes = 0) -> Term:
        """The observed form, given R=0 for the indicators, of it or of `others`, that allow it."""
        term = self.observed
        wanted = self.needed | self.structure.indicators_of(others)
        idle = wanted & ~term.nodes & ~self.reach.nodes & ~others
        return term.over(term.outcomes, term.given | idle, term.actions, idle)

    def apply(self, rule: str, term: Term, *arguments: Nodes) -> Rewrite | None:
        return apply(self.structure, rule, term, *arguments)

    def from_data(self, is_query: bool = False) -> Rewrite | None:
        """The step that reads the term from the data, if Rules 1 to 3 are enough."""
        if self.tied or self.loose or self.confounded:
            return None
        term = self.dressed()
        # Only the query may be 0/0 at a pattern that cannot occur; a factor would spread it.
        if self.structure.dropout and not is_query and clashes(self.structure, term, term.given):
            return None
        return self.apply("proxy" if self.needed else "recorded", term)
