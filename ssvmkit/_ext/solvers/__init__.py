"""The inner loops of the SVMs' solvers."""
