"""One matcher for each kind of input. They never import one another."""
