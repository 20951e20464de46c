"""One row of features in, and a class or a set of labels out."""
