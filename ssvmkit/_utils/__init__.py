"""Checks and helpers that several layers share."""
