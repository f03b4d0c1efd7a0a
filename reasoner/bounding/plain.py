"""Means with as few conditions as the graph allows.

The programs lose hold of a conditional mean where the chance of its condition can fade to 0.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from reasoner.bounding.law import RecordedLaw
from reasoner.bounding.targets import MeanScore
from reasoner.logic.relations import Relations
from reasoner.values.graph import Graph


def plain_means(
    graph: Graph, means: Collection[MeanScore], law: RecordedLaw, may_act: bool
) -> dict[MeanScore, MeanScore]:
    """For each mean, one that has its value in every model, by Rules 1 and 2."""
    if not any(mean.given for mean in means):
        return {mean: mean for mean in means}
    relations = Relations(graph)
    plain = {mean: _plain(graph, relations, mean, may_act) for mean in means}
    for mean in means:
        if may_act and (observed := _observed(graph, relations, mean, law)):
            shown = _plain(graph, relations, observed, may_act)
            if graph.selected <= shown.given.keys():
                plain[mean] = shown
    return plain


def are_blocked(relations: Relations, mean: MeanScore, actions: Collection[str]) -> bool:
    """Whether a mean's conditions keep these actions of its own from bearing on it."""
    nodes = relations.nodes
    given, all_actions = nodes(mean.held), nodes(mean.actions)
    return relations.separated(nodes(_varying(mean)), nodes(actions), given, all_actions)


def _observed(
    graph: Graph, relations: Relations, mean: MeanScore, law: RecordedLaw
) -> MeanScore | None:
    """With conditions for the actions that change who is selected, if Rule 2 allows."""
    nodes = relations.nodes
    selecting = relations.ancestors(nodes(graph.selected.intersection(mean.given)))
    moved = {n: its for n, its in mean.actions.items() if nodes([n]) & selecting}
    given = {**mean.given, **moved}
    if not moved or graph.gates.intersection(moved) or not law.shows(given):
        return None
    actions = {name: its for name, its in mean.actions.items() if name not in moved}
    walks = relations.reach(nodes(_varying(mean)), nodes([*mean.held, *moved]), nodes(actions))
    return None if walks.heads & nodes(moved) else replace(mean, given=given, actions=actions)


def _plain(graph: Graph, relations: Relations, mean: MeanScore, may_act: bool) -> MeanScore:
    given, actions, nodes = mean.held, dict(mean.actions), relations.nodes
    ranges = {name: its for name, its in mean.given.items() if name not in given}
    outcomes, unsaid = nodes(_varying(mean)), graph.selected - mean.given.keys()
    # A mean among the selected rows is best left there, unless an action changes who they are.
    shown = not nodes(actions) & relations.ancestors(nodes(graph.selected))
    shown = shown and not unsaid & mean.scores.keys()
    shown = shown and relations.separated(outcomes, nodes(unsaid), nodes(given), nodes(actions))
    if shown:
        given |= dict.fromkeys(sorted(unsaid), np.array([0.0, 1.0]))
    # Only a population behind selection can lose a condition. With no selection, all is shown.
    may_act = may_act and not shown and not graph.selected & given.keys()
    # Dropping one condition can free another.
    for name in [*given] * 2:
        if name not in given or (shown and name in graph.selected):
            continue
        walks, node = relations.reach(outcomes, nodes(given), nodes(actions)), nodes([name])
        settable = may_act and name not in graph.gates
        if not walks.nodes & node:
            del given[name]
        elif settable and not walks.heads & node:
            actions[name] = given.pop(name)
    return replace(mean, given=given | ranges, actions=actions)


def _varying(mean: MeanScore) -> set[str]:
    """A condition on a range is part of the event whose chance the rules must keep."""
    return {*mean.scores, *mean.given.keys() - mean.held.keys()}
