"""One time limit, shared among many calls of `recover`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from time import monotonic
from typing import TypeVar

from reasoner.answer import recover
from reasoner.limits import Deadline, OutOfTime
from reasoner.results.result import Result, Verdict
from reasoner.values.graph import Graph
from reasoner.values.query import Query

Candidate = TypeVar("Candidate")

# Seconds for a whole piece of advice.
TIME_LIMIT = 8
# The part of the whole limit that a candidate gets at first, and how fast that grows.
_FIRST_SHARE = 0.01
_GROWTH = 5


def first_answer(
    graph: Graph | str, query: Query | str, time_limit: float
) -> tuple[Result, Deadline]:
    """The result on the graph as drawn, for which half the time may go, and the deadline."""
    deadline = Deadline(time_limit)
    return recover(graph, query, time_limit / 2), deadline


def trials(
    candidates: Iterable[Candidate],
    graph_of: Callable[[Candidate], Graph],
    query: Query,
    deadline: Deadline,
    part: float = 1,
) -> Iterator[tuple[Candidate, Result]]:
    """Each candidate with its result. Hard ones wait for more time until the rest are done.

    Second tries use at most `part` of the time that is left.
    It raises OutOfTime if the deadline leaves a candidate untried.
    """
    waiting: dict[Candidate, Result] = {}
    seconds = deadline.seconds * _FIRST_SHARE
    try:
        while True:
            for candidate in candidates:
                deadline.check()
                start, allowed = monotonic(), max(0, min(seconds, deadline.remaining()))
                waiting[candidate] = result = recover(graph_of(candidate), query, allowed)
                if result.verdict is not Verdict.UNKNOWN or monotonic() - start < allowed:
                    yield candidate, waiting.pop(candidate)
            share = deadline.remaining() * part / max(1, len(waiting))
            if not waiting or share < 1.5 * seconds:
                break
            candidates, seconds = list(waiting), min(share, seconds * _GROWTH)
    except OutOfTime:
        yield from waiting.items()
        raise
    yield from waiting.items()
