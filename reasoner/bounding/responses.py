"""The law of a district, as a linear function of the chances of its nodes' responses.

A response is a node's value at each value of its parents (Balke and Pearl 1997). One node, the
centre, needs none: it has a table given the responses of the rest. Nor need a response range over
parents that the centre shares, as the chances may simply differ between their values. This is
exact when every hidden cause reaches the centre and no other node has two; else it allows more.
So does counting further parents as shared, which is done where the responses would be too many.
"""

from __future__ import annotations

from collections.abc import Callable
from math import inf, log2, prod

import numpy as np

from reasoner.bounding.arms import Arm, arms_of
from reasoner.bounding.cells import JointCells
from reasoner.bounding.diagram import Diagram, NameSet
from reasoner.bounding.kernel import Kernel
from reasoner.bounding.program import Builder, Summands
from reasoner.data.arrays import Array

# Up to this many combinations, the solver holds the responses themselves independent.
_FEW_RESPONSES = 256
# Several hidden causes seldom leave a linear program, and more variables are too many to branch on.
_MOST_CHAINED = 2**10
# A witness is not read off where one table would have more entries than this.
_MOST_ENTRIES = 2**14


class Responses:
    def __init__(self, diagram: Diagram, centre: str, arms: list[Arm], builder: Builder) -> None:
        self._diagram, self._centre, self._arms = diagram, centre, arms
        self._settings = _settings(diagram, centre, arms)
        self._names = [f"\n{place}" for place in range(len(self._arms))]
        self._responses = JointCells.grid(
            {name: arm.kinds.size for name, arm in zip(self._names, arms, strict=True)}
        )
        self._rows = rows = diagram.grid(self._settings).cross(self._responses)
        levels = diagram.levels[centre]
        self._joint = builder.variables(rows.size * levels).reshape(-1, levels)
        self._margins = [self._margin(place, builder) for place in range(len(self._arms))]
        if diagram.limited(centre):
            builder.limit_odds(self._joint, *diagram.compared(centre, rows))

    @staticmethod
    def of(diagram: Diagram, district: NameSet, most: int, builder: Builder) -> Responses | None:
        """With the best centre, or None if that takes more than this many variables."""
        if not most:
            return None
        several = sum(children <= district for children in diagram.causes.values()) > 1
        room = log2(min(most, _MOST_CHAINED) if several else most)

        def bits(centre: str, arms: list[Arm]) -> float:
            settings = diagram.size([centre, *_settings(diagram, centre, arms)])
            return log2(settings) + sum(arm.bits for arm in arms)

        def fitted(centre: str) -> tuple[tuple[bool, int, int, float], str, list[Arm]]:
            fixed = set(diagram.parents[centre])
            outside = [n for n in diagram.scope(district) if n not in district | fixed]
            for count in range(len(outside) + 1):
                arms = arms_of(diagram, district, centre, outside[:count])
                if bits(centre, arms) <= room:
                    break
            reaching = sum(centre in children for children in diagram.causes.values())
            return (not diagram.limited(centre), -reaching, count, bits(centre, arms)), centre, arms

        small = [its for its in map(fitted, diagram.ordered(district)) if its[0][-1] <= room]
        return Responses(diagram, *min(small)[1:], builder) if small else None

    def law(self, nodes: NameSet, cells: JointCells) -> Summands:
        """The chance of each cell, when all but these nodes of the district are set."""
        diagram, centre, count = self._diagram, self._centre, self._responses.size
        # Parents that these nodes lack make no difference, so any value serves.
        unset = dict.fromkeys(diagram.levels, np.zeros(cells.size, int))
        cells = JointCells(diagram.levels, unset | dict(cells.codes), cells.size)
        agrees = np.ones((cells.size, count), bool)
        for arm, name in zip(self._arms, self._names, strict=True):
            agrees &= arm.agrees(nodes, cells)[:, self._responses.codes[name]]
        rows, responses = np.nonzero(agrees)
        joint = self._joint[cells.index(self._settings)[rows] * count + responses]
        if centre in nodes:
            return Summands(rows, joint[np.arange(len(rows)), cells.codes[centre][rows]])
        return Summands(np.repeat(rows, joint.shape[1]), joint.ravel())

    def tables(self, solution: Array) -> dict[str, Array]:
        """The tables of the district and its hidden causes, or none where this is not exact."""
        diagram, centre = self._diagram, self._centre
        if any(arm.extra for arm in self._arms):
            return {}
        named = {children: cause for cause, children in diagram.causes.items()}
        causes = [named.get(frozenset({centre, *arm.nodes}), "") for arm in self._arms]
        coupled = [_coupled(solution[margin]) for margin in self._margins]
        levels = {cause: len(chances) for cause, (chances, _) in zip(causes, coupled, strict=True)}
        widest = max(diagram.size(diagram.parents[node]) for node in self._nodes())
        reaching = sum(bool(children & self._nodes()) for children in named)
        if "" in causes or reaching > len(causes) or widest * prod(levels.values()) > _MOST_ENTRIES:
            return {}
        tables = {cause: chances for cause, (chances, _) in zip(causes, coupled, strict=True)}

        def rows_of(node: str) -> JointCells:
            hidden = {c: levels[c] for c, children in diagram.causes.items() if node in children}
            return diagram.grid(diagram.parents[node]).cross(JointCells.grid(hidden))

        def response(place: int, rows: JointCells) -> Array:
            chosen = coupled[place][1]
            return np.asarray(
                chosen[rows.index(self._arms[place].shared), rows.codes[causes[place]]]
            )

        for place, arm in enumerate(self._arms):
            for node in arm.nodes:
                rows = rows_of(node)
                values = arm.values(node)[rows.index(arm.own[node]), response(place, rows)]
                tables[node] = np.eye(diagram.levels[node])[values]
        rows = rows_of(centre)
        codes = {name: response(place, rows) for place, name in enumerate(self._names)}
        rows = JointCells(self._rows.levels, {**rows.codes, **codes}, rows.size)
        tables[centre] = solution[self._joint[rows.index(self._rows.levels)]]
        return tables

    def _nodes(self) -> NameSet:
        return frozenset({self._centre}).union(*(arm.nodes for arm in self._arms))

    def _margin(self, place: int, builder: Builder) -> Array:
        """The chances of an arm's responses, at each value of its shared parents."""
        shared, count = self._arms[place].shared, self._arms[place].kinds.size
        margin = builder.table(self._diagram.size(shared), count)
        builder.tie(margin.ravel())
        rows, name = self._rows, self._names[place]
        numbers, examples = rows.groups([*self._settings, name])
        chances = margin.ravel()[rows.index([*shared, name])[examples]]
        builder.zero.add(
            len(examples), self._summed(numbers), Summands(np.arange(len(examples)), chances, -1)
        )
        # What only this arm depends on leaves the law of the rest as it is.
        others = (arm.shared for arm in self._arms if arm is not self._arms[place])
        if alone := set(shared).difference(self._diagram.parents[self._centre], *others):
            numbers, examples = rows.groups(rows.levels.keys() - {name})
            rest = rows.take(examples).groups(rows.levels.keys() - alone - {name})[0]
            law = builder.variables((rest.max() + 1) * self._joint.shape[1])
            for own, its in zip(self._joint.T, law.reshape(self._joint.shape[1], -1), strict=True):
                same = Summands(np.arange(len(rest)), its[rest], -1)
                builder.zero.add(len(rest), Summands(numbers, own), same)
        return margin

    def _summed(self, numbers: Array) -> Summands:
        return Summands(np.repeat(numbers, self._joint.shape[1]), self._joint.ravel())

    def make_independent(self, kernels: Callable[[NameSet], Kernel], builder: Builder) -> None:
        """No hidden cause joins two arms."""
        if len(self._arms) < 2:
            return
        rows, diagram = self._rows, self._diagram
        shared = diagram.ordered({parent for arm in self._arms for parent in arm.shared})
        numbers, examples = rows.groups([*shared, *self._names])
        each, cells = np.arange(len(examples)), rows.take(examples)
        together = builder.variables(cells.size)
        builder.zero.add(
            rows.size,
            self._summed(np.arange(rows.size)),
            Summands(np.arange(rows.size), together[numbers], -1),
        )
        for place, (arm, name) in enumerate(zip(self._arms, self._names, strict=True)):
            others = cells.groups([*shared, *(other for other in self._names if other != name)])[0]
            rest = builder.variables(others.max() + 1)
            builder.zero.add(
                len(rest), Summands(others, together), Summands(each[: len(rest)], rest, -1)
            )
            shares = self._margins[place].ravel()[cells.index([*arm.shared, name])]
            builder.shares(
                shares,
                Summands(each, together),
                Summands(each, rest[others]),
                needed=cells.size <= _FEW_RESPONSES,
            )
            # So is the arm's law, which has fewer cells, and which the data often show.
            kernel = kernels(frozenset(arm.nodes))
            agrees = kernel.cells.index(arm.shared)[:, None] == cells.index(arm.shared)
            agrees &= arm.agrees(kernel.nodes, kernel.cells)[:, cells.codes[name]]
            values, members = np.nonzero(agrees)
            pairs, numbers = np.unique(values * len(rest) + others[members], return_inverse=True)
            whole = Summands(np.arange(len(pairs)), rest[pairs % len(rest)])
            builder.allow_as_shares(kernel.variables)
            builder.shares(
                kernel.variables[pairs // len(rest)], Summands(numbers, together[members]), whole
            )

    def cut_off_far_nodes(self, builder: Builder) -> None:
        """Nodes with no hidden cause of the centre's respond independently of it and other arms."""
        rows, causes = self._rows, self._diagram.causes.values()
        near = frozenset().union(*(children for children in causes if self._centre in children))
        for arm, name, margin in zip(self._arms, self._names, self._margins, strict=True):
            kinds = arm.kinds
            far, firsts = kinds.groups(n for n in kinds.levels if n.rpartition("\n")[0] not in near)
            rest, examples = rows.groups(rows.levels.keys() - {name})
            count = len(firsts)
            if count == 1 or count * len(examples) > _FEW_RESPONSES:
                continue
            chances = builder.table(len(margin), count)
            builder.tie(chances.ravel())
            places = np.arange(chances.size).reshape(chances.shape)
            builder.zero.add(
                chances.size,
                Summands(places[:, far].ravel(), margin.ravel()),
                Summands(places.ravel(), chances.ravel(), -1),
            )
            shares = chances[rows.index(arm.shared)[examples]].ravel()
            each = rest[:, None] * count + np.arange(count)
            # The centre's first level follows from the others.
            for joint in self._joint.T[1:]:
                part = Summands(rest * count + far[rows.codes[name]], joint)
                builder.shares(shares, part, Summands(each.ravel(), joint.repeat(count)))


def _settings(diagram: Diagram, centre: str, arms: list[Arm]) -> tuple[str, ...]:
    """The nodes at each of whose values the centre and the responses have a law."""
    return diagram.ordered({*diagram.parents[centre], *(n for arm in arms for n in arm.shared)})


def _coupled(chances: Array) -> tuple[Array, Array]:
    """One hidden cause for many laws: its chances, and the response to each level under each law.

    >>> [part.tolist() for part in _coupled(np.array([[0.5, 0.5], [0.25, 0.75]]))]
    [[0.25, 0.25, 0.5], [[0, 0, 1], [0, 1, 1]]]
    """
    steps = np.cumsum(np.maximum(chances, 0), axis=1)
    ends = np.unique(np.r_[0, np.minimum(steps, 1).ravel().round(11), 1])
    steps[:, -1] = inf
    middles = (ends[1:] + ends[:-1]) / 2
    return np.diff(ends), np.array([np.searchsorted(row, middles) for row in steps])
