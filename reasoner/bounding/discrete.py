"""Bounds on discrete data, from the models of the graph."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice
from math import exp, inf, isfinite, log
from typing import Any

import numpy as np

from reasoner.bounding.cores import close_ends
from reasoner.bounding.covering import blocks_of, covering_graph
from reasoner.bounding.drawing import Models
from reasoner.bounding.ends import End
from reasoner.bounding.family import FamilyMember
from reasoner.bounding.fitting import fit
from reasoner.bounding.gamma import without_edges
from reasoner.bounding.intervals import interval_end
from reasoner.bounding.outcome import Witnesses
from reasoner.bounding.plain import are_blocked, plain_means
from reasoner.bounding.projection import Projection
from reasoner.bounding.questions import Questions
from reasoner.bounding.relaxation import Relaxation
from reasoner.bounding.sampling import Sampling
from reasoner.bounding.search import ExtremeSearch
from reasoner.bounding.targets import MeanScore
from reasoner.clusters.abstraction import is_compatible
from reasoner.clusters.enumeration import maximal_graphs
from reasoner.clusters.sizes import unknown_clusters, with_sizes
from reasoner.data.arrays import Array
from reasoner.errors import ReasonerError
from reasoner.limits import Deadline, OutOfTime
from reasoner.logic.relations import Relations
from reasoner.values.cached import cached_property
from reasoner.values.graph import Edge, Graph
from reasoner.values.graph_text import edge_text

# The most combinations of values and indicators that a problem may have.
MOST_CELLS = 2**16
# Witnesses are sought in this many of a cluster graph's compatible graphs.
_MOST_GRAPHS = 4
_LARGEST_GAMMA = 1e4


class TooLargeError(ReasonerError):
    """A problem past the size that bounds take."""


class DiscreteBounds:
    def __init__(
        self,
        graph: Graph,
        questions: Questions,
        sampling: Sampling,
        gamma: Mapping[Edge, float],
        deadline: Deadline,
    ) -> None:
        """This fits the graph to the data. Raises OutOfTime if that does not finish."""
        self._drawn = with_sizes(graph, dict.fromkeys(unknown_clusters(graph), 1))
        self._targets = questions.targets
        self._actions = {frozenset(mean.actions) for mean in questions.queries}
        self._gamma, self._sampling, self.remarks = gamma, sampling, list[str]()
        self._graph, self._kept_gamma = graph, gamma
        if graph.groups:
            self._graph, blocks = covering_graph(graph, self._actions), blocks_of(graph)
            # Within a block, the covering graph's edges are not those that a gamma limits.
            self._kept_gamma = {
                edge: its for edge, its in gamma.items() if len(blocks[edge[1]]) == 1
            }
        self._projection, self._models = self._model(self._graph, self._kept_gamma)
        self._loosened = self._loosen()
        plain = plain_means(self._graph, questions.queries, sampling.law, may_act=not graph.groups)
        self._targets = [target.with_means(plain) for target in self._targets]
        self._models = Models(self._projection.diagram, self._sampling.law, self._targets)
        self._fit = fit(self._models, deadline)
        self.contradicted = self._sampling.contradicts(self._fit)
        if self.contradicted:
            # A local optimum must not pass for a contradiction.
            with suppress(OutOfTime):
                again = fit(self._models, Deadline(deadline.remaining() / 3), thorough=True)
                self._fit = min(self._fit, again, key=lambda found: found.divergence)
                self.contradicted = self._sampling.contradicts(self._fit)
        if self.contradicted:
            self.remarks.append(self._contradiction(Deadline(deadline.remaining() / 3)))
        elif self._fit.divergence and not self._fit.relaxation:
            self.remarks.append("The bounds are for the likeliest law that the graph allows.")
        self._found: list[tuple[Projection, FamilyMember | None]] = []
        if self._own_models() and not (self._fit.divergence and self._fit.relaxation):
            self._found += [(self._projection, self._fit.model)] * 2 * len(self._targets)

    def columns(self, interval: bool, deadline: Deadline) -> dict[str, Array]:
        own = self._own_models()
        share = (0.7 if interval else 1) * (1 if own else 0.6)
        ends = self._search(Deadline(deadline.remaining() * share))
        inside = [(self._projection, end) for end in ends]
        if not own:
            inside = self._in_compatible_graphs(
                ends, Deadline(deadline.remaining() / (1 + interval))
            )
        self._found = [(projection, end.witness) for projection, end in inside]
        outer = np.array([end.bound for end in ends]).reshape(-1, 2)
        inner = np.array([end.attained for _, end in inside]).reshape(-1, 2)
        # An end with no witness could lie anywhere up to the other.
        inner = np.maximum(inner, -outer[:, ::-1])
        gap = np.subtract(outer, inner, np.zeros(outer.shape), where=outer > inner).max(1)
        table = {
            "lower": 0 - outer[:, 0],
            "upper": outer[:, 1],
            "gap": np.where(gap > 1e-7, gap, 0),
        }
        if interval:
            reach = [
                interval_end(
                    end,
                    self._fit,
                    self._models,
                    self._sampling,
                    Deadline(deadline.remaining() / left),
                )
                for left, end in zip(range(len(ends), 0, -1), ends, strict=True)
            ]
            table |= {"low": 0 - np.array(reach[::2]), "high": np.array(reach[1::2])}
        return table

    def witnesses(self) -> list[Witnesses]:
        written: dict[FamilyMember | None, dict[str, Any] | None] = {None: None}
        for projection, model in self._found:
            if model is not None and model not in written:
                written[model] = projection.written(model)
        models = [written[model] for _, model in self._found] or [None] * 2 * len(self._targets)
        return [{"lower": a, "upper": b} for a, b in zip(models[::2], models[1::2], strict=True)]

    def _model(self, graph: Graph, gamma: Mapping[Edge, float]) -> tuple[Projection, Models]:
        law = self._sampling.law
        graph = without_edges(graph, [edge for edge, limit in gamma.items() if limit == 1])
        limits = {
            edge: limit
            for edge, limit in gamma.items()
            if isfinite(limit) and edge in graph.directed
        }
        projection = Projection(graph, law.rows, limits, frozenset().union(*self._actions))
        diagram = projection.diagram
        free = diagram.nodes - diagram.pooled
        # A hidden cause has at least two levels.
        scopes = (
            diagram.size(diagram.scope(own)) << sum(its <= own for its in diagram.causes.values())
            for own in diagram.districts(free)
        )
        if (size := max([diagram.cell_count, *scopes])) > MOST_CELLS:
            raise TooLargeError(
                f"the variables and indicators have {size:,} combinations of values, and bounds"
                f" take at most {MOST_CELLS:,}. Merge levels, or leave columns out of the data:"
                " their variables then count as unmeasured, which can only widen the bounds"
            )
        return projection, Models(diagram, law, self._targets)

    def _loosen(self) -> bool:
        """In thin strata of many covariates, join each node to all earlier ones. Says if it did."""
        diagram, sampling = self._projection.diagram, self._sampling
        thin = diagram.pooled and sampling.is_thin(diagram.cell_count, sampling.design.people)
        edges = {edge for edge in combinations(diagram.levels, 2) if edge[1] not in diagram.pooled}
        if not thin or edges <= self._graph.directed:
            return False
        self._graph = replace(self._graph, directed=self._graph.directed | edges)
        self._projection, self._models = self._model(self._graph, self._kept_gamma)
        self.remarks.append(
            "The covariates' strata are too thin to lean on absent edges, so none was used."
            " To narrow the bounds, leave covariates out of the data."
        )
        return True

    def _own_models(self) -> bool:
        """Whether the models that are searched are models of the user's graph."""
        drawn, graph = self._drawn, self._graph
        same = graph.nodes == drawn.nodes and self._kept_gamma == self._gamma
        return not self._loosened and (not drawn.groups or (same and is_compatible(graph, drawn)))

    def _new_search(self, chances: Array) -> ExtremeSearch:
        search = ExtremeSearch(self._models, chances, self._targets)
        for end in search.ends:
            if len(end.aim.target.means) == 2 and self._same(*end.aim.target.means):
                end.proofs.append(end.aim.sign * end.aim.target.divides)
        return search

    def _same(self, one: MeanScore, other: MeanScore) -> bool:
        """Whether two means differ only in actions that do not reach them."""
        diagram, apart = self._projection.diagram, one.differences(other)
        acting = apart.intersection(diagram.scope(diagram.query_nodes(one.names, one.actions)))
        if not apart <= one.actions.keys() & other.actions.keys():
            return False
        return not acting or (bool(one.held) and are_blocked(self._relations, one, acting))

    @cached_property
    def _relations(self) -> Relations:
        return Relations(self._graph)

    def _search(self, deadline: Deadline) -> list[End]:
        found, models = self._fit, self._models
        fitted = self._new_search(found.chances)
        if found.relaxation is None:
            fitted.offer(found.model)
            close_ends(fitted, Relaxation(models, found.chances, deadline, strict=False), deadline)
            return fitted.ends
        search = self._new_search(models.law.chances)
        search.offer(found.model)
        close_ends(
            search,
            found.relaxation,
            Deadline(deadline.remaining() * (0.8 if found.divergence else 1)),
        )
        if not any(end.witness for end in search.ends) and found.divergence:
            # It is open whether some model has the data's own law, so allow for the fit's too.
            fitted.bound_linearly(
                Relaxation(models, found.chances, deadline, strict=False), deadline
            )
            for end, its in zip(search.ends, fitted.ends, strict=True):
                end.proofs = [end.proofs[0], max(end.bound, its.bound)]
        return search.ends

    def _in_compatible_graphs(
        self, ends: list[End], deadline: Deadline
    ) -> list[tuple[Projection, End]]:
        best = [(self._projection, End(end.aim, end.proofs)) for end in ends]
        with suppress(OutOfTime, TooLargeError):
            for graph in islice(
                maximal_graphs(self._drawn, deadline), _MOST_GRAPHS * (not self._loosened)
            ):
                projection, models = self._model(graph, self._gamma)
                chances = models.law.chances if self._fit.relaxation else self._fit.chances
                search = ExtremeSearch(models, chances, self._targets)
                for end, (_, earlier), outer in zip(search.ends, best, ends, strict=True):
                    end.proofs.append(outer.bound if earlier.open else -inf)
                for _ in range(3):
                    search.climb(search.open_ends(), Deadline(deadline.remaining() / 3))
                best = [
                    (projection, end) if end.attained > its[1].attained else its
                    for end, its in zip(search.ends, best, strict=True)
                ]
        return best

    def _contradiction(self, deadline: Deadline) -> str:
        """Which of the graph and the gamma is at fault."""

        def fits(limit: float) -> bool:
            gamma = {edge: max(own, limit) for edge, own in self._kept_gamma.items()}
            return not self._sampling.contradicts(fit(self._model(self._graph, gamma)[1], deadline))

        nearest = "The bounds are for the nearest law that is allowed, so do not rely on them."
        if not self._gamma:
            return f"The data contradict the graph. {nearest}"
        edges = " and ".join(
            f"{limit:g} on {edge_text(edge)}" for edge, limit in self._gamma.items()
        )
        low, high = log(min(self._gamma.values())), log(_LARGEST_GAMMA)
        with suppress(OutOfTime):
            if not fits(inf):
                return f"The data contradict the graph, whatever the gamma. {nearest}"
            while high - low > 0.005:
                middle = (low + high) / 2
                low, high = (low, middle) if fits(exp(middle)) else (middle, high)
            least = f"the least that fits is {exp(high):.3g}"
            return f"The data contradict gamma {edges}; {least}. {nearest}"
        return f"The data contradict the graph with gamma {edges}. {nearest}"
