"""From a derivation to one simplified formula, and what that formula asks of the data."""

from reasoner.estimand.compose import build_estimand
from reasoner.estimand.needs import required_patterns

__all__ = ["build_estimand", "required_patterns"]
