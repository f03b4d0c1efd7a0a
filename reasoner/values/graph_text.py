"""A graph as text that reads back to an equal graph."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import filterfalse
from typing import Protocol

from reasoner.values.names import is_notable, listed, natural_key, quote, says_latent

# `M_1` is a common name for a mediator, and an indicator only beside a variable called 1.
_is_numbered = re.compile("[Mm]_[0-9]+").fullmatch


class Printable(Protocol):
    """What the printers read of a `Graph`, which imports them and so cannot be imported here."""

    @property
    def variables(self) -> frozenset[str]: ...
    @property
    def directed(self) -> frozenset[tuple[str, str]]: ...
    @property
    def bidirected(self) -> frozenset[tuple[str, str]]: ...
    @property
    def missing(self) -> Mapping[str, str]: ...
    @property
    def latent(self) -> frozenset[str]: ...
    @property
    def selected(self) -> frozenset[str]: ...
    @property
    def clusters(self) -> Mapping[str, frozenset[str]]: ...
    @property
    def indicator_clusters(self) -> Mapping[str, frozenset[str]]: ...
    @property
    def monotone(self) -> frozenset[tuple[str, ...]]: ...
    @property
    def inside_drawn(self) -> bool: ...


def graph_text(graph: Printable, separator: str = "; ") -> str:
    """Clusters, edges, lone nodes and then the other declarations, each in natural order."""
    nodes = graph.variables.union(graph.missing.values())
    drawn = set().union(*graph.directed, *graph.bidirected)
    ordinary = _ordinary(graph, drawn)
    declarations, declared = _missing_statements(graph, drawn)
    lone = (nodes | set(graph.indicator_clusters)).difference(
        drawn,
        declared,
        ordinary,
        graph.latent | graph.selected,
        graph.clusters,
        *graph.clusters.values(),
    )
    statements = [
        *(_cluster(name, graph.clusters[name]) for name in sorted(graph.clusters, key=natural_key)),
        *edge_texts(graph.directed, graph.bidirected),
        *map(quote, sorted(lone, key=natural_key)),
        *declarations,
        *sorted("monotone " + ", ".join(map(quote, chain)) for chain in graph.monotone),
    ]
    if graph.latent:
        statements.append(f"latent {listed(graph.latent)}")
    if graph.selected:
        # Beside a variable of that name, the keyword could be read as one more node.
        named = "selected" in nodes or "selected" in graph.clusters
        names = listed(graph.selected)
        statements.append(f"{{{names}}} [selected]" if named else f"selected {names}")
    if ordinary:
        statements.append(f"observed {listed(ordinary)}")
    if graph.inside_drawn:
        statements.append("inside drawn")
    return separator.join(statements)


def _ordinary(graph: Printable, drawn: set[str]) -> set[str]:
    """The names that need `observed`, lest they be read as something else, or as a slip."""
    names = graph.variables.union(graph.missing.values(), graph.clusters, graph.indicator_clusters)
    found = {name for name in graph.variables.union(graph.clusters) if is_notable(name, names)}
    if not any(name.lstrip(". ")[:1].isdigit() for name in names):
        found = set(filterfalse(_is_numbered, found))
    found.update(filter(says_latent, graph.variables - graph.latent))
    lone = graph.latent.union(graph.missing, graph.selected).difference(drawn, graph.clusters)
    alike = set(map(_letters, drawn.difference(graph.clusters) if lone else ()))
    return found.union(name for name in lone if _letters(name) in alike)


def _letters(name: str) -> str:
    return re.sub(r"[. ]", "", name.casefold())


def _cluster(name: str, members: frozenset[str]) -> str:
    return f"cluster {quote(name)}" + (f" = {{{listed(members)}}}" if members else "")


def _missing_statements(graph: Printable, drawn: set[str]) -> tuple[list[str], set[str]]:
    """The `missing` statements that the spellings leave needed, and the names they account for."""
    owners: dict[str, list[str]] = {}
    for variable, indicator in graph.missing.items():
        owners.setdefault(indicator, []).append(variable)
    statements = []
    declared: set[str] = set()
    # Members that must be listed to narrow their R_Cluster, and those that must not be.
    narrowed: set[str] = set()
    outside: set[str] = set()
    for indicator, cluster, covered in _covers(graph, owners):
        declared |= graph.indicator_clusters[indicator]
        if covered != graph.clusters[cluster] - graph.latent - graph.selected:
            narrowed |= covered
            outside |= graph.clusters[cluster] - covered
        elif indicator != f"R_{cluster}" or any(
            graph.missing[member] != f"R_{member}" or len(owners[f"R_{member}"]) > 1
            for member in covered
        ):
            statements.append(f"missing {quote(cluster)} as {quote(indicator)}")
            declared.add(indicator)
    plain = []
    for indicator, variables in owners.items():
        first = variables[0]
        if len(variables) == 1 and first in outside:
            continue
        if len(variables) > 1 or indicator != f"R_{first}":
            statements.append(f"missing {listed(variables)} as {quote(indicator)}")
        elif first in narrowed or not (indicator in drawn or indicator in declared):
            plain.append(first)
        else:
            continue
        declared.update(variables, (indicator,))
    statements.sort(key=natural_key)
    if plain:
        statements.insert(0, f"missing {listed(plain)}")
    return statements, declared


def _covers(graph: Printable, owners: dict[str, list[str]]) -> Iterator[tuple[str, str, set[str]]]:
    """Each indicator cluster with known members, its cluster, and the members that it covers."""
    if not graph.indicator_clusters:
        return
    home = {member: name for name, members in graph.clusters.items() for member in members}
    for name, indicators in graph.indicator_clusters.items():
        if not indicators:
            continue
        homes = [{home[v] for v in owners[indicator] if v in home} for indicator in indicators]
        candidates = set.intersection(*homes)
        spelt = {name[2:], name.removesuffix("_miss")}
        cluster = min(candidates & spelt or candidates)
        members = graph.clusters[cluster]
        yield name, cluster, {v for v in members if graph.missing.get(v) in indicators}


def sorted_edges(edges: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return sorted(edges, key=lambda edge: (natural_key(edge[0]), natural_key(edge[1])))


def edge_text(edge: tuple[str, str], arrow: str = "->") -> str:
    return f"{quote(edge[0])} {arrow} {quote(edge[1])}"


def edge_texts(
    directed: Iterable[tuple[str, str]], bidirected: Iterable[tuple[str, str]]
) -> list[str]:
    kinds = (("->", directed), ("<->", bidirected))
    return [edge_text(edge, arrow) for arrow, its in kinds for edge in sorted_edges(its)]
