"""Sums over all the outputs of a structure: the partition function, and its gradient."""
