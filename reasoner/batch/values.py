"""What goes to a worker, and what comes back."""

from __future__ import annotations

from typing import Any, NamedTuple

# In the order of a summary: what needs attention comes first.
STATUSES = ("refuted", "error", "undecided", "answered", "confirmed")
ODDS_ONLY = "Our formula is a table that has these odds ratios."


class Task(NamedTuple):
    """All that a worker needs, as text, so that it reads no file."""

    graph: str
    query: str
    expect: str = ""
    formula: str = ""


class Outcome(NamedTuple):
    status: str
    verdict: str | None = None
    estimand: str | None = None
    reason: str = ""
    seconds: float = 0.0
    partially_observed: str | None = None
    # The last three concern a claimed formula.
    observable: bool | None = None
    equal: bool | None = None
    counterexample: dict[str, Any] | None = None


class Claim(NamedTuple):
    # From 0, among the claims.
    position: int
    # Where the user finds it, such as "line 7".
    place: str
    # The user's own fields, `id` among them, under their names in the results.
    fields: dict[str, Any]
    # What to do, or why the row cannot be used.
    task: Task | str


Settled = tuple[Claim, Outcome]

FINGERPRINT = "fingerprint"
RESULT_COLUMNS = ("id", *Outcome._fields)


def result_row(claim: Claim, outcome: Outcome) -> dict[str, Any]:
    return {"id": None, **dict(zip(Outcome._fields, outcome, strict=True)), **claim.fields}
