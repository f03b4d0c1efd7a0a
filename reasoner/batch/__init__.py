"""Verify claims in bulk: read them, settle them in parallel, and keep the results."""
