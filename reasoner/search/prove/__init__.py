"""Find derivations. Tactics only propose and the kernel checks, so a wrong one costs reach."""
