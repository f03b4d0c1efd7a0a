"""Parts of a formula that are no probability, and so are called w1, w2 and so on."""

from __future__ import annotations

from itertools import count

from reasoner.formulas.names import Names
from reasoner.syntax.trees import free_variables, map_children
from reasoner.values.expression import (
    Call,
    Definition,
    Expression,
    Probability,
    Product,
    Variable,
    children,
)
from reasoner.values.formula_text import expression_text

# The most characters of a definition, and the room that is left for a left side such as w1(X, Y).
_WIDEST, _HEAD = 300, 70


class NumberedParts:
    def __init__(self, names: Names, short: bool) -> None:
        """A formula that counts as `short` is not measured, and so is never cut up."""
        self._names, self._short = names, short
        self._labels = (label for n in count(1) if (label := f"w{n}") not in names.taken)
        self.definitions: dict[Expression, Definition] = {}

    def name(self, body: Expression, parameters: tuple[Variable, ...]) -> Call:
        if body not in self.definitions:
            self.definitions[body] = Definition(next(self._labels), parameters, body)
        return Call(self.definitions[body].name, parameters)

    def fitted(self, body: Expression, beside: int = _HEAD) -> Expression:
        """With enough of it named to fit on a line that has `beside` other characters."""
        room = _WIDEST - beside
        if self._short or _length(body) <= room:
            return body
        return self._within(body, min(room, _WIDEST - _HEAD))

    def _within(self, whole: Expression, room: int) -> Expression:
        if _length(whole) <= room:
            return whole
        whole = map_children(whole, lambda part: self._within(part, room))
        if isinstance(whole, Product):
            runs = _runs(whole.factors, room)
            last = runs[-1]
            factors = [factor for run in runs[:-1] for factor in self._shortened(*run)]
            if _length(Product((*factors, *last))) > room:
                last = self._shortened(*last)
            return Product((*factors, *last))
        for longest in sorted(children(whole), key=_length, reverse=True):
            if _length(whole) > room:
                whole = self._with_named(whole, longest)
        return whole

    def _with_named(self, whole: Expression, part: Expression) -> Expression:
        return map_children(whole, lambda its: self._shortened(its)[0] if its is part else its)

    def _shortened(self, *factors: Expression) -> tuple[Expression, ...]:
        """One call for the factors, unless listing their variables would save little."""
        body = Product(factors) if factors[1:] else factors[0]
        parameters = tuple(self._names.ordered(free_variables(body)))
        if isinstance(body, Probability) or 2 * _length(Call("w1", parameters)) > _length(body):
            return factors
        return (self.name(body, parameters),)


def _runs(factors: tuple[Expression, ...], room: int) -> list[tuple[Expression, ...]]:
    runs: list[tuple[Expression, ...]] = [()]
    for factor in factors:
        if runs[-1] and _length(Product((*runs[-1], factor))) > room:
            runs.append(())
        runs[-1] += (factor,)
    return runs


def _length(expression: Expression) -> int:
    return len(expression_text(expression))
