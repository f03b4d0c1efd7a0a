"""Frozen values, which print themselves."""
