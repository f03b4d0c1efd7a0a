"""How far an assumption can fail before the conclusion does."""

from reasoner.varying.analysis import sensitivity
from reasoner.varying.outcome import Sensitivity

__all__ = ["Sensitivity", "sensitivity"]
