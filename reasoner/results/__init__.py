"""An answer with its evidence, as a value and in words."""
