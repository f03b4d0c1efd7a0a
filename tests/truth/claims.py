"""Seeded random claims, with the features that published examples lack."""

from itertools import pairwise
from random import Random

import networkx as nx

from benchmarks.families.sketch import draw_graph, draw_query, query_text

FEATURES = ("latent", "shared", "renamed", "children", "monotone", "indicators", "roles")


def random_claim(seed, size=None, unusual=False, selected=False, odds=False):
    """The text of a graph and a query. `unusual` is True for a random mix, or some FEATURES.

    `selected` adds a node or two that select the rows, and `odds` asks for odds ratios.
    """
    random = Random(f"claim {seed}")
    size = size or random.randint(2, 4)
    if unusual is True:
        unusual = random.sample(FEATURES, random.randint(1, 4))
    features = unusual or ()
    confounding, missing = random.randint(0, 2), random.randint(0 if selected else 1, size)
    sketch = draw_graph(random, size, 0.55, confounding, missing)

    if "shared" in features and missing:
        share_indicator(random, sketch)
    implied = add_dropout(random, sketch) if "monotone" in features else []
    if "children" in features:
        add_free_edges(random, sketch, implied, sketch.indicators, sketch.variables)
    parts = any_roles(random, sketch) if "roles" in features else draw_query(random, sketch)
    if odds:
        outcome, exposure, *rest = random.sample(sketch.variables, size)
        parts = [outcome], [name for name in rest if random.random() < 0.4], []
    if "indicators" in features:
        asked = random.sample(sketch.indicators, min(2, len(sketch.indicators)))
        values = random.choices(["", "=0", "=0", "=1"], k=len(asked))
        if implied and sorted(values) == ["=0", "=1"]:
            # The other way round, dropout might rule the conditions out.
            asked, values = sorted(asked, key=sketch.indicators.index), sorted(values)
        for indicator, value in zip(asked, values, strict=True):
            random.choice([*parts[odds:], parts[1], []]).append(indicator + value)
    if selected:
        add_selection(random, sketch, implied, parts[1], "children" in features)
    if "latent" in features:
        add_latents(random, sketch, implied)

    renamed = "renamed" in features
    for indicator in sketch.indicators:
        names = [name for name in sketch.missing if sketch.missing[name] == indicator]
        if renamed or len(names) > 1:
            sketch.declarations.append(f"missing {', '.join(names)} as {indicator}")
    texts = str(sketch), odds_text(random, exposure, *parts) if odds else query_text(*parts)
    return tuple(text.replace("R_V", "skip") for text in texts) if renamed else texts


def share_indicator(random, sketch):
    complete = [name for name in sketch.variables if name not in sketch.missing]
    if complete:
        sketch.missing[random.choice(complete)] = random.choice(sketch.indicators)


def add_dropout(random, sketch):
    """Declare a chain or two, and return the edges that they imply."""
    # Indicators are listed in causal order, so dropout along that order makes no cycle.
    names = sorted(sketch.missing, key=lambda name: sketch.indicators.index(sketch.missing[name]))
    implied = []
    for _ in range(random.choice([1, 1, 2]) if len(names) > 1 else 0):
        chain = sorted(random.sample(names, random.randint(2, len(names))), key=names.index)
        sketch.declarations.append(f"monotone {', '.join(chain)}")
        implied += pairwise(sketch.missing[name] for name in chain)
    return implied


def add_free_edges(random, sketch, implied, parents, children, count=2):
    """Add up to `count` edges from `parents` to `children`, wherever they close no cycle."""
    graph = nx.DiGraph([*sketch.directed, *implied])
    graph.add_nodes_from([*parents, *children])
    for _ in range(count):
        free = [(a, b) for a in parents for b in children if not nx.has_path(graph, b, a)]
        if free:
            edge = random.choice(free)
            graph.add_edge(*edge)
            sketch.directed.add(edge)


def add_latents(random, sketch, implied):
    """One or two common causes, which may have causes of their own."""
    nodes = sketch.variables + sketch.indicators
    for latent in ["U1", "U2"][: random.choice([1, 1, 2])]:
        sketch.declarations.append(f"latent {latent}")
        add_free_edges(random, sketch, implied, [latent], nodes, random.randint(2, 3))
        add_free_edges(random, sketch, implied, nodes, [latent], random.randint(0, 1))
        nodes.append(latent)


def add_selection(random, sketch, implied, given, children):
    """Selection on variables or on being recorded. The query may be about the selected."""
    for name in ["S", "S2"][: random.choice([1, 1, 1, 1, 2])]:
        sketch.declarations.append(f"selected {name}")
        causes = sketch.variables * 4 + sketch.indicators
        add_free_edges(random, sketch, implied, causes, [name], random.choice([1, 1, 2]))
        if random.random() < 0.2:
            sketch.bidirected.add((name, random.choice(causes)))
        if children:
            add_free_edges(random, sketch, implied, [name], causes, random.randint(0, 1))
        if random.random() < 0.15:
            given.append(f"{name}=1")


def odds_text(random, exposure, outcomes, given, actions):
    exposure = f"do({exposure})" if random.random() < 0.4 else exposure
    return "OR" + query_text([*outcomes, exposure], given, actions)[1:]


def any_roles(random, sketch):
    """Outcomes, conditions and actions, with no regard to the causal order."""
    first, *rest = random.sample(sketch.variables, len(sketch.variables))
    parts = [first], [], []
    for name in rest:
        random.choice([*parts, []]).append(name)
    return parts
