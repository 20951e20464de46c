"""An order of each query's documents."""
