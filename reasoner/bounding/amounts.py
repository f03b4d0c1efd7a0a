"""Bounds where an outcome hides itself and some columns are continuous."""

from __future__ import annotations

from math import isinf

import numpy as np

from reasoner.bounding.completion import Completion, Value, combine
from reasoner.bounding.targets import MeanScore, Target
from reasoner.data.arrays import Array


def tilted_columns(
    completion: Completion, targets: list[Target], gamma: float, interval: bool
) -> dict[str, Array]:
    """Each mean moves by itself, which is sharp if the means rest on different rows."""
    tilts = {}
    ends: dict[MeanScore, list[Value]] = {}
    for mean in {mean: None for target in targets for mean in target.means}:
        ends[mean] = []
        for sign in (-1, 1):
            scores = sign * mean.scores[completion.outcome]
            if (key := scores.tobytes()) not in tilts:
                tilts[key] = completion.tilt(scores, gamma)
            change = completion.change(mean, tilts[key])
            # Noise in the fits must not turn the bounds inside out.
            ends[mean].append(completion.base[mean].plus(change, sign * (not change.estimate < 0)))
    rows = []
    for target in targets:
        spans = {m: (ends[m][0].estimate, ends[m][1].estimate) for m in target.means}
        if np.isnan(list(spans.values())).any():
            rows.append([np.nan] * 5)
            continue
        slopes = target.slopes({mean: sum(span) / 2 for mean, span in spans.items()})
        found, reach = target.span(spans), []
        for sign, bound in zip((-1, 1), found, strict=True):
            value = combine(target, {m: ends[m][int(sign * slopes[m] > 0)] for m in spans})
            reach.append(
                bound if isinf(bound) else interval_of(target, value, completion)[sign > 0]
            )
        sharp = completion.sharp and _apart(target, completion.causes)
        lower, upper, low, high = np.clip([*found, *reach], *target.limits)
        rows.append([lower, upper, 0 if sharp or lower == upper else upper - lower, low, high])
    names = ["lower", "upper", "gap"] + ["low", "high"] * interval
    return dict(zip(names, np.array(rows).T, strict=False))


def interval_of(target: Target, value: Value, completion: Completion) -> tuple[float, float]:
    """A positive ratio's is symmetric in the logarithm."""
    design = completion.sample.design
    half = design.critical_value() * float(np.sqrt(design.variance(value.influence)))
    if target.operator == "/" and value.estimate > 0:
        factor = float(np.exp(min(half / value.estimate, 700)))
        return value.estimate / factor, value.estimate * factor
    return value.estimate - half, value.estimate + half


def _apart(target: Target, causes: set[str]) -> bool:
    """Whether its means can reach their ends in one model."""
    if len(target.means) != 2:
        return len(target.means) == 1
    one, other = ({**mean.given, **mean.actions} for mean in target.means)
    return any(n in one and n in other and one[n].size and not one[n] @ other[n] for n in causes)
