"""The steps and the formula of a "yes" of format 1.

Two of its shapes have another normal form than today's. It put a product with a high power in a
bracket, into which no sum reached. And it took a normalising sum in two stages.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from reasoner.errors import FormulaError, Rejected, at
from reasoner.formulas.needs import is_recorded, required_patterns
from reasoner.formulas.normal import (
    Added,
    Algebra,
    Factor,
    Piece,
    Pinned,
    Powers,
    Summed,
    free_in,
    multiply,
)
from reasoner.formulas.reading import Reader, follows, key
from reasoner.kernel.certificate import Records, Saved, Texts, field, read_claim, read_move
from reasoner.kernel.replay import replay
from reasoner.kernel.saving import term_parts
from reasoner.logic.structure import Structure
from reasoner.syntax.formulas import parse_formula, parse_side
from reasoner.syntax.trees import free_variables, map_children
from reasoner.values.expression import Call, Definition, Expression, Plus, Probability, Step
from reasoner.values.formula import Formula
from reasoner.values.graph import Graph
from reasoner.values.query import Query

_HIGHEST_POWER = 4
# No sum reaches into an addition either, so a bracket is held as its product plus this mark.
_BRACKET: Powers = {Fraction(0): 0}


def with_steps(saved: Saved) -> dict[str, Any]:
    """The record with what format 2 adds to a derivation."""
    steps = enumerate(field(saved, "derivation", Records), 1)
    new = {**saved, "derivation": [_with_parts(*numbered) for numbered in steps]}
    return new | _view_and_estimand(new)


def _with_parts(number: int, step: Saved) -> dict[str, Any]:
    with at(f'"derivation": step {number}: "term"'):
        term = parse_side(field(step, "term", str))
        if not isinstance(term, Probability):
            raise Rejected("it is not one probability")
    return {**step, "parts": term_parts(term)}


def _view_and_estimand(saved: Saved) -> dict[str, Any]:
    """Format 1 does not say in which view of a cluster graph its steps hold, so each is tried."""
    graph, query = read_claim(saved)
    view: dict[str, Any] = {}
    for structure, spelt, view in _views(graph, query):
        with suppress(Rejected, FormulaError):
            moves = (read_move(structure, *step) for step in enumerate(saved["derivation"], 1))
            return view | _estimand(saved, replay(structure, spelt, moves), graph)
    return view


def _views(graph: Graph, query: Query) -> Iterator[tuple[Structure, Query, dict[str, Any]]]:
    if graph.groups:
        from reasoner.clusters.permits import over_members
        from reasoner.clusters.views import views
        from reasoner.limits import NEVER

        for view in views(graph, query, NEVER):
            yield view, over_members(graph, query), {"view": view.to_dict()}
    else:
        yield Structure(graph), query, {}


def _estimand(saved: Saved, steps: Sequence[Step], graph: Graph) -> dict[str, Any]:
    """A formula in the shape of format 1 gives way to the plain one, if it is right."""
    formula = parse_formula(field(saved, "estimand", str))
    patterns = field(saved, "requires", Texts)
    if follows(formula, steps, ()) or not is_recorded(formula, graph):
        return {}
    same_patterns = sorted(patterns) == sorted(required_patterns(formula, graph))
    if not (same_patterns and _FormatOneReader().gives(steps, formula)):
        return {}
    plain = _step_by_step(steps)
    return {"estimand": str(plain), "requires": list(required_patterns(plain, graph))}


class _Bracketing(Algebra):
    def bracketed(self, product: Powers) -> Powers:
        high = any(abs(power) > _HIGHEST_POWER for power in product.values())
        return self.add(Plus, product, _BRACKET) if high else product

    def _pin_factor(self, factor: Factor, pin: Pinned) -> Powers:
        if isinstance(factor, Added) and factor.right is _BRACKET:
            return self.bracketed(self.pin(factor.left, pin))
        return self.bracketed(super()._pin_factor(factor, pin))

    def opened(self, products: list[Powers]) -> list[Powers]:
        """As their text reads, in which brackets do not show."""
        meanings: dict[Factor, Powers] = {}

        def plain(product: Powers) -> Powers:
            whole: Powers = {}
            for factor, power in product.items():
                multiply(whole, meanings.get(factor, {factor: 1}), power)
            return whole

        for part in list(self.compounds.values()):
            if isinstance(part, Summed):
                meanings[part] = self.sum_as_written(part.bound, plain(part.body))
            elif part.right is _BRACKET:
                meanings[part] = plain(part.left)
            else:
                meanings[part] = self.add(part.operator, plain(part.left), plain(part.right))
        return list(map(plain, products))

    def in_stages(self, product: Powers) -> Iterator[Powers]:
        for total, power in product.items():
            if isinstance(total, Summed) and power == -1:
                outer = total.bound & free_in(product)
                inner = self.sum(total.bound - outer, total.body)
                staged = {factor: n for factor, n in product.items() if factor is not total}
                multiply(staged, self.sum_as_written(outer, inner), -1)
                yield staged


class _FormatOneReader(Reader):
    def gives(self, steps: Sequence[Step], formula: Formula) -> bool:
        """Whether the steps come to the formula."""
        self.algebra = algebra = _Bracketing()
        self._sum = algebra.sum
        for step in reversed(steps):
            product = self._solved[key(step.term)] = algebra.bracketed(self.read(step.equals, {}))
        self._solved = {}
        shapes = algebra.opened([product, *algebra.in_stages(product)])
        return self.formula(formula, literal=True)[None] in shapes


def _step_by_step(steps: Sequence[Step]) -> Formula:
    """A formula with a part for each step, which needs no layout."""
    calls: dict[Piece, Call] = {}

    def called(part: Expression) -> Expression:
        if isinstance(part, Probability):
            return calls.get(key(part), part)
        return map_children(part, called)

    parts = []
    for number, step in enumerate(reversed(steps)):
        body = called(step.equals)
        calls[key(step.term)] = call = Call(f"w{number}", tuple(sorted(free_variables(body))))
        parts.append(Definition(call.name, call.arguments, body))
    return Formula(call, tuple(parts))
