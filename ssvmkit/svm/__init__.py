"""The structural SVMs and their solvers. Nothing here knows a domain."""
