"""Show that no formula exists: propose a small subgraph with a witness, for the kernel to check."""
