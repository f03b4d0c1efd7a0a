"""Take edges from an obstruction until none can go."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from reasoner.kernel.core import cut_down
from reasoner.kernel.obstruction import Obstruction
from reasoner.limits import Deadline, OutOfTime
from reasoner.search.schedule import settle

_LEAST_SECONDS = 2


def minimal(obstruction: Obstruction, seconds: float) -> Obstruction:
    """Ask again without each edge. If time runs out, what is left is still an obstruction."""
    graph, query, deadline = (
        obstruction.graph,
        obstruction.query,
        Deadline(max(seconds, _LEAST_SECONDS)),
    )
    with suppress(OutOfTime):
        # What is shown must not depend on which claims came before.
        if obstruction.recalled and isinstance(own := settle(graph, query, deadline), Obstruction):
            obstruction = own
        for edge in obstruction.kept.each():
            if edge.within(obstruction.kept):
                core = cut_down(graph, query, obstruction.kept.without(edge))
                smaller = core and settle(*core, deadline)
                if isinstance(smaller, Obstruction):
                    obstruction = replace(smaller, graph=graph, query=query)
    return obstruction
