"""What a diagram and its recorded law say of the unseen cells of the full law.

The variables are the cells of kernels: the law of some nodes when their other parents are set
(Tian and Pearl 2002). The data are then linear constraints. Each node's table is the share that
its values take of a kernel's cells, and that ties the kernels to one another.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reasoner.bounding.cells import JointCells
from reasoner.bounding.diagram import Diagram, NameSet
from reasoner.bounding.kernel import Kernel
from reasoner.bounding.law import RecordedLaw, selected_rows
from reasoner.bounding.program import Builder, Summands
from reasoner.bounding.responses import Responses
from reasoner.bounding.targets import MeanScore, Target
from reasoner.data.arrays import Array

# The weight of the selected rows' law in the population that is read off a solution.
_TRACE = 1e-7
# Past this many terms, rows are summed over no pattern of indicators but the two extreme ones.
_MOST_SUMMED = 2**19
# A row of a table with less mass than the first never occurs, and the second is rounding.
_NEVER, _ROUNDING = 1e-13, 1e-11

# The nodes of a kernel, and those among them that it is conditioned on. A selection node is then 1,
# and each value of the others has the same share.
KernelKey = tuple[NameSet, NameSet]


class Detail(NamedTuple):
    """How much is said of nodes with hidden causes. Less is quicker, and often enough."""

    # The most variables that a district's responses may take. With none, a node only depends on
    # the earlier nodes of its district and their parents.
    responses: int
    # Whether responses with no hidden cause in common are held independent.
    independent: bool


class Constraints:
    def __init__(
        self,
        diagram: Diagram,
        law: RecordedLaw,
        chances: Array,
        targets: Sequence[Target],
        detail: Detail,
    ) -> None:
        """The rows of `law` have these chances, which may be fitted ones."""
        self._diagram, self._detail, self._builder = diagram, detail, Builder()
        self._kernels: dict[KernelKey, Kernel] = {}
        self._margins: dict[KernelKey, Kernel] = {}
        self._agreed: set[tuple[NameSet, NameSet, NameSet]] = set()
        self._tables: dict[tuple[str, NameSet], Array] = {}
        self._before_selection = diagram.ancestors(diagram.selected, diagram.nodes)
        self._responses = {
            district: Responses.of(diagram, district, detail.responses, self._builder)
            for district in diagram.districts(diagram.nodes)
            if len(district) > 1
        }
        for responses in filter(None, self._responses.values()) if detail.independent else ():
            responses.make_independent(self._kernel, self._builder)
            responses.cut_off_far_nodes(self._builder)
        # Setting a node may cut a chain of hidden causes, which leaves the pieces independent.
        for district in self._responses if detail.responses else ():
            for node in diagram.ordered(district):
                if len(diagram.districts(district - {node})) > 1:
                    self._kernel(district - {node})
        self._shown = self._population = self._kernel(diagram.nodes, diagram.selected)
        # Rare strata would drown in the solvers' tolerances, so all count alike but in a mean.
        self._strata = law.strata(diagram) * diagram.strata.size
        places = law.places(diagram, self._shown.cells)
        seen = places < law.rows.size
        chances = chances[:-1] / self._strata[self._stratum(law.rows)]
        self._builder.total(Summands(places[seen], self._shown.variables[seen]), chances)
        # What is left of each stratum falls on the kinds of row that the data lack.
        left = 1 / diagram.strata.size - np.bincount(self._stratum(law.rows), chances)
        unseen = Summands(self._stratum(self._shown.cells)[~seen], self._shown.variables[~seen])
        self._builder.total(unseen, np.where(left > _ROUNDING / diagram.strata.size, left, 0))
        self._keys = {mean: self._key(mean) for target in targets for mean in target.means}
        self._ask(targets)
        self.program = self._builder.program()

    def weights(self, mean: MeanScore) -> Array:
        """The numerator and the divisor of a mean, as rows of weights for the variables."""
        kernel, weights = self._asked[self._keys[mean]], np.zeros((2, self._builder.width))
        # An action on a node of the kernel is one that changes nothing.
        assert self._diagram.pooled.isdisjoint(mean.actions)
        actions = {name: its for name, its in mean.actions.items() if name not in kernel.nodes}
        weights[:, kernel.variables] = replace(mean, actions=actions).weights(kernel.cells)
        weights[:, kernel.variables] *= self._strata[self._stratum(kernel.cells)]
        return weights

    def rescaled(self, target: Target) -> dict[MeanScore, Array]:
        """As `weights`, for multiples of a ratio's means, where the means themselves may fade."""
        return {}

    @property
    def named(self) -> dict[object, Array]:
        """The variables of the tables and kernels, by keys that mean the same at any detail."""
        tables: dict[object, Array] = {key: its.ravel() for key, its in self._tables.items()}
        return tables | {key: kernel.variables for key, kernel in self._kernels.items()}

    def placed(self, cells: JointCells, chances: Array) -> tuple[Array, Array]:
        """The variables that hold a full law, and their values."""
        return self._shown.at(cells), chances / self._strata[self._stratum(cells)]

    def full_law(self, solution: Array) -> RecordedLaw:
        """The reverse of `placed`."""
        cells = self._shown.cells
        chances = (
            np.maximum(solution[self._shown.variables], 0) * self._strata[self._stratum(cells)]
        )
        return RecordedLaw(cells, np.r_[chances, 0])

    def tables(self, solution: Array) -> dict[str, Array]:
        """The tables that a solution suggests, with rows in any scale. Some may be left out."""
        diagram, shown, tables = self._diagram, self._shown, dict[str, Array]()
        solution = np.maximum(solution, 0)
        for responses in filter(None, self._responses.values()):
            tables |= responses.tables(solution)

        def counts(kernel: Kernel, names: Iterable[str]) -> Array:
            names = list(names)
            places = kernel.cells.index(names)
            return np.bincount(places, solution[kernel.variables], diagram.size(names))

        for node in diagram.nodes.difference(diagram.pooled, *self._responses):
            parents = diagram.parents[node]
            table = counts(shown, [*parents, node])
            if node in diagram.selected:
                chances = counts(shown, parents)
                chances /= counts(self._population, parents) + _TRACE * chances + 1e-300
                # Only rare selection lets the chances differ as much as the odds may.
                chances *= (1e-5 if diagram.limited(node) else 0.5) / chances.max()
                table = np.column_stack([1 - chances, chances])
            elif node in self._before_selection:
                table = _TRACE * table + counts(self._population, [*parents, node])
            table = table.reshape([diagram.levels[name] for name in (*parents, node)])
            # A row that never occurs copies those that a gamma compares it with, if any.
            compared = table.sum(tuple(map(parents.index, diagram.limited(node))), keepdims=True)
            table = np.where(table.sum(-1, keepdims=True) > _NEVER, table, compared)
            free = np.ones(table.shape)
            if node not in diagram.selected and not diagram.limited(node):
                free = solution[self._tables[node, frozenset({node})]].reshape(table.shape)
            tables[node] = np.where(table.sum(-1, keepdims=True) > _NEVER, table, free)
        return tables

    def _stratum(self, cells: JointCells) -> Array:
        return cells.groups(self._diagram.strata.levels)[0]

    def _key(self, mean: MeanScore) -> KernelKey:
        selected = self._diagram.selected.intersection(mean.given)
        nodes = self._diagram.query_nodes(mean.names, mean.actions)
        return nodes, frozenset(node for node in selected if not mean.given[node][0])

    def _ask(self, targets: Sequence[Target]) -> None:
        self._asked = {key: self._query_kernel(*key) for key in dict.fromkeys(self._keys.values())}

    def _query_kernel(self, nodes: NameSet, selected: NameSet) -> Kernel:
        natural = self._shown if selected else self._population
        if nodes <= natural.nodes and len(self._diagram.scope(nodes)) == len(nodes):
            return natural
        kernel = self._kernel(nodes, selected)
        self._link(kernel, natural)
        if not self._diagram.selected:
            self._undo_actions(kernel)
        return kernel

    def _undo_actions(self, kernel: Kernel) -> None:
        """The law is the kernel times the actions' own tables, where they have such tables.

        The tables that the two share say this too, but through far more products.
        """
        diagram, wider = self._diagram, self._population
        scope = diagram.scope(kernel.nodes)
        nodes = diagram.ancestors(scope, wider.nodes)
        for action in reversed([node for node in scope if node not in kernel.nodes]):
            district = diagram.district(action, nodes)
            if district & diagram.descendants([action], nodes) == {action}:
                cells, margin = self._margin(wider, nodes)
                causes = [name for name in diagram.scope(district) if name != action]
                shares = self._table(action, district)[cells.index(causes), cells.codes[action]]
                nodes -= {action}
                wider = self._kernel(nodes)
                self._builder.shares(shares, margin, wider.each(cells))
                self._link(kernel, wider)

    def _kernel(self, nodes: NameSet, selected: NameSet = frozenset()) -> Kernel:
        if (nodes, selected) in self._kernels:
            return self._kernels[nodes, selected]
        diagram = self._diagram
        cells = diagram.cells(nodes)
        cells = cells.take(selected_rows(cells, selected & diagram.selected))
        kernel = Kernel(nodes, cells, self._builder.variables(cells.size), selected)
        self._kernels[nodes, selected] = kernel
        # These nodes have no table here.
        given = diagram.ancestors(selected | diagram.pooled, nodes)
        self._agree(kernel, given)
        even = selected - diagram.selected
        numbers, examples = cells.groups(cells.levels.keys() - nodes | even)
        totals = np.full(len(examples), 1 / diagram.size(even))
        self._builder.total(Summands(numbers, kernel.variables), totals)
        order = diagram.ordered(nodes)
        for place, node in enumerate(order):
            if node not in given:
                margins = (
                    diagram.ancestors([node], nodes) | given,
                    given.union(order[: place + 1]),
                    nodes - diagram.descendants([node], nodes) | {node},
                )
                # The widest margin with the same district says all that the others do.
                for district, margin in {diagram.district(node, m): m for m in margins}.items():
                    self._factor(kernel, node, district, margin)
        for district in diagram.districts(nodes):
            if self._detail.responses and 1 < len(district) < len(nodes) and not district & given:
                self._split(kernel, district, diagram.ancestors(district, nodes) | given)
        for district, responses in self._responses.items():
            if nodes <= district and not selected:
                self._confound(kernel, district, responses)
        return kernel

    def _split(self, kernel: Kernel, district: NameSet, margin: NameSet) -> None:
        """A margin is a district's kernel times the rest's, which is linear if either is known."""
        cells, sums = self._margin(kernel, margin)
        own = self._kernel(district)
        if margin == district:
            self._agree(own, district)
            return
        rest = self._kernel(margin - district, kernel.selected)
        self._builder.allow_as_shares(own.variables)
        self._builder.shares(own.at(cells), sums, rest.each(cells))

    def _margin(self, kernel: Kernel, nodes: NameSet) -> tuple[JointCells, Summands]:
        """The cells of an ancestral set of a kernel's nodes, and the chance of each."""
        self._agree(kernel, nodes)
        scope = self._diagram.scope(nodes)
        kernel = kernel.take(self._at_first_levels(kernel, scope))
        numbers, examples = kernel.cells.groups(scope)
        return kernel.cells.take(examples), Summands(numbers, kernel.variables)

    def _confound(self, kernel: Kernel, district: NameSet, responses: Responses | None) -> None:
        if responses is not None:
            own = Summands(np.arange(kernel.cells.size), kernel.variables, -1)
            self._builder.zero.add(
                kernel.cells.size, responses.law(kernel.nodes, kernel.cells), own
            )
        elif kernel.nodes != district:
            self._link(kernel, self._kernel(district))

    def _table(self, node: str, district: NameSet) -> Array:
        """The law of a node, given the rest of a district in which it has no child."""
        if (node, district) not in self._tables:
            diagram, builder = self._diagram, self._builder
            rows = diagram.grid(name for name in diagram.scope(district) if name != node)
            table = self._tables[node, district] = builder.table(rows.size, diagram.levels[node])
            returned = table[diagram.dropped(node, rows), 0]
            builder.zero.add(len(returned), Summands(np.arange(len(returned)), returned))
            if len(district) == 1 and diagram.limited(node):
                builder.limit_odds(table, *diagram.compared(node, rows))
            if self._detail.responses and any(node in its for its in self._responses):
                self._kernel(district)
        return self._tables[node, district]

    def _factor(self, kernel: Kernel, node: str, district: NameSet, margin: NameSet) -> None:
        """Within an ancestral margin, a childless node depends on its district's scope alone."""
        table = self._table(node, district)
        self._agree(kernel, margin)
        self._agree(kernel, margin - {node})
        # Among its ancestors, splitting off the node's whole district says this too.
        diagram, split = self._diagram, self._detail.responses and len(district) > 1
        above = diagram.ancestors(diagram.district(node, kernel.nodes), kernel.nodes)
        split = split and margin <= above and not diagram.selected
        self._share_out(kernel, margin, node, self._diagram.scope(district), table, not split)

    def _share_out(
        self,
        kernel: Kernel,
        margin: NameSet,
        node: str,
        family: Iterable[str],
        table: Array,
        needed: bool = True,
    ) -> None:
        """The table is the node's law given the rest of a margin, of which only `family` counts."""
        diagram, scope = self._diagram, self._diagram.scope(margin)
        kernel = kernel.take(self._at_first_levels(kernel, scope))
        cells, causes = kernel.cells, [name for name in family if name != node]
        places, values = cells.index(causes), cells.codes[node]

        def state(members: Array, numbers: Array, needed: bool) -> None:
            shares = np.zeros((numbers.max() + 1, table.shape[1]), int)
            shares[numbers] = table[places[members]]
            whole = Summands(numbers, kernel.variables[members])
            for level in range(table.shape[1] == 2, table.shape[1]):
                chosen = values[members] == level
                part = Summands(numbers[chosen], whole.variables[chosen])
                self._builder.shares(shares[:, level], part, whole, needed=needed)

        state(np.arange(cells.size), cells.groups(n for n in scope if n != node)[0], needed)
        others = margin.difference(causes, [node])
        if others and len(cells.levels) == len(kernel.nodes):
            # Sums of those rows add nothing, but the data may show a sum and none of its terms.
            indicators = diagram.ordered(others.intersection(diagram.missing.values()))
            subsets = np.arange(2 ** len(indicators))
            subsets = subsets[[0, -1]] if cells.size * len(subsets) > _MOST_SUMMED else subsets
            members, recorded = np.nonzero(cells.index(indicators)[:, None] & subsets == 0)
            numbers = np.unique(places[members] * len(subsets) + recorded, return_inverse=True)[1]
            state(members, numbers, False)

    @staticmethod
    def _at_first_levels(kernel: Kernel, scope: Iterable[str]) -> Array:
        """The cells in which the set nodes outside a scope are at their first level."""
        idle = kernel.settings - set(scope)
        return np.flatnonzero(kernel.cells.index(idle) == 0)

    def _agree(self, kernel: Kernel, nodes: NameSet) -> None:
        """The margin of an ancestral set is the same in every kernel, whatever else is set."""
        if nodes and (kernel.nodes, kernel.selected, nodes) not in self._agreed:
            self._agreed.add((kernel.nodes, kernel.selected, nodes))
            self._equate(kernel, self._margins.setdefault((nodes, kernel.selected), kernel), nodes)

    def _equate(self, kernel: Kernel, other: Kernel, nodes: NameSet) -> None:
        scope = self._diagram.scope(nodes)
        idle = self._diagram.ordered(kernel.settings - set(scope))
        if other is kernel and not idle:
            return
        other = other.take(self._at_first_levels(other, scope))
        own, theirs, count = kernel.cells.match(other.cells, scope)
        copies = self._diagram.size(idle)
        repeated = (theirs[:, None] * copies + np.arange(copies)).ravel()
        self._builder.zero.add(
            count * copies,
            Summands(own * copies + kernel.cells.index(idle), kernel.variables),
            Summands(repeated, np.repeat(other.variables, copies), -1),
        )

    def _link(self, kernel: Kernel, wider: Kernel) -> None:
        """What setting more nodes leaves as it was."""
        changed = self._diagram.descendants(wider.nodes - kernel.nodes, wider.nodes)
        if same := (kernel.nodes & wider.nodes) - changed:
            self._equate(kernel, wider, same)
        if not kernel.nodes <= wider.nodes:
            return
        # Where the nodes took their set values anyway, setting them changes nothing.
        numbers, examples = wider.cells.groups(wider.settings.union(kernel.cells.levels))
        larger = Summands(np.arange(len(examples)), kernel.at(wider.cells.take(examples)), -1)
        self._builder.at_most.add(len(examples), Summands(numbers, wider.variables), larger)
