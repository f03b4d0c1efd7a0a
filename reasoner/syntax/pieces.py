"""Parts of a formula that are named after what they are, such as P(R_X=0 | Y)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from graphlib import CycleError, TopologicalSorter

from reasoner.errors import FormulaError
from reasoner.syntax.trees import free_variables, map_children, walk
from reasoner.values.expression import (
    Call,
    Definition,
    Expression,
    Probability,
    Variable,
    mentions,
)
from reasoner.values.formula import Formula

NamedTerm = tuple[Probability, Expression]


def with_pieces(body: Expression, pieces: Sequence[NamedTerm | Definition]) -> Formula:
    """The formula in which each use of a piece's term is a call of its definition.

    A use may give a free variable of the term primes or a value. In a piece's own expression,
    its term stays a term. A variable that only the expression has is passed on as it stands.
    """
    parts = [piece if isinstance(piece, Definition) else _defined(*piece) for piece in pieces]
    named = {part.name: part for part in parts}
    alike: dict[object, list[str]] = {}
    # Of two terms that fit a use, the one with more values says more.
    for part in sorted(parts, key=lambda part: len(part.parameters)):
        if part.term:
            alike.setdefault(_spelt(part.term)[0], []).append(part.name)

    def called(own: str | None, expression: Expression) -> Expression:
        if not isinstance(expression, Probability):
            return map_children(expression, partial(called, own))
        fitting = (named[name] for name in alike.get(_spelt(expression)[0], ()) if name != own)
        return next(filter(None, (_call(part, expression) for part in fitting)), expression)

    needs = {
        part.name: [use.name for use in walk(called(part.name, part.body)) if isinstance(use, Call)]
        for part in parts
    }
    try:
        order = tuple(TopologicalSorter(needs).static_order())
    except CycleError as error:
        from reasoner.values.term_text import term_text

        terms = {part.name: term_text(part.term) for part in parts if part.term}
        cycle = " -> ".join(terms.get(name, name) for name in error.args[1])
        raise FormulaError(f"a part of the formula is defined by itself: {cycle}") from None
    for name in order:
        part = replace(named[name], body=called(name, named[name].body))
        spare = sorted(free_variables(part.body).difference(part.parameters)) if part.term else ()
        named[name] = replace(part, parameters=(*part.parameters, *spare))
    return Formula(called(None, body), tuple(named.values()))


def _defined(term: Probability, expression: Expression) -> Definition:
    free = (Variable(v.name, v.primes) for v in mentions(term) if v.value is None)
    return Definition(repr(term), tuple(dict.fromkeys(free)), expression, term)


@lru_cache(maxsize=1024)
def _spelt(term: Probability) -> tuple[object, list[Variable]]:
    """What all uses of a piece have in common with its term, and its variables without stars."""
    sides = (term.outcomes, term.given, term.actions, term.exposures)
    ordered = [sorted(side, key=lambda variable: variable.name) for side in sides]
    shape = tuple(tuple((v.name, v.starred) for v in side) for side in ordered)
    return shape, [Variable(v.name, v.primes, value=v.value) for side in ordered for v in side]


def _call(part: Definition, use: Probability) -> Call | None:
    """The call that a term of the piece's shape stands for, unless their values conflict."""
    assert part.term
    passed: dict[Variable, Variable] = {}
    for old, new in zip(_spelt(part.term)[1], _spelt(use)[1], strict=True):
        if new != (passed.setdefault(old, new) if old.value is None else old):
            return None
    return Call(part.name, tuple(passed.get(each, each) for each in part.parameters), use)
