"""Share the time between the open ends, and between local search and branching."""

from __future__ import annotations

from math import inf

from reasoner.bounding.ends import End
from reasoner.bounding.ladder import Ladder
from reasoner.bounding.relaxation import Relaxation
from reasoner.bounding.search import ExtremeSearch
from reasoner.limits import Deadline

# Each round has local searches for each open end, and then branching. Later rounds are longer.
_LENGTHS = (1, 1, 2, 2, 3, 3, 4, 4)
# The rounds share this many seconds and then ever more, so a long limit slows no early success.
_FIRST_SPAN = 10
# Local searches keep their share of the time until so many in a row have gained nothing.
_PATIENCE = 4


class Rounds:
    def __init__(self, search: ExtremeSearch, relaxation: Relaxation, deadline: Deadline) -> None:
        self.search, self.deadline = search, deadline
        # The ends that it works on.
        self.ladders = {end: Ladder(end, relaxation, search.spans) for end in search.ends}
        self._played, self._owed = 0, 0.0
        self._to_beat = dict.fromkeys(self.ladders, inf)
        self._span = Deadline(min(_FIRST_SPAN, deadline.remaining()))

    def open_ends(self) -> list[End]:
        return [end for end in self.search.open_ends() if end in self.ladders]

    def play(self) -> bool:
        """One more round, unless nothing is left to do."""
        spans, place = divmod(self._played, len(_LENGTHS))
        if spans and not place:
            # Time left over means that nothing is left to try.
            if self._span.remaining() > self._span.seconds / 2:
                return False
            self._span = Deadline(min(_FIRST_SPAN * 2**spans, self.deadline.remaining()))
        if not self.open_ends() or not self.deadline.remaining():
            return False
        self._played, span, length = self._played + 1, self._span, _LENGTHS[place]
        seconds, left = span.remaining() * length / sum(_LENGTHS[place:]), span.remaining()
        self._owed += seconds * self._climbing_share()
        self._keep_climbing(4 * length, Deadline(max(self._owed, 0)))
        for end in self.open_ends():
            self.search.polish(end, Deadline(span.remaining() / 8))
        # Half of an overrun is forgiven, or one long search would hold up the next for rounds.
        self._owed = min(self._owed - (left - span.remaining()), 0) / 2
        branching, waiting = Deadline(min(0.9 * seconds, span.remaining())), self.open_ends()
        for left, end in zip(range(len(waiting), 0, -1), waiting, strict=True):
            turn = Deadline(branching.remaining() / left)
            for start in self.ladders[end].advance(turn, span):
                climbing = Deadline(min(turn.seconds / 3, span.remaining()))
                self.search.climb_from(start, end, climbing, (1e-4,))
        self._keep_climbing(4 * length, branching)
        return True

    def finish(self) -> list[End]:
        while self.play():
            pass
        return self.search.ends

    def _climbing_share(self) -> float:
        """Local searches give way once they find no better models, unless branching is stuck."""
        share = 1 / 10
        for end in self.open_ends():
            ladder, level = self.ladders[end], self._played > 3 and end.bound >= self._to_beat[end]
            # A box may shrink for long before its bound falls.
            stuck = ladder.has_failed or (level and ladder.promise < 1)
            share = max(share, (end.climbs < end.raised_at + _PATIENCE) / 3, stuck / 2)
            self._to_beat[end] = end.bound - end.step
        return share

    def _keep_climbing(self, times: int, turn: Deadline) -> None:
        """A search that has begun may run past the turn, as half of one is worth nothing."""
        for _ in range(times):
            if turn.remaining():
                self.search.climb(self.open_ends(), Deadline(self._span.remaining() / 4))
