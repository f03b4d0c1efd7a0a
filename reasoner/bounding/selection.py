"""What the selected rows say of the population that they came from.

Selection may be as rare as one likes, and the population may all but lack rows that the data show.
Each tie here still says something in those limits, where a plain product says only 0 = 0.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from reasoner.bounding.cells import JointCells
from reasoner.bounding.constraints import Constraints, KernelKey
from reasoner.bounding.diagram import NameSet
from reasoner.bounding.kernel import Kernel
from reasoner.bounding.law import selected_rows
from reasoner.bounding.program import ONE, Summands
from reasoner.bounding.targets import MeanScore, Target
from reasoner.data.arrays import Array


class Tilt(NamedTuple):
    """A law before and after the weights that show a node's table, and what those depend on."""

    before: Kernel
    after: Kernel
    causes: NameSet


class SelectedConstraints(Constraints):
    def _ask(self, targets: Sequence[Target]) -> None:
        diagram, before = self._diagram, self._before_selection
        selected = diagram.selected
        last = frozenset(s for s in selected if diagram.descendants([s], before) == {s})
        plain = last == selected and all(map(self._is_plain, last))
        self._tilts: dict[str, Tilt] = {}
        self._population, weights = self._kernel(before - last), self._undo_selection()
        # If each selection is plain, their product is in proportion to the inverse of its chance.
        self._weights = weights if plain else []
        self._proportion(self._population, before)
        for selection in filter(self._is_plain, diagram.ordered(last)):
            self._limit(selection, weights)
        asked = (nodes for nodes, kept in self._keys.values() if not self._is_shown(nodes, kept))
        if not plain or any(selected & nodes for nodes in asked):
            earlier, self._population = self._population, self._kernel(before)
            self._link(earlier, self._population)
            self._condition(self._shown, self._population)
            self._scale()
        self._localise(self._shown)
        self._level()
        super()._ask(targets)

    def _key(self, mean: MeanScore) -> KernelKey:
        """A condition that selection bears on may fade, so the kernel is conditioned on it."""
        diagram, (nodes, kept) = self._diagram, super()._key(mean)
        if self._is_shown(nodes, kept):
            return nodes, kept
        near = diagram.scope(self._districts(diagram.selected, diagram.nodes))
        gates = diagram.selected.union(diagram.missing.values(), *diagram.dropout)
        return nodes, kept.union(mean.held.keys() & set(near) - gates)

    def _is_shown(self, nodes: NameSet, selected: NameSet) -> bool:
        return selected == self._diagram.selected and self._before_selection <= nodes

    def _condition(self, kernel: Kernel, everyone: Kernel) -> None:
        """Its cells, times the chance of its conditions, are those of the law without them."""
        cells, sums = self._margin(kernel, everyone.nodes)
        even = kernel.selected - self._diagram.selected
        numbers, examples = cells.groups(kernel.settings | even)
        chances = self._builder.table(len(examples), 2)[numbers, 1]
        sums = sums._replace(weights=self._diagram.size(even))
        self._builder.shares(chances, everyone.each(cells), sums)

    def _proportion(self, kernel: Kernel, margin: NameSet) -> None:
        """Tie a kernel to a margin of the selected rows, of whose nodes it leaves some out."""
        cells, shown = self._margin(self._shown, margin)
        left_out = self._districts(margin - kernel.nodes, margin)
        even = kernel.selected - self._diagram.selected
        self._ratio(shown, kernel.each(cells), cells, even, left_out)

    def _ratio(
        self,
        shown: Summands,
        law: Summands,
        cells: JointCells,
        causes: Collection[str],
        districts: NameSet = frozenset(),
    ) -> None:
        """One law over another depends only on these causes, and on the scope of these nodes."""
        diagram = self._diagram
        rows = diagram.grid(
            diagram.ordered({*causes, *diagram.scope(districts)} - diagram.selected)
        )
        # The odds in this table are that ratio.
        table = self._builder.table(rows.size, 2)
        halves = [terms._replace(weights=0.5) for terms in (shown, law)]
        self._builder.shares(table[cells.index(rows.levels), 1], halves[0], *halves)
        if len(districts) == 1 and not causes and self._is_plain(min(districts)):
            self._builder.limit_odds(table, *diagram.compared(min(districts), rows))

    def _districts(self, nodes: NameSet, margin: NameSet) -> NameSet:
        """The selected rows over a law that leaves nodes out depend on those nodes' districts."""
        return frozenset().union(*(self._diagram.district(node, margin) for node in nodes))

    def _is_plain(self, node: str) -> bool:
        """Whether it is a selection with no hidden cause, which no other selection affects."""
        diagram = self._diagram
        alone = diagram.district(node, self._before_selection) == {node}
        return alone and diagram.selected.intersection(diagram.scope([node])) == {node}

    def _localise(self, kernel: Kernel) -> None:
        """An ancestor of selection depends on its neighbours alone."""
        diagram = self._diagram
        before = diagram.ancestors(kernel.selected, kernel.nodes)
        scopes = [diagram.scope(district) for district in diagram.districts(before)]
        for node in diagram.ordered(before - kernel.selected):
            near = frozenset().union(*(scope for scope in scopes if node in scope))
            self._depend(kernel, before, node, near)

    def _depend(self, kernel: Kernel, margin: NameSet, node: str, near: NameSet) -> None:
        """Given the rest of a margin, a node depends on these nodes alone."""
        diagram, levels = self._diagram, self._diagram.levels[node]
        if set(diagram.scope(margin)) - kernel.selected - near:
            table = self._builder.table(diagram.size(near) // levels, levels)
            self._share_out(kernel, margin, node, diagram.ordered(near), table)

    def _scale(self) -> None:
        """Where no mean can tell, a selection is made as common as can be: sure at some parents.

        With one hidden cause it is so at each of its levels, whose chances make up for it.
        """
        diagram = self._diagram
        for node in diagram.ordered(diagram.selected):
            causes = [children for children in diagram.causes.values() if node in children]
            unseen = all(
                node in kept or nodes.isdisjoint({node}.union(*causes))
                for nodes, kept in self._keys.values()
            )
            if unseen and len(causes) <= 1 and not diagram.limited(node):
                kernel = self._kernel(frozenset({node}))
                kept = kernel.variables[selected_rows(kernel.cells, kernel.nodes)]
                terms = np.r_[ONE, kept]
                self._builder.at_most.add(1, Summands(0 * terms, terms, 2 * (terms == ONE) - 1))

    def _level(self) -> None:
        """A node's values are made equally common, where selection can make up for it unseen.

        No mean changes, and branching need not rule out populations in which a value fades.
        """
        diagram, keys = self._diagram, self._keys.values()
        # Among the selected rows, only an action's table can tell.
        asked = (
            set(diagram.scope(nodes)) - nodes if diagram.selected <= kept else nodes
            for nodes, kept in keys
        )
        free = diagram.nodes.difference(*asked, *diagram.dropout, (n for _, n in diagram.gamma))
        scopes = [set(diagram.parents[node]) for node in diagram.ordered(free & diagram.selected)]
        free = free.difference(diagram.selected, *diagram.causes.values())

        def absorbed(nodes: tuple[str, ...]) -> bool:
            """Whether the free tables can make up for any weight on these nodes."""
            if any(scope.issuperset(nodes) for scope in [*scopes, set()]):
                return True
            parents = diagram.parents[nodes[-1]]
            return nodes[-1] in free and set(nodes[:-1]) <= set(parents) and absorbed(parents)

        for node in diagram.ordered(free):
            parents = diagram.parents[node]
            shared = [scope.intersection(parents) for scope in scopes if node in scope]
            if shared and absorbed(parents):
                table = self._table(node, frozenset({node})).ravel()
                self._even(table, node, parents, max(shared, key=len))

    def _even(self, table: Array, node: str, causes: Sequence[str], apart: Collection[str]) -> None:
        """At each value of the causes `apart`, a table's rows favour no value on average."""
        groups, firsts = self._diagram.grid([*causes, node]).groups({*apart, node})
        self._builder.tie(table)
        total = table.size / self._diagram.levels[node] / len(firsts)
        self._builder.total(Summands(groups, table), np.full(len(firsts), total))

    def _undo_selection(self) -> list[Kernel]:
        """Weighted by the inverse chances of selection, the selected rows show each table.

        The last node comes first, and a weight enters one node at a time. So each row of a table
        stays tied to the data, even where the population all but lacks it.
        """
        diagram, law, weights = self._diagram, self._shown, []
        order = diagram.ordered(self._before_selection)
        margins = {node: frozenset(order[: place + 1]) for place, node in enumerate(order)}
        districts = {node: diagram.district(node, margins[node]) for node in order}
        scopes = [diagram.scope(districts[node]) for node in diagram.ordered(diagram.selected)]
        for node in reversed([node for node in order if node not in diagram.selected]):
            margin, family = margins[node], diagram.scope(districts[node])
            parts = dict.fromkeys(margin.intersection(scope) for scope in scopes if node in scope)
            if parts:
                # A weight of 0 would hide this.
                self._depend(law, margin, node, frozenset(family).union(*parts))
            # Two weights that pull opposite ways would leave no rows. So the wider serves for
            # both, or else the first takes over what they have in common.
            before, widest = law, [part for part in parts if not any(part < its for its in parts)]
            for place, part in enumerate(widest):
                cells, levels = diagram.grid(diagram.ordered(part)), diagram.levels[node]
                table = self._builder.table(cells.size // levels, levels).ravel()
                if place:
                    self._even(table, node, diagram.ordered(part - {node}), part & widest[0])
                weights.append(Kernel(frozenset({node}), cells, table))
                law = self._weighted(law, margin, weights[-1])
            self._share_out(law, margin, node, family, self._table(node, districts[node]))
            if parts and len(districts[node]) == 1:
                self._tilts[node] = Tilt(before, law, frozenset().union(*parts))
        return weights

    def _weighted(self, law: Kernel, margin: NameSet, weights: Kernel) -> Kernel:
        """A margin of a law, times weights."""
        numbers, examples = law.cells.groups(self._diagram.ordered(margin))
        cells, variables = law.cells.take(examples), self._builder.variables(len(examples))
        part = Summands(np.arange(cells.size), variables)
        self._builder.shares(weights.at(cells), part, Summands(numbers, law.variables))
        return law._replace(cells=cells, variables=variables)

    def _limit(self, selection: str, weights: list[Kernel]) -> None:
        """A gamma limits the weights as it does the odds. Those of earlier causes cancel."""
        diagram, builder = self._diagram, self._builder
        cells, waiting = diagram.grid(diagram.parents[selection]), set(diagram.limited(selection))
        (one, other, gamma), product = diagram.compared(selection, cells), np.full(cells.size, ONE)
        shared = diagram.scope(
            self._districts(diagram.selected - {selection}, self._before_selection)
        )
        for own in (its for its in weights if its.nodes <= cells.levels.keys()):
            # The weight of a cause that two selections share may stand for both.
            if not waiting or own.nodes.intersection(shared):
                break
            (node,), product = own.nodes, builder.times(own.at(cells), product)
            pairs = np.flatnonzero(cells.codes[node][one] != cells.codes[node][other])
            rows = np.arange(len(pairs))
            most = Summands(rows, product[other[pairs]], -gamma[pairs])
            builder.at_most.add(len(rows), Summands(rows, product[one[pairs]]), most)
            waiting -= own.nodes
