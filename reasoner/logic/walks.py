"""encodings/walks.lp on one graph: grounded once, then asked any number of times."""

from __future__ import annotations

from typing import NamedTuple

from reasoner.logic.asp import Program, facts
from reasoner.logic.bits import Nodes, numbers

Pairs = list[tuple[int, int]]

_BYTE = 8
# The assumptions settle every atom, so the solver has nothing to choose or to learn.
_OPTIONS = ("--heuristic=None", "--loops=no")
# From this many nodes on, at_once.lp and the solver's preprocessing save more than they take.
_MANY = 40


class Reach(NamedTuple):
    """The nodes at which open walks arrive, by the end of their last edge."""

    heads: Nodes
    tails: Nodes

    @property
    def nodes(self) -> Nodes:
        return self.heads | self.tails


class Walks:
    def __init__(self, size: int, nodes: Nodes, directed: Pairs, bidirected: Pairs) -> None:
        self._size = size
        text = (
            facts("size", [size])
            + facts("left_out", numbers((1 << size) - 1 & ~nodes))
            + facts("edge", directed)
            + facts("confounded", bidirected)
        )
        many = nodes.bit_count() >= _MANY
        extra, prefix = (["at_once"], "wish_") if many else ([], "")
        options = _OPTIONS if many else (*_OPTIONS, "--eq=0")
        self._program = program = Program(["walks", *extra], text, options)
        switches = (program.literals(prefix + name, 1) for name in ("closed", "source", "acted"))
        literals = [its.get((node,), 0) for its in switches for node in range(size)]
        # The switches in bytes, each with the assumptions that have been made from it.
        self._bytes: list[tuple[list[int], dict[int, list[int]]]] = [
            (literals[start : start + _BYTE], {}) for start in range(0, len(literals), _BYTE)
        ]
        self._last = list(program.literals("now", 0).values()) if many else []

    def run(self, sources: Nodes, closed: Nodes, acted: Nodes) -> Reach:
        chosen = closed | sources << self._size | acted << 2 * self._size
        assumptions: list[int] = []
        for literals, known in self._bytes:
            byte = chosen & 0xFF
            if byte not in known:
                known[byte] = [
                    one if byte >> at & 1 else -one for at, one in enumerate(literals) if one
                ]
            assumptions += known[byte]
            chosen >>= _BYTE
        masks = self._program.sets(assumptions + self._last, 2, self._size)
        assert masks is not None, "walks.lp has a model under any assumptions"
        return Reach(*masks)
