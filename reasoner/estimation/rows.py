"""The sample with equal rows merged, and frames of values at which steps are evaluated."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from tqdm.auto import tqdm

from reasoner.data.arrays import Array, align, code_type, group, ranked
from reasoner.data.columns import Column
from reasoner.data.design import Design
from reasoner.data.sample import Sample
from reasoner.estimation.program import Key, ordered
from reasoner.values.cached import cached_property
from reasoner.values.expression import Variable
from reasoner.values.names import quote

FOLDS = 10


def pieces(places: Array, most: int) -> list[Array]:
    """Runs of at most this many, and of at least one."""
    step = max(most, 1)
    return [places[start : start + step] for start in range(0, len(places), step)]


@dataclass(frozen=True, eq=False)
class Rows:
    # Each column, with one code for each merged row.
    columns: Mapping[str, Column]
    # The sum of the people's weights, and that of their squares.
    mass: Array
    squares: Array
    # The fold in which a row is held out, or None where nothing is cross-fitted.
    folds: Array | None
    # The merged row of each of the sample's rows.
    of_row: Array
    # The design, and the merged row of each of its rows. They are the merged rows if it is simple.
    design: Design
    of_unit: Array

    @staticmethod
    def of(sample: Sample, names: Collection[str], seed: int | None, cross_fit: bool) -> Rows:
        design = sample.design
        columns = {name: sample.columns[name] for name in sorted(names)}
        codes = [column.codes for column in columns.values()]
        if cross_fit:
            codes.sort(key=lambda own: np.bincount(own + 1).tobytes())
        of_row, examples = group(codes, sample.size)
        folds = None
        # To hold out a row with a count would hold out all who are like it.
        if cross_fit and design.people == sample.size:
            # Ranking the rows first makes the folds independent of their order and of names.
            units = design.psus
            if units is None:
                units = ranked(of_row * np.int64(sample.size) + np.arange(sample.size))[0]
            folds = np.random.default_rng(seed).permutation(units.max() + 1)[units] % FOLDS
            of_row, examples = group([of_row, folds], sample.size)
            folds = folds[examples] if folds.any() else None
        mass = np.bincount(of_row, design.weights)
        of_unit, squares = of_row, mass
        if sample.weighted or design.psus is not None or len(design.drawn) > 1:
            squares = np.bincount(of_row, design.weights**2 / design.counts)
        else:
            of_unit = np.arange(len(mass), dtype=np.int32)
            design = Design(mass, mass, np.zeros(len(mass), np.int8), None, design.drawn)
        columns = {name: replace(c, codes=c.codes[examples]) for name, c in columns.items()}
        return Rows(columns, mass, squares, folds, of_row, design, of_unit)

    @property
    def size(self) -> int:
        return len(self.mass)

    @cached_property
    def copies(self) -> Array:
        """How many of the sample's rows each one stands for."""
        return np.bincount(self.of_row)

    @cached_property
    def people(self) -> Array:
        single = self.design.people == len(self.of_row)
        return self.copies if single else np.bincount(self.of_unit, self.design.counts)

    def where(self, joint: Iterable[Variable]) -> Array:
        """Which rows have these keys recorded, and these pins."""
        chosen = np.ones(self.size, bool)
        for name, _, _, value in joint:
            codes = self.columns[name].codes
            chosen &= codes >= 0 if value is None else codes == int(value)
        return chosen

    def levels(self, name: str) -> Array:
        size = self.columns[name].size
        return np.arange(size, dtype=code_type(size))

    def pilot(self, people: int) -> tuple[Rows, Array]:
        """An even sample of so many people, good for fits alone; and which rows it has."""
        counts = np.diff(np.floor(self.mass.cumsum() * (people / self.mass.sum())), prepend=0)
        mass = counts[places := np.flatnonzero(counts)]
        columns = {name: replace(c, codes=c.codes[places]) for name, c in self.columns.items()}
        folds = None if self.folds is None else self.folds[places]
        return replace(self, columns=columns, mass=mass, squares=mass, folds=folds), places

    def variance(self, influence: Array) -> Array:
        return self.design.variance(influence[: self.size], self.of_unit)

    def spread(self, values: Array) -> Array:
        """From values of the merged rows, and perhaps their reaches, to those of the sample's."""
        return np.concat(values.reshape(-1, self.size, values.shape[-1])[:, self.of_row])

    def replicates(self, seed: int | Sequence[int] | None, draws: int) -> Iterator[Array]:
        """Each bootstrap draw's mass for the merged rows."""
        drawn = self.design.replicates(np.random.default_rng(seed), draws) if draws else ()
        for weights in tqdm(drawn, "Bootstrap", draws, False, delay=0.5, disable=None):
            yield np.bincount(self.of_unit, weights, self.size)

    def describe(self, codes: Mapping[Key, int], pins: Iterable[Variable] = ()) -> str:
        """A stratum in words."""
        named = [(key.name, self.columns[key.name].labels[codes[key]]) for key in ordered(codes)]
        named += [(pin.name, pin.value) for pin in ordered(pins)]
        return ", ".join(f"{quote(name)}={value}" for name, value in named)


@dataclass(frozen=True)
class Frame:
    """A column of integers holds codes of levels. One of floats holds amounts, seen or not."""

    size: int
    columns: Mapping[Key, Array]

    @staticmethod
    def grid(levels: Mapping[Key, Array]) -> Frame:
        frame = Frame(1, {})
        for key, values in levels.items():
            frame = frame.cross(Frame(len(values), {key: values}))
        return frame

    def take(self, places: Array) -> Frame:
        return Frame(len(places), {key: values[places] for key, values in self.columns.items()})

    def only(self, keys: Iterable[Key]) -> Frame:
        return Frame(self.size, {key: self.columns[key] for key in keys})

    def distinct(self) -> tuple[Frame, Array]:
        """The distinct rows, and where each row stands among them."""
        numbers, examples = group(self.columns.values(), self.size)
        return self.take(examples), numbers

    def align(self, other: Frame) -> tuple[Array, Array, int]:
        """Numbers for the rows of both, equal where they agree on these columns, and the count."""
        theirs = [other.columns[key] for key in self.columns]
        return align(list(self.columns.values()), self.size, theirs, other.size)

    def find(self, other: Frame) -> Array:
        """Which of these distinct rows each row of the other agrees with, or -1."""
        own, wanted, count = self.align(other)
        places = np.full(count, -1, np.int32)
        places[own] = np.arange(self.size)
        return np.asarray(places[wanted])

    def cross(self, other: Frame) -> Frame:
        """Each row with each row of the other, which varies fastest."""
        left = {key: np.repeat(values, other.size) for key, values in self.columns.items()}
        right = {key: np.tile(values, self.size) for key, values in other.columns.items()}
        return Frame(self.size * other.size, left | right)
