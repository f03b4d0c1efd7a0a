"""The grammar that queries and formulas share: the inside of P(...)."""

from __future__ import annotations

import re
from dataclasses import replace

from reasoner.syntax.tokens import QUOTED, Tokens
from reasoner.values.expression import Probability, Variable
from reasoner.values.names import WORD, is_decimal

MINUS = ("-", "−")
_CLOSING = {"(": ")", "[": "]"}


class TermReader(Tokens):
    pattern = re.compile(rf"([0-9]+(?:\.[0-9]*)?[eE][-+][0-9]{{1,3}}\b|{WORD}|{QUOTED}|\S)")

    def term(self) -> Probability:
        """Read from the opening bracket to the closing one."""
        closing = self._opening()
        if self._at_action():
            self.fail("do(...) belongs after the bar, as in P(Y | do(X))")
        return self.conditions(self.variables(), closing)

    def conditions(self, outcomes: tuple[Variable, ...], closing: str) -> Probability:
        """Read from the bar, if there is one, to the closing bracket."""
        conditional = self.take("|", "∣")
        given, actions = self._context() if conditional else ((), ())
        self.expect(closing, f"',' or '{closing}'" if conditional else f"',', '|' or '{closing}'")
        return Probability(outcomes, given, actions)

    def _context(self, several: bool = True) -> tuple[tuple[Variable, ...], tuple[Variable, ...]]:
        """Conditions and actions, in any order."""
        given: list[Variable] = []
        actions: list[Variable] = []
        while not (given or actions) or (several and self.take(",")):
            if self._at_action():
                self.at += 2
                actions += self.variables()
                self.expect(")", "',' or ')'")
            else:
                given.append(self.variable())
        return tuple(given), tuple(actions)

    def odds_ratio(self) -> Probability:
        """Read the brackets of OR(Y, X | Z)."""
        form = "as in OR(Y, X | Z) or OR(Y, do(X) | Z)"
        start = self.at
        closing = self._opening()
        if self._at_action():
            self.fail(f"the outcome comes first, {form}")
        outcomes = self._compared()
        self.expect(",", f"',' and the exposure, {form}")
        braced = self.take("{")
        given, actions = self._context(several=braced)
        exposures = given + actions
        if braced:
            self.expect("}", "',' or '}'")
        if self.token == ",":
            self.fail(f"an odds ratio has one outcome and one exposure, {form}")
        if any(variable.value is not None for variable in outcomes + exposures):
            self.fail(f"OR(...) compares all values of its two variables, {form}", start)
        rest = self.conditions(outcomes, closing)
        return replace(
            rest, given=given + rest.given, actions=actions + rest.actions, exposures=exposures
        )

    def _compared(self) -> tuple[Variable, ...]:
        """The outcome of an odds ratio: a variable, or several in braces that count as one."""
        if not self.take("{"):
            return (self.variable(),)
        variables = self.variables()
        self.expect("}", "',' or '}'")
        return variables

    def variables(self) -> tuple[Variable, ...]:
        variables = [self.variable()]
        while self.take(","):
            variables.append(self.variable())
        return tuple(variables)

    def variable(self) -> Variable:
        name = self.name()
        primes, starred, value = 0, False, None
        while self.tokens[self.at] in ("'", "′", "’", "*"):
            if self.token == "*":
                starred = True
            else:
                primes += 1
            self.at += 1
        if self.take("="):
            value = "-" * self.take(*MINUS)
            number = self.token
            value += number if is_decimal(number) and self.take(number) else self.name("a value")
        return Variable(name, primes, starred, value)

    def _opening(self) -> str:
        """Pass an opening bracket, and return the one that closes it."""
        closing = _CLOSING.get(self.token)
        if closing is None:
            self.unexpected("'('")
        self.at += 1
        return closing

    def _at_action(self) -> bool:
        return self.token.lower() == "do" and self.tokens[self.at + 1] == "("
