"""Bring a result of format 1 to format 2. The kernel then checks it like any other."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from reasoner.kernel.certificate import FORMAT, Saved, at, read_claim, term_parts
from reasoner.kernel.saved import Rejected, field, items
from reasoner.syntax.formulas import parse_side
from reasoner.values.expression import Probability


def migrated(saved: Saved) -> dict[str, Any]:
    new = dict(saved) | {"format": FORMAT}
    if "cases" in saved:
        new["cases"] = list(map(migrated, items(saved["cases"], dict, '"cases"')))
    if "derivation" in saved:
        steps = items(saved["derivation"], dict, '"derivation"')
        new["derivation"] = [_with_parts(*numbered) for numbered in enumerate(steps, 1)]
        new |= _view(new)
    return new


def _with_parts(number: int, step: Saved) -> dict[str, Any]:
    with at(f'"derivation": step {number}: "term"'):
        term = parse_side(field(step, "term", str))
        if not isinstance(term, Probability):
            raise Rejected("it is not one probability")
    return {**step, "parts": term_parts(term)}


def _view(saved: Saved) -> dict[str, Any]:
    """Format 1 does not say in which view of a cluster graph the steps hold, so each is tried."""
    graph, query = read_claim(saved)
    if not (graph.clusters or graph.indicator_clusters):
        return {}
    from reasoner.certificates.clusters import check_clusters
    from reasoner.clusters.views import GRAINS

    choices = [{"view": {"grain": grain}} for grain in GRAINS]
    for choice in choices:
        with suppress(Rejected):
            check_clusters(graph, query, {**saved, **choice})
            return choice
    return choices[0]
