"""encodings/walks.lp on one graph, asked any number of times."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from reasoner.logic.asp import Program, arguments, facts
from reasoner.logic.bits import Nodes, numbers

Pairs = list[tuple[int, int]]

# The assumptions settle every atom, so the solver has nothing to choose or to learn.
_OPTIONS = ("--heuristic=None", "--loops=no")
# From this many nodes on, at_once.lp and the solver's preprocessing save more than they take.
_MANY = 40
# A shared program needs no grounding, but assumes every pair of nodes in each question. A graph
# this small uses one until that has cost about as much as a grounding of its own.
_SMALL, _SHARED_PAIRS = 16, 3000


class Reach(NamedTuple):
    """The nodes at which open walks arrive, by the end of their last edge."""

    heads: Nodes
    tails: Nodes

    @property
    def nodes(self) -> Nodes:
        return self.heads | self.tails


class Walks:
    def __init__(self, size: int, nodes: Nodes, directed: Pairs, bidirected: Pairs) -> None:
        self._size, self._nodes, self._edges = size, nodes, (directed, bidirected)
        self._shared_questions = _SHARED_PAIRS // size**2 if size <= _SMALL else 0
        self._own: _Walker | None = None

    def run(self, sources: Nodes, closed: Nodes, acted: Nodes) -> Reach:
        size, (directed, bidirected) = self._size, self._edges
        if self._shared_questions:
            self._shared_questions -= 1
            # A walker is off the shelf while in use, so neither a thread nor Ctrl-C can spoil it.
            try:
                walker = _SHELF[size].pop()
            except IndexError:
                walker = _Walker(size, ["small_graphs"])
            found = walker.run(sources, closed, acted, self._edges)
            _SHELF[size].append(walker)
            return found
        self._own = self._own or _Walker(
            size,
            ["at_once"] * (self._nodes.bit_count() >= _MANY),
            facts("left_out", numbers((1 << size) - 1 & ~self._nodes))
            + facts("edge", directed)
            + facts("confounded", bidirected),
        )
        return self._own.run(sources, closed, acted)


class _Walker:
    """A grounded program, with the literals that switch it."""

    def __init__(self, size: int, extras: list[str], text: str = "") -> None:
        prefix, options = ("wish_", []) if "at_once" in extras else ("", ["--eq=0"])
        program = Program(["walks", *extras], facts("size", [size]) + text, [*_OPTIONS, *options])
        switches = (program.literals(prefix + name, 1) for name in ("closed", "source", "acted"))
        literals = [its.get((node,), 0) for its in switches for node in range(size)]
        self._program, self._size = program, size
        # The switches in bytes, each with the assumptions that have been made from it.
        self._bytes: list[tuple[list[int], dict[int, list[int]]]] = [
            (literals[start : start + 8], {}) for start in range(0, len(literals), 8)
        ]
        self._always = list(program.literals("now", 0).values())
        kinds = ("edge", "confounded") if "small_graphs" in extras else ()
        self._pairs = [program.literals(kind, 2) for kind in kinds]
        self._edges: tuple[Pairs, ...] = ()

    def run(
        self, sources: Nodes, closed: Nodes, acted: Nodes, edges: tuple[Pairs, ...] = ()
    ) -> Reach:
        if edges and edges is not self._edges:
            self._edges, self._always = edges, []
            kinds = set(edges[0]), {(min(pair), max(pair)) for pair in edges[1]}
            for pairs, present in zip(self._pairs, kinds, strict=True):
                self._always += [one if pair in present else -one for pair, one in pairs.items()]
        chosen = closed | sources << self._size | acted << 2 * self._size
        assumptions: list[int] = []
        for (literals, known), byte in zip(
            self._bytes, chosen.to_bytes(len(self._bytes), "little"), strict=True
        ):
            if byte not in known:
                known[byte] = [
                    one if byte >> at & 1 else -one for at, one in enumerate(literals) if one
                ]
            assumptions += known[byte]
        # Absent edges cut the solver's work short, whereas `now` must come last.
        assumptions = self._always + assumptions if edges else assumptions + self._always
        shown = self._program.shown(assumptions)
        assert shown is not None, "walks.lp has a model under any assumptions"
        masks = [0, 0]
        for end, node in map(arguments, shown):
            masks[end] |= 1 << node
        return Reach(*masks)


_SHELF: defaultdict[int, list[_Walker]] = defaultdict(list)
