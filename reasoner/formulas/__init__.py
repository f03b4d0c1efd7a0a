"""From a derivation to one simplified formula, and what that formula asks of the data."""

from reasoner.formulas.compose import build_estimand
from reasoner.formulas.needs import required_patterns

__all__ = ["build_estimand", "required_patterns"]
