"""One factor as a table that holds only the cells that occur."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from reasoner.data.arrays import Array, align, group
from reasoner.estimation.algebra import Key, Term
from reasoner.estimation.frames import Frame
from reasoner.estimation.patterns import Patterns, Tally
from reasoner.estimation.plan import Draws, Node, Take, Values


class Cells:
    """The distinct values of some variables among some patterns."""

    def __init__(self, patterns: Patterns, keys: Iterable[Key], chosen: Array) -> None:
        self.codes = {key: patterns.columns[key.name].codes for key in keys}
        rows = np.flatnonzero(chosen).astype(np.int32)
        groups, examples = group((codes[rows] for codes in self.codes.values()), len(rows))
        # A pattern in each cell.
        self.examples = rows[examples]
        self.size = len(examples)
        self.tally = Tally(patterns, rows, groups, self.size)

    def align(self, frame: Frame) -> tuple[Array, Array, int]:
        keys = [key for key in self.codes if key in frame.columns]
        own = [self.codes[key][self.examples] for key in keys]
        return align([frame.columns[key] for key in keys], frame.size, own, self.size)

    def frame(self) -> Frame:
        return Frame(self.size, {key: codes[self.examples] for key, codes in self.codes.items()})

    def matches(self, frame: Frame) -> Array:
        """How many cells agree with each row, on the variables that the frame has."""
        theirs, own, count = self.align(frame)
        return np.asarray(np.bincount(own, minlength=count)[theirs])

    def partners(self, frame: Frame, counts: Array, order: Array) -> tuple[Array, Frame]:
        """Repeat each row of a frame, with the further values of cells that agree with it.

        Rows take turns through their cells, which are ranked by `order`. A row that no cell agrees
        with gets any.
        """
        theirs, own, count = self.align(frame)
        sizes = np.bincount(own, minlength=count)
        rows = np.repeat(np.arange(frame.size, dtype=np.int32), counts)
        turns = np.arange(len(rows)) % np.maximum(sizes, 1)[theirs][rows]
        places = np.minimum((np.cumsum(sizes) - sizes)[theirs][rows] + turns, self.size - 1)
        examples = self.examples[np.lexsort((order, own))[places]]
        new = {
            key: codes[examples] for key, codes in self.codes.items() if key not in frame.columns
        }
        return rows, Frame(len(rows), new)


class Frequencies(Node):
    """A term's value in each cell, and then two entries more: zero and unknown."""

    def __init__(self, term: Term, patterns: Patterns) -> None:
        self.term, self.patterns = term, patterns
        stratum = patterns.where(term.given, term.given_pins)
        self.strata = Cells(patterns, term.given, stratum)
        chosen = stratum & patterns.where(term.outcomes, term.outcome_pins)
        self.cells = Cells(patterns, term.given + term.outcomes, chosen)
        of_pattern = np.zeros(patterns.size, np.int32)
        of_pattern[self.strata.tally.rows] = self.strata.tally.groups
        self.stratum_of_cell = of_pattern[self.cells.examples]
        super().__init__()

    def compute(self, draws: Draws, *inputs: Values) -> Values:
        counts = self.cells.tally(draws)
        totals = self.strata.tally(draws)[self.stratum_of_cell]
        value = np.full((len(counts) + 2, counts.shape[1]), np.nan)
        order = np.zeros(value.shape, np.int16)
        present = counts > 0
        np.divide(counts, totals, out=value[:-2], where=present)
        order[:-2], order[-2] = ~present & (totals > 0), 1
        return Values(value, order)

    def order_bounds(self, frame: Frame) -> tuple[Array, Array, Array]:
        """Over all values of the variables that the frame lacks: whether the term is always zero,
        whether it is ever zero, and whether it never has a row."""
        given, outcomes = (
            self.patterns.combinations(key for key in side if key not in frame.columns)
            for side in (self.term.given, self.term.outcomes)
        )
        cells, strata = self.cells.matches(frame), self.strata.matches(frame)
        return (cells == 0) & (strata == given), cells < strata * outcomes, cells == 0

    def lack(self, frame: Frame, row: int) -> str:
        """The rows that this term misses at one row of a frame."""
        term, one = self.term, frame.take(np.array([row]))
        keys, pins = term.given, term.given_pins
        if self.strata.matches(one)[0]:
            keys, pins = term.outcomes + keys, term.outcome_pins | pins
        values = {key: one.columns[key][0] for key in keys if key in one.columns}
        stratum = self.patterns.describe(values, pins)
        return f"no row has {stratum}, which {term.text} needs" if stratum else "no row is left"

    def heaviest(self) -> tuple[float, str]:
        """The most rows that one row stands for, by the term's indicators, and in which stratum."""
        term, patterns = self.term, self.patterns
        pins = term.given_pins if term.outcomes else term.given_pins | term.outcome_pins
        if not term.given or not pins or any(value for _, value in pins):
            return 1.0, ""
        exposed = patterns.where(term.given, frozenset() if term.outcomes else term.given_pins)
        tally = (strata := Cells(patterns, term.given, exposed)).tally
        seen = (patterns.mass * patterns.where((), pins))[tally.rows]
        recorded = np.bincount(tally.groups, seen, strata.size)
        if not recorded.any():
            return 1.0, ""
        weights = tally(None)[:, 0] / np.where(recorded > 0, recorded, np.inf)
        example = strata.examples[weights.argmax()]
        values = {key: codes[example] for key, codes in strata.codes.items()}
        return float(weights.max()), f"in {term.text} where {patterns.describe(values)}"


class Lookup(Take):
    """A table's value at each row of a frame."""

    def __init__(self, table: Frequencies, frame: Frame) -> None:
        rows = table.cells.frame().find(frame)
        self.table = table
        self.unmatched = np.flatnonzero(rows < 0).astype(np.int32)
        self.lacking = frame.take(self.unmatched)
        if len(self.unmatched):
            rows[self.unmatched] = np.where(table.strata.frame().find(self.lacking) < 0, -1, -2)
        super().__init__(table, rows)

    def blame(self, row: int) -> str:
        return self.table.lack(self.lacking, int(np.searchsorted(self.unmatched, row)))
