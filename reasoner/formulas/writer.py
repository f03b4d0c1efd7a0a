"""Turn a layout into a formula: order, stars, primes, and names for long parts that repeat."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import count

from reasoner.formulas.layout import Block, Conditional, Item, Layout
from reasoner.formulas.names import Names
from reasoner.formulas.normal import Added, Pinned
from reasoner.values.expression import (
    Call,
    Definition,
    Expression,
    Formula,
    Number,
    Probability,
    Product,
    Quotient,
    Sum,
    Variable,
)

# A part that repeats gets a name once it holds this many factors.
_LONG = 4
# So does one with this many levels inside it, which no reader or parser should have to follow.
_DEEP = 6

# The primes that each visible name carries.
Scope = dict[str, int]


def write(layout: Layout, query: Iterable[str], names: Names) -> Formula:
    """The formula of a layout. No bound variable shadows a free one, or one of the query."""
    return _Writer(names).formula(layout, query)


def _items(*layouts: Layout) -> Iterator[Item]:
    for layout in layouts:
        yield from layout.above
        yield from layout.below


def _blocks_to_name(layout: Layout) -> list[Block]:
    """The blocks that become definitions, each after those that it holds."""
    uses: Counter[Block] = Counter()
    pending = [layout]
    while pending:
        for item in _items(pending.pop()):
            if isinstance(item, Block):
                uses[item] += 1
                if uses[item] == 1:
                    pending += item.parts
    named = []
    sizes: dict[Item, int] = {}
    depths: dict[Item, int] = {}
    for block in sorted(uses, key=lambda block: block.source.depth):
        size = sum(sizes.get(item, 1) for item in _items(*block.parts))
        depth = 1 + max((depths.get(item, 0) for item in _items(*block.parts)), default=0)
        if (uses[block] > 1 and size >= _LONG) or depth >= _DEEP:
            named.append(block)
        else:
            sizes[block], depths[block] = size + 1, depth
    return named


def _free(*layouts: Layout) -> set[Variable]:
    free: set[Variable] = set()
    for item in _items(*layouts):
        if isinstance(item, Conditional):
            free |= item.whole
        elif isinstance(item, Block):
            free |= item.source.free
        elif isinstance(item, Pinned):
            free.add(item.variable)
    return {variable for variable in free if variable.value is None}


def _generations(items: list[Item]) -> dict[Item, int]:
    """Number the conditionals so that each exceeds those whose outcomes it is given."""
    generations: dict[Item, int] = {}
    waiting = {
        item: {variable for variable in item.whole - item.given if variable.value is None}
        for item in items
        if isinstance(item, Conditional)
    }
    generation = 1
    while waiting:
        outcomes = set().union(*waiting.values())
        # Terms that are given one another's outcomes go together.
        for term in [term for term in waiting if outcomes.isdisjoint(term.given)] or list(waiting):
            generations[term] = generation if term.given else 0
            del waiting[term]
        generation += 1
    return generations


class _Writer:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._definitions: dict[Block, Definition] = {}
        self._mentioned: set[Variable] = set()

    def formula(self, layout: Layout, query: Iterable[str]) -> Formula:
        labels = (f"w{number}" for number in count(1) if not self._names.is_taken(f"w{number}"))
        for block in _blocks_to_name(layout):
            free = self._names.ordered(v for v in block.source.free if v.value is None)
            body = self._block(block, {variable.name: 0 for variable in free})
            self._definitions[block] = Definition(next(labels), tuple(free), body)
        scope = dict.fromkeys([*query, *(variable.name for variable in _free(layout))], 0)
        body = self._layout(layout, scope)
        columns = self._names.columns(variable.name for variable in self._mentioned)
        return Formula(body, tuple(self._definitions.values()), columns)

    def _layout(self, layout: Layout, scope: Scope) -> Expression:
        # Conditionals run from the last effect back to the first cause; weights run by name.
        above = self._product(layout.above, scope, _generations(layout.above))
        if not layout.below:
            return above
        return Quotient(above, self._product(layout.below, scope, {}))

    def _rank(self, item: Item, generation: int) -> tuple[object, ...]:
        if isinstance(item, Conditional):
            return (1, -generation, sorted(map(self._names.rank, item.whole - item.given)))
        return (2,) if isinstance(item, Block) else (0,)

    def _product(self, items: list[Item], scope: Scope, generations: dict[Item, int]) -> Expression:
        ordered = sorted(items, key=lambda item: self._rank(item, generations.get(item, 0)))
        factors = tuple(self._item(item, scope) for item in ordered)
        if len(factors) == 1:
            return factors[0]
        return Product(factors) if factors else Number(Fraction(1))

    def _item(self, item: Item, scope: Scope) -> Expression:
        if isinstance(item, Conditional):
            outcomes = self._mentions(item.whole - item.given, scope)
            return Probability(outcomes, self._mentions(item.given, scope))
        if isinstance(item, Pinned):
            (variable,) = self._mentions([item.variable], scope)
            return Probability((variable,), (Variable(variable.name, value=item.value),))
        if isinstance(item, Fraction):
            return Number(item)
        if definition := self._definitions.get(item):
            arguments = (Variable(name, scope[name]) for name, *_ in definition.parameters)
            return Call(definition.name, tuple(arguments))
        return self._block(item, scope)

    def _block(self, block: Block, scope: Scope) -> Expression:
        if isinstance(block.source, Added):
            return block.source.operator(*(self._layout(part, scope) for part in block.parts))
        self._mentioned |= block.source.bound
        bound = {
            name: scope.get(name, -1) + 1 for name, *_ in self._names.ordered(block.source.bound)
        }
        body = self._layout(block.parts[0], scope | bound)
        return Sum(tuple(Variable(*item) for item in bound.items()), body) if bound else body

    def _mentions(self, variables: Iterable[Variable], scope: Scope) -> tuple[Variable, ...]:
        ordered = self._names.ordered(variables)
        self._mentioned.update(ordered)
        return tuple(
            Variable(name, scope[name] if value is None else 0, self._names.is_partial(name), value)
            for name, _, _, value in ordered
        )
