"""Evaluate a formula by fitting its conditionals and propensities and averaging over rows."""
