"""Threads, and vector instructions chosen at run time."""
