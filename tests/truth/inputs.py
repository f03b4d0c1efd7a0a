"""Text or values in, values out."""

from reasoner import syntax


def graph_of(graph):
    return syntax.parse_graph(graph) if isinstance(graph, str) else graph


def query_of(query):
    return syntax.parse_query(query) if isinstance(query, str) else query


def formula_of(formula):
    return syntax.parse_formula(formula) if isinstance(formula, str) else formula


def members_of(graph):
    """What each cluster with known members, and its `R_Cluster`, stands for."""
    graph = graph_of(graph)
    members = {}
    for cluster, inside in graph.clusters.items():
        members[cluster] = inside
        if f"R_{cluster}" not in graph.nodes:
            members[f"R_{cluster}"] = {graph.missing[v] for v in inside if v in graph.missing}
    members.update(graph.indicator_clusters)
    return {name: tuple(sorted(inside)) for name, inside in members.items() if inside}


def expand(name, members):
    return tuple(sorted(members[name])) if members and name in members else (name,)
