"""The bridge to clingo. Only integers cross it, so users' names never become ASP.

Solving goes through clingo's C interface, without the event handler that `Control.solve`
always installs: a Ctrl-C that lands in that handler ends the whole process.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from clingo import Control, Symbol
from clingo._internal import _ffi, _handle_error, _lib  # type: ignore[attr-defined]

from reasoner.limits import Deadline

Atom = tuple[str, tuple[int, ...]]

_POLL_SECONDS = 0.02


@cache
def _encoding(name: str) -> str:
    # A wheel holds the encodings inside the package, and a checkout beside it.
    package = Path(__file__).parents[1]
    home = package if (package / "encodings").is_dir() else package.parent
    return (home / "encodings" / f"{name}.lp").read_text(encoding="utf-8")


def facts(predicate: str, rows: Iterable[int | tuple[int, ...]]) -> str:
    """Facts over integers, as one pooled statement.

    >>> facts("edge", [(0, 1), (1, 2)])
    'edge(0,1;1,2).'
    """
    pool = ";".join(
        f"{row:d}" if isinstance(row, int) else ",".join(f"{item:d}" for item in row)
        for row in rows
    )
    return f"{predicate}({pool})." if pool else ""


@cache
def _atom(code: int) -> Atom:
    """clingo never frees a symbol, so its code keeps its meaning."""
    symbol = Symbol(code)
    return symbol.name, tuple(argument.number for argument in symbol.arguments)


class _Bits(dict[int, int]):
    """For the code of each report(Set, Node), its bit among the sets laid end to end."""

    def __init__(self, size: int) -> None:
        self._size = size

    def __missing__(self, code: int) -> int:
        name, arguments = _atom(code)
        self[code] = 1 << arguments[0] * self._size + arguments[1] if name == "report" else 0
        return self[code]


_bits = lru_cache(maxsize=64)(_Bits)


class Program:
    """Encodings grounded once on some facts, then solved under any number of assumptions.

    One thread at a time may use it.
    """

    def __init__(self, encodings: Sequence[str], text: str, options: Sequence[str] = ()) -> None:
        self._control = Control(["--warn=none", *options])
        # Nothing is grounded later, so there is no use in tidying up after each solve.
        self._control.enable_cleanup = False
        self._control.add("base", [], "\n".join([*map(_encoding, encodings), text]))
        self._control.ground([("base", [])])
        self._handle = _ffi.new("clingo_solve_handle_t**")
        self._model = _ffi.new("clingo_model_t**")

    def literals(self, predicate: str, arity: int) -> dict[tuple[int, ...], int]:
        """The literal of each grounded atom, by its arguments. Negate one to assume it false."""
        return {
            tuple(argument.number for argument in atom.symbol.arguments): atom.literal
            for atom in self._control.symbolic_atoms.by_signature(predicate, arity)
        }

    def sets(
        self, assumptions: list[int], count: int, size: int, deadline: Deadline | None = None
    ) -> list[int] | None:
        """The masks of the `count` sets that the first model shows as report(Set, Node), if any.

        Without a deadline the solve cannot be interrupted, so it must need no search.
        """
        handle = self._start(assumptions, deadline)
        try:
            if not self._next(handle, deadline):
                return None
            members = sum(map(_bits(size).__getitem__, self._shown()))
        finally:
            _lib.clingo_solve_handle_close(handle)
        return [members >> place * size & (1 << size) - 1 for place in range(count)]

    def models(
        self, assumptions: Sequence[int] = (), deadline: Deadline | None = None
    ) -> Generator[list[Atom], None, None]:
        """The shown atoms of each model, lazily. The option `--models=0` asks for all models.

        With a deadline, a search for the next model can be interrupted, at the cost of a thread.
        """
        handle = self._start(list(assumptions), deadline)
        try:
            while self._next(handle, deadline):
                yield list(map(_atom, self._shown()))
                _handle_error(_lib.clingo_solve_handle_resume(handle))
        finally:
            _lib.clingo_solve_handle_close(handle)

    def _start(self, assumptions: list[int], deadline: Deadline | None) -> Any:
        mode = _lib.clingo_solve_mode_yield | (_lib.clingo_solve_mode_async if deadline else 0)
        _handle_error(
            _lib.clingo_control_solve(
                self._control._rep,
                mode,
                assumptions,
                len(assumptions),
                _ffi.NULL,
                _ffi.NULL,
                self._handle,
            )
        )
        return self._handle[0]

    def _next(self, handle: Any, deadline: Deadline | None) -> bool:
        if deadline:
            ready = _ffi.new("bool*")
            while not ready[0]:
                deadline.check()
                _lib.clingo_solve_handle_wait(handle, _POLL_SECONDS, ready)
        _handle_error(_lib.clingo_solve_handle_model(handle, self._model))
        return bool(self._model[0] != _ffi.NULL)

    def _shown(self) -> list[int]:
        model, shown, size = self._model[0], _lib.clingo_show_type_shown, _ffi.new("size_t*")
        _handle_error(_lib.clingo_model_symbols_size(model, shown, size))
        symbols = _ffi.new("clingo_symbol_t[]", size[0])
        _handle_error(_lib.clingo_model_symbols(model, shown, symbols, size[0]))
        return list(_ffi.unpack(symbols, size[0]))
