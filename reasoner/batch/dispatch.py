"""Hand claims to workers in chunks, and survive the death of a worker."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable
from concurrent.futures import BrokenExecutor, Future
from queue import SimpleQueue
from typing import cast

from reasoner.batch.pools import Pool
from reasoner.batch.values import Claim, Outcome, Settled, Task
from reasoner.errors import ReasonerError

# Long enough to hide the cost of sending a chunk, and short enough to share out evenly.
_CHUNK_SECONDS = 0.1
_LARGEST_CHUNK = 500
# How far a chunk may grow to keep one graph's claims together.
_SLACK = 16


def _task(claim: Claim) -> Task:
    return cast(Task, claim.task)


class Dispatcher:
    def __init__(self, pool: Pool, time_limit: float) -> None:
        self._pool = pool
        self._time_limit = time_limit
        self._waiting: deque[Claim] = deque()
        # Claims that were under way when a worker died. Each runs alone, to find the cause.
        self._suspects: deque[Claim] = deque()
        self._alone = False
        self._broken = False
        self._running: dict[Future[list[Outcome]], list[Claim]] = {}
        self._ended: SimpleQueue[Future[list[Outcome]]] = SimpleQueue()
        self._size = 1

    @property
    def hungry(self) -> bool:
        return len(self._waiting) < self._size * self._capacity

    @property
    def _capacity(self) -> int:
        return 2 * self._pool.workers

    def add(self, claims: Iterable[Claim]) -> None:
        """Claims on one graph go together, since a worker prepares each graph once."""
        by_graph = defaultdict(list)
        for claim in claims:
            by_graph[_task(claim).graph].append(claim)
        for group in by_graph.values():
            self._waiting += group

    def collect(self) -> list[Settled]:
        """Keep the workers busy, and wait for the next chunk to end."""
        self._feed()
        future = self._ended.get()
        claims = self._running.pop(future)
        if future.cancelled():
            raise ReasonerError("the executor cancelled the work, or its cluster is gone")
        if (error := future.exception()) is not None:
            return self._failed(claims, error)
        outcomes = future.result()
        self._waiting.extendleft(reversed(claims[len(outcomes) :]))
        each = sum(outcome.seconds for outcome in outcomes) / len(outcomes)
        fitting = int(_CHUNK_SECONDS / each) if each else _LARGEST_CHUNK
        self._size = max(1, min(fitting, 4 * self._size, _LARGEST_CHUNK))
        return list(zip(claims, outcomes, strict=False))

    def cancel(self) -> None:
        for future in self._running:
            future.cancel()

    def _feed(self) -> None:
        self._alone = bool(self._suspects) and not self._running
        if self._broken and not self._running:
            self._pool.replace()
            self._broken = False
        if self._alone:
            self._submit([self._suspects.popleft()])
        elif not self._suspects:
            while self._waiting and len(self._running) < self._capacity:
                self._submit(self._take())

    def _take(self) -> list[Claim]:
        waiting = self._waiting
        claims = [waiting.popleft() for _ in range(min(self._size, len(waiting)))]
        for _ in range(min(self._size - 1, _SLACK, len(waiting))):
            if _task(waiting[0]).graph != _task(claims[-1]).graph:
                break
            claims.append(waiting.popleft())
        return claims

    def _submit(self, claims: list[Claim]) -> None:
        future = self._pool.submit(list(map(_task, claims)), self._time_limit)
        self._running[future] = claims
        future.add_done_callback(self._ended.put)

    def _failed(self, claims: list[Claim], error: BaseException) -> list[Settled]:
        self._broken |= isinstance(error, BrokenExecutor)
        if not self._alone:
            self._suspects += claims
            return []
        cause = f"{type(error).__name__}: {' '.join(str(error).split())}"
        reason = f"the worker died or failed on this claim, twice ({cause})"
        return [(claims[0], Outcome("error", reason=reason))]
