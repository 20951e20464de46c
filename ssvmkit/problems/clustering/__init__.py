"""Clusters of items, from features on their pairs."""
