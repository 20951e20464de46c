"""Saved models. docs/saving.md describes the format, which every later release must read."""
