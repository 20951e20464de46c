"""SELF: ridge regression gives weights on the training outputs, and the loss decodes them."""
