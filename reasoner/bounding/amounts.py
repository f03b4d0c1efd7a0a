"""Bounds where an outcome hides itself and some columns are continuous."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product
from math import inf, isnan, log

import numpy as np

from reasoner.bounding.completion import Completion, Value, combine
from reasoner.bounding.outcome import COLUMNS
from reasoner.bounding.targets import MeanScore, Range, Target
from reasoner.data.arrays import Array


def tilted_columns(
    completion: Completion, targets: list[Target], gamma: float, interval: bool
) -> dict[str, Array]:
    """Each mean moves by itself, which is sharp if the means rest on different rows."""
    tilts, unseen = {}, {}
    ends: dict[MeanScore, list[Value]] = {}
    for mean in {mean: None for target in targets for mean in target.means}:
        ends[mean], unseen[mean] = [], np.zeros(2)
        for sign in (-1, 1):
            scores = sign * mean.scores[completion.outcome]
            if (key := scores.tobytes()) not in tilts:
                tilts[key] = completion.tilt(scores, gamma)
            change = completion.change(mean, tilts[key])
            # Noise in the fits must not turn the bounds inside out.
            ends[mean].append(completion.base[mean].plus(change, sign * (not change.estimate < 0)))
            # With no limit, the bounds already fill the missing rows with the extremes.
            if interval and gamma < inf:
                unseen[mean][int(sign > 0)] = sign * completion.unseen(mean, sign, log(gamma), {})
    rows = []
    for target in targets:
        spans = {
            m: tuple(np.clip([end.estimate for end in ends[m]], *m.span).tolist())
            for m in target.means
        }
        # A model only comes near a divisor of 0, which no finite gamma moves.
        start = completion.start[target]
        if np.isnan(list(spans.values())).any() or (gamma < inf and isnan(start["estimate"])):
            rows.append([np.nan] * 5)
            continue
        corners = [dict(zip(spans, own, strict=True)) for own in product(*(ends[m] for m in spans))]
        heights = np.array([target.value({m: its[m].estimate for m in its}) for its in corners])
        found, reach = target.span(spans), []
        wider = {m: tuple(np.clip(spans[m] + unseen[m], *m.span).tolist()) for m in spans}
        for sign, bound in zip((-1, 1), found, strict=True):
            value = combine(target, corners[np.argmax(np.nan_to_num(sign * heights, nan=-inf))])
            end = interval_of(target, value, completion, wider)[sign > 0]
            # An end that is infinite or 0 / 0 has no error to go by.
            reach.append(sign * max(sign * bound, inf if isnan(end) else sign * end))
        if isnan(start["low"]) and not isnan(start["estimate"]):
            reach = [np.nan] * 2
        sharp = completion.sharp and _apart(target, completion.causes)
        lower, upper, low, high = np.clip([*found, *reach], *target.limits)
        rows.append([lower, upper, 0 if sharp or lower == upper else upper - lower, low, high])
    return dict(zip(COLUMNS, np.array(rows).T, strict=True))


def interval_of(
    target: Target, value: Value, completion: Completion, spans: Mapping[MeanScore, Range]
) -> tuple[float, float]:
    """The margin of `value`, beyond what the target can be while its means lie in `spans`.

    That of a ratio of positive numbers is in the logarithm. Each side also gets what `estimate`
    adds without the edge, for thin strata and rare events, and is NA if that is.
    """
    design, start = completion.sample.design, completion.start[target]
    positive = value.estimate > 0 and all(mean.span[0] >= 0 for mean in target.means)
    logged = target.operator == "/" and positive

    def half(own: Value) -> float:
        error = np.sqrt(design.variance(own.influence))
        return float(design.critical_value() * error / (own.estimate if logged else 1))

    centres = np.array(target.span(spans))
    with np.errstate(all="ignore"):
        ends = np.array([start["low"], start["high"]])
        sides = np.log(ends / start["estimate"]) if logged else ends - start["estimate"]
        more = np.sqrt(np.maximum(sides**2 - half(combine(target, completion.base)) ** 2, 0))
        steps = np.hypot(half(value), more) * [-1, 1]
        low, high = centres * np.exp(steps) if logged else centres + steps
    return float(low), float(high)


def _apart(target: Target, causes: set[str]) -> bool:
    """Whether its means can reach their ends in one model."""
    if len(target.means) != 2:
        return len(target.means) == 1
    one, other = ({**mean.given, **mean.actions} for mean in target.means)
    return any(n in one and n in other and one[n].size and not one[n] @ other[n] for n in causes)
