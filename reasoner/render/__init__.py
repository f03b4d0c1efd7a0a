"""Pictures of graphs and results, for files and notebooks."""
