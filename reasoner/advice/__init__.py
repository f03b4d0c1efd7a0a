"""What to do with a verdict: the mechanism, repairs after a no, and assumptions after a yes."""
