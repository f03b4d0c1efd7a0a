"""Our reasoner and its baselines. Each runs in a fresh process, and its start-up is not timed."""
