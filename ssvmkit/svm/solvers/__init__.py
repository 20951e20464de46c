"""Solvers of the convex problem. They know the data only as a `Risk`."""
