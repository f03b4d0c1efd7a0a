"""From a file or a DataFrame to coded columns that agree with the graph."""
