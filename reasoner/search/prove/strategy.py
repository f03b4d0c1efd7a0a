"""Which tactics a goal gets, in what order and at what cost."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import inf
from typing import NamedTuple

from reasoner.search.prove import (
    causal,
    exhaustive,
    factoring,
    fixing,
    indicators,
    odds,
    propensities,
    weighting,
)
from reasoner.search.prove.goal import Goal, Proposals


class Tactic(NamedTuple):
    propose: Callable[[Goal], Proposals]
    # What it costs to turn to this tactic, to follow one of its moves, and to go on after one.
    entry: float = 0
    follow: float = 0
    resume: float = 1
    # The most outcomes that a goal may have. A larger one is better split first.
    widest: float = inf
    # Whether Mohan and Pearl's algorithm has the move.
    classic: bool = True
    # Whether it is for odds ratios, and not for tables.
    odds: bool = False


Line = tuple[Tactic, ...]
_SMALL = 12

# The moves that a statistician would try, which give the most familiar formulas.
FAMILIAR: Line = (
    Tactic(partial(odds.by_rule, "no association"), odds=True),
    Tactic(odds.recorded_table, odds=True),
    Tactic(odds.observe, resume=0.1, odds=True, classic=False),
    Tactic(odds.open_gates, resume=0.05, odds=True, classic=False),
    Tactic(partial(odds.by_rule, "odds of table"), resume=0.05, odds=True),
    Tactic(partial(odds.by_rule, "symmetry"), resume=0.05, odds=True, classic=False),
    Tactic(odds.shield, follow=0.2, resume=0.05, odds=True, classic=False),
    Tactic(odds.weigh, follow=0.5, resume=0.05, odds=True, classic=False),
    Tactic(odds.act, follow=0.5, resume=0.05, odds=True, classic=False),
    Tactic(indicators.use_dropout, classic=False),
    Tactic(factoring.peel),
    Tactic(factoring.adjust),
    Tactic(factoring.peel_one, widest=_SMALL),
    Tactic(factoring.independent_parts, widest=_SMALL),
    Tactic(factoring.unconfound, follow=0.1, widest=_SMALL),
    Tactic(weighting.weigh_at_once),
    Tactic(weighting.reverse, follow=0.3),
    Tactic(weighting.widen, follow=0.1, resume=0.1, widest=_SMALL),
    Tactic(weighting.weigh, follow=0.3, widest=_SMALL),
    Tactic(factoring.factorise, follow=0.3, widest=_SMALL),
    Tactic(weighting.release, follow=0.3, classic=False),
    Tactic(indicators.subtract, follow=0.3, classic=False),
    Tactic(partial(exhaustive.moves, most=1), entry=2, follow=0.3, resume=0.05, classic=False),
    Tactic(indicators.split_cases, entry=1, resume=0.1, classic=False),
    Tactic(exhaustive.moves_in_context, entry=1, follow=0.3, resume=0.02, classic=False),
    Tactic(partial(exhaustive.moves, most=3), entry=1, follow=0.3, resume=0.02, classic=False),
)

# The published algorithms, then the derived rules. They lead to few terms, so moves cost little.
SYSTEMATIC: Line = (
    Tactic(indicators.use_dropout, resume=0),
    Tactic(factoring.peel, resume=0),
    Tactic(fixing.odds_ratios, resume=0),
    Tactic(fixing.fix_indicators, resume=0, widest=_SMALL),
    Tactic(causal.c_factors, resume=0.03),
    Tactic(factoring.shadow, entry=0.05, resume=0, widest=_SMALL),
    Tactic(fixing.full_law, entry=0.05, resume=0, widest=_SMALL),
    Tactic(propensities.reverse_and_weigh, resume=0.02),
    Tactic(factoring.full_conditionals, follow=0.5, resume=0, widest=_SMALL),
    Tactic(factoring.whole_joint, follow=0.3, resume=0),
)

# For each method, the query's own line, and then the line that a goal turns to when that stalls.
METHODS: dict[str, tuple[Line, ...]] = {
    "auto": (FAMILIAR, SYSTEMATIC),
    "recoverall": (tuple(tactic for tactic in FAMILIAR if tactic.classic),),
}
