"""The models of a program that needs a search."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from functools import cache

from clingo import Symbol
from clingo._internal import _ffi, _handle_error, _lib  # type: ignore[attr-defined]

from reasoner.limits import Deadline
from reasoner.logic.asp import Program, arguments

Atom = tuple[str, tuple[int, ...]]

_POLL_SECONDS = 0.02
# On a graph of so few nodes a solve ends at once, and needs no thread to watch the clock.
INSTANT = 16


@cache
def _atom(code: int) -> Atom:
    return Symbol(code).name, arguments(code)


class Solver(Program):
    def models(
        self, assumptions: Sequence[int] = (), deadline: Deadline | None = None
    ) -> Generator[list[Atom], None, None]:
        """The shown atoms of each model, lazily. The option `--models=0` asks for all models.

        With a deadline, a search for the next model can be interrupted, at the cost of a thread.
        """
        handle = self._start(list(assumptions), _lib.clingo_solve_mode_async if deadline else 0)
        try:
            while True:
                ready = _ffi.new("bool*")
                while deadline and not ready[0]:
                    deadline.check()
                    _lib.clingo_solve_handle_wait(handle, _POLL_SECONDS, ready)
                if (shown := self._shown(handle)) is None:
                    return
                yield list(map(_atom, shown))
                _handle_error(_lib.clingo_solve_handle_resume(handle))
        finally:
            _lib.clingo_solve_handle_close(handle)
