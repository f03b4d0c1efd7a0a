"""Keep Python's garbage collector from walking over a long search again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEVER = 1 << 30


@contextmanager
def no_full_collections() -> Iterator[None]:
    """Collect only young objects meanwhile.

    The prover holds millions of objects and makes no cycles. A full pass over them finds nothing,
    and can stall it for longer than a time limit may be overrun.
    """
    young, middle, old = gc.get_threshold()
    if old == _NEVER:  # Another search has set it, and will put it back.
        yield
        return
    try:
        gc.set_threshold(young, middle, _NEVER)
        yield
    finally:
        gc.set_threshold(young, middle, old)
