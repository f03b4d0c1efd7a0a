"""What a formula asks of the data."""

from collections.abc import Iterator

from reasoner.values.expression import Expression, Probability, Quotient, Variable, children
from reasoner.values.formula import Formula
from reasoner.values.graph import Graph
from reasoner.values.names import natural_key, quote


def required_patterns(formula: Formula, graph: Graph) -> tuple[str, ...]:
    """The patterns that some row must show, such as "R_X=0, R_Y=0", with none implied by another.

    A pattern is needed where the formula conditions on it, divides by its probability, or reads
    the values recorded under it.
    """
    patterns = set()
    for term, divides in _terms(formula):
        read = divides or any(outcome.starred for outcome in term.outcomes)
        strata = term.outcomes + term.given if read else term.given
        patterns.add(frozenset(v for v in strata if v.value and v.name in graph.indicator_names))
    widest = (its for its in patterns if its and not any(map(its.__lt__, patterns)))
    rows = sorted(sorted((natural_key(v.name), v.value, v.name) for v in row) for row in widest)
    return tuple(", ".join(f"{quote(name)}={value}" for _, value, name in row) for row in rows)


def is_recorded(formula: Formula, graph: Graph) -> bool:
    """Whether the data hold each of its terms, and not only what is left when they cancel."""

    def shown(variables: tuple[Variable, ...]) -> bool:
        zeros = {node for v in variables if v.value == "0" for node in graph.members(v.name)}
        nodes = {node for v in variables for node in graph.members(v.name)}
        needed = {graph.missing[node] for node in nodes if node in graph.missing}
        return needed <= zeros and nodes <= graph.nodes and nodes.isdisjoint(graph.latent)

    return all(
        shown(term.given)
        and shown(term.outcomes + term.given)
        and graph.selected <= {v.name for v in term.given if v.value == "1"}
        for term, _ in _terms(formula)
    )


def _terms(formula: Formula) -> Iterator[tuple[Probability, bool]]:
    """Each term that is read from the data, and whether it may divide, as a named part may."""
    pending: list[tuple[Expression, bool]] = [(part.body, True) for part in formula.definitions]
    pending.append((formula.body, False))
    while pending:
        part, divides = pending.pop()
        if isinstance(part, Quotient):
            pending += [(part.numerator, divides), (part.denominator, True)]
        elif not isinstance(part, Probability):
            pending += [(child, divides) for child in children(part)]
        elif not {v.name for v in part.outcomes} <= {v.name for v in part.given}:
            yield part, divides  # P(R | R=0) is known without data.
