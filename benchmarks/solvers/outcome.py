"""What a solver did with a claim."""

from __future__ import annotations

from typing import NamedTuple

from benchmarks.families import Claim

# Seconds that a solver may spend on a claim that sets no `time_limit` of its own.
CAP = 10.0


class Outcome(NamedTuple):
    claim: Claim
    # A verdict of ours, or "timeout" where a baseline reached the cap.
    verdict: str
    seconds: float
    formula_length: int = 0
    # The most that the solver's process had held by the end of this claim.
    megabytes: float = 0

    @property
    def decided(self) -> bool:
        return self.verdict not in ("unknown", "timeout")


# The outcomes of one family, by solver. A solver leaves out the claims that it cannot take.
Runs = dict[str, list[Outcome]]
