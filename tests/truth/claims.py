"""Seeded random claims, with the features that published examples lack."""

from random import Random

from benchmarks.families.sketch import draw_graph, draw_query, query_text

FEATURES = ("latent", "shared", "children", "monotone", "indicators")


def random_claim(seed, size=None, unusual=False):
    """The text of a graph and a query. `unusual` is True for a random mix, or some FEATURES."""
    random = Random(f"claim {seed}")
    size = size or random.randint(2, 4)
    if unusual is True:
        unusual = random.sample(FEATURES, random.randint(1, 3))
    features = unusual or ()
    sketch = draw_graph(random, size, 0.55, random.randint(0, 2), random.randint(1, size))

    if "shared" in features:
        share_indicator(random, sketch)
    if "monotone" in features and len(sketch.missing) > 1:
        # Indicators are listed in causal order, so dropout along that order makes no cycle.
        names = sorted(sketch.missing, key=lambda v: sketch.indicators.index(sketch.missing[v]))
        chain = sorted(random.sample(names, random.randint(2, len(names))), key=names.index)
        sketch.declarations.append(f"monotone {', '.join(chain)}")
    if "children" in features:
        add_indicator_children(random, sketch)

    outcomes, given, actions = draw_query(random, sketch)
    if random.random() < 0.3:
        outcomes, given = given or outcomes, outcomes if given else []
    if "indicators" in features:
        for indicator in random.sample(sketch.indicators, min(2, len(sketch.indicators))):
            part = random.choice([outcomes, given, given, actions, []])
            part.append(indicator + random.choice(["", "=0", "=0", "=1"]))
    if "latent" in features:
        add_latent(random, sketch)
    return str(sketch), query_text(outcomes, given, actions)


def share_indicator(random, sketch):
    complete = [name for name in sketch.variables if name not in sketch.missing]
    if complete:
        name, partner = random.choice(complete), random.choice(list(sketch.missing))
        sketch.missing[name] = sketch.missing[partner]
        sketch.declarations.append(f"missing {partner}, {name} as {sketch.missing[partner]}")


def add_indicator_children(random, sketch):
    """Let an indicator affect a variable that is not upstream of any indicator."""
    upstream = set(sketch.indicators)
    for _ in sketch.variables:
        upstream |= {parent for parent, child in sketch.directed if child in upstream}
    free = [name for name in sketch.variables if name not in upstream]
    if not free:
        free = ["W"]
        sketch.directed.add((random.choice(sketch.variables), "W"))
        sketch.variables.append("W")
    sketch.directed |= {(random.choice(sketch.indicators), random.choice(free)) for _ in range(2)}


def add_latent(random, sketch):
    """A common cause, which the first variable may affect in turn."""
    first, *rest = sketch.variables + sketch.indicators
    sketch.declarations.append("latent U")
    sketch.directed |= {("U", child) for child in random.sample(rest, min(len(rest), 2))}
    if not any(child == first for _, child in sketch.directed):
        sketch.directed.add(random.choice([("U", first), (first, "U")]))
