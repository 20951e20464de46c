"""A label for each token of a chain, or node of a graph."""
