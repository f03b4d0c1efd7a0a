"""From a draft to a graph: every variable gets its indicator, and every cluster its members'."""

from __future__ import annotations

from collections import Counter

from reasoner.syntax.draft import Draft
from reasoner.syntax.hints import plain
from reasoner.syntax.roles import Roles
from reasoner.syntax.slips import check_edgeless_names
from reasoner.syntax.tags import tag_nodes
from reasoner.values.graph import FrozenMap, Graph
from reasoner.values.names import quote, says_latent


def assemble(draft: Draft) -> Graph:
    draft.remarks += tag_nodes(draft) if draft.tags else ()
    draft.labels += [(name, shown) for name in draft.names if (shown := plain(name)) != name]
    roles = Roles(draft)
    missing = dict(roles.indicator_of)
    for name in draft.missing:
        _make_missing(draft, missing, name)
    latent = _with_members(draft, draft.latent)
    selected = _with_members(draft, draft.selected)
    indicator_clusters = (
        _spread_over_members(draft, missing, latent | selected) if draft.clusters else {}
    )
    for name in (name for chain in draft.monotone for name in chain):
        if name in draft.clusters:
            draft.fail(name, f"monotone lists variables, but {quote(name)} is a cluster")
        if name not in missing:
            _make_missing(draft, missing, name)
            draft.remarks.append(f"{quote(name)} is partially observed, since monotone lists it.")

    indicators = {*missing.values(), *indicator_clusters}
    known = {name for name, members in draft.clusters.items() if members}
    roles.refuse_open_names(indicators)
    for name in sorted(indicators & {*draft.ordinary, *draft.clusters}):
        role = "a cluster" if name in draft.clusters else "declared `observed`"
        draft.fail(name, f"{quote(name)} is {role}, so it cannot also be an indicator")
    draft.called_latent.update(filter(says_latent, draft.names))
    draft.called_latent.update(n for n, text in draft.labels if draft.foreign and says_latent(text))
    settled = {*draft.ordinary, *draft.unobserved, *draft.clusters, *missing, *indicators}
    for name in sorted(draft.called_latent - settled - latent - selected):
        draft.unobserved.add(name)
        draft.remarks.append(
            f"{quote(name)} is read as latent, as it is called. If it is measured,"
            f" add the line `observed {quote(name)}`."
        )
    latent |= _with_members(draft, draft.unobserved & draft.names.keys()) - {*missing, *indicators}
    check_edgeless_names(draft, indicators)
    return Graph(
        variables=frozenset(draft.names.keys() - indicators - known),
        directed=frozenset(draft.directed),
        bidirected=frozenset((a, b) if a < b else (b, a) for a, b in draft.bidirected),
        missing=FrozenMap(missing),
        latent=frozenset(latent - selected),
        selected=frozenset(selected),
        clusters=FrozenMap({name: frozenset(members) for name, members in draft.clusters.items()}),
        indicator_clusters=FrozenMap(indicator_clusters),
        monotone=frozenset(draft.monotone),
        inside_drawn=draft.inside_drawn,
        remarks=tuple(dict.fromkeys(draft.remarks)),
    )


def _with_members(draft: Draft, names: set[str]) -> set[str]:
    return {member for name in names for member in draft.clusters.get(name) or (name,)}


def _make_missing(draft: Draft, missing: dict[str, str], name: str) -> None:
    if name in missing:
        return
    missing[name] = f"R_{name}"
    if missing[name] in draft.names:
        draft.fail(
            name,
            f"{quote(name)} needs an indicator, but the name {quote(missing[name])} is taken;"
            f" choose another with `missing {quote(name)} as ...`",
        )


def _spread_over_members(
    draft: Draft, missing: dict[str, str], unmeasured: set[str]
) -> dict[str, frozenset[str]]:
    """Replace the clusters in `missing` by their members, and return the indicator clusters."""
    owners = Counter(missing.values())
    indicator_clusters: dict[str, frozenset[str]] = {}
    for cluster, members in draft.clusters.items():
        indicator = missing.get(cluster)
        if indicator is None:
            continue
        shared = owners[indicator] > 1
        if not members:
            if not shared:
                indicator_clusters[indicator] = frozenset()
            continue
        del missing[cluster]
        declared = set() if cluster in draft.missing else members & draft.missing.keys()
        covered = sorted(declared or members - unmeasured)
        if not covered:
            role = "selected" if cluster in draft.selected else "latent"
            draft.fail(cluster, f"{quote(cluster)} is {role}, so it cannot have an indicator")
        for member in covered:
            if not shared:
                _make_missing(draft, missing, member)
            elif missing.setdefault(member, indicator) != indicator:
                both = f"{quote(missing[member])} and {quote(indicator)}"
                draft.fail(member, f"{quote(member)} has two indicators, {both}")
        if not shared:
            indicator_clusters[indicator] = frozenset(missing[member] for member in covered)
    return indicator_clusters
