"""Which tactics a goal gets, in what order and at what cost."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from reasoner.search.prove import causal, exhaustive, factoring, fixing, indicators, weighting
from reasoner.search.prove.goal import Goal, Proposals


class Tactic(NamedTuple):
    propose: Callable[[Goal], Proposals]
    # What it costs to turn to this tactic, to follow one of its moves, and to go on after one.
    entry: float = 0
    toll: float = 0
    stride: float = 1
    # The most outcomes that a goal may have. A larger one is better split first.
    widest: float = inf
    # Whether Mohan and Pearl's algorithm has the move.
    classic: bool = True


Line = tuple[Tactic, ...]
_SMALL = 12

# The moves that a statistician would try, which give the most familiar formulas.
FAMILIAR: Line = (
    Tactic(indicators.use_dropout, classic=False),
    Tactic(factoring.peel),
    Tactic(factoring.adjust),
    Tactic(factoring.peel_one, widest=_SMALL),
    Tactic(factoring.independent_parts, widest=_SMALL),
    Tactic(factoring.unconfound, toll=0.1, widest=_SMALL),
    Tactic(weighting.weigh_at_once),
    Tactic(weighting.reverse, toll=0.3),
    Tactic(weighting.widen, toll=0.1, stride=0.1, widest=_SMALL),
    Tactic(weighting.weigh, toll=0.3, widest=_SMALL),
    Tactic(factoring.factorise, toll=0.3, widest=_SMALL),
    Tactic(weighting.release, toll=0.3, classic=False),
    Tactic(indicators.subtract, toll=0.3, classic=False),
    Tactic(exhaustive.small_moves, entry=2, toll=0.3, stride=0.05, classic=False),
    Tactic(fixing.fewer_odds_ratios, stride=0.1, classic=False),
    Tactic(indicators.split_cases, entry=1, stride=0.1, classic=False),
    Tactic(exhaustive.moves_in_context, entry=1, toll=0.3, stride=0.02, classic=False),
    Tactic(exhaustive.larger_moves, entry=1, toll=0.3, stride=0.02, classic=False),
)

# The published algorithms. They lead only to c-factors, which are few, so moves cost little.
SYSTEMATIC: Line = (
    Tactic(indicators.use_dropout, stride=0),
    Tactic(factoring.peel, stride=0),
    Tactic(fixing.odds_ratios, stride=0),
    Tactic(fixing.fix_indicators, stride=0, widest=_SMALL),
    Tactic(causal.c_factors, stride=0.03),
    Tactic(factoring.shadow, entry=0.05, stride=0, widest=_SMALL),
    Tactic(fixing.full_law, entry=0.05, stride=0, widest=_SMALL),
)

# For each method, the query's own line, and then the line that a goal turns to when that stalls.
METHODS: dict[str, tuple[Line, ...]] = {
    "auto": (FAMILIAR, SYSTEMATIC),
    "recoverall": (tuple(tactic for tactic in FAMILIAR if tactic.classic),),
}
