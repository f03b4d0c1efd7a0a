"""Expressions with some of their variables replaced."""

from __future__ import annotations

from collections.abc import Mapping

from reasoner.values.expression import (
    Call,
    Expression,
    Probability,
    Sum,
    Variable,
    free_variables,
    map_children,
)


def substitute(expression: Expression, replacements: Mapping[Variable, Variable]) -> Expression:
    """Replace free variables, given as `free_variables` gives them, by others or by values.

    Each mention keeps its star. A sum that would capture a replacement gets more primes.
    """
    if not replacements:
        return expression

    def replaced(variables: tuple[Variable, ...]) -> tuple[Variable, ...]:
        return tuple(
            replacements[key]._replace(starred=variable.starred)
            if (key := variable._replace(starred=False)) in replacements
            else variable
            for variable in variables
        )

    match expression:
        case Probability(outcomes, given, actions, exposures):
            return Probability(*map(replaced, (outcomes, given, actions, exposures)))
        case Call(name, arguments):
            return Call(name, replaced(arguments))
        case Sum(variables, body):
            free = free_variables(expression)
            inner = {old: new for old, new in replacements.items() if old in free}
            arriving = {new._replace(starred=False) for new in inner.values()}
            taken = {*arriving, *free, *variables}
            for variable in variables:
                if variable in arriving:
                    fresh = variable
                    while fresh in taken:
                        fresh = fresh._replace(primes=fresh.primes + 1)
                    taken.add(fresh)
                    inner[variable] = fresh
            bound = tuple(inner.get(variable, variable) for variable in variables)
            return Sum(bound, substitute(body, inner))
    return map_children(expression, lambda part: substitute(part, replacements))
