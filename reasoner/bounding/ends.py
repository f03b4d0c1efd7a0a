"""What is known of one end of a target: bounds from outside, and a model from inside."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import inf, isfinite

from reasoner.bounding.descent import EXACT, Aim
from reasoner.bounding.family import FamilyMember
from reasoner.bounding.law import RecordedLaw

# The search stops at this gap, in units of the target.
SHARP = 2e-5
# A ratio past this counts as unbounded.
HUGE = 1e6


@dataclass(eq=False)
class End:
    """Values are signed here, so that each end is a maximum."""

    aim: Aim
    # Outer bounds, the first of which holds by arithmetic alone.
    proofs: list[float]
    attained: float = -inf
    witness: FamilyMember | None = None
    climbs: int = 0
    # How many climbs it had when a model last raised it by a fair part of its gap.
    raised_at: int = 0
    # What it had attained when a search last went on from its witness.
    polished: float = -inf
    # Whether some model that fits is clear of 0 / 0.
    defined: bool = False
    # The least by which any model missed the law.
    misfit: float = EXACT
    # The other end of the opposite event, which needs no search of its own.
    mirror: End | None = None
    starts: list[FamilyMember] = field(default_factory=list)
    # The full law at a program's best point, for a model with hidden causes to imitate.
    lead: RecordedLaw | None = None

    @property
    def bound(self) -> float:
        """A solver's claim counts only as long as no model beats it."""
        holding = (b for b in self.proofs if b >= self.attained - 5 * self.tolerance)
        return max(min(holding, default=inf), self.attained)

    @property
    def gap(self) -> float:
        return self.bound - self.attained if self.bound > self.attained else 0

    @property
    def tolerance(self) -> float:
        grows = self.aim.target.divides and isfinite(self.attained)
        return SHARP * max(self.aim.unit, abs(self.attained) / 100 * grows)

    @property
    def step(self) -> float:
        """A change that counts as progress."""
        return max(self.tolerance, min(self.gap, 1) / 100)

    @property
    def open(self) -> bool:
        return self.gap > self.tolerance
