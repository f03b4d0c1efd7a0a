"""The largest inputs that are read."""

MAX_CHARACTERS = 50_000_000
MAX_NODES = 20_000
MAX_EDGES = 500_000
# Of brackets, and of a formula's tree. Code that walks a tree recurses, and Python stops at 1,000.
MAX_DEPTH = 200

TOO_LONG = f"the text is longer than the limit of {MAX_CHARACTERS:,} characters"
TOO_MANY_NODES = f"the graph has more than the limit of {MAX_NODES:,} nodes"
TOO_MANY_EDGES = f"the graph has more than the limit of {MAX_EDGES:,} edges"
TOO_DEEP = f"the nesting is deeper than the limit of {MAX_DEPTH} levels"
