"""Tagged files, and chunk F1 in strict mode. Sizes are numbers of CoNLL-2000's sentences."""

import itertools
import tempfile
from pathlib import Path

from seqeval.metrics import f1_score
from seqeval.scheme import IOB2

from benchmarks.harness import Match, case, data_folder
from ssvmkit import io, metrics

SCRATCH = tempfile.TemporaryDirectory()
SIZES = [10, 800, 8_000]


def tagged_file(n_sentences):
    path = Path(SCRATCH.name, "tagged.txt")
    sentences = (data_folder("conll2000") / "train.txt").read_text().split("\n\n")
    path.write_text("\n\n".join(sentences[:n_sentences]))
    return path


@case("read_tagged", SIZES)
def read(n_sentences):
    path = tagged_file(n_sentences)

    def plain_python(n_threads):  # it checks nothing
        with path.open() as stream:
            groups = itertools.groupby(map(str.split, stream), key=bool)
            sentences = [list(rows) for filled, rows in groups if filled]
        tokens = [[tuple(row[:-1]) for row in rows] for rows in sentences]
        return tokens, [[row[-1] for row in rows] for rows in sentences]

    return Match(
        lambda n_threads: io.read_tagged(path),
        {"plain Python": plain_python},
        lambda result: sum(map(len, result[1])),
        "tokens",
    )


@case("chunk_f1, strict", SIZES)
def strict_f1(n_sentences):
    truth = io.read_tagged(tagged_file(n_sentences))[1]
    guess = [[tag if k % 7 else "O" for k, tag in enumerate(tags, 1)] for tags in truth]
    return Match(
        lambda n_threads: metrics.chunk_f1(truth, guess, strict=True),
        {"seqeval": lambda n_threads: f1_score(truth, guess, mode="strict", scheme=IOB2)},
        float,
        "F1",
    )
