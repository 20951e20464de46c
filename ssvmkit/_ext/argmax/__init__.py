"""The search for the best output of each structure, given the scores of its parts."""
