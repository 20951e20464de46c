from ssvmkit._utils.validation import Floats, Ints

def sum_paths(
    scores: Floats, transitions: Floats, lengths: Ints, n_threads: int
) -> tuple[Floats, Floats, Floats]: ...
