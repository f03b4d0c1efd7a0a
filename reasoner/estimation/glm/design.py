"""The columns of a regression: one for each amount or category, and the user's extra terms."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, NamedTuple

import formulaic
import numpy as np
import pandas as pd

from reasoner.data.arrays import Array
from reasoner.data.columns import Column
from reasoner.errors import DataError, FormulaError
from reasoner.estimation.frames import Frame
from reasoner.syntax import closest, quote

MOST_CATEGORIES = 500


class Extra(NamedTuple):
    """A term such as `I(age**2)` or `qsmk:age`."""

    term: Any
    names: frozenset[str]


def parse_terms(text: str, variables: Collection[str]) -> list[Extra]:
    if "~" in text:
        raise FormulaError(
            f'terms are a right side alone, such as "I(age**2) + x:age", not "{text}"'
        )
    # R writes a power so, and Python's meaning of the sign is of no use here.
    text = text.replace("^", "**")
    with _reading(text):
        for base, sign in pairwise(formulaic.parser.algos.tokenize(text)):
            if sign.token == "**" and base.kind == base.Kind.NAME:
                raise FormulaError(f"a power of {base} is a term only as in I({base}**2)")
        terms = [term for term in formulaic.Formula(text) if term.degree]
        extras = [Extra(term, _variables(term, variables)) for term in terms]
    for extra in extras:
        for name in sorted(extra.names.difference(variables)):
            meant = closest(name, variables)
            hint = f". Did you mean {quote(meant)}?" if meant else ""
            raise FormulaError(f"the terms name {quote(name)}, which is not in the graph{hint}")
    return extras


def _variables(term: Any, known: Collection[str]) -> frozenset[str]:
    names: set[str] = set()
    for factor in term.factors:
        if factor.expr in known:
            names.add(factor.expr)
        else:
            # With no context given, the arguments of bs() and the like are not reported.
            aliases: dict[str, str] = {}
            code = formulaic.utils.code.sanitize_variable_names(factor.expr, {}, aliases)
            found = formulaic.utils.variables.get_expression_variables(code, {}, aliases)
            names.update(str(name) for name in found if "callable" not in name.roles)
    return frozenset(names)


@contextmanager
def _reading(text: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("error", formulaic.errors.FormulaicWarning)
            yield
    except (
        formulaic.errors.FormulaicError,
        formulaic.errors.FormulaicWarning,
        SyntaxError,
        ValueError,
    ) as error:
        cause = str(error).splitlines()[0]
        raise FormulaError(f'cannot use the terms "{text}": {cause}') from None


class Design:
    def __init__(self, columns: Mapping[str, Column], extras: list[Extra], rows: Frame) -> None:
        """`rows` hold every recorded value of the predictors, which fixes knots and scales."""
        self.columns = columns
        names = {key.name for key in rows.columns}
        self.extras = [extra for extra in extras if extra.names <= names]
        self.text = " + ".join(str(extra.term) for extra in self.extras)
        self._spec: Any = formulaic.Formula([extra.term for extra in self.extras])
        raw = self._raw(rows)
        self._centre = raw.mean(axis=0) if len(raw) else 0.0
        spread = np.ptp(raw, axis=0) if len(raw) else np.ones(raw.shape[1])
        self._scale = np.where(spread > 0, spread, 1)

    def predictor(self, name: str) -> str:
        """A main effect as a model formula writes it."""
        column = self.columns[name]
        categories = column.size > 2 and (column.coded or not column.numeric)
        return f"C({quote(name)})" if categories else quote(name)

    def matrix(self, frame: Frame) -> Array:
        return np.column_stack(
            [np.ones(frame.size), (self._raw(frame) - self._centre) / self._scale]
        )

    def _raw(self, frame: Frame) -> Array:
        blocks = [np.zeros((frame.size, 0))]
        data: dict[str, Any] = {}
        for (name, _), values in sorted(frame.columns.items()):
            column = self.columns[name]
            numeric = column.numeric or (column.size <= 2 and not np.isnan(column.numbers).any())
            if numeric:
                data[name] = column.amounts_at(values)
            else:
                data[name] = pd.Categorical.from_codes(values, pd.Index(column.labels))
            if numeric and not column.coded:
                blocks.append(data[name])
            elif column.size > MOST_CATEGORIES:
                raise DataError(
                    f"the column {quote(name)} has {column.size:,} categories, and a regression"
                    f" takes at most {MOST_CATEGORIES}"
                )
            else:
                blocks.append(values[:, None] == np.arange(1, column.size))
        if self.extras and frame.size:
            with _reading(self.text):
                extra = self._spec.get_model_matrix(pd.DataFrame(data), na_action="ignore")
                self._spec = extra.model_spec
                blocks.append(np.asarray(extra, float))
            if not np.isfinite(blocks[-1]).all():
                raise FormulaError(f'the terms "{self.text}" are not finite at some values')
        return np.column_stack(blocks).astype(float)
