"""Distances and scores between two outputs."""
