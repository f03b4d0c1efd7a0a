"""A formula as a program: conditional means, and arithmetic between them.

A key is a `Variable` without a value, and a pin is an indicator with one. Several keys may range
over one column, and differ in their primes. Each step numbers its own keys from 0, so that two
steps which differ only in their names are one.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import NamedTuple

from reasoner.data.arrays import Array
from reasoner.formulas.normal import Joint
from reasoner.values.expression import Probability, Variable
from reasoner.values.formula_text import expression_text
from reasoner.values.graph import Graph
from reasoner.values.names import natural_key

Key = Variable
NOTHING: Joint = frozenset()
_serials = count()


@dataclass(frozen=True, eq=False)
class Operation:
    inputs: tuple[Key, ...]
    # The variables of the averaged outcome, if the step is linear in it. Other steps are weights.
    carries: frozenset[str]
    # Orders the factors of a product, whatever the hashes are.
    serial: int = field(default_factory=_serials.__next__, kw_only=True)


class Use(NamedTuple):
    """A step, with a key for each of its inputs."""

    step: Operation
    keys: tuple[Key, ...]

    def renamed(self, names: Mapping[Key, Key]) -> Use:
        return Use(self.step, tuple(names.get(key, key) for key in self.keys))


# Factors with their powers.
Uses = tuple[tuple[Use, int], ...]


@dataclass(frozen=True, eq=False)
class Known(Operation):
    """A function that needs no fitting. It takes an array of codes for each input."""

    function: Callable[..., Array]


@dataclass(frozen=True, eq=False)
class Total(Operation):
    """A combination of products, added up over all levels of `over`."""

    over: tuple[Key, ...]
    terms: tuple[tuple[float, Uses], ...]


@dataclass(frozen=True, eq=False)
class Mean(Operation):
    """The weighted mean of a target among the rows that have the values and the pins of `given`.

    The keys of `over` take each row's own values. With an `event` in place of a target, this is
    the chance of that event.
    """

    given: Joint
    event: Joint
    over: Joint
    target: Uses
    weight: Uses

    @property
    def plain(self) -> bool:
        """Whether the target holds no other mean."""
        return all(isinstance(use.step, Known) for use, _ in self.target)


def known(function: Callable[..., Array], *keys: Key, carries: bool = False) -> Use:
    return Use(Known(keys, frozenset(key.name for key in keys if carries), function), keys)


def happens(outcome: Variable, own: Key, carries: bool = False) -> Use:
    """1 where the key `own` has the value of a pin or of another key, and 0 elsewhere."""
    if outcome.value is None:
        return known(operator.eq, own, outcome, carries=carries)
    return known(partial(operator.eq, int(outcome.value)), own, carries=carries)


def propensity(use: Use) -> Mean | None:
    """The step, if it is the chance of some values of indicators."""
    step = use.step
    return step if isinstance(step, Mean) and step.event and not keys_of(step.event) else None


def ordered(variables: Iterable[Variable]) -> list[Variable]:
    return sorted(variables, key=lambda v: (v.value or "", natural_key(v.name), v.primes))


def keys_of(joint: Iterable[Variable]) -> list[Key]:
    return ordered(variable for variable in joint if variable.value is None)


def pins_of(joint: Iterable[Variable]) -> Joint:
    return frozenset(variable for variable in joint if variable.value is not None)


def recorded(graph: Graph, keys: Collection[Key]) -> Joint:
    """The keys, with the pins under which their values are known."""
    indicators = (graph.missing[key.name] for key in keys if key.name in graph.missing)
    return frozenset(keys).union(Variable(name, value="0") for name in indicators)


def keys_in(product: Iterable[tuple[Use, int]]) -> Joint:
    return frozenset(key for use, _ in product for key in use.keys)


def carried(product: Iterable[tuple[Use, int]]) -> frozenset[str]:
    return frozenset(name for use, _ in product for name in use.step.carries)


def term_text(outcomes: Joint, given: Joint, missing: Mapping[str, str]) -> str:
    """A term as a formula prints it."""

    def side(joint: Joint) -> tuple[Variable, ...]:
        return tuple(Variable(v.name, 0, v.name in missing, v.value) for v in ordered(joint))

    return expression_text(Probability(side(outcomes), side(given)))
