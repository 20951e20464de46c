"""The papers' baselines that are not part of the toolkit."""
