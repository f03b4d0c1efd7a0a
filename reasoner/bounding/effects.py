"""What the selected rows say of a law under actions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from reasoner.bounding.cells import JointCells
from reasoner.bounding.diagram import NameSet
from reasoner.bounding.kernel import Kernel
from reasoner.bounding.program import Summands
from reasoner.bounding.selection import SelectedConstraints
from reasoner.bounding.targets import Target
from reasoner.data.arrays import Array
from reasoner.values.cached import cached_property


class EffectConstraints(SelectedConstraints):
    def _ask(self, targets: Sequence[Target]) -> None:
        """A node may share a hidden cause with selection, and reach it only through others.

        With those set, it can be summed out, and its parents' tables show (Verma and Pearl 1990).
        """
        super()._ask(targets)
        diagram, selected = self._diagram, self._diagram.selected
        causes = frozenset(diagram.scope(selected))
        partners = self._districts(selected, self._before_selection) - causes
        later = self._before_selection - partners - selected
        between = {node for node in later if partners.intersection(diagram.parents[node])}
        key = diagram.query_nodes(selected, between), selected
        if between and key not in self._asked:
            inner = self._query_kernel(*key)
            for outer in self._asked.values():
                self._nest(inner, outer)

    def _nest(self, inner: Kernel, outer: Kernel) -> None:
        """Among the selected rows, setting more nodes only takes their districts' factors out."""
        if inner.nodes < outer.nodes < self._shown.nodes and inner.selected == outer.selected:
            cells, each = outer.cells, outer.each(outer.cells)
            left_out = self._districts(outer.nodes - inner.nodes, outer.nodes)
            self._ratio(each, inner.each(cells), cells, inner.settings | outer.settings, left_out)

    def _query_kernel(self, nodes: NameSet, selected: NameSet) -> Kernel:
        if not selected or self._is_shown(nodes, selected):
            return super()._query_kernel(nodes, selected)
        diagram, kernel = self._diagram, self._kernel(nodes, selected)
        self._link(self._kernel(nodes), self._population)
        self._condition(kernel, self._kernel(nodes))
        others, scope = diagram.selected - selected, frozenset(diagram.scope(nodes))
        if not others:
            self._unselect(kernel, diagram.ancestors(selected, nodes), selected)
        if not others & scope:
            margin = diagram.ancestors(scope | others, diagram.nodes)
            wider = self._kernel(margin - others - (scope - nodes), selected)
            self._equate(kernel, wider, nodes)
            self._proportion(wider, margin)
            cells, shown = self._margin(self._shown, margin)
            self._undo(shown, wider.at(cells), cells, scope - nodes, selected, margin)
            self._localise(wider)
            # Actions that do not reach the conditions act within the rows that meet them.
            if scope > nodes and selected.isdisjoint(diagram.descendants(scope - nodes, margin)):
                natural = self._kernel(margin - others, selected)
                self._link(kernel, natural)
                self._proportion(natural, margin)
            if others == diagram.selected and len(others) > 1:
                self._unselect(self._shown, margin, selected)
        return kernel

    def _unselect(self, kernel: Kernel, margin: NameSet, given: NameSet) -> None:
        """The weights that undo selection keep their size where it fades, or a condition does."""
        selected = self._diagram.selected
        if not self._weights or self._districts(selected, margin) != selected:
            return
        everyone = self._kernel(margin - selected, given - selected)
        fixed = kernel.settings | everyone.selected
        cells, sums = self._margin(kernel, margin)
        law = self._builder.sums(sums, cells.size)
        for weights in self._weights:
            if weights.cells.levels.keys() - fixed:
                law = self._builder.times(weights.at(cells), law)
        self._ratio(Summands(np.arange(cells.size), law), everyone.each(cells), cells, fixed)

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
                fades = kept and node in self._tilts
                table = self._column(node) if fades else self._table(node, district)
                entries = table[cells.index(diagram.parents[node]), cells.codes[node]]
                law = self._builder.times(entries, law)
                left_out -= {node}
        # The actions change how many are kept.
        self._ratio(
            shown,
            Summands(each, law),
            cells,
            actions | kept - diagram.selected if kept else (),
            self._districts(left_out, margin),
        )

    @cached_property
    def _columns(self) -> dict[tuple[str, NameSet], Array]:
        return {}

    def _column(self, node: str, apart: NameSet = frozenset()) -> Array:
        """A node's table, in which each value's chances are divided by their sum.

        Selection may let them fade together, but the data still hold these shares. Rows that differ
        in the parents `apart` have sums of their own.
        """
        diagram, builder, parents = self._diagram, self._builder, self._diagram.parents[node]
        if (node, apart) not in self._columns:
            table, tilt = self._table(node, frozenset({node})), self._tilts[node]
            groups, firsts = diagram.grid([*parents, node]).groups([*apart, node])
            columns, each = builder.variables(table.size), np.arange(table.size)
            builder.total(Summands(groups, columns), np.ones(len(firsts)))
            builder.allow_as_shares(columns)
            part = Summands(each, table.ravel(), len(firsts) / table.size)
            sums = builder.sums(part._replace(rows=groups), len(firsts))
            builder.shares(columns, part, Summands(each, sums[groups]))
            self._columns[node, apart] = columns.reshape(table.shape)
            own = diagram.grid(diagram.ordered({*parents, *tilt.causes}))
            rest = [name for name in own.levels if name != node]
            after = Summands(tilt.after.cells.index(rest), tilt.after.variables)
            wholes = builder.sums(after, diagram.size(rest))[own.index(rest)]
            parts = builder.times(columns[own.index([*parents, node])], wholes)
            before = Summands(tilt.before.cells.index(own.levels), tilt.before.variables)
            self._ratio(before, Summands(np.arange(own.size), parts), own, tilt.causes | apart)
        return self._columns[node, apart]
