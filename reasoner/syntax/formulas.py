"""The grammar of formulas."""

from __future__ import annotations

from fractions import Fraction
from graphlib import CycleError, TopologicalSorter

from reasoner.errors import FormulaError
from reasoner.syntax import limits
from reasoner.syntax.terms import MINUS, TermReader
from reasoner.syntax.tokens import END
from reasoner.values.expression import (
    Call,
    Definition,
    Expression,
    Formula,
    Minus,
    Number,
    Plus,
    Product,
    Quotient,
    Sum,
    Variable,
    children,
    free_variables,
)
from reasoner.values.formula_text import variable_text
from reasoner.values.names import is_decimal, quote, unquote

_TIMES = ("*", "·", "×")
_AFTER_PRODUCT = frozenset({END, ")", "+", "/", ";", "where", *MINUS})
_LONGEST_NUMBER = 1000


def parse_formula(text: str) -> Formula:
    """Read a formula. Raises a FormulaError that names the place and the cause.

    >>> print(parse_formula("sum[Z]( P(Y*|Z,R_Y=0) * P(Z) )"))
    sum[Z](P(Y* | Z, R_Y=0) P(Z))
    """
    return _FormulaReader(text).read()


class _FormulaReader(TermReader):
    error = FormulaError
    subject = "formula"

    def read(self) -> Formula:
        # Each call, with its token and the part that it stands in.
        self._calls: list[tuple[Call, int, str | None]] = []
        self._part: str | None = None
        body = self._whole()
        definitions: dict[str, Definition] = {}
        more = self.take("where")
        while more:
            start = self.at
            self._part = name = self.name("the name of a part, such as w1")
            if name in definitions or name in ("P", "Pr", "p", "sum", "where"):
                self.fail(f"the name {quote(name)} is already in use", start)
            self.expect("(")
            parameters = () if self.token == ")" else self._bound()
            self.expect(")", "',' or ')'")
            self.expect("=")
            definitions[name] = Definition(name, parameters, self._whole())
            if unlisted := free_variables(definitions[name].body).difference(parameters):
                variable = variable_text(min(unlisted))
                self.fail(f"{quote(name)} depends on {variable}, so it must list it", start)
            more = self.take(";") and self.token != END
        self.expect(END, "an operator or the end of the formula")
        self._check_calls(definitions)
        return Formula(body, tuple(definitions.values()))

    def _whole(self) -> Expression:
        start = self.at
        whole = self._expression(0)
        # A long run of + or / makes a deep tree without any bracket.
        level = [whole]
        for _ in range(limits.MAX_DEPTH + 1):
            if not level:
                break
            level = [child for parent in level for child in children(parent)]
        if level:
            self.fail(limits.TOO_DEEP, start)
        return whole

    def _expression(self, depth: int) -> Expression:
        if depth > limits.MAX_DEPTH:
            self.fail(limits.TOO_DEEP)
        negated = self.take(*MINUS)
        whole = self._quotient(depth)
        if negated:
            whole = (
                Number(-whole.value)
                if isinstance(whole, Number)
                else Minus(Number(Fraction(0)), whole)
            )
        while True:
            if self.take("+"):
                whole = Plus(whole, self._quotient(depth))
            elif self.take(*MINUS):
                whole = Minus(whole, self._quotient(depth))
            else:
                return whole

    def _quotient(self, depth: int) -> Expression:
        factors = [self._factor(depth)]
        while self.token not in _AFTER_PRODUCT:
            self.take(*_TIMES)
            factors.append(self._factor(depth))
        whole = factors[0] if len(factors) == 1 else Product(tuple(factors))
        while self.take("/"):
            start = self.at
            divisor = self._factor(depth)
            if self.token not in _AFTER_PRODUCT:
                self.fail("a / b c has two readings; add brackets: a / (b c) or (a / b) c")
            if isinstance(divisor, Number) and not divisor.value:
                self.fail("this divides by zero", start)
            if isinstance(whole, Number) and isinstance(divisor, Number):
                whole = Number(whole.value / divisor.value)
            else:
                whole = Quotient(whole, divisor)
        return whole

    def _factor(self, depth: int) -> Expression:
        token, start = self.token, self.at
        if self.take("P", "Pr", "p"):
            return self.term()
        if self.take("sum", "Σ", "∑"):
            self.expect("[", "'[', as in sum[Z](...)")
            variables = self._bound()
            self.expect("]", "',' or ']'")
            self.expect("(", "'(' around all that is summed, as in sum[Z](...)")
            body = self._expression(depth + 1)
            self.expect(")")
            return Sum(variables, body)
        if self.take("("):
            inner = self._expression(depth + 1)
            self.expect(")")
            return inner
        if len(token) <= _LONGEST_NUMBER and is_decimal(token):
            self.at += 1
            return Number(Fraction(token))
        name = unquote(token)
        if name is None or self.tokens[self.at + 1] != "(":
            self.unexpected("P(...), sum[...](...), a number or '('")
        self.at += 2
        call = Call(name, () if self.token == ")" else self.variables())
        self.expect(")", "',' or ')'")
        self._calls.append((call, start, self._part))
        return call

    def _bound(self) -> tuple[Variable, ...]:
        """The variables of a sum, or the parameters of a part."""
        start = self.at
        variables = tuple(variable._replace(starred=False) for variable in self.variables())
        if any(variable.value is not None for variable in variables):
            self.fail("these variables range over all their values, so none takes '='", start)
        if len(set(variables)) < len(variables):
            self.fail("a variable is listed twice here", start)
        return variables

    def _check_calls(self, definitions: dict[str, Definition]) -> None:
        order: TopologicalSorter[str] = TopologicalSorter()
        for call, at, part in self._calls:
            if call.name not in definitions:
                self.fail(f"{quote(call.name)} is neither P nor a part defined after `where`", at)
            wanted, given = len(definitions[call.name].parameters), len(call.arguments)
            if wanted != given:
                self.fail(f"{quote(call.name)} is defined on {wanted} variables, not {given}", at)
            if part is not None:
                order.add(part, call.name)
        try:
            order.prepare()
        except CycleError as error:
            cycle = " -> ".join(map(quote, error.args[1]))
            raise FormulaError(f"a part of the formula is defined by itself: {cycle}") from None
