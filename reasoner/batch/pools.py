"""Where chunks run: our own processes, the caller's executor, or a Dask cluster."""

from __future__ import annotations

import logging
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import loky

from reasoner.batch.values import Outcome, Task
from reasoner.errors import ReasonerError
from reasoner.processes import Processes, may_have_children

Item = TypeVar("Item")

# How many workers to keep busy when an executor does not tell, or more may still join.
_ASSUMED_WORKERS = 32
_CONNECT_SECONDS, _MANY_CLAIMS = 10, 1000


class Pool:
    """An executor that is replaced when it breaks. Our own processes start when needed."""

    def __init__(self, jobs: int | None, executor: Executor | None) -> None:
        self._processes: int = jobs or loky.cpu_count()
        self._given = executor
        self._own: Executor | None = None
        self.workers: int = self._processes
        if executor is not None:
            self.workers = jobs or getattr(executor, "_max_workers", _ASSUMED_WORKERS)

    def counting(self, claims: Iterable[Item]) -> Iterator[Item]:
        """Start no more processes than there are claims. For many, they load meanwhile."""
        count = 0
        for count, claim in enumerate(claims, 1):
            if count == max(self._processes, _MANY_CLAIMS) and self._given is None:
                self.submit()
            yield claim
        self._processes = max(1, min(count, self._processes))
        if self._given is None:
            self.workers = self._processes

    def submit(self, tasks: Sequence[Task] = (), time_limit: float = 0) -> Future[list[Outcome]]:
        try:
            if self._given is not None:
                return self._given.submit(_settle, tasks, time_limit)
            if self._own is None:
                local = may_have_children()
                self._own = Processes(self._processes) if local else ThreadPoolExecutor(1)
            return self._own.submit(_settle, tasks, time_limit)
        except BrokenExecutor as error:
            failed: Future[list[Outcome]] = Future()
            failed.set_exception(error)
            return failed
        except (RuntimeError, OSError) as error:
            raise ReasonerError(f"the workers take no claims: {error}") from error

    def replace(self) -> None:
        """Go on in new processes, once every future of the broken executor has ended."""
        if self._given is not None:
            warnings.warn("The executor broke, so the rest runs in local processes.", stacklevel=1)
            self._given = None
            self._processes = self.workers = min(self._processes, loky.cpu_count())
        self.close()
        # Otherwise workers that cannot start would be blamed on each claim in turn.
        if error := self.submit().exception():
            raise ReasonerError(f"worker processes cannot start: {error}")

    def close(self) -> None:
        if self._own is not None:
            self._own.shutdown(cancel_futures=True)
        self._own = None


def _settle(tasks: Sequence[Task], time_limit: float) -> list[Outcome]:
    """Only workers load the solver, so that the parent starts them sooner."""
    from reasoner.batch.worker import settle_chunk

    return settle_chunk(tasks, time_limit)


@contextmanager
def dask_cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """An executor on a running cluster, and how many workers to keep busy."""
    try:
        from distributed import Client
    except ImportError:
        raise ReasonerError(
            "--scheduler needs Dask: pip install 'recoverability-reasoner[dask]'"
        ) from None
    # A lost scheduler gets one message of ours, in place of Dask's tracebacks.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ReasonerError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            print(f"Waiting for a worker to join {address}.", file=sys.stderr)
            client.wait_for_workers(1)
        try:
            client.run(_settle, (), 0)
        except ImportError as error:
            raise ReasonerError(
                f"a worker of {address} lacks recoverability-reasoner: {error}"
            ) from None
        threads = sum(client.nthreads().values())
        yield client.get_executor(pure=False), max(threads, _ASSUMED_WORKERS)
