"""SELF's decoders, for losses that do not split over the parts of one structure."""
