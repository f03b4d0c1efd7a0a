"""The regression behind each factor, shared by all that use it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reasoner.data.arrays import Array
from reasoner.estimation.algebra import Contraction, Key, Term
from reasoner.estimation.evaluator import Evaluator
from reasoner.estimation.frames import Frame
from reasoner.estimation.glm.design import Design, Extra
from reasoner.estimation.glm.forms import Fitted
from reasoner.estimation.glm.models import LEAST_PROPENSITY, Fit, Model, Prediction, chances
from reasoner.estimation.patterns import Patterns, Tally
from reasoner.estimation.plan import Mass, Multiply, Node
from reasoner.syntax import listed


@dataclass(frozen=True)
class Regression:
    term: Term
    design: Design
    model: Model
    patterns: Patterns
    # The patterns on which it is fitted.
    rows: Array

    def __str__(self) -> str:
        term, classes = self.term, self.model.classes
        kind = "linear" if classes is None else "logistic" if classes <= 2 else "multinomial"
        outcome = listed(key.name for key in term.outcomes)
        outcome = outcome or self.patterns.describe({}, term.outcome_pins)
        predictors = [self.design.predictor(key.name) for key in term.given]
        predictors += (str(extra.term) for extra in self.design.extras)
        where = self.patterns.describe({}, term.given_pins)
        return (
            f"{outcome} ~ {' + '.join(dict.fromkeys(predictors))} ({kind}"
            f"{', weighted' * isinstance(self.model.weights, Multiply)}"
            f"{f', where {where}' * bool(where)})"
        )

    def predict(self, frame: Frame, of: Callable[[Fit], Array], rows: Array) -> Node:
        """A node whose entries belong to `rows` of the frame."""
        return Prediction(
            self.model, len(rows), of, lambda row: self._unseen(frame, int(rows[row]))
        )

    def chance(self, frame: Frame, classes: Array, divides: bool) -> Node:
        """The probability of one class at each row."""
        distinct, rows = frame.only(self.term.given).distinct()
        matrix = self.design.matrix(distinct)

        def of(fit: Fit) -> Array:
            chance = chances(fit, matrix)[rows, classes]
            if divides:
                chance[fit.spread[classes] < LEAST_PROPENSITY] = np.nan
            return np.asarray(chance)

        def cause(row: int) -> str:
            fit = self.model.point
            if fit is not None and fit.spread[classes[row]] < LEAST_PROPENSITY:
                return self._unrepresented(fit, int(classes[row]))
            return self._unseen(distinct, int(rows[row]))

        return Prediction(self.model, frame.size, of, cause)

    def _stratum(self, frame: Frame, row: int, among: Array) -> dict[Key, object]:
        """One value of a row that none of these patterns has, or else all its values."""
        values = {key: frame.columns[key][row] for key in self.term.given}
        for key in sorted(values, key=lambda key: self.patterns.columns[key.name].size):
            column = self.patterns.columns[key.name]
            if (not column.numeric or column.size <= 10) and values[key] not in column.codes[among]:
                return {key: values[key]}
        return values

    def _unseen(self, frame: Frame, row: int) -> str:
        stratum = self.patterns.describe(self._stratum(frame, row, self.rows), self.term.given_pins)
        return f"no row is like {stratum}, which {self.term.text} needs"

    def _unrepresented(self, fit: Fit, level: int) -> str:
        term = self.term
        row = int(chances(fit, self.model.matrix)[:, level].argmin())
        frame = recorded(self.patterns, term.given, self.rows)
        values = self._stratum(frame, row, self.rows[self.model.target == level])
        values |= dict.fromkeys(term.outcomes, level)
        stratum = self.patterns.describe(values, term.outcome_pins | term.given_pins)
        return f"no row is like {stratum}, which {term.text} needs"


def recorded(patterns: Patterns, keys: tuple[Key, ...], rows: Array) -> Frame:
    return Frame(len(rows), {key: patterns.columns[key.name].codes[rows] for key in keys})


class Library:
    """The regressions of one estimate. Both sides of a contrast and the complete cases share it."""

    def __init__(self, extras: list[Extra]) -> None:
        self.extras = extras
        self._known: dict[object, Regression] = {}

    def unused(self) -> list[str]:
        """The extra terms that no regression took."""
        used = [extra for known in self._known.values() for extra in known.design.extras]
        return [str(extra.term) for extra in self.extras if extra not in used]

    def regression(self, evaluator: Evaluator, term: Fitted, linear: bool) -> Regression:
        patterns = evaluator.patterns
        rows = np.flatnonzero(patterns.where(term.free, term.given_pins))
        # Without weights of its own, a fit depends on nothing but its columns and its rows.
        use = (
            (id(evaluator), term) if term.weights else id(patterns.columns),
            tuple(key.name for key in term.outcomes),
            frozenset(key.name for key in term.given),
            term.outcome_pins,
            linear,
            rows.tobytes(),
        )
        if use not in self._known:
            self._known[use] = self._build(evaluator, term, linear, rows)
        known = self._known[use]
        return Regression(term, known.design, known.model, patterns, known.rows)

    def _build(self, evaluator: Evaluator, term: Fitted, linear: bool, rows: Array) -> Regression:
        patterns = evaluator.patterns
        classes: int | None = 2
        target = patterns.where((), term.outcome_pins)[rows].astype(int)
        if term.outcomes:
            column = patterns.columns[term.outcomes[0].name]
            target = column.numbers[column.codes[rows]] if linear else column.codes[rows]
            classes = None if linear else column.size
        design = Design(patterns.columns, self.extras, _range(patterns, term.given))
        model = Model(
            design.matrix(recorded(patterns, term.given, rows)),
            target,
            classes,
            _weights(evaluator, term, rows),
        )
        return Regression(term, design, model, patterns, rows)


def _range(patterns: Patterns, keys: tuple[Key, ...]) -> Frame:
    """The recorded rows, and for each level that they lack, a copy of one with that level."""
    columns = {key: patterns.columns[key.name] for key in keys}
    rows = np.flatnonzero(~np.logical_or.reduce([column.absent for column in columns.values()]))
    lacking = {
        key: np.setdiff1d(np.arange(column.size), column.codes[rows])
        for key, column in columns.items()
        if len(rows) and not column.continuous
    }
    frame = recorded(patterns, keys, np.r_[rows, rows[:1].repeat(sum(map(len, lacking.values())))])
    start = len(rows)
    for key, levels in lacking.items():
        frame.columns[key][start : start + len(levels)] = levels
        start += len(levels)
    return frame


def _weights(evaluator: Evaluator, term: Fitted, rows: Array) -> Node:
    mass = Mass(Tally(evaluator.patterns, rows, np.arange(len(rows)), len(rows)))
    if not term.weights:
        return mass
    product = Contraction((), term.weights)
    frame = recorded(evaluator.patterns, tuple(product.free), rows)
    return Multiply(mass, evaluator.value(product, frame))
