"""The grammar of formulas."""

from __future__ import annotations

from fractions import Fraction

from reasoner.errors import FormulaError
from reasoner.syntax import limits
from reasoner.syntax.pieces import with_pieces
from reasoner.syntax.terms import MINUS, TermReader
from reasoner.syntax.tokens import END, unquote
from reasoner.syntax.trees import free_variables
from reasoner.values.expression import (
    Call,
    Definition,
    Expression,
    Minus,
    Plus,
    Probability,
    Product,
    Quotient,
    Sum,
    Variable,
    children,
)
from reasoner.values.formula import Formula
from reasoner.values.names import is_decimal, quote

_TIMES = ("*", "·", "×")
_AFTER_PRODUCT = frozenset({END, ")", "+", "/", ";", "where", *MINUS})
_TERMS = ("P", "Pr", "p")
_LONGEST_NUMBER = 1000


def parse_formula(text: str) -> Formula:
    """Read a formula. Raises a FormulaError that names the place and the cause.

    >>> print(parse_formula("sum[Z]( P(Y*|Z,R_Y=0) * P(Z) )"))
    sum[Z](P(Y* | Z, R_Y=0) P(Z))
    """
    return _FormulaReader(text).read()


def parse_side(text: str) -> Expression:
    """Read one side of a step of a derivation, which names no parts."""
    formula = parse_formula(text)
    if formula.definitions:
        raise FormulaError("a step of a derivation has no parts after `where`")
    return formula.body


class _FormulaReader(TermReader):
    error = FormulaError
    subject = "formula"

    def read(self) -> Formula:
        # Each call, with its token.
        self._calls: list[tuple[Call, int]] = []
        # The first token of each definition, by its name or term.
        self._starts: dict[str | Probability, int] = {}
        self._heads = self._find_heads() if "=" in self.tokens else set()
        body = self._whole()
        parts = []
        more = self.take("where")
        while more:
            parts.append(self._definition())
            more = (self.take(";") and self.token != END) or self.at in self._heads
        self.expect(END, "an operator or the end of the formula")
        self._check_calls({part.name: part for part in parts if isinstance(part, Definition)})
        if not parts:
            return Formula(body)
        formula = with_pieces(body, parts)
        for part in formula.definitions:
            if unlisted := free_variables(part.body).difference(part.parameters):
                name, primes, *_ = min(unlisted)
                variable = quote(name) + "'" * primes
                cause = f"{quote(part.name)} depends on {variable}, so it must list it"
                self.fail(cause, self._starts[part.name])
        return formula

    def _find_heads(self) -> set[int]:
        """Where `name(...) =` starts. A line break cannot tell, since a part may span lines."""
        heads, opened = set(), []
        for at, token in enumerate(self.tokens):
            if token == "(" or token == "[":
                opened.append(at)
            elif (token == ")" or token == "]") and opened:
                opening = opened.pop()
                if not opened and self.tokens[at + 1] == "=":
                    heads.add(opening - 1)
        return heads

    def _definition(self) -> Definition | tuple[Probability, Expression]:
        start = self.at
        name = self.name("a term such as P(R_X=0 | Y), or a name such as w1")
        self.at = start
        if term := self._term():
            self._name_once(term, start)
            self.expect("=")
            return term, self._whole()
        if name in (*_TERMS, "sum", "where"):
            self.fail(f"the name {quote(name)} is already in use")
        self._name_once(name, start)
        self.at += 1
        self.expect("(")
        parameters = () if self.token == ")" else self._bound()
        self.expect(")", "',' or ')'")
        self.expect("=")
        return Definition(name, parameters, self._whole())

    def _name_once(self, name: str | Probability, start: int) -> None:
        if self._starts.setdefault(name, start) != start:
            self.fail("this name is already in use", start)

    def _term(self) -> Probability | None:
        if self.take(*_TERMS):
            return self.term()
        return self.odds_ratio() if self.take("OR") else None

    def _product_ends(self) -> bool:
        return self.token in _AFTER_PRODUCT or self.at in self._heads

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
            whole = -whole if isinstance(whole, Fraction) else Minus(Fraction(0), whole)
        while (added := self.take("+")) or self.take(*MINUS):
            whole = (Plus if added else Minus)(whole, self._quotient(depth))
        return whole

    def _quotient(self, depth: int) -> Expression:
        factors = [self._factor(depth)]
        while not self._product_ends():
            self.take(*_TIMES)
            factors.append(self._factor(depth))
        whole = factors[0] if len(factors) == 1 else Product(tuple(factors))
        while self.take("/"):
            start = self.at
            divisor = self._factor(depth)
            if not self._product_ends():
                self.fail("a / b c has two readings; add brackets: a / (b c) or (a / b) c")
            if isinstance(divisor, Fraction) and not divisor:
                self.fail("this divides by zero", start)
            if isinstance(whole, Fraction) and isinstance(divisor, Fraction):
                whole = whole / divisor
            else:
                whole = Quotient(whole, divisor)
        return whole

    def _factor(self, depth: int) -> Expression:
        token, start = self.token, self.at
        if term := self._term():
            return term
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
            return Fraction(token)
        name = unquote(token)
        if name is None or self.tokens[self.at + 1] != "(":
            self.unexpected("P(...), sum[...](...), a number or '('")
        self.at += 2
        call = Call(name, () if self.token == ")" else self.variables())
        self.expect(")", "',' or ')'")
        self._calls.append((call, start))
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
        for call, at in self._calls:
            if call.name not in definitions:
                self.fail(f"{quote(call.name)} is neither P nor a part defined after `where`", at)
            wanted, given = len(definitions[call.name].parameters), len(call.arguments)
            if wanted != given:
                self.fail(f"{quote(call.name)} is defined on {wanted} variables, not {given}", at)
