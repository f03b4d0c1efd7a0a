"""The user's terms for regressions, in formulaic's notation."""

from __future__ import annotations

import re
import warnings
from ast import literal_eval
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import Any

import formulaic
import numpy as np
import pandas as pd

from reasoner.data.arrays import Array
from reasoner.errors import FormulaError
from reasoner.estimation.learners.basis import At, Basis
from reasoner.estimation.learners.regression import Features
from reasoner.estimation.rows import Rows
from reasoner.syntax.suggestions import did_you_mean
from reasoner.values.names import quote

# Quoted text, a name in backticks, or a bare name and what follows it.
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|`([^`]*)`|(?<![\w.])([^\W\d][\w.]*)(?=\s*(\(|=(?!=)|))""")
_ALIAS = re.compile(r"_column(\d+)_")
_COMPARED = re.compile(rf"{_ALIAS.pattern} [!=]= ('[^'\\]*'|-?\d[\d.]*+(?!\w))")
_WORDS = {"True", "False", "None", "and", "or", "not", "if", "else", "in"}
# Where rows count more people, so many at even ranks give the knots and scales.
_MOST_PEOPLE = 1_000_000


class Terms:
    """Columns go to formulaic under aliases, so that none hides a function such as I or C."""

    def __init__(self, text: str, variables: Collection[str]) -> None:
        self.text, self.names = text, sorted(variables)
        # R writes a power so, and Python's meaning of the sign is of no use here.
        code = _TOKEN.sub(self._alias, text).replace("^", "**")
        if "~" in code:
            raise FormulaError(
                f'terms are a right side alone, such as "I(age**2) + x:age", not "{text}"'
            )
        with self._reading():
            tokens = list(formulaic.parser.algos.tokenize(code))
            for base, sign in pairwise(tokens):
                if sign.token == "**" and base.kind == base.Kind.NAME:
                    name = self.spelled(base)
                    raise FormulaError(f"a power of {name} is a term only as in I({name}**2)")
            formula = formulaic.Formula(code)
            if not isinstance(formula, formulaic.SimpleFormula):
                raise ValueError("join terms with +, : or *")
        self.formula = formula
        self.has_operator = any(token.kind == token.Kind.OPERATOR for token in tokens)
        self.terms = [term for term in formula if term.degree]
        self._unused = list(self.terms)
        # formulaic would drop C("agee") without a word, and show age:2 as age.
        for factor in (factor for term in self.terms for factor in term.factors):
            if not self.variables(factor):
                raise FormulaError(f"in the terms, {factor} names no variable of the graph")

    def _alias(self, token: re.Match[str]) -> str:
        ticked, bare, after = token.groups()
        name, rest = ticked or bare, ""
        if bare and "." in bare and bare not in self.names:
            name, dot, rest = bare.partition(".")
            rest = dot + rest
        if name in self.names and (rest or not after):
            return f"_column{self.names.index(name)}_{rest}"
        if name is None or after or rest or name in _WORDS:
            return token[0]
        hint = did_you_mean(name, self.names)
        raise FormulaError(f"the terms name {quote(name)}, which is not in the graph{hint}")

    def spelled(self, code: object) -> str:
        return _ALIAS.sub(lambda alias: quote(self.names[int(alias[1])]), str(code))

    def variables(self, term: Any) -> set[str]:
        return {self.names[int(number)] for number in _ALIAS.findall(str(term))}

    @contextmanager
    def _reading(self) -> Iterator[None]:
        own = formulaic.errors.FormulaicError, formulaic.errors.FormulaicWarning
        try:
            with warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("error", formulaic.errors.FormulaicWarning)
                yield
        except (*own, IndexError, SyntaxError, ValueError) as error:
            cause = self.spelled(error).splitlines()[0]
            raise FormulaError(f'cannot use the terms "{self.text}": {cause}') from None

    def unused(self) -> list[str]:
        return [self.spelled(term) for term in self._unused]

    def matrix(self, spec: Any, data: pd.DataFrame) -> Any:
        """A formula, or the spec of an earlier matrix, on columns that bear their own names."""
        aliased = data.rename(columns=lambda name: f"_column{self.names.index(name)}_")
        with self._reading():
            found = spec.get_model_matrix(aliased, context={"sqrt": np.sqrt}, na_action="ignore")
        if not np.isfinite(np.asarray(found, float)).all():
            raise FormulaError(f'the terms "{self.text}" are not finite at some values')
        return found

    def first_matrix(self, formula: Any, data: pd.DataFrame) -> Any:
        """The matrix whose rows fix the knots and the scales of all later ones."""
        for number, text in _COMPARED.findall(str(formula)):
            own, value = data[self.names[int(number)]], literal_eval(text)
            if (isinstance(value, str) or own.dtype.kind != "f") and not own.isin([value]).any():
                raise FormulaError(
                    f'{quote(str(own.name))} is never {text}: in the terms "{self.text}" it has'
                    f" values such as {own.tolist()[0]!r}"
                )
        found = self.matrix(formula, data)
        for end in (0, -1):
            if not np.allclose(self.matrix(found.model_spec, data.iloc[[end]]), found.iloc[[end]]):
                raise FormulaError(
                    f'the terms "{self.text}" take a mean or the like over the rows, which would'
                    " change at prediction. Use center() or scale(), or write the number"
                )
        return found

    def anchored(
        self, formula: Any, rows: Rows, frame: Callable[[Array], pd.DataFrame], places: Array
    ) -> Any:
        """The first matrix, at some rows. A call such as center(X) takes its constants from all
        the people who have its own variables, however their rows are counted or merged.
        """
        found, state = self.first_matrix(formula, data := frame(places)), {}
        for call in found.model_spec.transform_state:
            codes = np.array([rows.columns[name].codes for name in sorted(self.variables(call))])
            own = np.flatnonzero(codes.min(axis=0) >= 0)
            if (people := int(rows.people[own].sum())) > len(own):
                own = own[np.lexsort(codes[:, own])]
                ranks = np.linspace(1, people, min(people, max(len(own), _MOST_PEOPLE))).round()
                own = own[rows.people[own].cumsum().searchsorted(ranks)]
            spec = self.matrix(formulaic.Formula([call]), frame(own)).model_spec
            state[call] = spec.transform_state[call]
        spec = formulaic.ModelSpec(formula, transform_state=state)
        return self.matrix(spec, data) if state else found

    def within(self, names: Collection[str], basis: Basis) -> tuple[list[str], Features | None]:
        """The terms in these variables alone, in words and as columns."""
        terms = [term for term in self.terms if self.variables(term) <= set(names)]
        self._unused = [term for term in self._unused if term not in terms]
        if not terms:
            return [], None
        columns = [basis.rows.columns[name] for name in set().union(*map(self.variables, terms))]
        recorded = ~np.logical_or.reduce([np.zeros(basis.rows.size), *(c.absent for c in columns)])
        everyone = np.flatnonzero(recorded)

        def frame(at: At, places: Array) -> pd.DataFrame:
            data = {}
            for column in columns:
                values = basis.values(column.name, at, places)
                if column.name not in at:  # any recorded value will do where there is none
                    values = np.where(values < 0, column.codes[everyone[0]], values)
                data[column.name] = (
                    column.amounts_at(values)
                    if column.numeric
                    else pd.Categorical(column.labels[values], column.labels)
                )
            return pd.DataFrame(data)

        found = self.anchored(formulaic.Formula(terms), basis.rows, partial(frame, {}), everyone)
        whole, spec = np.asarray(found, float), found.model_spec
        centre, spread = whole.mean(axis=0), np.where(whole.std(axis=0) > 0, whole.std(axis=0), 1)

        def features(at: At, places: Array) -> Array:
            return np.asarray((self.matrix(spec, frame(at, places)).to_numpy() - centre) / spread)

        return [self.spelled(term) for term in terms], features
