"""A SELF from a file of version 1."""

from typing import Any


def self_from_version_1(model: dict[str, Any]) -> None:
    """Turn a document's "model" into version 2, in place. It predicts exactly as it did.

    Version 1 names every parameter that it had, so of the new defaults only `scale` could reach it.
    """
    model["parameters"]["scale"] = False
    fitted = model["fitted"]
    fitted["scaling"] = None
    fitted["regression"]["centre"] = None
    fitted["decoder"]["loss"]["bounds"] = None  # the range of the training outputs
