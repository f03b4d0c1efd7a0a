"""What the data show of a model: its recorded law, exactly or as a sample."""

import numpy as np

from tests.truth.models import dropout_pairs
from tests.truth.tables import Table


class Unrecorded(AssertionError):
    """A term that no amount of data would give."""


def recorded_margin(model, names, fixed, do=()):
    """P(names, fixed) among the selected, if the data show it. Formulas see nothing else."""
    if do:
        raise Unrecorded("a term with do() is not in the data")
    graph = model.graph
    for name in graph.selected:
        if fixed.get(name) != 1:
            raise Unrecorded(f"a term without the condition {name}=1 is not in the data")
    observed = {name for name in graph.indicators if fixed.get(name) == 0}
    dropout = dropout_pairs(graph)
    for _ in dropout:
        observed |= {earlier for earlier, later in dropout if later in observed}
    for name in (*names, *fixed):
        if name not in graph.nodes or name in graph.latent:
            raise Unrecorded(f"{name} is never measured")
        if name in graph.missing and graph.missing[name] not in observed:
            raise Unrecorded(f"{name} is used without {graph.missing[name]}=0")
    axes, cells = model.law(names, fixed)
    return Table(axes, cells / model.law([], dict.fromkeys(graph.selected, 1)).cells)


def recorded_law(model):
    """For each pattern of (indicator, value) pairs that can occur, the law of what it shows."""
    graph = model.graph
    dropout = dropout_pairs(graph)
    patterns = [{}]
    for name in model.order():
        if name in graph.indicators:
            patterns = [
                {**pattern, name: value}
                for pattern in patterns
                for value in (0, 1)
                if value or not any(pattern.get(a) for a, b in dropout if b == name)
            ]
    measured = sorted(model.tables.keys() & (graph.variables - graph.latent - graph.selected))
    selected = dict.fromkeys(graph.selected, 1)
    law = {}
    for pattern in patterns:
        shown = [name for name in measured if not pattern.get(graph.missing.get(name))]
        law[tuple(sorted(pattern.items()))] = recorded_margin(model, shown, pattern | selected)
    return law


def population(model):
    """The exact recorded law as a DataFrame, with a row a cell and its chance in `weight`."""
    import pandas as pd

    frames = [
        pd.DataFrame(
            {name: np.indices(cells.shape)[place].ravel() for place, name in enumerate(axes)}
            | {"weight": cells.ravel()}
        )
        for axes, cells in recorded_law(model).values()
    ]
    return pd.concat(frames, ignore_index=True)


def sample(model, rows, seed=0):
    """So many selected rows of the measured variables: levels 0, 1, ... and NaN where missing."""
    import pandas as pd

    random, frames = np.random.default_rng(seed), []
    while not frames or sum(map(len, frames)) < rows:
        frames.append(selected_rows(model, rows, random))
    return pd.concat(frames, ignore_index=True).iloc[:rows].copy()


def selected_rows(model, rows, random):
    """Those of so many people who are selected."""
    import pandas as pd

    graph, drawn = model.graph, {}
    for name in model.order():
        steps = model.tables[name].cells.cumsum(axis=-1)[..., :-1]
        steps = steps[tuple(drawn[parent] for parent in model.parents(name))]
        drawn[name] = (random.random((rows, 1)) >= steps).sum(axis=-1)
    columns = {
        name: drawn[name] for name in sorted(graph.variables - graph.latent - graph.selected)
    }
    for name, indicator in graph.missing.items():
        columns[name] = np.where(drawn[indicator] == 0, drawn[name], np.nan)
    return pd.DataFrame(columns)[
        sum(drawn[name] == 0 for name in graph.selected) + np.zeros(rows) == 0
    ]
