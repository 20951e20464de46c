"""One file for each experiment.

Each has a `TITLE`; `measure(lab)`, which runs its trials; and `report(results)`, which turns their
results into tables, claims and figures.
"""

import importlib
from types import ModuleType

NAMES = (
    "motif",
    "coreference",
    "precision-at-k",
    "cccp",
    "ranking",
    "digits",
    "robust",
    "consistency",
)


def experiment(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
