"""Where chunks run: our own processes, the caller's executor, or a Dask cluster."""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from threading import Thread
from time import sleep
from typing import TypeVar

import loky

from reasoner.batch.values import Outcome, Task
from reasoner.errors import ReasonerError

Item = TypeVar("Item")

# How many workers to keep busy when an executor does not tell, or more may still join.
_ASSUMED_WORKERS = 32
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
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
            if self._own is not None:
                return self._own.submit(_settle, tasks, time_limit)
            self._own = _local_executor(self._processes)
            with _interrupts_deferred():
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
        if isinstance(self._own, loky.ProcessPoolExecutor):
            calls = self._own._call_queue
            self._own.shutdown(kill_workers=True)
            # loky leaves this thread running. Cut off at exit, it would seem to leak a semaphore.
            if calls._thread is not None:
                calls._thread.join(1)
        elif self._own is not None:
            self._own.shutdown(cancel_futures=True)
        self._own = None


def _settle(tasks: Sequence[Task], time_limit: float) -> list[Outcome]:
    """Only workers load the solver, so that the parent starts them sooner."""
    from reasoner.batch.worker import settle_chunk

    return settle_chunk(tasks, time_limit)


def _local_executor(processes: int) -> Executor:
    if multiprocessing.current_process().daemon:
        # A worker of multiprocessing.Pool may not have children.
        return ThreadPoolExecutor(1)
    executor: Executor = loky.ProcessPoolExecutor(
        processes, initializer=_serve, initargs=(os.getpid(),), env=_ONE_THREAD
    )
    return executor


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """Workers inherit the mask, so a Ctrl-C while they start prints no traceback of theirs."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        Thread(target=watch, daemon=True).start()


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
