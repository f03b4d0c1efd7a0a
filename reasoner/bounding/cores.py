"""Ends that do not close at once go on side by side, one process to a core."""

from __future__ import annotations

import pickle
from concurrent.futures import Future
from contextlib import suppress

import loky

from reasoner.bounding.ends import End
from reasoner.bounding.relaxation import Relaxation
from reasoner.bounding.rounds import Rounds
from reasoner.bounding.search import ExtremeSearch
from reasoner.limits import Deadline
from reasoner.processes import Processes, may_have_children

_MOST_PROCESSES = 8
# A process is worth starting with the first of these many seconds left, and may be the second late.
_WORTH_STARTING, _LATE = 3, 0.5


def close_ends(search: ExtremeSearch, relaxation: Relaxation, deadline: Deadline) -> None:
    search.bound_linearly(relaxation, deadline)
    rounds = Rounds(search, relaxation, deadline)
    rounds.play()
    count = min(len(rounds.open_ends()), _MOST_PROCESSES) * may_have_children()
    worth_it = count > 1 and deadline.remaining() > _WORTH_STARTING
    if worth_it and (cores := loky.cpu_count()) > 1:
        # Whatever keeps other processes from the work, this one can still do it.
        with suppress(RuntimeError, OSError):
            _share_out(rounds, min(count, cores))
    rounds.finish()


def _share_out(rounds: Rounds, count: int) -> None:
    with Processes(count - 1) as others:
        # They load during the second round.
        others.submit(_load)
        rounds.play()
        ladders, ends, pending = rounds.ladders, rounds.open_ends(), list[Future[list[End]]]()
        try:
            for place in reversed(range(min(count, len(ends)))):
                rounds.ladders = {end: ladders[end] for end in ends[place::count]}
                if place:
                    # The executor would pickle them later, while they change.
                    pending.append(others.submit(_finish, pickle.dumps(rounds)))
            while rounds.play():
                for future in filter(Future.done, pending):
                    future.result()  # A process that has died raises an error here.
            for future in pending:
                with suppress(TimeoutError):
                    late = min(rounds.deadline.remaining(), 1e6) + _LATE
                    rounds.search.learn_from(future.result(late))
        finally:
            rounds.ladders = ladders


def _load() -> None:
    import pyscipopt  # noqa: F401


def _finish(pickled: bytes) -> list[End]:
    rounds: Rounds = pickle.loads(pickled)
    return rounds.finish()
