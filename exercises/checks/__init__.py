"""The checks of the notebooks, a module for each. Keep this folder beside them."""
