"""The tables and figures of Yu and Joachims (2009) and Ciliberto, Rudi and Rosasco (2016)."""
