"""From features and weights to the scores of parts, and back to joint features."""
