"""Bounds where an outcome hides itself and some columns are continuous."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product
from math import inf, isnan, log

import numpy as np

from reasoner.bounding.completion import Completion, Value, combine
from reasoner.bounding.targets import MeanScore, Target
from reasoner.data.arrays import Array


def tilted_columns(
    completion: Completion, targets: list[Target], gamma: float, interval: bool
) -> dict[str, Array]:
    """Each mean moves by itself, which is sharp if the means rest on different rows."""
    # With no limit, the bounds already fill the missing rows with the extremes.
    tilts, shifts = {}, [-log(gamma), log(gamma)] * (gamma < inf)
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
        spans = {
            m: tuple(np.clip([end.estimate for end in ends[m]], *m.span).tolist())
            for m in target.means
        }
        # A model only comes near a divisor of 0, which no finite gamma moves.
        start = completion.start[target]
        if np.isnan(list(spans.values())).any() or (shifts and isnan(start["estimate"])):
            rows.append([np.nan] * 5)
            continue
        corners = [dict(zip(spans, own, strict=True)) for own in product(*(ends[m] for m in spans))]
        heights = np.array([target.value({m: its[m].estimate for m in its}) for its in corners])
        found, reach = target.span(spans), []
        for sign, bound in zip((-1, 1), found, strict=True):
            value = combine(target, corners[np.argmax(np.nan_to_num(sign * heights, nan=-inf))])
            end = interval_of(target, value, completion, shifts, {})[sign > 0]
            # An end that is infinite or 0 / 0 has no error to go by.
            reach.append(sign * max(sign * bound, inf if isnan(end) else sign * end))
        if isnan(start["low"]) and not isnan(start["estimate"]):
            reach = [np.nan] * 2
        sharp = completion.sharp and _apart(target, completion.causes)
        lower, upper, low, high = np.clip([*found, *reach], *target.limits)
        rows.append([lower, upper, 0 if sharp or lower == upper else upper - lower, low, high])
    names = ["lower", "upper", "gap"] + ["low", "high"] * interval
    return dict(zip(names, np.array(rows).T, strict=False))


def interval_of(
    target: Target,
    value: Value,
    completion: Completion,
    shifts: Sequence[float],
    where: Mapping[str, int],
) -> tuple[float, float]:
    """That of a ratio of positive numbers is in the logarithm.

    Each side also gets what `estimate` adds without the edge, for thin strata and rare events, and
    is NA if that is. `shifts` are the most that the missing values' log odds move, in `where`.
    """
    design, start = completion.sample.design, completion.start[target]
    positive = value.estimate > 0 and all(mean.span[0] >= 0 for mean in target.means)
    logged = target.operator == "/" and positive

    def half(own: Value) -> float:
        error = np.sqrt(design.variance(own.influence))
        return float(design.critical_value() * error / (own.estimate if logged else 1))

    with np.errstate(all="ignore"):
        ends = np.array([start["low"], start["high"]])
        sides = np.log(ends / start["estimate"]) if logged else ends - start["estimate"]
        more = np.sqrt(np.maximum(sides**2 - half(combine(target, completion.base)) ** 2, 0))
        moved = (
            _unseen(more, mean, logged, completion, shift, where)
            for mean, shift in product(target.means, shifts)
        )
        steps = np.hypot(half(value), np.max([more, *moved], axis=0)) * [-1, 1]
        low, high = value.estimate * np.exp(steps) if logged else value.estimate + steps
    return float(low), float(high)


def _unseen(
    margin: Array,
    mean: MeanScore,
    logged: bool,
    completion: Completion,
    shift: float,
    where: Mapping[str, int],
) -> Array:
    """A shift leaves a mean with no events in place, but moves the events that its margin allows.

    It does so at most as if all were missing, and by at most the share that is.
    """
    (low, high), scores = mean.span, mean.scores[completion.outcome]
    rises = (shift > 0) == (scores[-1] > scores[0])
    if not abs(completion.base[mean].estimate - (low if rises else high)) < 1e-9 * (high - low):
        return margin
    share = np.minimum(-np.expm1(-margin) * high if logged else margin, high - low) / (high - low)
    missing = completion.change(mean, completion.shift(where)).estimate
    share = np.minimum(share / (share + (1 - share) * np.exp(-abs(shift))), share + missing)
    return np.asarray(-np.log1p(-share * (1 - low / high)) if logged else share * (high - low))


def _apart(target: Target, causes: set[str]) -> bool:
    """Whether its means can reach their ends in one model."""
    if len(target.means) != 2:
        return len(target.means) == 1
    one, other = ({**mean.given, **mean.actions} for mean in target.means)
    return any(n in one and n in other and one[n].size and not one[n] @ other[n] for n in causes)
