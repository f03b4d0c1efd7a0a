"""A single term as text."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from reasoner.values.expression import Probability, Variable
from reasoner.values.names import is_decimal, quote


@lru_cache(maxsize=1024)
def term_text(term: Probability) -> str:
    return f"{'OR' if term.exposures else 'P'}({term_inside(term, variable_text)})"


@lru_cache(maxsize=1 << 14)
def variable_text(variable: Variable) -> str:
    name, primes, starred, value = variable
    text = quote(name) + "'" * primes + "*" * starred
    if value is None:
        return text
    return f"{text}={value if is_decimal(value.removeprefix('-')) else quote(value)}"


def term_inside(
    term: Probability,
    write: Callable[[Variable], str],
    do: str = "do",
    bar: str = " | ",
    braces: str = "{%s}",
) -> str:
    """What stands between the brackets of P(...) or OR(...)."""
    exposed = {variable.name for variable in term.exposures}

    def conditions(before_bar: bool) -> list[str]:
        given, actions = (
            [write(variable) for variable in part if (variable.name in exposed) == before_bar]
            for part in (term.given, term.actions)
        )
        return [*given, f"{do}({', '.join(actions)})"] if actions else given

    left = list(map(write, term.outcomes))
    if exposed:
        sides = (left, conditions(True))
        left = [side[0] if len(side) == 1 else braces % ", ".join(side) for side in sides]
    return bar.join(filter(None, map(", ".join, (left, conditions(False)))))
