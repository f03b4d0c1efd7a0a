"""From a formula and data to numbers."""

from reasoner.estimation.errors import NoEstimateError
from reasoner.estimation.estimating import estimate
from reasoner.estimation.outcome import Estimate

__all__ = ["Estimate", "NoEstimateError", "estimate"]
