"""What the selected rows say of a law under actions."""

from __future__ import annotations

import numpy as np

from reasoner.bounding.cells import JointCells
from reasoner.bounding.diagram import NameSet
from reasoner.bounding.kernel import Kernel
from reasoner.bounding.program import Summands
from reasoner.bounding.selection import SelectedConstraints
from reasoner.data.arrays import Array
from reasoner.values.cached import cached_property


class EffectConstraints(SelectedConstraints):
    def _query_kernel(self, nodes: NameSet, selected: NameSet) -> Kernel:
        if not selected or self._is_shown(nodes, selected):
            return super()._query_kernel(nodes, selected)
        diagram, kernel = self._diagram, self._kernel(nodes, selected)
        self._link(self._kernel(nodes), self._population)
        self._condition(kernel, self._kernel(nodes))
        others, scope = diagram.selected - selected, frozenset(diagram.scope(nodes))
        if not others & scope:
            margin = diagram.ancestors(scope | others, diagram.nodes)
            wider = self._kernel(margin - others - (scope - nodes), selected)
            self._equate(kernel, wider, nodes)
            self._proportion(wider, margin)
            cells, shown = self._margin(self._shown, margin)
            self._undo(shown, wider.at(cells), cells, scope - nodes, selected, margin)
            self._localise(wider)
        return kernel

    def _undo(
        self,
        shown: Summands,
        law: Array,
        cells: JointCells,
        actions: NameSet,
        kept: NameSet,
        margin: NameSet,
    ) -> None:
        """Times the actions' own tables, a law under actions is one that the selected rows show."""
        diagram, each = self._diagram, np.arange(cells.size)
        left_out = diagram.selected - kept | actions
        for node in diagram.ordered(actions):
            if (district := diagram.district(node, margin)) == {node}:
                rows, values = cells.index(diagram.parents[node]), cells.codes[node]
                if kept and node in self._tilts:
                    entries = self._column(node, values, cells)
                else:
                    entries = self._table(node, district)[rows, values]
                law = self._builder.times(entries, law)
                left_out -= {node}
        # The actions change how many are kept.
        self._ratio(
            shown,
            Summands(each, law),
            cells,
            actions if kept else (),
            self._districts(left_out, margin),
        )

    @cached_property
    def _columns(self) -> dict[str, Array]:
        return {}

    def _column(self, node: str, values: Array | int, cells: JointCells) -> Array:
        """The chance of a node's value given each cell's parents, over the sum for all parents.

        Selection may let a value's chances fade together, but the data still hold these shares.
        """
        diagram, builder, parents = self._diagram, self._builder, self._diagram.parents[node]
        if node not in self._columns:
            table, tilt = self._table(node, frozenset({node})).T, self._tilts[node]
            columns = self._columns[node] = builder.table(*table.shape)
            each, weight = np.arange(table.size), 1 / table.shape[1]
            levels = each // table.shape[1]
            sums = builder.sums(Summands(levels, table.ravel(), weight), len(table))
            part = Summands(each, table.ravel(), weight)
            builder.shares(columns.ravel(), part, Summands(each, sums[levels]))
            own = diagram.grid(diagram.ordered({*parents, *tilt.causes}))
            rest = [name for name in own.levels if name != node]
            after = Summands(tilt.after.cells.index(rest), tilt.after.variables)
            wholes = builder.sums(after, diagram.size(rest))[own.index(rest)]
            parts = builder.times(columns[own.codes[node], own.index(parents)], wholes)
            before = Summands(tilt.before.cells.index(own.levels), tilt.before.variables)
            self._ratio(before, Summands(np.arange(own.size), parts), own, tilt.causes)
        return np.asarray(self._columns[node][values, cells.index(parents)])
