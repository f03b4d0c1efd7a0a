"""Verify claims in bulk: read them, settle them in parallel, and keep the results."""

from reasoner.batch.frame import verify

__all__ = ["verify"]
