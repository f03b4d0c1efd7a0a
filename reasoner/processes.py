"""Worker processes of our own, which leave Ctrl-C to the parent and do not outlive it."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from multiprocessing import resource_tracker
from threading import Thread
from time import sleep
from typing import Any, TypeVar

import loky

Returned = TypeVar("Returned")

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


def may_have_children() -> bool:
    """A worker of multiprocessing.Pool may not."""
    return not multiprocessing.current_process().daemon


class Processes(Executor):
    """They start with the first task."""

    def __init__(self, count: int) -> None:
        self._own = loky.ProcessPoolExecutor(
            count, initializer=_serve, initargs=(os.getpid(),), env=_ONE_THREAD
        )

    def submit(self, task: Callable[..., Returned], /, *args: Any, **more: Any) -> Future[Returned]:
        with _interrupts_deferred():
            future: Future[Returned] = self._own.submit(task, *args, **more)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        """At once, whatever they are doing."""
        calls = self._own._call_queue
        self._own.shutdown(kill_workers=True)
        # loky leaves this thread running. Cut off at exit, it would seem to leak a semaphore.
        if calls._thread is not None:
            calls._thread.join(1)


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """Workers inherit the mask, so a Ctrl-C while they start prints no traceback of theirs."""
    if sys.platform == "win32":
        yield
        return
    # loky would start this along with the workers, and that lifts the mask.
    resource_tracker.ensure_running()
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
