"""Importing, in a new process each time. The times include the start of Python itself."""

import subprocess
import sys

from benchmarks.harness import Match, case

STATEMENTS = {
    "the package": ("import ssvmkit", "import sklearn"),
    "the learners": (
        "from ssvmkit import SELF, LatentSSVM, StructuredSVM",
        "from sklearn.kernel_ridge import KernelRidge; from sklearn.svm import LinearSVC",
    ),
}


def in_new_process(statement):
    return lambda _: subprocess.run([sys.executable, "-c", statement], check=True)


@case("import", list(STATEMENTS))
def importing(what):
    ours, theirs = map(in_new_process, STATEMENTS[what])
    return Match(ours, {"scikit-learn": theirs})
