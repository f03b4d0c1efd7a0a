"""Arithmetic on the rows' masses, recorded so that it can be replayed and differentiated.

An event that no row shows is taken to have a tiny probability e, so each value is c * e**order.
Its order says whether it vanishes, and c is NaN where it depends on rows that the data lack.
Thus 0/0 is unknown, while an unknown conditional in a stratum of no weight adds nothing.

Values and orders have a column for each set of masses: one at first, and in a replay one a draw.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np

from reasoner.data.arrays import Array, group_sums
from reasoner.formulas.normal import Joint
from reasoner.logic.searches import postorder

# Why an entry is zero or unknown, in words.
Blame = Callable[[int], str]


class Vector:
    """One operation, which is carried out as soon as it is built."""

    value: Array
    order: Array

    def __init__(self, *inputs: Vector) -> None:
        self.inputs = inputs
        self.forward()

    def forward(self) -> None:
        """Compute the value and the order from those of the inputs."""

    def backward(self, adjoint: Array) -> Iterator[Array]:
        """Each input's adjoint, from this one's. An adjoint has a column for each result."""
        yield from ()

    def blame(self, entry: int) -> str:
        raise NotImplementedError

    @property
    def numbers(self) -> Array:
        """The limit as e goes to 0, with NaN where there is none."""
        return np.where(self.order > 0, 0.0, np.where(self.order < 0, np.nan, self.value))

    def _set(self, value: Array, vanishes: Array) -> None:
        self.value, self.order = np.where(vanishes, np.nan, value), vanishes.astype(np.int16)


class Fixed(Vector):
    def __init__(self, value: Array, order: Array, why: Blame | None = None) -> None:
        self.value, self.order, self.why = value[:, None], order.astype(np.int16)[:, None], why
        super().__init__()

    def blame(self, entry: int) -> str:
        return self.why(entry) if self.why else "the formula divides by zero"


class Mass(Vector):
    """The mass of each group of some rows, and then that of one more group, which is empty."""

    def __init__(self, mass: Array, rows: Array, groups: Array, count: int, given: Joint) -> None:
        """`given` are the conditions of the mean that it is for."""
        self.mass, self.given = mass[:, None], given
        self.rows, self.groups, self.count = rows, groups, count
        super().__init__()

    def forward(self) -> None:
        totals = group_sums(self.mass.take(self.rows, 0), self.groups, count=self.count + 1)
        self._set(totals, totals == 0)


class Operand(NamedTuple):
    """A power of a vector, or of its entries at some places."""

    source: Vector
    places: Array | None = None
    power: int = 1
    why: Blame | None = None

    def of(self, entries: Array) -> Array:
        return entries if self.places is None else entries.take(self.places, 0)

    def value(self, power: int) -> Array:
        return self.of(self.source.value if power == 1 else self.source.value**power)


class Multiply(Vector):
    def __init__(self, first: Operand, *others: Operand) -> None:
        self.factors = first, *others
        super().__init__(*(factor.source for factor in self.factors))

    def forward(self) -> None:
        self.value = reduce(np.multiply, (f.value(f.power) for f in self.factors))
        self.order = reduce(np.add, (f.of(f.power * f.source.order) for f in self.factors))

    def backward(self, adjoint: Array) -> Iterator[Array]:
        for at, (source, places, power, _) in enumerate(self.factors):
            values = (f.value(f.power - (own == at)) for own, f in enumerate(self.factors))
            part = adjoint * np.nan_to_num(power * reduce(np.multiply, values))
            size = len(source.value)
            yield part if places is None else group_sums(part, places % size, count=size)

    def blame(self, entry: int) -> str:
        """A zero is explained by its zero factor, and anything else by a zero divisor if any."""
        sign = -1 if self.order[entry, 0] > 0 else 1
        places = ((f, entry if f.places is None else int(f.places[entry])) for f in self.factors)
        guilty, place = min(
            ((f, place) for f, place in places if np.isnan(f.source.value[place, 0])),
            key=lambda pair: sign * pair[0].power * pair[0].source.order[pair[1], 0],
        )
        return guilty.why(entry) if guilty.why else guilty.source.blame(place)


class Add(Vector):
    """Add up the entries of all inputs by group. Only those of the least order count."""

    def __init__(self, parts: Mapping[Vector, Array], count: int, signed: bool = False) -> None:
        self.parts, self.count, self.signed = parts, count, signed
        super().__init__(*parts)

    def _total(self, entries: Iterable[Array]) -> Array:
        pairs = zip(entries, self.parts.values(), strict=True)
        return reduce(np.add, (group_sums(own, groups, count=self.count) for own, groups in pairs))

    def forward(self) -> None:
        orders = [vector.order for vector in self.parts]
        low, high = min(o.min(initial=0) for o in orders), max(o.max(initial=0) for o in orders)
        least = np.full((self.count, 1), high)
        for level in np.arange(low, high, dtype=np.int16)[::-1]:
            least = np.where(self._total(order == level for order in orders) > 0, level, least)
        self.leading = {v: v.order == least.take(groups, 0) for v, groups in self.parts.items()}
        values = [np.where(leading, v.value, 0) for v, leading in self.leading.items()]
        total = self._total(values)
        cancelled = np.zeros(total.shape, bool)
        if self.signed:
            cancelled = abs(total) <= 1e-12 * self._total(map(np.abs, values))
        self._set(total, cancelled)
        self.order += least

    def backward(self, adjoint: Array) -> Iterator[Array]:
        return (adjoint[groups] * self.leading[vector] for vector, groups in self.parts.items())

    def blame(self, entry: int) -> str:
        for vector, groups in self.parts.items():
            unknown = self.leading[vector] & np.isnan(vector.value)
            if len(places := np.flatnonzero(unknown[:, 0] & (groups == entry))):
                return vector.blame(int(places[0]))
        return "a difference by which the formula divides is zero"


class Tape:
    """The operations behind some results, in an order in which they can be replayed."""

    def __init__(self, *results: Vector) -> None:
        self.vectors = postorder(results, lambda vector: vector.inputs)
        self.longest = max(len(vector.value) for vector in self.vectors)

    def replay(self, mass: Array) -> None:
        for vector in self.vectors:
            if isinstance(vector, Mass):
                vector.mass = mass
            vector.forward()

    def backward(self, adjoints: dict[Vector, Array]) -> Iterator[tuple[Mass, Array]]:
        """The derivatives of some results by the masses of the groups."""
        for vector in reversed(self.vectors):
            if (adjoint := adjoints.pop(vector, None)) is None:
                continue
            if isinstance(vector, Mass):
                yield vector, adjoint
            for source, part in zip(vector.inputs, vector.backward(adjoint), strict=True):
                adjoints[source] = adjoints.get(source, 0) + part
