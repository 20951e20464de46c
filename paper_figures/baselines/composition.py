"""A control for motif finders: how well do the sequences' counts of 3-mers do alone?"""

from Bio.Seq import reverse_complement
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline


def composition_classifier(C: float) -> Pipeline:
    """Return logistic regression on the counts that `Motif(composition=True)` sees."""
    counts = CountVectorizer(analyzer="char", ngram_range=(3, 3), preprocessor=_richer_in_g_and_t)
    return make_pipeline(counts, LogisticRegression(C=C, solver="newton-cholesky"))


def _richer_in_g_and_t(sequence: str) -> str:
    return max(sequence, reverse_complement(sequence), key=lambda s: s.count("G") + s.count("T"))
