"""Bring a result of format 1 to format 2. The kernel then checks it like any other."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from reasoner.errors import FormulaError
from reasoner.formulas.needs import is_recorded, required_patterns
from reasoner.formulas.normal import Factor, Powers, Summed, free_in, multiply
from reasoner.formulas.reading import Reader, follows, key
from reasoner.kernel.certificate import FORMAT, decided_table, graph_in, read_claim
from reasoner.kernel.replay import replay
from reasoner.kernel.saved import Rejected, Saved, at, field, items, require
from reasoner.kernel.saved_steps import read_move
from reasoner.kernel.saving import term_parts
from reasoner.limits import NEVER
from reasoner.logic.structure import Structure
from reasoner.syntax.formulas import parse_formula, parse_side
from reasoner.syntax.queries import as_query
from reasoner.syntax.statements import GraphReader
from reasoner.values.derivation import Step
from reasoner.values.expression import Probability
from reasoner.values.formula import Formula
from reasoner.values.graph import Graph
from reasoner.values.names import listed
from reasoner.values.query import Query

# Format 1 bracketed a product with a higher power, and no sum reached into the bracket.
_HIGHEST_POWER = 4


def migrated(saved: Saved) -> dict[str, Any]:
    require(saved.get("format") == 1, '"format" is not 1 throughout')
    saved = _as_it_was_read(saved)
    new = dict(saved) | {"format": FORMAT}
    if isinstance(saved.get("obstruction"), dict):
        new["obstruction"] = _as_it_was_read(saved["obstruction"])
    if "decided_for" not in saved:  # The first results of format 1 lack it.
        with at('"query"'):
            graph = graph_in(saved)
            query = as_query(field(saved, "query", str), graph)
        new["decided_for"] = str(decided_table(graph, query))
    if "cases" in saved:
        new["cases"] = list(map(migrated, items(saved["cases"], dict, '"cases"')))
    if "derivation" in saved:
        steps = items(saved["derivation"], dict, '"derivation"')
        new["derivation"] = [_with_parts(*numbered) for numbered in enumerate(steps, 1)]
        new |= _view_and_estimand(new)
    return new


def _as_it_was_read(saved: Saved) -> Saved:
    """In format 1, a name gives a role only beside its variable, as `X_miss` does beside X."""
    with at('"graph" cannot be read'):
        text = field(saved, "graph", str)
        draft = GraphReader(text).read()
    named = draft.names.keys() - draft.missing.values()
    spellings = draft.spellings
    plain = [name for name in named if not (spellings.indicated(name) or spellings.proxied(name))]
    return {**saved, "graph": f"{text}\nobserved {{{listed(plain)}}}"} if plain else saved


def _with_parts(number: int, step: Saved) -> dict[str, Any]:
    with at(f'"derivation": step {number}: "term"'):
        term = parse_side(field(step, "term", str))
        if not isinstance(term, Probability):
            raise Rejected("it is not one probability")
    return {**step, "parts": term_parts(term)}


def _view_and_estimand(saved: Saved) -> dict[str, Any]:
    """Format 1 does not say in which view of a cluster graph its steps hold, so each is tried."""
    graph, query = read_claim(saved)
    view: dict[str, Any] = {}
    for structure, spelt, view in _views(graph, query):
        with suppress(Rejected, FormulaError):
            moves = (read_move(structure, *step) for step in enumerate(saved["derivation"], 1))
            return view | _estimand(saved, replay(structure, spelt, moves), graph)
    return view


def _views(graph: Graph, query: Query) -> Iterator[tuple[Structure, Query, dict[str, Any]]]:
    if graph.clusters or graph.indicator_clusters:
        from reasoner.clusters.permits import over_members
        from reasoner.clusters.views import views

        for view in views(graph, query, NEVER):
            yield view, over_members(graph, query), {"view": view.to_dict()}
    else:
        yield Structure(graph), query, {}


def _estimand(saved: Saved, steps: Sequence[Step], graph: Graph) -> dict[str, Any]:
    """Format 1 leaves some sums undone, and takes others in two stages.

    The normal form tells these from the plain formula. If such a formula is right, and so is its
    `requires`, it gives way to the plain one.
    """
    formula, reader = parse_formula(field(saved, "estimand", str)), _FormatOneReader()
    patterns = items(saved.get("requires"), str, '"requires"')
    if (
        follows(formula, steps, ())
        or not reader.gives(steps, formula)
        or not is_recorded(formula, graph)
        or sorted(patterns) != sorted(required_patterns(formula, graph))
    ):
        return {}
    from reasoner.formulas.estimand import whole_formula

    plain = whole_formula(steps, graph)
    return {"estimand": str(plain), "requires": list(required_patterns(plain, graph))}


class _FormatOneReader(Reader):
    def gives(self, steps: Sequence[Step], formula: Formula) -> bool:
        """Whether the steps come to the formula, with each high power in a bracket of its own."""
        for step in reversed(steps):
            product = self.read(step.equals, {})
            if any(abs(power) > _HIGHEST_POWER for power in product.values()):
                product = {self.algebra.summed(frozenset(), product): 1}
            self._solved[key(step.term)] = product
        self._solved = {}
        forms = [product, *self._in_stages(product)]
        # The text does not show brackets. Each compound comes after those that it holds.
        opened: dict[Factor, Powers] = {}

        def without_brackets(product: Powers) -> Powers:
            whole: Powers = {}
            for factor, power in product.items():
                multiply(whole, opened.get(factor, {factor: 1}), power)
            return whole

        for part in list(self.algebra.compounds.values()):
            if isinstance(part, Summed):
                opened[part] = self.algebra.sum_as_written(part.bound, without_brackets(part.body))
            else:
                sides = map(without_brackets, (part.left, part.right))
                opened[part] = self.algebra.add(part.operator, *sides)
        return self.formula(formula, literal=True)[None] in map(without_brackets, forms)

    def _in_stages(self, product: Powers) -> Iterator[Powers]:
        for total, power in product.items():
            if isinstance(total, Summed) and power == -1:
                outer = total.bound & free_in(product)
                inner = self.algebra.sum(total.bound - outer, total.body)
                staged = {factor: n for factor, n in product.items() if factor is not total}
                multiply(staged, self.algebra.sum_as_written(outer, inner), -1)
                yield staged
