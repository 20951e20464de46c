"""The units that a solver works in, and the way from its weights back to the user's."""
