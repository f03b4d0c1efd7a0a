"""A regression as it was typed, and its columns at any values of its variables."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from reasoner.data.arrays import Array
from reasoner.data.columns import Column
from reasoner.errors import DataError, FormulaError, QueryError, ReasonerError
from reasoner.estimation.learners.regression import Link
from reasoner.estimation.learners.terms import Terms
from reasoner.estimation.rows import Rows
from reasoner.values.graph import Graph
from reasoner.values.names import listed, natural_key, quote

LINKS: dict[str, Link] = {"gaussian": "linear", "binomial": "logistic", "poisson": "log-linear"}
MOST_COEFFICIENTS = 300
# formulaic runs a term as Python, and a query must not run what it likes.
_FUNCTIONS = {"I", "C", "Treatment", "contr.treatment", "bs", "cr", "poly", "center", "scale"}
_NUMPY = {"log", "log2", "log10", "log1p", "exp", "sqrt", "abs"}
_FUNCTIONS |= {f"np.{name}" for name in _NUMPY} | {"log", "log2", "log10", "exp", "sqrt", "abs"}
_PLAIN = ast.Name | ast.Constant | ast.BinOp | ast.UnaryOp | ast.Compare | ast.List | ast.Tuple
_NAME = re.compile(r"""'[^']*'|"([^"]*)"|`([^`]*)`|(?<![\w.])([^\W\d][\w.]*+)(?!\s*\()""")
_TILDE = re.compile(r"""((?:"[^"]*"|`[^`]*`|[^~"`])*)~(.*)""", re.DOTALL)
_WHOLE_LEVEL = re.compile(r"(\[(?:T\.)?-?\d+)\.0\]")

ColumnCodes = Mapping[str, Array]


class Specification:
    def __init__(self, text: str, family: object, graph: Graph) -> None:
        family = "gaussian" if family is None else family
        if not isinstance(family, str) or family.lower() not in LINKS:
            raise ReasonerError(f"family must be one of {', '.join(LINKS)}, not {family!r}")
        sides = _TILDE.fullmatch(text)
        if not (sides and sides[1].strip() and sides[2].strip()) or re.search(r"\bdo\s*\(", text):
            raise QueryError(f'write a regression as "Y ~ X + Z", with no do(), not "{text}"')
        self.text, self.family = text.strip(), family.lower()
        self.link = LINKS[self.family]
        self.left, self.right = (_read(side, graph) for side in sides.groups())
        outcomes = set().union(*map(self.left.variables, self.left.terms))
        # formulaic would read "after - before" as "after".
        if self.left.has_operator or len(outcomes) != 1:
            raise QueryError(
                f'a regression has one outcome, such as Y or I(Y - 1), not "{sides[1].strip()}".'
                " For one that joins two variables, make a column"
            )
        self.outcome = outcomes.pop()
        named = (sorted(self.right.variables(term), key=natural_key) for term in self.right.terms)
        self.regressors = tuple(dict.fromkeys(name for names in named for name in names))
        if self.outcome in self.regressors:
            raise QueryError(f"{quote(self.outcome)} stands on both sides of the regression")
        self.names = (self.outcome, *self.regressors)
        # The variables that stand alone in C(...).
        self.factors = self.right.variables(re.findall(r"\bC\(\w+[,)]", str(self.right.formula)))
        if unseen := (graph.latent | graph.selected).intersection(self.names):
            raise QueryError(f"{listed(unseen)} cannot enter a regression, as the data lack it")


