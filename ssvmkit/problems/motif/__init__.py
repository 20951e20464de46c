"""Motifs in DNA."""
