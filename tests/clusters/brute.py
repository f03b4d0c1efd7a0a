"""Compatible graphs by brute force, and random cluster graphs. Shares no logic with the product."""

from contextlib import suppress
from itertools import combinations, permutations

import networkx as nx

from reasoner import Graph, GraphError, QueryError, parse_graph, parse_query


def _covers(graph, drawn, edge, directed):
    tails, heads = graph.members(drawn[0]), graph.members(drawn[1])
    forward = edge[0] in tails and edge[1] in heads
    return forward or (not directed and edge[1] in tails and edge[0] in heads)


def candidates(graph: Graph, directed):
    drawn = graph.directed if directed else graph.bidirected
    groups = [*graph.clusters, *graph.indicator_clusters]
    allowed = [*drawn, *([] if graph.inside_drawn else [(name, name) for name in groups])]
    edges = (permutations if directed else combinations)(sorted(graph.nodes), 2)
    return [e for e in edges if any(_covers(graph, a, e, directed) for a in allowed)]


def edge_sets(graph: Graph, directed):
    """Every set of edges of one kind, with the edges that dropout implies."""
    implied = graph.dropout_edges if directed else frozenset()
    options = [edge for edge in candidates(graph, directed) if edge not in implied]
    found = set()
    for size in range(len(options) + 1):
        for edges in map(implied.union, combinations(options, size)):
            met = all(
                any(_covers(graph, drawn, edge, directed) for edge in edges)
                for drawn in (graph.directed if directed else graph.bidirected)
            )
            if met and (not directed or nx.is_directed_acyclic_graph(nx.DiGraph(list(edges)))):
                found.add(edges)
    return found


def random_text(rng, edges=(2, 5), sizes=(1, 2, 2, 3), cycles=True):
    """A cluster graph whose ends are clusters, members, variables and their indicators."""
    clusters = {
        name: [f"{name.lower()}{n + 1}" for n in range(rng.choice(sizes))]
        for name in "ABC"[: rng.choice([1, 2, 2, 3])]
    }
    lines = [f"cluster {name} = {{{', '.join(held)}}}" for name, held in clusters.items()]
    members = [member for held in clusters.values() for member in held]
    ends = [*clusters] * 3 + [rng.choice(members), "z"]
    indicators = [f"R_{rng.choice([*clusters, *clusters, *members])}" for _ in range(2)]
    for _ in range(rng.randint(*edges)):
        tail = rng.choice(ends * 2 + indicators)
        head = rng.choice(ends + indicators * 3)
        if tail != head or (cycles and tail.removeprefix("R_") in clusters):
            lines.append(f"{tail} {rng.choice(['->', '->', '->', '<->'])} {head}")
    if rng.random() < 0.1 and len(members) > 1:
        lines.append("monotone " + ", ".join(rng.sample(members, 2)))
    if rng.random() < 0.4:
        lines.append("inside drawn")
    return "; ".join(lines)


def random_graph(rng, **options):
    while True:
        with suppress(GraphError):
            return parse_graph(random_text(rng, **options))


def random_claim(rng, indicators=True):
    """A cluster graph, and a query on its clusters, members and indicators."""
    while True:
        graph = random_graph(rng, edges=(3, 6), sizes=(1, 2, 2))
        pool = [*graph.clusters] * 4 + sorted(graph.variables)
        for name in sorted({*graph.indicators, *graph.indicator_clusters}) if indicators else ():
            pool.append(name + rng.choice(["", "=0", "=1"]))
        names = rng.sample(pool, rng.randint(1, 3))
        cut = rng.randint(1, len(names))
        context = ", ".join(rng.choice([name, f"do({name})"]) for name in names[cut:])
        with suppress(QueryError):
            text = f"P({', '.join(names[:cut])}{' | ' if context else ''}{context})"
            return graph, parse_query(text, graph)


def random_selection(rng):
    """A cluster graph with selected rows, and a table or an odds ratio on clusters or members."""
    while True:
        graph = random_graph(rng, edges=(2, 4), sizes=(1, 2, 2))
        names = [*graph.clusters] * 3 + sorted(graph.variables)
        selection = rng.choice(["selected S", "selected s1, s2; cluster S = {s1, s2}", "S"])
        causes = [f"{rng.choice(names)} {rng.choice(['->', '->', '<->'])} S" for _ in range(2)]
        y, x, z = rng.choices(names, k=3)
        x = rng.choice([x, f"do({x})"])
        query = rng.choice([f"P({y} | {x})", f"P({y} | {x}, S=1)", f"OR({y}, {x})"])
        with suppress(GraphError, QueryError):
            graph = parse_graph("; ".join([str(graph), selection, *causes[: rng.randint(1, 2)]]))
            return graph, parse_query(rng.choice([query, f"OR({y}, {x} | {z})"]), graph)
