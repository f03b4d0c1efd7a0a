"""Let the data question the graph: the independences that it implies, and their tests."""
