"""Saved results: checking them, and reading older formats."""
