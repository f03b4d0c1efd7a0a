"""Figures for single features. Each module has `measure(quick)`, which returns table rows."""
