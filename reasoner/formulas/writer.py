"""Turn a layout into a formula: order, stars, primes, and names for long parts that repeat."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction

from reasoner.formulas.layout import Block, Conditional, Layout, Placed
from reasoner.formulas.names import Names
from reasoner.formulas.normal import Added, Joint, Piece, Pinned, mentions
from reasoner.formulas.numbered import NumberedParts
from reasoner.syntax.pieces import with_pieces
from reasoner.values.expression import (
    Call,
    Expression,
    Probability,
    Product,
    Quotient,
    Sum,
    Variable,
)
from reasoner.values.formula import Formula
from reasoner.values.formula_text import expression_text

# A part that repeats gets a name once it holds this many factors.
_LONG = 4
# So does one with this many levels inside it, which no reader or parser should have to follow.
_DEEP = 6

# The primes that each visible name carries.
PrimesInUse = dict[str, int]


def _items(*layouts: Layout) -> Iterator[Placed]:
    for layout in layouts:
        yield from layout.above
        yield from layout.below


def _blocks_to_name(layouts: list[Layout]) -> list[Block]:
    """The blocks that become definitions, each after those that it holds."""
    uses: Counter[Block] = Counter()
    pending = list(layouts)
    while pending:
        for item in _items(pending.pop()):
            if isinstance(item, Block):
                uses[item] += 1
                if uses[item] == 1:
                    pending += item.parts
    named = []
    sizes: dict[Placed, int] = {}
    depths: dict[Placed, int] = {}
    for block in sorted(uses, key=lambda block: block.source.depth):
        size = sum(sizes.get(item, 1) for item in _items(*block.parts))
        depth = 1 + max((depths.get(item, 0) for item in _items(*block.parts)), default=0)
        if (uses[block] > 1 and size >= _LONG) or depth >= _DEEP:
            named.append(block)
        else:
            sizes[block], depths[block] = size + 1, depth
    return named


def _mentions(item: Placed) -> Joint:
    if isinstance(item, Conditional):
        return item.whole
    return mentions(item.source if isinstance(item, Block) else item)


def _free(layout: Layout) -> Iterator[str]:
    return (v.name for item in _items(layout) for v in _mentions(item) if v.value is None)


def _outcomes(term: Conditional | Piece) -> Joint:
    return term.outcomes if isinstance(term, Piece) else term.whole - term.given


def _generations(items: list[Placed]) -> dict[Placed, int]:
    """Number the conditionals so that each exceeds those whose outcomes it is given."""
    generations: dict[Placed, int] = {}
    waiting = {
        item: {variable for variable in _outcomes(item) if variable.value is None}
        for item in items
        if isinstance(item, Conditional | Piece)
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


class Writer:
    def __init__(self, names: Names, short: bool) -> None:
        self._names = names
        self._parts = NumberedParts(names, short)
        self._calls: dict[Block, Call] = {}

    def formula(
        self, layout: Layout, pieces: Mapping[Piece, Layout], query: Iterable[str]
    ) -> Formula:
        """No bound variable shadows a free one, or one of the query."""
        for block in _blocks_to_name([layout, *pieces.values()]):
            free = self._names.ordered(v for v in block.source.free if v.value is None)
            body = self._block(block, {variable.name: 0 for variable in free})
            self._calls[block] = self._parts.name(self._parts.fitted(body), tuple(free))
        named = []
        for piece, its in pieces.items():
            scope = {variable.name: 0 for variable in piece.free if variable.value is None}
            term = self._piece(piece, scope)
            beside = len(f"  {expression_text(term)} = ")
            named.append((term, self._parts.fitted(self._layout(its, scope), beside)))
        scope = dict.fromkeys([*query, *_free(layout)], 0)
        body = self._parts.fitted(self._layout(layout, scope), len(" where"))
        parts = tuple(self._parts.definitions.values())
        return with_pieces(body, [*named, *parts]) if named else Formula(body, parts)

    def _layout(self, layout: Layout, scope: PrimesInUse) -> Expression:
        # Conditionals run from the last effect back to the first cause; weights run by name.
        above = self._product(layout.above, scope, _generations(layout.above))
        if not layout.below:
            return above
        return Quotient(above, self._product(layout.below, scope, {}))

    def _rank(self, item: Placed, generation: int) -> tuple[object, ...]:
        if isinstance(item, Conditional | Piece):
            return (1, -generation, sorted(map(self._names.rank, _outcomes(item))))
        return (2,) if isinstance(item, Block) else (0,)

    def _product(
        self, items: list[Placed], scope: PrimesInUse, generations: dict[Placed, int]
    ) -> Expression:
        ordered = sorted(items, key=lambda item: self._rank(item, generations.get(item, 0)))
        factors = tuple(self._item(item, scope) for item in ordered)
        if len(factors) == 1:
            return factors[0]
        return Product(factors) if factors else Fraction(1)

    def _item(self, item: Placed, scope: PrimesInUse) -> Expression:
        if isinstance(item, Conditional):
            outcomes = self._recorded(_outcomes(item), scope)
            return Probability(
                outcomes, (*self._recorded(item.given, scope), *self._names.selected)
            )
        if isinstance(item, Piece):
            return self._piece(item, scope)
        if isinstance(item, Pinned):
            (variable,) = self._recorded([item.variable], scope)
            return Probability((variable,), (Variable(variable.name, value=item.value),))
        if isinstance(item, Fraction):
            return item
        if call := self._calls.get(item):
            arguments = (Variable(name, scope[name]) for name, *_ in call.arguments)
            return Call(call.name, tuple(arguments))
        return self._block(item, scope)

    def _block(self, block: Block, scope: PrimesInUse) -> Expression:
        if isinstance(block.source, Added):
            return block.source.operator(*(self._layout(part, scope) for part in block.parts))
        bound = {
            name: scope.get(name, -1) + 1 for name, *_ in self._names.ordered(block.source.bound)
        }
        body = self._layout(block.parts[0], scope | bound)
        return Sum(tuple(Variable(*item) for item in bound.items()), body)

    def _piece(self, piece: Piece, scope: PrimesInUse) -> Probability:
        sides = map(self._names.ordered, (piece.outcomes, piece.given, piece.actions))
        return Probability(
            *(tuple(v if v.value else Variable(v.name, scope[v.name]) for v in s) for s in sides)
        )

    def _recorded(self, variables: Iterable[Variable], scope: PrimesInUse) -> tuple[Variable, ...]:
        return tuple(
            Variable(name, scope[name] if value is None else 0, name in self._names.partial, value)
            for name, _, _, value in self._names.ordered(variables)
        )
