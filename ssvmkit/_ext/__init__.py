"""Compiled kernels. They run without the GIL and trust their callers to validate."""
