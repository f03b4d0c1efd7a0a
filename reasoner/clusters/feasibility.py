"""Moved; this goes once syntax imports the new home."""

from reasoner.logic.feasibility import require_compatible

__all__ = ["require_compatible"]
