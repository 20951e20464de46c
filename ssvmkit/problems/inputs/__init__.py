"""Checks of the forms that X and joint features come in."""