def _read(side: str, graph: Graph) -> Terms:
    def spelt(token: re.Match[str]) -> str:
        name = token[1] or token[2] or token[3]
        if name not in graph.variables and name not in graph.clusters:
            return token[0]
        if graph.members(name) == {token[0]}:
            return token[0]
        own = [f"`{member}`" for member in sorted(graph.members(name), key=natural_key)]
        return f"({' + '.join(own)})" if len(own) > 1 else own[0]

    try:
        terms = Terms(_NAME.sub(spelt, side).strip(), graph.variables)
    except FormulaError as error:
        raise QueryError(str(error)) from None
    for factor in (factor for term in terms.terms for factor in term.factors):
        if not _is_plain(tree := ast.parse(factor.expr, mode="eval").body):
            raise QueryError(
                f"the term {terms.spelled(factor)} may use only arithmetic, comparisons and"
                f" {', '.join(sorted(_FUNCTIONS))}"
            )
        # pandas would take their sum for "or", and a minus for "not".
        signed = (n for n in ast.walk(tree) if type(getattr(n, "op", None)) in (ast.Add, ast.USub))
        if any(map(_is_logical, signed)):
            raise QueryError(
                f"in {terms.spelled(factor)}, make a comparison a number before you add or negate"
                ' it, as in 1 * (X > 0) + (Z > 0). For "or", write |'
            )
    return terms


def _is_logical(node: ast.AST) -> bool:
    """Whether it is made of comparisons alone."""
    parts = (part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))
    joined = isinstance(node, ast.BinOp | ast.UnaryOp) and all(map(_is_logical, parts))
    return joined or isinstance(node, ast.Compare)


def _is_plain(node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        return ast.unparse(node.func) in _FUNCTIONS and all(map(_is_plain, arguments))
    parts = (part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))
    return isinstance(node, _PLAIN) and all(map(_is_plain, parts))


class Regressors:
    """The columns of some terms, at the `complete` rows and at any other values."""

    def __init__(self, terms: Terms, rows: Rows, complete: Array) -> None:
        self._terms = terms
        self._columns = [rows.columns[name] for name in sorted(terms.variables(terms.formula))]

        def frame(places: Array) -> pd.DataFrame:
            return self._frame({c.name: c.codes[places] for c in self._columns}, len(places))

        found = terms.anchored(terms.formula, rows, frame, np.flatnonzero(complete))
        self._spec: Any = found.model_spec
        self.complete = np.asarray(found, float)
        self.labels = [self._label(code) for code in found.columns]
        # The variables of which each column is a function.
        self.variables = [
            terms.variables(term) for term, own in self._spec.term_indices.items() for _ in own
        ]

    def _label(self, code: str) -> str:
        label = _WHOLE_LEVEL.sub(r"\1]", self._terms.spelled(code))
        return f'"{label}"' if label == "Intercept" != code else label

    def involving(self, name: str) -> Array:
        return np.array([name in names for names in self.variables])

    def at(self, codes: ColumnCodes, size: int) -> Array:
        return np.asarray(self._terms.matrix(self._spec, self._frame(codes, size)), float)

    def _frame(self, codes: ColumnCodes, size: int) -> pd.DataFrame:
        data: dict[str, object] = {}
        for column in self._columns:
            own = codes[column.name]
            if column.nominal:
                data[column.name] = pd.Categorical.from_codes(
                    own % column.size, pd.Index(column.labels.tolist())
                )
            else:
                data[column.name] = column.numbers[own]
        return pd.DataFrame(data, pd.RangeIndex(size))


def responses(specification: Specification, column: Column) -> tuple[Array, list[str]]:
    """The left side at each level of the outcome, with a remark if its coding needs one."""
    left, family, name = specification.left, specification.family, quote(column.name)
    bare = str(left.terms[0]).isidentifier()
    if bare and column.size == 2 and (family == "binomial" or not column.numeric):
        if column.numbers.tolist() == [0, 1]:
            return column.numbers, []
        return np.arange(2.0), [f"{name}={column.labels[1]} counts as 1, and the other value as 0."]
    values = column.amounts(f"a {family} regression") if bare or column.numeric else column.labels
    if not bare:
        found = left.first_matrix(left.formula, pd.DataFrame({column.name: values}))
        if found.shape[1] != 2 or found.model_spec.transform_state:
            raise QueryError(f"{left.text} is no plain function of {name}; make it a column")
        values = np.asarray(found, float)[:, 1]
    highest = 1 if family == "binomial" else np.inf
    if family != "gaussian" and not 0 <= values.min() <= values.max() <= highest:
        need = "has two values, or lies within 0 and 1" if highest == 1 else "is never negative"
        raise DataError(
            f"a {family} outcome {need}, but {left.text} runs from {values.min():g}"
            f" to {values.max():g}"
        )
    return values, []
