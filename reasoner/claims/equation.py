"""A claimed formula and its query, rewritten over single nodes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction

from reasoner.errors import FormulaError
from reasoner.syntax.suggestions import did_you_mean
from reasoner.syntax.trees import free_variables, map_children, walk
from reasoner.values.expression import (
    Call,
    Definition,
    Expression,
    Probability,
    Sum,
    Variable,
    children,
    mentions,
)
from reasoner.values.formula import Formula
from reasoner.values.formula_text import expression_text
from reasoner.values.graph import Graph
from reasoner.values.names import is_decimal, quote
from reasoner.values.query import Query

# A node and its number of primes.
Axis = tuple[str, int]
# What a mention of a node stands for: one level, or every level along an axis.
Slot = Axis | int
# The level at which each of some free variables is held.
Held = Mapping[Axis, int]


def axis_of(variable: Variable) -> Axis:
    return variable.name, variable.primes


def _nodes_named(graph: Graph, name: str) -> list[str]:
    """The nodes that a name in a formula stands for."""
    if name in graph.nodes or name in graph.groups:
        return sorted(graph.members(name))
    cluster = name.removeprefix("R_")
    if cluster in graph.clusters and (partial := graph.members(cluster) & graph.missing.keys()):
        return sorted({graph.missing[member] for member in partial})
    hint = did_you_mean(name, {*graph.nodes, *graph.groups})
    raise FormulaError(f"the formula names {quote(name)}, which is not in the graph{hint}")


class ClaimedEquation:
    """`claimed` = `asked`, with no cluster and no star: `Y*` becomes `Y, R_Y=0`."""

    def __init__(self, graph: Graph, query: Query, formula: Formula) -> None:
        self.graph = graph
        self.binary = graph.indicators | graph.selected
        # The values that the text gives each node. Their positions are their levels.
        self.labels: dict[str, list[str]] = {name: ["0", "1"] for name in self.binary}
        self._parameters = {part.name: part.parameters for part in formula.definitions}
        self.asked = self._term(query.term)
        self.claimed = self._expression(formula.body)
        self.parts = {part.name: self._definition(part) for part in formula.definitions}
        self.held: dict[Axis, int] = {}
        # Whether the formula is a table whose odds ratios count, and not the odds ratio itself.
        self.compares_odds = False
        self._hold()

    def lists(self) -> Iterator[tuple[Variable, ...]]:
        """Each list of variables on either side: of outcomes, conditions, a sum and so on."""
        for part in (self.asked, *self.written()):
            match part:
                case Probability(outcomes, given, actions, exposures):
                    yield from (outcomes, given, actions, exposures)
                case Sum(variables, _):
                    yield variables
                case Call(name, arguments):
                    # In w(a, b, a', b'), each copy of a cluster is a list of its own.
                    passed = list(zip(self.parts[name].parameters, arguments, strict=True))
                    for primes in {parameter.primes for parameter, _ in passed}:
                        yield tuple(new for old, new in passed if old.primes == primes)

    def written(self) -> Iterator[Expression]:
        for whole in (self.claimed, *(part.body for part in self.parts.values())):
            yield from walk(whole)

    def slot(self, variable: Variable, held: Held) -> Slot:
        if variable.value is not None:
            return self.labels[variable.name].index(variable.value)
        return held.get(axis_of(variable), axis_of(variable))

    def inside(self, expression: Sum | Call, held: Held) -> dict[Axis, int]:
        """What is held in the body of a sum, or of the part that is called."""
        if isinstance(expression, Sum):
            bound = set(map(axis_of, expression.variables))
            return {axis: level for axis, level in held.items() if axis not in bound}
        parameters = self.parts[expression.name].parameters
        slots = (self.slot(argument, held) for argument in expression.arguments)
        passed = zip(map(axis_of, parameters), slots, strict=True)
        return {axis: slot for axis, slot in passed if isinstance(slot, int)}

    def terms(self) -> Iterator[tuple[Probability, Held]]:
        """Each term that the formula uses, with what is held there."""
        pending: list[tuple[Expression, Held]] = [(self.claimed, self.held)]
        called = set()
        while pending:
            expression, held = pending.pop()
            if isinstance(expression, Sum | Call):
                held = self.inside(expression, held)
            if isinstance(expression, Probability):
                yield expression, held
            elif isinstance(expression, Call):
                binary = (item for item in held.items() if item[0][0] in self.binary)
                if (call := (expression.name, *binary)) not in called:
                    called.add(call)
                    pending.append((self.parts[expression.name].body, held))
            pending += [(child, held) for child in reversed(children(expression))]

    def _hold(self) -> None:
        """Hold the query's own values, and one level of each variable of which one tells all.

        Renaming a variable's levels maps models to models. So an equation that holds at one level
        in every model holds at each, unless the text tells the levels apart.
        """
        for variable in mentions(self.asked):
            if variable.value is not None:
                self.held[axis_of(variable)] = self.labels[variable.name].index(variable.value)
        # OR(...) tells the first level from the others.
        apart = {v.name for part in self.written() for v in _compared(part)}
        if apart and not self.asked.exposures:
            raise FormulaError("OR(...) can stand only in a formula for an odds ratio")
        pair = _compared(self.asked)
        free = free_variables(self.asked) | free_variables(self.claimed)
        copies = Counter(variable.name for variable in free)
        for variable in free:
            name = variable.name
            if copies[name] == 1 and name not in self.labels and name not in apart:
                self.held[axis_of(variable)] = int(variable in pair)
        if pair and not apart:
            self.compares_odds = not self._hold_cross_product(pair)

    def _hold_cross_product(self, pair: tuple[Variable, ...]) -> bool:
        """A formula with two values each for X and Y, and neither free, is one odds ratio."""
        valued = {v.name for part in self.written() for v in mentions(part) if v.value is not None}
        free = free_variables(self.claimed)
        if any(v in free or v.name not in valued or len(self.labels[v.name]) != 2 for v in pair):
            return False
        for variable in pair:
            self.labels[variable.name].sort(key=_order)
            self.held[axis_of(variable)] = 1
        return True

    def _definition(self, part: Definition) -> Definition:
        parameters, body = self._variables(part.parameters), self._expression(part.body)
        if len(set(parameters)) < len(parameters):
            name = expression_text(part.term) if part.term else quote(part.name)
            raise FormulaError(f"{name} lists a variable twice, through a cluster")
        return Definition(part.name, parameters, body)

    def _expression(self, expression: Expression) -> Expression:
        match expression:
            case Probability():
                return self._term(expression)
            case Sum(variables, body):
                return Sum(tuple(dict.fromkeys(self._variables(variables))), self._expression(body))
            case Call(name, arguments):
                for argument, parameter in zip(arguments, self._parameters[name], strict=True):
                    if argument.name != parameter.name:
                        raise FormulaError(
                            f"{quote(name)} is defined on {quote(parameter.name)}"
                            f" but used on {quote(argument.name)}"
                        )
                return Call(name, self._variables(arguments))
        return map_children(expression, self._expression)

    def _term(self, term: Probability) -> Probability:
        given = self._event(term.given)
        outcomes = self._event(term.outcomes)
        return Probability(outcomes, given, *map(self._variables, (term.actions, term.exposures)))

    def _event(self, variables: tuple[Variable, ...]) -> tuple[Variable, ...]:
        missing = self.graph.missing
        starred = self._variables(variable for variable in variables if variable.starred)
        observed = (Variable(missing[v.name], value="0") for v in starred if v.name in missing)
        return tuple(dict.fromkeys((*self._variables(variables), *observed)))

    def _variables(self, variables: Iterable[Variable]) -> tuple[Variable, ...]:
        single = []
        for name, primes, _, value in variables:
            nodes = _nodes_named(self.graph, name)
            if value is not None and not self.binary.isdisjoint(nodes):
                _check_binary(name, value, len(self.graph.indicators.intersection(nodes)))
            single += [
                Variable(node, primes) if value is None else self._valued(node, value)
                for node in nodes
            ]
        return tuple(single)

    def _valued(self, node: str, value: str) -> Variable:
        labels = self.labels.setdefault(node, [])
        label = next((label for label in labels if _meaning(label) == _meaning(value)), value)
        if label not in labels:
            labels.append(label)
        return Variable(node, value=label)


def _compared(expression: Expression) -> tuple[Variable, ...]:
    """The outcome and the exposure of an odds ratio."""
    if isinstance(expression, Probability) and expression.exposures:
        return tuple(v for v in expression.outcomes + expression.exposures if v.value is None)
    return ()


def _order(value: str) -> tuple[bool, Fraction | str]:
    meaning = _meaning(value)
    return isinstance(meaning, str), meaning


def _meaning(value: str) -> Fraction | str:
    """`1` and `1.0` are one value."""
    return Fraction(value) if is_decimal(value.removeprefix("-")) else value


def _check_binary(name: str, value: str, indicators: int) -> None:
    if _meaning(value) not in (0, 1):
        raise FormulaError(f"the formula gives {quote(name)} the value {quote(value)}, not 0 or 1")
    if _meaning(value) == 1 and indicators > 1:
        raise FormulaError(
            f"in the formula, {quote(name)}=1 may mean that some or that all members are missing;"
            " give the members' own indicators"
        )
