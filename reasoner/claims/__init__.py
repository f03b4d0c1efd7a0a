"""Whether a claimed formula is observable, and equals its query on random positive models."""

from reasoner.claims.finding import Finding, check_formula

__all__ = ["Finding", "check_formula"]
