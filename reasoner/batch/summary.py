"""A run in words, with the refuted claims first."""

from __future__ import annotations

import shutil
from collections import Counter
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile
from typing import TextIO

from reasoner.batch.values import ODDS_ONLY, STATUSES, Claim, Outcome, Task

_LISTED = 20
_IN_MEMORY = 2**16


class Summary:
    """With `whole`, no other output keeps the results, so only confirmed claims are cut short."""

    def __init__(self, whole: bool, stack: ExitStack) -> None:
        self.counts: Counter[str] = Counter()
        self._uncut = {"refuted", *(("error", "undecided", "answered") if whole else ())}
        self._entries = {
            status: stack.enter_context(
                SpooledTemporaryFile(_IN_MEMORY, "w+", encoding="utf-8")  # noqa: SIM115
            )
            for status in STATUSES
        }

    def add(self, claim: Claim, outcome: Outcome) -> None:
        self.counts[outcome.status] += 1
        if outcome.status in self._uncut or self.counts[outcome.status] <= _LISTED:
            lines = _entry(claim, outcome)
            self._entries[outcome.status].write("  " + "\n    ".join(map(_plain, lines)) + "\n")

    def write(self, stream: TextIO) -> None:
        present = [status for status in STATUSES if self.counts[status]]
        for status in present:
            count = self.counts[status]
            stream.write(f"{status.capitalize()} ({count:,}):\n")
            self._entries[status].seek(0)
            shutil.copyfileobj(self._entries[status], stream)
            if status not in self._uncut and count > _LISTED:
                stream.write(f"  and {count - _LISTED:,} more\n")
            stream.write("\n")
        total = self.counts.total()
        tally = ", ".join(f"{self.counts[status]:,} {status}" for status in present)
        stream.write("R_X=0 means that X was observed.\n")
        stream.write(f"{total:,} claim{'s' * (total != 1)}: {tally}.\n")


def _entry(claim: Claim, outcome: Outcome) -> list[str]:
    name = claim.fields["id"]
    if outcome.status == "error" or not isinstance(claim.task, Task):
        return [f"{name}: {outcome.reason}"]
    partial = f"partially observed: {outcome.partially_observed or 'none'}"
    lines = [f"{name}: {claim.task.query} is {outcome.verdict} ({partial})"]
    if outcome.status == "confirmed":
        return lines
    if outcome.status != "answered":
        lines.append(f"Claimed: {' and '.join(filter(None, claim.task[2:]))}")
    if outcome.estimand is None or claim.task.formula or ODDS_ONLY in outcome.reason:
        lines.append(outcome.reason)
    if outcome.estimand is not None:
        lines.append(f"Our formula: {outcome.estimand}")
    return lines


def _plain(text: str) -> str:
    """Keep line breaks and terminal escapes in users' text from shaping the summary."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
