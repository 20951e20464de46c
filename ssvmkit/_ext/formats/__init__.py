"""Parsers of the numbers in text files."""
