"""Find and replay derivations.

Only `rules`, with `terms` and `dropout`, is trusted. Tactics propose, so a wrong one costs reach.
"""
