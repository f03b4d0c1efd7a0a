"""The same walks, set up for the thousands of questions that a search asks."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from reasoner.logic.asp import facts
from reasoner.logic.bits import Nodes, numbers
from reasoner.logic.structure import Reach, Walks

Pairs = list[tuple[int, int]]

# From this many nodes on, at_once.lp and the solver's preprocessing save more than they take.
_MANY = 40
# A shared program needs no grounding, but assumes every pair of nodes in each question. A graph
# this small uses one until that has cost about as much as a grounding of its own.
_SMALL, _SHARED_PAIRS = 16, 3000
# To ground the shared program costs as much as for this many graphs.
_GRAPHS_BEFORE_SHARING = 3


class QuickWalks:
    def __init__(self, size: int, nodes: Nodes, directed: Pairs, bidirected: Pairs) -> None:
        self._size, self._nodes, self._edges = size, nodes, (directed, bidirected)
        _SEEN[size] += 1
        is_common = size <= _SMALL and _SEEN[size] > _GRAPHS_BEFORE_SHARING
        self._shared_questions = _SHARED_PAIRS // size**2 if is_common else 0
        self._own: Walks | None = None

    def run(self, sources: Nodes, closed: Nodes, acted: Nodes) -> Reach:
        size, (directed, bidirected) = self._size, self._edges
        if self._shared_questions:
            self._shared_questions -= 1
            # A program is off the shelf while in use, so neither a thread nor Ctrl-C can spoil it.
            try:
                shared = _SHELF[size].pop()
            except IndexError:
                shared = _AnySmallGraph(size)
            shared.draw(self._edges)
            found = shared.run(sources, closed, acted)
            _SHELF[size].append(shared)
            return found
        self._own = self._own or (_AtOnce if self._nodes.bit_count() >= _MANY else _ByBytes)(
            size,
            facts("left_out", numbers((1 << size) - 1 & ~self._nodes))
            + facts("edge", directed)
            + facts("confounded", bidirected),
        )
        return self._own.run(sources, closed, acted)


class _ByBytes(Walks):
    """Keeps the assumptions that have been made from each eight switches."""

    def __init__(self, size: int, text: str, extras: Sequence[str] = ()) -> None:
        super().__init__(size, text, extras)
        self._bytes: list[tuple[list[int], dict[int, list[int]]]] = [
            (self._literals[start : start + 8], {}) for start in range(0, 3 * size, 8)
        ]
        self._before: list[int] = []
        self._after: list[int] = []

    def _assumed(self, chosen: int) -> list[int]:
        assumptions = self._before.copy()
        for (literals, known), byte in zip(
            self._bytes, chosen.to_bytes(len(self._bytes), "little"), strict=True
        ):
            if byte not in known:
                known[byte] = [n if byte >> at & 1 else -n for at, n in enumerate(literals) if n]
            assumptions += known[byte]
        return assumptions + self._after


class _AtOnce(_ByBytes):
    options = Walks.options[:2]
    switches = ("wish_closed", "wish_source", "wish_acted")

    def __init__(self, size: int, text: str) -> None:
        super().__init__(size, text, ["at_once"])
        self._after += self.literals("now", 0).values()


class _AnySmallGraph(_ByBytes):
    def __init__(self, size: int) -> None:
        super().__init__(size, "", ["small_graphs"])
        self._pairs = [self.literals(kind, 2) for kind in ("edge", "confounded")]
        self._edges: tuple[Pairs, ...] = ()

    def draw(self, edges: tuple[Pairs, Pairs]) -> None:
        """The edges are assumed first, since absent ones cut the solver's work short."""
        if edges is not self._edges:
            self._edges, self._before = edges, []
            kinds = set(edges[0]), {(min(pair), max(pair)) for pair in edges[1]}
            for pairs, present in zip(self._pairs, kinds, strict=True):
                self._before += [one if pair in present else -one for pair, one in pairs.items()]


_SEEN = Counter[int]()
_SHELF: defaultdict[int, list[_AnySmallGraph]] = defaultdict(list)
