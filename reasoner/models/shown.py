"""Which events the data show, given missing values, `monotone` and selection.

`Network.recording` says the same in tables.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from reasoner.logic.searches import closure
from reasoner.values.graph import Graph


def observed(graph: Graph, zeros: Iterable[str]) -> set[str]:
    """The indicators that are 0 when these are: under dropout, the earlier ones too."""
    earlier: dict[str, list[str]] = {}
    for first, later in graph.dropout_edges:
        earlier.setdefault(later, []).append(first)
    return set(closure(zeros, lambda indicator: earlier.get(indicator, ())))


def unshown(graph: Graph, event: Mapping[str, int | None]) -> str | None:
    """A node that keeps the data from showing an event, whose nodes have a level or are free.

    It is a node of selection that is not at 1, a latent, or a variable whose indicator is not 0.
    The data show a conditional probability when they show its conditions, alone and with its
    outcomes.
    """
    zeros = observed(graph, (name for name in graph.indicators & event.keys() if event[name] == 0))
    unselected = (name for name in sorted(graph.selected) if event.get(name) != 1)
    hidden = (
        name
        for name in event
        if name in graph.latent or (name in graph.missing and graph.missing[name] not in zeros)
    )
    return next(unselected, None) or next(hidden, None)
