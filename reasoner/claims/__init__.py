"""Whether a claimed formula is observable, and equals its query on random positive models."""
